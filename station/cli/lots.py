"""`inspect`, `lots`, `report` and `lot`: from pictures to a stored lot and its PDF."""

import json
from pathlib import Path
from typing import Annotated

import typer

from station.cli import lot_options as o
from station.cli.options import HolderName, Scale, holder_named
from station.console.options import AsJson, Cluster, Paths
from station.console.output import Problems, progress_bar, say

app = typer.Typer()
lot_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    lot_app,
    name="lot",
    help="Register, correct, finish or show one lot.",
    epilog="Example: seedstation lot show L7",
)


@app.command(epilog="Example: seedstation inspect plates/ --lot L7 --mass-g 500.3 --model lab.model")
def inspect(
    context: typer.Context,
    paths: Paths,
    lot: Annotated[
        o.Text, o.text_option("ID", "The lot to start or resume; else that of each picture's card.", "--lot")
    ] = None,
    mass_g: o.Mass = None,
    model: Annotated[
        Path | None, o.text_option("MODEL", "Without one, the lot's oddest seeds are flagged.", "--model")
    ] = None,
    scheme: o.SchemeName = None,
    factors: o.Factors = None,
    dehulled: o.Dehulled = None,
    holder: HolderName = None,
    mm_per_px: Scale = None,
    seed_class: o.SeedClass = None,
    tsw_g: o.SeedWeight = None,
    tsw_replicates: o.Replicates = None,
    variety: o.Variety = None,
    grower: o.Grower = None,
    customer: o.Customer = None,
    contact: o.Contact = None,
    received_on: o.Received = None,
    allow_repeats: Annotated[
        bool,
        typer.Option(
            "--allow-repeats", help="Also count a picture that looks like an earlier plate, or was made void."
        ),
    ] = False,
    cluster: Cluster = None,
    person: o.Person = None,
) -> None:
    """Screen pictures into a lot. Run again, it resumes, and counts no picture twice."""
    details = o.lot_details(context.params)
    from station.cli.commands import describe_status
    from station.common.errors import StationError
    from station.core.compute.cluster import use_cluster
    from station.core.errors import UnusableFile
    from station.core.models.model import load_model
    from station.inspection.certification.verdict import lot_status
    from station.inspection.lots.register import has_mass, open_lot
    from station.inspection.screening.cards import sort_by_card
    from station.inspection.screening.folders import find_plates, screen_files
    from station.inspection.screening.intake import Intake

    problems = Problems()
    loaded, shape = load_model(model) if model else None, holder_named(holder)
    if loaded and dehulled:
        raise typer.BadParameter(
            "the dehulled test takes no model. Leave out one of the two.", param_hint="--model"
        )
    if lot is None and any(details.values()):
        raise typer.BadParameter("name the lot that these details are of.", param_hint="--lot")

    def screen(lot: str, found: list[Path], unusable: list[UnusableFile]) -> None:
        if loaded and not loaded.screens_weedy and variety:
            loaded.variety_class(variety)
        opened = open_lot(records, lot, **details)
        if dehulled is False and opened.dehulled:
            raise typer.BadParameter(f"lot {opened.name} is dehulled.", param_hint="--in-hull")
        intake = Intake(records, lot, loaded, shape, mm_per_px)
        say(intake.screen.summary)
        if loaded and not loaded.screens_weedy and not opened.variety:
            say("No --variety is declared: off-types are judged against each picture's commonest.")
        try:
            with use_cluster(cluster), progress_bar() as on_progress:
                outcome = screen_files(intake, found, allow_repeats, problems, on_progress, unusable)
        except KeyboardInterrupt:
            say("Stopped. The pictures stored so far are safe; the same command resumes.")
            say("The files that are left hold back the pass until they are screened or waived.")
            raise typer.Exit(130) from None
        say(str(outcome))
        say(describe_status(lot_status(records, lot)))

    with o.records_for(person) as records:
        if lot is not None and not details.get("mass_g") and not has_mass(records, lot):
            raise typer.BadParameter(
                "weigh the sample before screening, and give its mass.", param_hint="--mass-g"
            )
        found, unlisted = find_plates(paths)
        for problem in unlisted:
            problems(problem)
        unusable = [each for each in unlisted if isinstance(each, UnusableFile)]
        if lot is None:
            with progress_bar() as on_progress:
                by_lot = sort_by_card(records, found, problems, on_progress)
            for name, pictures in by_lot.items():
                try:
                    screen(name, pictures, [])
                except StationError as error:
                    problems(error)
        elif found or (unusable and has_mass(records, lot)):
            screen(lot, found, unusable)
    problems.exit_if_any()


