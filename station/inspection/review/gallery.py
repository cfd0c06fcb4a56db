"""Many suspects at once: level, at one scale, and beside the seeds that they are judged against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from db import queries
from db.tables import Kernel, Lot, Tray
from station.common.enums import TextEnum
from station.core.arrays import Bools, Floats, Frame
from station.core.bodies import with_short_awn
from station.core.io.pictures import as_rgb
from station.inspection.lots.register import find_lot
from station.inspection.records import crops
from station.inspection.records.store import Records
from station.inspection.review import picking
from station.inspection.review.decisions import NO_FINDS, Suspect
from station.inspection.review.suspects import LotNorm

MOST_ON_A_PAGE = 200
_MARGIN_PX = 3
_FAINT_OPACITY, _FAINT_LEVELS = 0.4, (20, 60)
# As a share of the square root of the seed's area.
_THICKEST_AWN = 0.14


class Shelf(TextEnum):
    """A gallery shows the seeds that wait where they lie, those set aside, or the finds so far."""

    WAITING = "waiting"
    ASIDE = "aside"
    FINDS = "finds"


_ON_SHELF: dict[Shelf, ColumnElement[bool]] = {
    Shelf.WAITING: Kernel.decision.is_(None) & Kernel.aside_number.is_(None),
    Shelf.ASIDE: Kernel.decision.is_(None) & Kernel.aside_number.is_not(None),
    Shelf.FINDS: Kernel.decision.not_in(NO_FINDS),
}


@dataclass(frozen=True)
class Browsing:
    """This names a page of a gallery. With no `tray` it is of the whole lot.

    It begins at the place of the seed `start`, so it does not move when seeds before it leave the shelf.
    """

    shelf: Shelf = Shelf.WAITING
    tray: int | None = None
    start: int | None = None
    count: int = 50
    kept: tuple[int, ...] = ()
    """These seeds stay on the page, though they have left the shelf."""


class Page(NamedTuple):
    """These are the ids of a page's seeds, and of those at which the pages around it start."""

    ids: list[int]
    previous: int | None
    next: int | None
    later: int
    """How many seeds come after the page."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """A seed lies level in `pixels`, which is height × width × 4 (RGBA) with the ground made clear."""

    pixels: Frame
    scale: float
    """The mm in a pixel, or 1 if the picture has no scale."""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Tile:
    """A tile is made alike for a flag and a spot check, so that the analyst cannot tell them apart."""

    suspect: Suspect
    pick: int | None
    reasons: list[str]
    specimen: Specimen


def _opacity(rgb: Frame, mask: Bools) -> Floats:
    """The ground and the neighbours are made clear. Thin things stay faintly, as one may be a missed awn."""
    if mask.all():
        return np.ones(mask.shape)
    around = rgb[~mask].astype(int)
    unlike_seed = np.abs(around - rgb[mask].mean(axis=0)).sum(axis=1)
    ground = np.median(around[unlike_seed >= np.median(unlike_seed)], axis=0)
    faint = np.interp(np.abs(rgb - ground).max(axis=2), _FAINT_LEVELS, (0, _FAINT_OPACITY))
    side = max(3, round(_THICKEST_AWN * mask.sum() ** 0.5))
    thick = cv2.morphologyEx((faint > 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    return np.where(mask, 1, faint * (cv2.dilate(thick, np.ones((5, 5), np.uint8)) == 0))


def level(crop: Frame, mask: Bools) -> Frame:
    """Give a crop as RGBA, turned so that its seed lies level with its thin end or awn to the right."""
    rgb, moments = as_rgb(crop), cv2.moments(mask.view(np.uint8), True)
    opacity = _opacity(rgb, mask)
    angle = 0.5 * np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = np.argwhere(mask)[:, ::-1] @ turn.T
    if points[:, 0].min() + points[:, 0].max() < 2 * points[:, 0].mean():
        turn, points = -turn, -points
    size = np.ceil(np.ptp(points, axis=0)).astype(int) + 2 * _MARGIN_PX + 1
    placing = np.column_stack((turn, _MARGIN_PX - points.min(axis=0)))
    colours = cv2.warpAffine(rgb, placing, size.tolist(), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return np.dstack((colours, cv2.warpAffine((255 * opacity).astype(np.uint8), placing, size.tolist())))


@lru_cache(maxsize=2 * MOST_ON_A_PAGE)
def _levelled(crops_file: str, number: int) -> list[Frame]:
    """Give the place that keeps a seed's picture. It is filled from outside, so that a zip is opened once."""
    return []


