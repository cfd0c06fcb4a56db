"""`pick` and `peel`: a plate's suspects go into one dish, and are counted by their bran."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from db.codes import Decision
from station.cli import lot_options as o
from station.console.output import say

app = typer.Typer()


@app.command(epilog="Example: seedstation pick L7 3")
def pick(
    lot: o.LotName,
    tray: Annotated[
        int | None, typer.Argument(metavar="[PLATE]", min=1, max=10**7, help="Else the last.")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option("--seeds", metavar="N", help="How many you picked. It must be all that wait."),
    ] = None,
    person: o.Person = None,
) -> None:
    """Record that all the seeds waiting on a plate are picked into one dish, to be peeled together."""
    from station.inspection.review import dishes

    with o.records_for(person) as records:
        dish = dishes.pick(records, lot, tray, seeds)
    print(f"Dish {dish.number}: {len(dish.kernel_ids):,} seeds. Peel them, and count the red ones.")


@app.command(epilog="Example: seedstation peel L7 1 --red 1 --white 11 --note 'One is pale red'")
def peel(
    lot: o.LotName,
    dish: Annotated[
        int | None, typer.Argument(metavar="[DISH]", help="With none, list the open dishes.")
    ] = None,
    red: Annotated[int | None, o.text_option("N", "The kernels with red bran.", "--red")] = None,
    white: Annotated[int | None, o.text_option("N", "The rest.", "--white")] = None,
    also: o.SeedCounts = None,
    picture: Annotated[
        Path | None, o.text_option("FILE", "The peeled kernels, for the dehulled test to count.", "--picture")
    ] = None,
    note: Annotated[str, o.text_option("TEXT", "The report prints it.", "--note")] = "",
    reason: o.Reason = "",
    sure: o.Sure = False,
    person: o.Person = None,
) -> None:
    """Record how many seeds of a dish were red. The numbers must add up before a pass."""
    from station.inspection.certification.verdict import lot_status
    from station.inspection.review import dishes

    given = {Decision.WEEDY: red, Decision.CULTIVATED: white}
    counts = {category: seeds for category, seeds in given.items() if seeds is not None} | o.seed_counts(also)
    if dish is None:
        if counts or picture:
            raise typer.BadParameter("name the dish that was peeled.", param_hint="DISH")
        with o.records_to_read() as records:
            print(
                "\n".join(each.fault for each in dishes.list_dishes(records, lot) if each.fault)
                or "No dish is open."
            )
        return
    with o.records_for(person) as records:
        counted = None
        if picture:
            from station.inspection.screening.peels import count_peeled

            counted = count_peeled(records, lot, picture)
            say(f"The picture shows {counted.red:,} red of {counted.kernels:,} kernels.")
        peeled = o.asking_again(
            partial(dishes.record_peel, records, lot, dish, dishes.Peel(counts, note, counted, reason)), sure
        )
        say(f"{peeled.fault} {lot_status(records, lot).summary}".strip())
    raise typer.Exit(1 if peeled.fault else 0)
