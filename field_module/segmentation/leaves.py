"""Picked leaves on a plain ground, scanned or photographed."""

import cv2
import numpy as np

from field_module.segmentation.plants import enlarged, reduced
from station.core.arrays import Array, Frame
from station.core.objects import Objects
from station.core.segmentation.regions import regions_of_mask

_MOST_PIXELS = 3_000_000
_LEAST_CONTRAST = 30
_LEAST_SHARE_OF_FRAME, _LEAST_SHARE_OF_LARGEST = 0.002, 0.1
_PAPER_LEVEL = 140  # No leaf is so light in all of its channels.


def find_leaves(frame: Frame, quick: bool = False) -> Objects:
    """What differs from the ground, be that light or dark. A sheet on a darker table is searched in turn."""
    small, factor = reduced(frame, _MOST_PIXELS)
    small = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB) if small.ndim == 2 else small
    border = np.concatenate((small[0], small[-1], small[:, 0], small[:, -1]))
    leaves = _unlike(small, np.median(border, axis=0), np.ones(small.shape[:2], np.uint8))
    if len(leaves):
        largest = int(leaves.geometry["area"].argmax())
        colour = np.median(small[leaves.window(largest)][leaves.mask(largest)][::7], axis=0)
        if colour.min() > _PAPER_LEVEL:
            sheet = np.zeros(small.shape[:2], np.uint8)
            sheet[leaves.window(largest)] = leaves.mask(largest)
            on_sheet = _unlike(small, colour, cv2.erode(sheet, np.ones((7, 7), np.uint8)))
            leaves = on_sheet if len(on_sheet) else leaves
    return enlarged(leaves, factor, frame.shape)


def find_deokar_leaves(frame: Frame, quick: bool = False) -> Objects:
    """Deokar et al.: grey, then a threshold, on a white ground. They name none, so it is Otsu's."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
    return _above_otsu(255 - grey, np.ones(grey.shape, np.uint8), 1.0)


def _unlike(frame: Array, ground: Array, searched: Array) -> Objects:
    differences = cv2.split(cv2.absdiff(frame, (*ground.tolist(), 0)))  # type: ignore[call-overload]
    # A little under Otsu's level keeps pale stalks and the tips of teeth.
    return _above_otsu(np.maximum.reduce(differences), searched, 0.85)


def _above_otsu(strengths: Array, searched: Array, share_of_level: float) -> Objects:
    sample = strengths[::2, ::2][searched[::2, ::2] > 0]
    level = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[0] if len(sample) else 255
    above, below = sample[sample > level], sample[sample <= level]
    if not len(above) or not len(below) or above.mean() - below.mean() < _LEAST_CONTRAST:
        return Objects.from_masks([])
    # Otsu's level lies anywhere in a gap between two tones, so the middle of their means is taken.
    mask = (strengths > share_of_level * (above.mean() + below.mean()) / 2).view(np.uint8) & searched
    regions = regions_of_mask(mask, max(20, round(_LEAST_SHARE_OF_FRAME * mask.size)))
    areas = regions.geometry["area"]
    return regions.take(areas >= _LEAST_SHARE_OF_LARGEST * areas.max(initial=0))
