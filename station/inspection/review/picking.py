"""The order in which a hand picks a plate's suspects, and the ways to find any seed again."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db import queries
from db.codes import ReviewReason
from db.tables import Kernel, Tray
from station.common.errors import about
from station.inspection.lots import grid
from station.inspection.lots.register import find_lot
from station.inspection.records.store import LotError, Records
from station.inspection.review.decisions import Suspect, find_seed

_ROWS_AT_A_TIME = 2
_SQUARE = re.compile(r"([A-L])\s*(\d{1,2})(?:[\s+,]+(\d{1,2})[\s+,]+(\d{1,2}))?")


def in_picking_order(suspects: Sequence[Suspect]) -> list[Suspect]:
    """Order one plate's suspects: wells by number, and loose seeds to and fro, two rows at a time."""

    def band(suspect: Suspect) -> int:
        return int(suspect.centroid[1] / (_ROWS_AT_A_TIME * grid.cell_px(*suspect.frame_px)))

    ordered = sorted((each for each in suspects if each.place.well), key=lambda each: each.number)
    loose = sorted((each for each in suspects if not each.place.well), key=band)
    for turn, (_, seeds) in enumerate(groupby(loose, band)):
        ordered += sorted(seeds, key=lambda each: each.centroid[0], reverse=bool(turn % 2))
    return ordered


def numbered(session: Session, tray: Tray) -> dict[Suspect, int | None]:
    """Give a plate's reviewed seeds in picking order, each with its number.

    A number stays as seeds are decided. Seeds that an analyst chose come last, and have none.
    """
    kernels = session.scalars(select(Kernel).where(Kernel.tray_id == tray.id, Kernel.review.is_not(None)))
    seeds = {Suspect.of(kernel, tray): kernel.review is ReviewReason.ANALYST for kernel in kernels}
    sent = in_picking_order([seed for seed, chosen in seeds.items() if not chosen])
    return {seed: number for number, seed in enumerate(sent, 1)} | {
        seed: None for seed, chosen in seeds.items() if chosen
    }


def on_tray(records: Records, tray: Tray) -> list[Suspect]:
    """List a plate's reviewed seeds in picking order, decided or not."""
    with records.db.read() as session:
        return list(numbered(session, tray))


def find_tray(session: Session, lot: str, number: int) -> Tray:
    """Find a plate that counts."""
    found = find_lot(session, lot)
    tray = session.scalar(select(Tray).where(queries.counted_trays(found), Tray.number == number))
    if tray is None:
        raise LotError(
            f"Lot {found.name} has no plate {number}, or it is void. Choose another.", field="tray"
        )
    return tray


def next_waiting(
    records: Records, lot: str, after: Suspect | None, back: bool = False, among: Sequence[Suspect] = ()
) -> Suspect | None:
    """Give the next seed that waits, in picking order, of the whole lot or else of those `among`.

    The queue goes round from its end to its start.
    """
    way, wanted = -1 if back else 1, {seed.id for seed in among}
    with records.db.read() as session:
        query = select(Tray).where(queries.counted_trays(find_lot(session, lot)), Tray.waiting > 0)
        if among:
            query = query.where(Tray.number.in_({seed.tray for seed in among}))
        trays = list(session.scalars(query.order_by(way * Tray.number)))
        onward = [tray for tray in trays if after and way * tray.number >= way * after.tray]
        for turn, tray in enumerate([*onward, *trays]):
            seeds = list(numbered(session, tray))[::way]
            ids = [seed.id for seed in seeds]
            if after and after.id in ids and turn < len(onward):
                seeds = seeds[ids.index(after.id) + 1 :]
            for seed in seeds:
                if seed.decision is None and (seed.id in wanted or not among):
                    return seed
    return None


def seeds_by_id(session: Session, lot: str, ids: Iterable[int]) -> list[Suspect]:
    """Read these seeds of a lot as they now are, in the order given. Those of void plates are left out."""
    wanted = list(ids)
    query = queries.select_kernels(find_lot(session, lot), Kernel, Tray).where(Kernel.id.in_(wanted))
    found = {kernel.id: Suspect.of(kernel, tray) for kernel, tray in session.execute(query)}
    return [found[each] for each in wanted if each in found]


def read_seeds(records: Records, lot: str, ids: Iterable[int]) -> list[Suspect]:
    """Do what `seeds_by_id` does, outside a transaction."""
    with records.db.read() as session:
        return seeds_by_id(session, lot, ids)


def read_seed(records: Records, lot: str, seed_id: int) -> Suspect:
    """Read one seed as it now is, and refuse one that does not count in this lot."""
    if not (found := read_seeds(records, lot, [seed_id])):
        raise LotError("That seed's plate is void, or of another lot. Choose another seed.")
    return found[0]


@about("seed")
def seeds_at(records: Records, lot: str, tray: int, typed: str) -> list[Suspect]:
    """Find seeds by a well, an object's number, or a square such as `C3`, in which there may be many.

    The suspects whose place it is come first, those that wait before the rest. With the mm into the
    square, as in `C3 12 7`, it is the nearest seed alone.
    """
    square = _SQUARE.fullmatch(typed.strip().upper())
    if square is None:
        return [find_seed(records, lot, tray, typed)]
    name = f"{square[1]}{int(square[2])}"
    with records.db.read() as session:
        found = find_tray(session, lot, tray)
        side = grid.cell_px(found.width_px, found.height_px)
        left, top = (ord(square[1]) - ord("A")) * side, (int(square[2]) - 1) * side
        # A seed that reaches into the square is one that the analyst sees there.
        inside = select(Kernel).where(
            Kernel.tray_id == found.id,
            Kernel.left < left + side,
            Kernel.left + Kernel.width > left,
            Kernel.top < top + side,
            Kernel.top + Kernel.height > top,
        )
        elsewhere = func.substr(Kernel.place + " ", 1, len(name) + 1) != f"{name} "
        order = elsewhere, Kernel.review.is_(None), Kernel.decision.is_not(None), Kernel.number
        seeds = [Suspect.of(kernel, found) for kernel in session.scalars(inside.order_by(*order))]
    if not seeds:
        raise LotError(f"No seed lies in square {name} of plate {tray}. Check the square.")
    if square[3] and found.mm_per_px:
        point = left + int(square[3]) / found.mm_per_px, top + int(square[4]) / found.mm_per_px
        return [min(seeds, key=lambda seed: math.dist(seed.centroid, point))]
    return seeds
