"""`train`, `evaluate` and `compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from station.cli.options import HolderName, ModelFile, Scale, holder_named
from station.core.console import model_commands
from station.core.console.model_commands import AsJson, ClassifierName, Data, Label, Note, Output, Tune

if TYPE_CHECKING:
    pass

app = typer.Typer()

Weedy = Annotated[str, typer.Option(metavar="CLASS,...", help="Fold the classes into weedy and cultivated.")]


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


@app.command(epilog="Example: seedstation train known-seeds/ --weedy red,black -o lab.model")
def train(
    data: Data,
    output: Output,
    weedy: Weedy = "",
    features: Annotated[str, typer.Option(metavar="SET", help="rgb, mono or extended.")] = "rgb",
    classifier: ClassifierName = None,
    tune: Tune = False,
    holder: HolderName = None,
    mm_per_px: Scale = None,
    label: Label = None,
    note: Note = "",
) -> None:
    """Fit a model to known seeds."""
    from station.core.weedy_rice import WEEDY_RICE

    model_commands.train(
        WEEDY_RICE,
        data,
        output,
        features,
        classifier,
        tune,
        note=note,
        weedy=_names(weedy),
        holder=holder_named(holder),
        mm_per_px=mm_per_px,
        label=label,
    )


@app.command(epilog="Example: seedstation evaluate lab.model other-known-seeds/")
def evaluate(
    model_file: ModelFile,
    data: Data,
    as_json: AsJson = False,
    holder: HolderName = None,
    mm_per_px: Scale = None,
) -> None:
    """Score a model on known seeds that it was not fitted on."""
    from station.core.weedy_rice import WEEDY_RICE

    model_commands.evaluate(
        [WEEDY_RICE], model_file, data, as_json, holder=holder_named(holder), mm_per_px=mm_per_px
    )
