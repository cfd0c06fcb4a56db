"""Holding a lot's thousand-seed weight against its seeds' size and its variety's history.

A weight that is too high makes part of a sample look like the whole of it.
"""

import statistics
from collections.abc import Iterator, Sequence

from db.tables import Lot
from station.inspection.certification.obstacles import Obstacle, ObstacleCode
from station.inspection.lots.factors import scheme_of
from station.inspection.lots.methods import method_of

# Size gives the weight only roughly, since a picture shows neither thickness nor how well a seed is filled.
_TYPED_FACTOR, _WEIGHED_FACTOR = 1.3, 1.5
_HISTORY_FACTOR = 1.12


def _apart(one: float, other: float) -> float:
    return max(one / other, other / one)


def seed_weight_obstacles(
    lot: Lot, size_mm: tuple[float, float] | None, history: Sequence[float]
) -> Iterator[Obstacle]:
    """Give what casts doubt on the lot's thousand-seed weight. Weighed replicates outweigh the history.

    Two weighed plates had to agree, which no slip in typing does, and so outweigh the seeds' size too.
    """
    crop, method, counted = scheme_of(lot).crop, method_of(lot), len(lot.portions) > 1
    if size_mm:
        length_mm, width_mm = size_mm
        values = {"length_mm": length_mm, "width_mm": width_mm}
        length_mm, width_mm = length_mm / method.size_shares[0], width_mm / method.size_shares[1]
        sizes = (length_mm, crop.length_mm), (width_mm, crop.width_mm)
        factor = _WEIGHED_FACTOR if lot.tsw_replicates or not method.in_hull else _TYPED_FACTOR
        if not all(least <= size <= most for size, (least, most) in sizes):
            yield Obstacle(ObstacleCode.SIZE_UNLIKE_CROP, crop=crop.name, **values)
        elif lot.tsw_g and crop.tsw_by_size and not counted:
            by_size_g = crop.tsw_by_size * length_mm * width_mm**1.5
            if _apart(lot.tsw_g, by_size_g) > factor:
                yield Obstacle(
                    ObstacleCode.WEIGHT_UNLIKE_SIZE, tsw_g=lot.tsw_g, by_size_g=by_size_g, **values
                )
    if lot.tsw_g and history and not (lot.tsw_replicates or counted):
        usual_g = statistics.median(history)
        if _apart(lot.tsw_g, usual_g) > _HISTORY_FACTOR:
            yield Obstacle(
                ObstacleCode.WEIGHT_UNLIKE_VARIETY, tsw_g=lot.tsw_g, usual_g=usual_g, variety=lot.variety
            )
