"""Splitting seeds that touch, a cut at a time."""

import numpy as np

from station.core.arrays import Array, Bools
from station.core.bodies import body_width_px
from station.core.objects import Objects
from station.core.segmentation.cuts import cut_clumps
from station.core.segmentation.norm import Norm, is_smooth
from station.core.segmentation.regions import SOLID, regions_within

_MOST_SEEDS = 400  # In one clump. More is a heap, which hides seeds and must be spread.
_MOST_ROUNDS = 80


def split_touching(objects: Objects, contrast: Array, norm: Norm) -> Objects:
    settled = []
    for _ in range(_MOST_ROUNDS):
        suspect = _may_be_several(objects.geometry, norm)
        if not suspect.any():
            break
        settled.append(objects.take(~suspect))
        clumps = objects.take(suspect)
        was_cut = np.zeros(len(clumps), bool)
        clumps.run(cut_clumps, contrast, norm, was_cut)
        settled.append(clumps.take(~was_cut))
        objects = regions_within(clumps.take(was_cut), max(4, int(norm.area / 30)))
    return Objects.joined([*settled, objects]) if settled else objects


def _may_be_several(shape: Array, norm: Norm) -> Bools:
    shares = shape["area"] / norm.area
    several = (shares > 1.35) | ((shares > 0.75) & (shape["ellipse_fill"] < 0.94))

    return np.asarray(several & (~is_smooth(shape) | (shares > 2.5)) & (shares < _MOST_SEEDS))


def guess_norm(objects: Objects, index: int) -> Norm:
    """From the thickness of one object, for a picture in which no seed lies alone."""
    width = body_width_px(objects.values(index) & SOLID)
    return Norm(area=1.2 * width**2, length=3 * width, width=0.8 * width, trust=0.0)
