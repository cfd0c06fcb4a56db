"""Screening with no model: how far each seed lies from the rest of its own lot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from station.core.arrays import Array, Floats
from station.core.errors import DataError
from station.core.features import FEATURE_SETS

LEAST_SEEDS = 10
REVIEW_SHARE = 0.05
_MOST_FITTED = 2000


@dataclass(frozen=True)
class LotShape:
    """The usual seed of a lot, and the ways in which its seeds usually differ."""

    columns: Array
    centre: Floats
    projection: Floats
    fitted: Floats
    """The oddness of the seeds that it was fitted on."""

    def oddness(self, features: Floats) -> Floats:
        """About 1 for a usual seed."""
        places = (np.asarray(features, float)[:, self.columns] - self.centre) @ self.projection
        return np.asarray(np.sqrt((places**2).mean(axis=1)))

    def limit(self, share: float = REVIEW_SHARE) -> float:
        """The oddness that this share of the lot exceeds."""
        return float(np.quantile(self.fitted, 1 - share))


def fit_lot(features: Floats, names: Sequence[str]) -> LotShape:
    """From the whole seeds of a lot, in any feature set."""
    if len(features) < LEAST_SEEDS:
        raise DataError(f"A lot needs {LEAST_SEEDS} whole seeds before any can be called odd. Screen more.")
    turning = {
        c.name(u)
        for s in FEATURE_SETS.values()
        for c in s.columns
        if c.turns_with_object
        for u in ("px", "mm")
    }
    columns = np.array([index for index, name in enumerate(names) if name not in turning])
    rows = np.asarray(features, float)[:: -(-len(features) // _MOST_FITTED)]
    table = rows[:, columns]
    centre, spread = np.median(table, axis=0), table.std(axis=0) + 1e-9
    usual = (table - centre) / spread
    variances, axes = np.linalg.eigh(usual.T @ usual / len(usual))
    projection = axes / np.sqrt(variances + 0.3) / spread[:, None]
    return LotShape(columns, centre, projection, LotShape(columns, centre, projection, centre).oddness(rows))


def oddness(features: Floats, names: Sequence[str]) -> Floats:
    return fit_lot(features, names).oddness(features)
