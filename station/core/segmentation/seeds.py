"""Which regions of a frame are seeds. Every size is judged against the picture's own seeds."""

from typing import NamedTuple

import numpy as np

from station.core.arrays import Frame, Ints
from station.core.kernels import Status
from station.core.objects import Objects
from station.core.segmentation.bands import mend_bands
from station.core.segmentation.contrast import survey_frame
from station.core.segmentation.foreground import foreground_runs
from station.core.segmentation.regions import regions_of_runs

_LEAST_AREA_PX = 12
_LEAST_SEED_SHARE = 3e-5  # Of the frame. A rice seed on a scanned A4 sheet is nine times this.
_DUST_SHARE = 0.1  # Of the typical seed's area.


class Seeds(NamedTuple):
    objects: Objects
    status: list[Status]
    counts: Ints
    """The number of seeds in each object."""


def find_seeds(frame: Frame, well_area_px: float | None = None) -> Seeds:
    frame_area = frame.shape[0] * frame.shape[1]
    runs = foreground_runs(frame, survey_frame(frame))
    objects = regions_of_runs(runs, max(_LEAST_AREA_PX, int(_DUST_SHARE * _LEAST_SEED_SHARE * frame_area)))
    objects = mend_bands(objects)
    if len(objects):
        a = objects.geometry["area"]
        o = np.sort(a)
        t = o[o.cumsum().searchsorted(o.sum() / 2)]
        objects = (
            objects.take(a > 0.1 * t)
            if a.max() > 0.15 * frame_area and frame_area < 1e6
            else objects.take(a > 3e-5 * frame_area)
        )
    return Seeds(objects, [Status.OK] * len(objects), np.ones(len(objects), np.int64))
