"""`review`, `decide`, `set-aside`, `undo`, `trays`, `void` and `waive`: the analyst's work."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from station.cli import lot_options as o
from station.console.output import progress_bar, say
from station.core.io.csv_rows import write_rows

if TYPE_CHECKING:
    from station.inspection.records.store import Records
    from station.inspection.review.decisions import Suspect

app = typer.Typer()

Seeds = Annotated[
    list[str], typer.Argument(metavar="SEED...", help="As `review` lists them (3:12), or by well (3:well7).")
]


def _named(records: "Records", lot: str, seeds: list[str]) -> list["Suspect"]:
    """All are looked up before any is changed, so a slip in one changes none."""
    from station.inspection.review.decisions import find_seed

    parts = [re.fullmatch(r"(\d{1,7}):(.{1,9})", seed) for seed in seeds]
    if None in parts:
        raise typer.BadParameter(
            f"'{seeds[parts.index(None)]}' is not PLATE:OBJECT, such as 3:12.", param_hint="SEED"
        )
    return [find_seed(records, lot, int(part[1]), part[2]) for part in parts if part]


def _say_status(records: "Records", lot: str) -> None:
    from station.inspection.certification.verdict import lot_status

    say(lot_status(records, lot).summary)


@app.command(epilog="Example: seedstation review L7 --pictures suspects/")
def review(
    lot: o.LotName,
    decided: Annotated[bool, typer.Option("--all", help="Also those that are decided.")] = False,
    pictures: Annotated[
        Path | None, o.text_option("DIR", "Write each seed's picture and place here.", "--pictures")
    ] = None,
    person: o.Person = None,
) -> None:
    """List the seeds that wait for an analyst, as CSV. Any spot checks are mixed in, unmarked."""
    from station.inspection.review.decisions import queue

    with o.records_to_read(person) as records:
        suspects = queue(records, lot, decided=decided)
        write_rows([["seed", "tray", "place", "x", "y", "unreadable", "set_aside", "decision"]])
        write_rows(
            [
                f"{seed.tray}:{seed.number}",
                *(seed.tray, seed.place, *map(round, seed.centroid)),
                *(seed.unreadable, seed.aside_number, seed.decision),
            ]
            for seed in suspects
        )
        if pictures:
            from station.inspection.review.suspects import write_pictures

            with progress_bar() as on_progress:
                for done, seed in enumerate(suspects):
                    on_progress("Drawing", done, len(suspects))
                    write_pictures(records, seed, pictures)


@app.command(epilog="Example: seedstation decide L7 cultivated 3:12 3:14 8:well2")
def decide(
    lot: o.LotName,
    decision: Annotated[
        str,
        typer.Argument(
            metavar="CATEGORY",
            help="weedy (or red), cultivated (or white), other_variety, other_crop, weed_seed, inert, "
            "broken, dehulled, or other for any other species or matter.",
        ),
    ],
    seeds: Seeds,
    count: Annotated[int, typer.Option(min=1, help="How many seeds of a clump belong there.")] = 1,
    species: Annotated[str, o.text_option("NAME", "Of a weed seed or other crop seed.", "--species")] = "",
    reason: o.Reason = "",
    sure: o.Sure = False,
    person: o.Person = None,
) -> None:
    """Record the analyst's decision on seeds, flagged or not."""
    from station.inspection.lots.factors import parse_decision
    from station.inspection.records.store import LotError
    from station.inspection.review import decisions

    try:
        category = parse_decision(decision)
    except LotError as error:
        raise typer.BadParameter(str(error), param_hint="CATEGORY") from error
    with o.records_for(person) as records:
        for seed in _named(records, lot, seeds):
            o.asking_again(
                partial(decisions.decide, records, seed.id, category, count, species, reason), sure
            )
        _say_status(records, lot)


@app.command(epilog="Example: seedstation set-aside L7 3:12")
def set_aside(lot: o.LotName, seeds: Seeds, person: o.Person = None) -> None:
    """Give seeds holder numbers, so that their plate can be emptied before they are decided."""
    from station.inspection.review import decisions

    with o.records_for(person) as records:
        for seed in _named(records, lot, seeds):
            print(f"Plate {seed.tray}, {seed.place}: holder {decisions.set_aside(records, seed.id)}")


@app.command(epilog="Example: seedstation undo L7")
def undo(lot: o.LotName, person: o.Person = None) -> None:
    """Take back your last step in a lot, and say what it was."""
    from station.inspection.review import decisions

    with o.records_for(person) as records:
        seed, said = decisions.undo(records, lot)
        say(said)
        if seed is None:
            raise typer.Exit(1)
        _say_status(records, lot)


@app.command(epilog="Example: seedstation trays L7")
def trays(lot: o.LotName) -> None:
    """List a lot's plates and pictures, as CSV."""
    from station.inspection.lots.history import list_trays

    columns = [
        "day",
        "station",
        "person",
        "mode",
        "seeds",
        "fragments",
        "flagged",
        "unreadable",
        "waiting",
        "confirmed",
    ]
    with o.records_to_read() as records:
        write_rows([["tray", "file", *columns, "void", "notes"]])
        for tray in list_trays(records, lot):
            void = "" if tray.void_reason is None else tray.void_reason or "yes"
            write_rows(
                [
                    [
                        tray.number,
                        tray.source,
                        *(getattr(tray, key) for key in columns),
                        void,
                        " ".join(tray.notes),
                    ]
                ]
            )


@app.command(epilog="Example: seedstation void L7 12 40-45 --reason 'Lamp was off'")
def void(
    lot: o.LotName,
    numbers: Annotated[
        list[str] | None, typer.Argument(metavar="[PLATE]...", help="Numbers or ranges; else the last.")
    ] = None,
    reason: o.Reason = "",
    person: o.Person = None,
) -> None:
    """Take plates out of a lot's counts. They stay on file."""
    from station.inspection.lots.voiding import parse_tray_numbers, void_trays

    with o.records_for(person) as records:
        voided = void_trays(
            records, lot, parse_tray_numbers(" ".join(numbers)) if numbers else [None], reason
        )
        say(f"Plates made void: {', '.join(str(tray.number) for tray in voided)}.")
        _say_status(records, lot)


@app.command(epilog="Example: seedstation waive L7 plate-12.jpg --reason 'Taken again as plate-21.jpg'")
def waive(
    lot: o.LotName,
    reason: o.Reason,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Else every open file.")
    ] = None,
    person: o.Person = None,
) -> None:
    """Let a lot go on without files that could not be used."""
    from station.inspection.lots.unused_files import waive_files

    with o.records_for(person) as records:
        for file in waive_files(records, lot, files or [], reason):
            say(f"Waived {file}")
        _say_status(records, lot)
