"""`train` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from station.cli.options import HolderName, ModelFile, Scale, holder_named
from station.core.console.output import Problems, progress_bar, say
from station.core.console.scores import print_scores

app = typer.Typer()

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A folder with a sub-folder for each class.")]


@app.command(epilog="Example: seedstation train known-seeds/ --weedy red,black -o lab.model")
def train(
    data: Data,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="MODEL", dir_okay=False, help="The file to write.")
    ],
    weedy: Annotated[
        str, typer.Option(metavar="CLASS,...", help="Fold the classes into weedy and cultivated.")
    ] = "",
    features: Annotated[str, typer.Option(metavar="SET", help="rgb or mono.")] = "rgb",
    holder: HolderName = None,
    mm_per_px: Scale = None,
) -> None:
    """Fit a model to pictures of known seeds."""
    from station.core.learning import training
    from station.core.learning.dataset import load_samples, require_classes

    problems, folded = Problems(), [name.strip() for name in weedy.split(",") if name.strip()]
    if folded:
        require_classes(data, folded)
    with progress_bar() as on_progress:
        samples = load_samples(
            data,
            features=features,
            weedy=folded,
            holder=holder_named(holder),
            mm_per_px=mm_per_px,
            on_problem=problems,
            on_progress=on_progress,
        )
        model = training.train(samples, on_progress=on_progress)
    model.save(output)
    print_scores(model.manifest.scores)
    say(f"Scored by {model.manifest.held_out}.\nWrote {output}: {model.summary}")
    problems.exit_if_any()


@app.command(epilog="Example: seedstation evaluate lab.model other-known-seeds/")
def evaluate(
    model_file: ModelFile,
    data: Data,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with shares from 0 to 1.")] = False,
    holder: HolderName = None,
    mm_per_px: Scale = None,
) -> None:
    """Score a model on known seeds that it was not fitted on."""
    from station.core.learning.dataset import load_samples
    from station.core.learning.scores import score_model
    from station.core.model import load_model

    model, problems = load_model(model_file), Problems()
    say(f"Model: {model.summary}")
    with progress_bar() as on_progress:
        samples = load_samples(
            data,
            features=model.manifest.feature_set,
            weedy=model.manifest.weedy_from,
            holder=holder_named(holder),
            mm_per_px=mm_per_px if model.manifest.length_unit == "mm" else None,
            on_problem=problems,
            on_progress=on_progress,
        )
    scores = score_model(model, samples)
    if as_json:
        print(scores.model_dump_json(indent=2))
    else:
        print_scores(scores)
    problems.exit_if_any()
