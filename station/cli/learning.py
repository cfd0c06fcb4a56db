"""`training-set`, `add-confirmed` and `rescreen`: what stored lots teach, and what a model makes of them."""

from pathlib import Path
from typing import Annotated

import typer

from station.cli import lot_options as o
from station.console.model_commands import Output
from station.console.options import Cluster, ModelFile
from station.console.output import Problems, progress_bar, say
from station.core.io.csv_rows import write_rows

app = typer.Typer()


@app.command(
    epilog="Example: seedstation training-set -o decided/ && seedstation train decided/ -o lab.model"
)
def training_set(
    output: Annotated[Path, o.text_option("DIR", "A new folder.", "-o", "--output")],
    lots: o.LotNames = None,
    typical: Annotated[
        int, typer.Option(min=0, metavar="N", help="Unflagged seeds of each lot to add as cultivated.")
    ] = 300,
    since: o.Since = None,
    until: o.Until = None,
    variety: o.Variety = None,
    person: o.Person = None,
) -> None:
    """Turn the analysts' decisions into a folder for `train`."""
    from station.inspection.teaching.training_set import write_training_set

    selection = o.selection_of(lots, since, until, None, variety)
    with o.records_for(person) as records, progress_bar() as on_progress:
        chosen = [each.lot for each in selection.choose(records)]
        say(write_training_set(records, chosen, output, typical, on_progress))


@app.command(epilog="Example: seedstation add-confirmed lab.model -o lab-2.model")
def add_confirmed(model_file: ModelFile, output: Output, person: o.Person = None) -> None:
    """Write a new model whose library also holds the weedy seeds that analysts have confirmed."""
    from station.core.models.model import load_model
    from station.inspection.teaching import confirmed_seeds

    if output.exists():
        raise typer.BadParameter("it exists, and lots may be traced to it. Name a new file.", param_hint="-o")
    model = load_model(model_file)
    with o.records_for(person) as records:
        grown = confirmed_seeds.add_confirmed(records, model)
    grown.model.save(output)
    say(f"{grown}\nWrote {output}. It is a new model: validate it before it passes a lot.")


@app.command(epilog="Example: seedstation rescreen new.model --from 2026-01-01 > again.csv")
def rescreen(
    model_file: ModelFile,
    lots: o.LotNames = None,
    since: o.Since = None,
    until: o.Until = None,
    grower: o.Grower = None,
    variety: o.Variety = None,
    record: Annotated[
        bool,
        typer.Option("--record", help="Give the named lots' pictures that had no model this one, for good."),
    ] = False,
    cluster: Cluster = None,
    person: o.Person = None,
) -> None:
    """Screen stored lots with another model, and print each seed as CSV. Only --record changes a lot."""
    if record and not lots:
        raise typer.BadParameter("name the lots that are to be screened again.", param_hint="--record")
    from station.cli.commands import describe_status
    from station.common.errors import StationError, StorageError
    from station.core.compute.cluster import use_cluster
    from station.core.errors import ModelError
    from station.core.models.model import load_model
    from station.inspection.certification.verdict import lot_status
    from station.inspection.screening import rescreening

    selection, model, problems = (
        o.selection_of(lots, since, until, grower, variety),
        load_model(model_file),
        Problems(),
    )
    say(f"Model: {model.summary}")
    if record:
        with o.records_for(person) as records, use_cluster(cluster), progress_bar() as on_progress:
            for name in [each.lot.name for each in selection.choose(records)]:
                try:
                    count = rescreening.screen_again(records, name, model, on_progress)
                except StationError as error:
                    problems(f"lot {name}: {error}")
                    continue
                say(f"Pictures that had no model, and were screened again: {count:,}.")
                say(describe_status(lot_status(records, name)))
        problems.exit_if_any()
        return
    with o.records_to_read() as records, use_cluster(cluster), progress_bar() as on_progress:
        chosen = selection.choose(records)
        write_rows([rescreening.HEADER])
        for lot in (each.lot for each in chosen):
            tally = rescreening.RescreenTally()
            try:
                write_rows(rescreening.rescreen(records, lot, model, tally, on_progress))
                say(f"Lot {lot.name}: {tally}")
            except (ModelError, StorageError) as error:
                problems(f"lot {lot.name}: {error}")
    problems.exit_if_any()
