"""What a lot's pictures show of themselves: whether a validation covers them, and whose they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session, aliased

from db.queries import MEAN_SIZE_MM, OPEN_FILE, counted_trays
from db.tables import Lot, Tray, UnusedFile, Validation
from db.values import Imaging
from station.inspection.certification.obstacles import Obstacle, ObstacleCode
from station.inspection.records.lab import LabSettings
from station.inspection.screening.validated_range import (
    ValidationKey,
    describe_departure,
    meets_rules,
    tested_sensitivity,
)

Validations = Mapping[ValidationKey, Sequence[Validation]]

_MOST_NAMED = 6
_ORIGIN = ("camera", "preset", "flat_field")
_MEASURES = [each.name for each in fields(Imaging) if each.type is not str]


@dataclass
class LotPictures:
    """The pictures of one unissued lot come to this."""

    # The mean length and width of its whole seeds, if any picture has a scale.
    size_mm: tuple[float, float] | None = None
    # The least that was shown for any of them, or 0 if nothing was for one.
    sensitivity: float = 1
    unscaled: bool = False
    # The ways in which they lie outside the validations.
    uncovered: list[Obstacle] = field(default_factory=list)
    # Files that are unaccounted for, and pictures that are another lot's.
    missing: list[Obstacle] = field(default_factory=list)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _ranges(numbers: Iterable[int]) -> str:
    """Write rising plate numbers as they can be typed to make them void."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return _some([f"{first}-{last}" if last > first else str(first) for first, last in runs])


def _cover_each(
    session: Session, lot: Lot, found: LotPictures, validations: Validations, lab: LabSettings
) -> None:
    """Go through a lot plate by plate, to name those that nothing covers."""
    outside, example = [], ("", "")
    measured = select(Tray).where(counted_trays(lot), Tray.ground_level.is_not(None)).order_by(Tray.number)
    for tray in session.scalars(measured):
        good = [
            each
            for each in validations[ValidationKey.of(lot, tray.screen, tray.model_id, tray.mode)]
            if meets_rules(each, lab)
        ]
        if ranged := [each for each in good if each.trials]:
            shown = tested_sensitivity(ranged, [tray.imaging], lab)
            found.sensitivity = min(found.sensitivity, shown or 0)
            if shown is None:
                outside.append(tray.number)
                example = describe_departure(ranged[0], tray.imaging, lab)
        elif good:
            found.sensitivity = 0
            found.uncovered.append(Obstacle(ObstacleCode.VALIDATION_WITHOUT_RANGE, mode=tray.mode))
    if outside:
        values = {"trays": _ranges(outside), "last": outside[-1], "how": example[0], "remedy": example[1]}
        found.uncovered.append(Obstacle(ObstacleCode.OUTSIDE_VALIDATION, **values))


@cache
def _copies_query() -> Any:
    """Release 0.2.0 stored another lot's picture, and marked it.

    The query is built once, since an alias of so wide a table takes longer than all the others for a lot.
    """
    earlier = aliased(Tray)
    same = or_(earlier.id == Tray.copy_of, earlier.copy_of == Tray.copy_of) & (earlier.id < Tray.id)
    return (
        select(Tray.lot_id, Lot.name, Tray.number)
        .join(earlier, same & (earlier.lot_id != Tray.lot_id) & earlier.void_reason.is_(None))
        .join(Lot, Lot.id == earlier.lot_id)
        .where(Tray.copy_of.is_not(None), Tray.void_reason.is_(None))
    )


def _borrowed(session: Session, ids: Sequence[int]) -> Iterator[tuple[int, Obstacle]]:
    numbers = defaultdict(set)
    for lot_id, other, number in session.execute(_copies_query().where(Tray.lot_id.in_(ids))):
        numbers[lot_id, other].add(number)
    for (lot_id, other), trays in numbers.items():
        yield lot_id, Obstacle(ObstacleCode.OTHER_LOTS_PICTURES, trays=_ranges(sorted(trays)), other=other)


def _open_files(session: Session, ids: Sequence[int]) -> Iterator[tuple[int, Obstacle]]:
    names = defaultdict(list)
    for file in session.scalars(
        select(UnusedFile).where(UnusedFile.lot_id.in_(ids), OPEN_FILE).order_by(UnusedFile.id)
    ):
        names[file.lot_id].append(Path(file.source).name)
    for lot_id, files in names.items():
        yield lot_id, Obstacle(ObstacleCode.UNUSED_FILES, files=_some(files))


def survey_pictures(
    session: Session, lots: Sequence[Lot], validations: Validations, lab: LabSettings
) -> dict[int, LotPictures]:
    """Sum up the pictures of each of these lots, by its id, in a few queries for them all."""
    by_id = {lot.id: lot for lot in lots}
    found, ids = {lot_id: LotPictures() for lot_id in by_id}, list(by_id)
    counted = Tray.lot_id.in_(ids) & Tray.void_reason.is_(None)
    unscaled = func.count().filter(Tray.mm_per_px.is_(None))
    totals = select(Tray.lot_id, unscaled, *MEAN_SIZE_MM).where(counted).group_by(Tray.lot_id)
    for lot_id, without, *size_mm in session.execute(totals):
        length_mm, width_mm = size_mm
        found[lot_id] = LotPictures(
            (length_mm, width_mm) if length_mm and width_mm else None, unscaled=without > 0
        )
    # One trial nearly always covers a group's least and greatest measures, and so every picture between.
    group = [getattr(Tray, name) for name in ("lot_id", "screen", "model_id", "mode", *_ORIGIN)]
    extremes = [end(getattr(Tray, name)) for end in (func.min, func.max) for name in _MEASURES]
    doubtful = set()
    spans = select(*group, *extremes).where(counted, Tray.ground_level.is_not(None)).group_by(*group)
    for lot_id, screen, model_id, mode, *values in session.execute(spans):
        origin, ends = values[: len(_ORIGIN)], values[len(_ORIGIN) :]
        corners = [
            Imaging(**dict(zip((*_ORIGIN, *_MEASURES), (*origin, *end), strict=True)))
            for end in (ends[: len(_MEASURES)], ends[len(_MEASURES) :])
        ]
        usable = validations[ValidationKey.of(by_id[lot_id], screen, model_id, mode)]
        if shown := tested_sensitivity(usable, corners, lab):
            found[lot_id].sensitivity = min(found[lot_id].sensitivity, shown)
        elif any(meets_rules(each, lab) for each in usable):
            doubtful.add(lot_id)
    for lot_id in doubtful:
        _cover_each(session, by_id[lot_id], found[lot_id], validations, lab)
    for lot_id, obstacle in (*_open_files(session, ids), *_borrowed(session, ids)):
        found[lot_id].missing.append(obstacle)
    return found