@app.command(epilog="Example: seedstation labels L7 L8 -o labels.pdf")
def labels(
    lots: Annotated[list[str], typer.Argument(metavar="LOT...", help="The lots, each on a page.")],
    output: Annotated[Path, o.text_option("FILE.pdf", "Where to write them.", "-o", "--output")],
) -> None:
    """Write each lot's card for the mat, and labels for its cups and dishes."""
    from station.inspection.lots.labels import labels_pdf
    from station.inspection.reporting.issuing import save_pdf

    with o.records_to_read() as records:
        print(save_pdf(output, labels_pdf(records, lots)))


@app.command(epilog="Example: seedstation lots --json")
def lots(
    search: Annotated[
        str, typer.Argument(metavar="[WORDS]", help="In the name, variety, grower or customer.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """List the lots, newest first."""
    from station.inspection.certification.verdict import lot_statuses

    with o.records_to_read() as records:
        rows = [each.as_row() for each in lot_statuses(records, search)]
        o.remind_of_backup(records)
    if as_json:
        print(json.dumps(rows, indent=1, default=str))
    elif rows:
        header = [
            "lot",
            "kernels",
            "flagged",
            "confirmed",
            "verdict",
            "waiting",
            "report",
            "variety",
            "grower",
        ]
        marks = (["simulated" if row["simulated"] else ""] for row in rows)
        o.print_columns([[*header, ""], *([row[key] for key in header] + next(marks) for row in rows)])
    else:
        say("No lot matches." if search else "There are no lots yet. `seedstation inspect` starts one.")


@app.command(epilog="Example: seedstation report L7 -o L7.pdf")
def report(
    lot: o.LotName,
    output: Annotated[
        Path | None, o.text_option("FILE.pdf", "Else in the home folder's reports.", "-o", "--output")
    ] = None,
    number: Annotated[o.Text, o.text_option("NUMBER", "A report that no longer holds.", "--number")] = None,
    to_printer: Annotated[bool, typer.Option("--print", help="Send it to the printer too.")] = False,
) -> None:
    """Write a lot's PDF: the issued report if there is one, else a marked draft."""
    from station.inspection.lots.history import list_reports
    from station.inspection.reporting.issuing import write_report
    from station.inspection.reporting.printing import print_pdf

    with o.records_to_read() as records:
        path = write_report(records, lot, output, number)
        for each in list_reports(records, lot):
            if each.why and each.number == (number or "").upper():
                say(each.warning)
        print(path)
        if to_printer:
            print_pdf(records, path)
            say("Sent to the printer.")


@lot_app.command(
    "new", help="Register a lot.", epilog="Example: seedstation lot new L7 --mass-g 500.3 --class certified"
)
@lot_app.command(
    "edit",
    help='Enter or correct a lot\'s details. "" clears one.',
    epilog="Example: seedstation lot edit L7 --class registered --reason 'Wrong tag read'",
)
def enter(
    context: typer.Context,
    lot: o.LotName,
    mass_g: o.Mass = None,
    tsw_g: o.SeedWeight = None,
    tsw_replicates: o.Replicates = None,
    scheme: o.SchemeName = None,
    factors: o.Factors = None,
    dehulled: o.Dehulled = None,
    seed_class: o.SeedClass = None,
    variety: o.Variety = None,
    grower: o.Grower = None,
    customer: o.Customer = None,
    contact: o.Contact = None,
    received_on: o.Received = None,
    sample_number: Annotated[
        o.Text, o.text_option("TEXT", "The lab's own number for the sample.", "--sample-number")
    ] = None,
    sampled_on: Annotated[o.Text, o.text_option("DATE", "When the lot was sampled.", "--sampled")] = None,
    sampled_by: Annotated[o.Text, o.text_option("TEXT", "Who sampled it, and how.", "--sampled-by")] = None,
    condition: Annotated[
        o.Text, o.text_option("TEXT", "The sample's state on receipt.", "--condition")
    ] = None,
    remarks: Annotated[
        o.Text, o.text_option("TEXT", "Departures from the method, and the like.", "--remarks")
    ] = None,
    reason: o.Reason = "",
    person: o.Person = None,
) -> None:
    details = o.lot_details(context.params)
    from station.cli.commands import describe_status
    from station.inspection.certification.verdict import lot_status
    from station.inspection.lots.register import edit_lot, register_lot

    with o.records_for(person) as records:
        if context.info_name == "new":
            register_lot(records, lot, details)
        else:
            edit_lot(records, lot, reason, **details)
        say(describe_status(lot_status(records, lot)))


@lot_app.command(epilog="Example: seedstation lot confirm-variety L7 --reason 'Compared with the reference'")
def confirm_variety(lot: o.LotName, reason: o.Reason, person: o.Person = None) -> None:
    """State that a lot is its declared variety, though its pictures are unlike that."""
    from station.cli.commands import describe_status
    from station.inspection import steps
    from station.inspection.certification.verdict import lot_status

    with o.records_for(person) as records:
        steps.confirm_variety(records, lot, reason)
        say(describe_status(lot_status(records, lot)))


@lot_app.command(epilog="Example: seedstation lot weigh L7 --plate 1 --mass-g 34.82")
def weigh(
    lot: o.LotName,
    plate: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="The plate's number.")],
    mass_g: Annotated[str, o.text_option("G", "What its seeds weigh, in their hulls.", "--mass-g")],
    reason: o.Reason = "",
    person: o.Person = None,
) -> None:
    """Record a plate's mass. The camera has counted its seeds, so that gives the thousand-seed weight."""
    from station.inspection.forms.lots import portion_form

    with o.records_for(person) as records:
        say(portion_form(records, lot).act(plate, o.mass_given(mass_g), reason))


@lot_app.command(epilog="Example: seedstation lot finish L7 --plates 42")
def finish(
    lot: o.LotName,
    plates: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The plates poured, by your own tally. A lot of 15-seed trays needs none."
        ),
    ] = None,
    reason: o.Reason = "",
    person: o.Person = None,
) -> None:
    """State that the sample is used up. A pass needs this when a plate may be missing."""
    from station.cli.commands import describe_status
    from station.inspection.certification.verdict import lot_status
    from station.inspection.lots.finishing import finish_lot

    with o.records_for(person) as records:
        finished = finish_lot(records, lot, plates, reason)
        say("Your statement is on file.")
        say(describe_status(lot_status(records, lot)))
    raise typer.Exit(plates not in (None, finished.trays))


@lot_app.command(epilog="Example: seedstation lot show L7")
def show(lot: o.LotName, as_json: AsJson = False) -> None:
    """Show a lot's details, sizes, verdict and reports, and what is left to do."""
    from station.cli.commands import describe_status
    from station.inspection.certification.factor_results import result_columns
    from station.inspection.certification.verdict import lot_status
    from station.inspection.lots.details import DETAILS, shown
    from station.inspection.lots.history import list_reports
    from station.inspection.reporting.sizes import describe_sizes

    with o.records_to_read() as records:
        status, reports = lot_status(records, lot), list_reports(records, lot)
        sizes = describe_sizes(records, status.lot)
    if as_json:
        more: dict[str, object] = {
            "todo": status.todo,
            "sizes": dict(sizes),
            "reports": [each.number for each in reports],
        }
        more["results"] = result_columns(status.lot, status.factors)
        print(json.dumps(status.as_row(bound=True) | more, indent=1, default=str))
        return
    print(describe_status(status), end="\n\n")
    rows = [(label, shown(getattr(status.lot, key))) for key, label in DETAILS.items()]
    issued = [(f"Report {each.number}", each.about) for each in reports]
    o.print_columns(row for row in (*rows, *sizes, *issued) if row[1])