def specimens(records: Records, seeds: Sequence[Suspect]) -> list[Specimen]:
    """Lay each of these stored seeds level. A long awn is cut short, or its seed would be a speck."""
    slots = {seed: _levelled(seed.crops_file, seed.number) for seed in seeds}
    wanted = [(seed.crops_file, seed.number, seed) for seed, slot in slots.items() if not slot]
    for seed, crop, mask in crops.read_crops(records.files, wanted):
        slots[seed].append(level(crop, with_short_awn(mask) > 0 if seed.awn > seed.size[1] else mask))
    return [Specimen(slots[seed][0], seed.mm_per_px or 1.0) for seed in seeds]


def count_shelves(records: Records, lot: str) -> dict[Shelf, dict[int, int]]:
    """Count the seeds on each shelf, by the number of their plate."""
    with records.db.read() as session:
        found = find_lot(session, lot)
        return {shelf: dict(_trays_with(session, found, shelf)) for shelf in Shelf}


def _trays_with(session: Session, lot: Lot, shelf: Shelf) -> list[tuple[int, int]]:
    counting = select(Tray.number, func.count()).join(Kernel).group_by(Tray.number).order_by(Tray.number)
    query = counting.where(queries.counted_trays(lot), Kernel.review.is_not(None), _ON_SHELF[shelf])
    return [(number, count) for number, count in session.execute(query)]


def browse(records: Records, lot: str, page: Browsing) -> Page:
    """Give a page of seeds, plate by plate in picking order, which says nothing of their scores."""
    count = min(page.count, MOST_ON_A_PAGE)
    with records.db.read() as session:
        kept = picking.seeds_by_id(session, lot, page.kept)
        shelved = dict(_trays_with(session, find_lot(session, lot), page.shelf))
        numbers = sorted(
            each for each in {*shelved, *(seed.tray for seed in kept)} if page.tray in (None, each)
        )
        start = next(iter(picking.seeds_by_id(session, lot, [page.start] if page.start else [])), None)
        first = start.tray if start else 0

        def on_shelf(number: int) -> tuple[list[int], list[int]]:
            """Give the ids of a plate's seeds that lie before the start, and of those from it on."""
            tray = picking.find_tray(session, lot, number)
            of_tray = select(Kernel.id).filter_by(tray_id=tray.id).where(Kernel.review.is_not(None))
            shown = {*session.scalars(of_tray.where(_ON_SHELF[page.shelf])), *page.kept}
            ids = [seed.id for seed in picking.numbered(session, tray)]
            at = len(ids) if number < first else ids.index(page.start) if page.start in ids else 0
            return [each for each in ids[:at] if each in shown], [each for each in ids[at:] if each in shown]

        before, onward = on_shelf(first) if first in numbers else ([], [])
        unread = 0
        for number in numbers:
            if number > first and len(onward) <= count:
                onward += on_shelf(number)[1]
            elif number > first:
                unread += shelved.get(number, 0)
        for number in reversed(numbers):
            if number < first and len(before) < count:
                before = on_shelf(number)[0] + before
    previous, after = (next(iter(ids), None) for ids in (before[-count:], onward[count:]))
    return Page(onward[:count], previous, after, len(onward[count:]) + unread)


def tiles(records: Records, lot: str, ids: Sequence[int]) -> list[Tile]:
    """Make a tile of each of these seeds as it now is."""
    with records.db.read() as session:
        seeds, norm = picking.seeds_by_id(session, lot, ids), LotNorm(session, find_lot(session, lot))
        picks: dict[Suspect, int | None] = {}
        for number in {seed.tray for seed in seeds}:
            picks |= picking.numbered(session, picking.find_tray(session, lot, number))
    made = zip(seeds, specimens(records, seeds), strict=True)
    return [Tile(seed, picks.get(seed), norm.reasons(seed), specimen) for seed, specimen in made]


def typical(records: Records, lot: str, count: int) -> list[Specimen]:
    """Give the seeds nearest the middle of the lot in size and colour."""
    with records.db.read() as session:
        ids = LotNorm(session, find_lot(session, lot)).most_typical(count)
        seeds = picking.seeds_by_id(session, lot, ids)
    return specimens(records, seeds)
