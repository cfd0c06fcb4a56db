"""The thousand-seed weight, which says how many seeds the sample holds, and so whether any are missing."""

import re
import statistics
from typing import Any

from db.tables import Lot
from station.common.errors import about
from station.inspection.lots.details import parse_grams
from station.inspection.records.store import LotError

_SEEDS_IN_REPLICATE = 100
_LEAST_REPLICATES = 4
_MOST_VARIATION = 0.06


def _read_replicates(text: str) -> list[float]:
    # A comma parts the masses unless it stands between digits in a text with no point.
    parts = re.split(r"[\s;,g]+" if "." in text else r"(?:[\s;g]|,(?!\d))+", text.lower())
    masses_g = [parse_grams(part, "A replicate") for part in parts if part]
    if len(masses_g) < _LEAST_REPLICATES or min(masses_g) <= 0:
        raise LotError(
            f"Give the masses in grams of at least {_LEAST_REPLICATES} replicates of {_SEEDS_IN_REPLICATE} "
            "seeds, with spaces between."
        )
    if (variation := statistics.stdev(masses_g) / statistics.mean(masses_g)) > _MOST_VARIATION:
        raise LotError(
            f"The replicates vary by {variation:.1%} of their mean, and {_MOST_VARIATION:.0%} is the most. "
            "Look for a slip in typing, or count and weigh them again."
        )
    return masses_g


@about("tsw_replicates")
def settle_seed_weight(lot: Lot, values: dict[str, Any]) -> None:
    """Among a lot's new details, have replicates give the weight, and a typed weight end the replicates.

    Either takes the place of weighed plates.
    """
    if lot.portions and (values.get("tsw_replicates") or values.get("tsw_g", lot.tsw_g) != lot.tsw_g):
        lot.portions = []
    if not values.get("tsw_replicates"):
        if lot.tsw_replicates and values.get("tsw_g", lot.tsw_g) != lot.tsw_g:
            values["tsw_replicates"] = ""
        return
    masses_g = _read_replicates(values["tsw_replicates"])
    tsw_g = float(f"{statistics.mean(masses_g) * 1000 / _SEEDS_IN_REPLICATE:.4g}")
    if values.get("tsw_g") and round(values["tsw_g"], 1) != round(tsw_g, 1):
        raise LotError(
            f"The replicates give {tsw_g:g} g a thousand, not {values['tsw_g']:g}. Give one of the two."
        )
    values |= {"tsw_g": tsw_g, "tsw_replicates": " ".join(f"{mass_g:g}" for mass_g in masses_g)}
