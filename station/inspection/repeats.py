"""Noticing the same tray again, though it has shifted, turned a little or been put back end for end."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from db.queries import counted_trays
from db.tables import Kernel, Lot, Tray

# The columns of a tray's likeness, a row per object.
LIKENESS = ("x", "y", "area_px", "length_px", "width_px", "red", "green", "blue")
# Two different seeds of a lot agree this closely about once in fifty.
_SIZE_TOLERANCE = 0.03
_COLOUR_TOLERANCE = 5
_LEAST_MATCHED = 0.8
_PROBES = 60
_RECENT_TRAYS = 30
# Fewer seeds than this could agree by chance with one of the recent trays.
FEW_SEEDS = 5


def same_seeds(new: NDArray[np.float64], old: NDArray[np.float64]) -> bool:
    """Whether most objects have a twin of their size and colour in the same place."""
    probes = new[:: max(1, len(new) // _PROBES)]
    places = old[:, 0] + 1j * old[:, 1]
    centred = probes[:, 0] + 1j * probes[:, 1] - complex(*new[:, :2].mean(axis=0))
    for turn in (1, -1):
        moved = turn * centred + places.mean()
        for _ in range(3):
            twins = np.abs(moved[:, None] - places).argmin(axis=1)
            # The least-squares turn and shift that lay the probes on their nearest neighbours.
            spread, target = moved - moved.mean(), places[twins]
            angle = np.angle(np.vdot(spread, target - target.mean()))
            moved = spread * np.exp(1j * angle) + target.mean()
        matched = (
            (np.abs(moved - target) < probes[:, 4])
            & (np.abs(probes[:, 2:4] - old[twins, 2:4]) <= _SIZE_TOLERANCE * probes[:, 2:4]).all(axis=1)
            & (np.abs(probes[:, 5:] - old[twins, 5:]) <= _COLOUR_TOLERANCE).all(axis=1)
        )
        if matched.mean() >= _LEAST_MATCHED:
            return True
    return False


def find_repeat(session: Session, lot: Lot, likeness: NDArray[np.float64]) -> int | None:
    """The number of a recent tray of the lot that holds the same seeds."""
    area_px = float(likeness[:, 2].sum())
    recent = select(Tray.id, Tray.seed_area_px).where(counted_trays(lot)).order_by(Tray.number.desc())
    close = [
        tray_id
        for tray_id, other_px in session.execute(
            recent.limit(_RECENT_TRAYS if len(likeness) >= FEW_SEEDS else 1)
        )
        if abs(other_px - area_px) <= _SIZE_TOLERANCE * area_px
    ]
    columns = (getattr(Kernel, name) for name in LIKENESS)
    rows = session.connection().execute(
        select(Tray.number, *columns)
        .select_from(Tray)
        .join(Kernel)
        .where(Tray.id.in_(close))
        .order_by(Tray.number)
    )
    for number, objects in groupby(rows, key=lambda row: row[0]):
        if same_seeds(likeness, np.array([row[1:] for row in objects])):
            return int(number)
    return None
