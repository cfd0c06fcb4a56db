"""Solid ovals among scenery, or on top of a seed. Finding them needs no ground, only an edge."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from station.core.arrays import Array, Bools, Frame, Ints
from station.core.io.pictures import as_rgb
from station.core.segmentation.finder import SEED_WIDTH_PX, Maps
from station.core.segmentation.networks import EVEN, level_of
from station.core.segmentation.regions import regions_of_mask

ROUGH_OVAL, _TRUE_OVAL = 0.963, 0.98  # A rectangle fills 0.955 of its ellipse.
LEAST_OBLONG, LONGEST = 1.8, 10  # Length over width. A letter's eye is less, and a line is more.
LIKELY = level_of(0.2)

# In the finder's pixels.
LEAST_AREA_PX, _LARGEST_PX = 26, 8 * SEED_WIDTH_PX**2
_LEAST_WIDTH_PX, _SLIM_PX = 3.8, 0.75 * SEED_WIDTH_PX
_LEAST_WINDOW_PX, _TILE_PX, _OVERLAP_PX = 3 * SEED_WIDTH_PX**2, 200, 60

# A slim oval may lie mostly on a seed. A wide one that holds a seed is its well.
_LEAST_FREE_IF_SLIM, _LEAST_FREE = 0.25, 0.8
_STEP_LEVELS = 6
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def find_ovals(crop: Frame, maps: Maps, free: Bools) -> Array:
    """Mark, in the finder's picture of a `crop`, the ovals that are `free` of outlines.

    They are sought at twice the finder's scale, in which a thin one is only a line.
    """
    square = np.ones((SEED_WIDTH_PX,) * 2)
    sticks_out = ((np.minimum(maps.stacked, maps.thing) > EVEN) & free).view(np.uint8)
    marks = cv2.dilate(cv2.erode(sticks_out, np.ones((2, 2))), square, iterations=2)
    marks[(np.maximum(maps.scenery, maps.awn) > EVEN) & free] = 1
    near = cv2.dilate(marks, square)
    free_and_near = free & (near > 0)
    ovals, zoom = np.zeros_like(near), np.divide(crop.shape[1::-1], near.shape[::-1])
    for box in _windows(near):
        (left, top), (right, bottom) = (box.reshape(2, 2).cumsum(axis=0) * zoom).round().astype(int).tolist()
        size = (2 * box[2:]).tolist()
        window = cv2.resize(as_rgb(crop[top:bottom, left:right]), size, interpolation=cv2.INTER_AREA)
        for blob in _blobs(window):
            x, y = blob // 2 + box[:2, None]
            if (free_share := free_and_near[y, x].mean()) <= _LEAST_FREE_IF_SLIM:
                continue
            width, length = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(blob / 2, bias=True)) + 1 / 48)
            if width < _LEAST_WIDTH_PX or not LEAST_OBLONG < length / width < LONGEST:
                continue
            least_fill = ROUGH_OVAL if (maps.thing[y, x] * free[y, x]).max() > LIKELY else _TRUE_OVAL
            is_oval = len(x) > least_fill * np.pi * width * length
            if is_oval and (width < _SLIM_PX or free_share > _LEAST_FREE):
                ovals[y, x] = 1
    return ovals


def _windows(near: Array) -> Iterator[Ints]:
    """Small boxes that hold a mask. One box round a dish's rim would hold the whole picture."""
    for left, top, width, height in regions_of_mask(near, _LEAST_WINDOW_PX, fill_holes=False).boxes.tolist():
        within = near[top : top + height, left : left + width]
        for y, x in product(*(range(0, max(side - _OVERLAP_PX, 1), _TILE_PX) for side in within.shape)):
            box = cv2.boundingRect(within[y : y + _TILE_PX + _OVERLAP_PX, x : x + _TILE_PX + _OVERLAP_PX])
            if min(box[2:]) > _LEAST_WIDTH_PX:
                yield np.add(box, (left + x, top + y, 0, 0))


def _blobs(window: Array) -> Iterator[Array]:
    """A row of x and a row of y for each patch that is darker, lighter or of another hue than all round."""
    finder = cv2.MSER.create(_STEP_LEVELS, 4 * LEAST_AREA_PX, 4 * _LARGEST_PX, min_diversity=0.1)
    for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):  # Ticks and other thin lines would fray an oval.
        for plane in cv2.split(cv2.cvtColor(cv2.morphologyEx(window, way, _DISC), cv2.COLOR_RGB2YCrCb)):
            yield from (np.ascontiguousarray(np.transpose(patch)) for patch in finder.detectRegions(plane)[0])
