"""The ten co-occurrence features of Ruslan et al. (2022), Table 2, for each plane of each object.

The matrix has 8 levels, is symmetric, sums four directions at distance 1, and counts only pairs with both
pixels inside the object.
"""

import numpy as np

from station.core.arrays import Array
from station.core.compiled import compiled
from station.core.features.columns import Column
from station.core.geometry import mask_of

_UNITS = {
    "mean": "level",
    "variance": "level2",
    "uniformity": "1",
    "entropy": "nat",
    "max_probability": "1",
    "correlation": "1",
    "homogeneity": "1",
    "contrast": "level2",
    "cluster_shade": "level3",
    "cluster_prominence": "level4",
}
_LEVELS = 8
_OUTSIDE = _LEVELS
_BASE = _LEVELS + 1
_BLANK_BLOCK = _BASE**4 - 1


def texture_columns(*planes: str) -> tuple[Column, ...]:
    return tuple(
        Column(f"{plane}_glcm_{name}", "texture", unit) for plane in planes for name, unit in _UNITS.items()
    )


@compiled
def describe_cooccurrence(counts: Array, out: Array) -> None:
    """The ten features of a symmetric matrix of counts. An object with no pair gets those of a flat one."""
    total = mean = 0.0
    for i in range(_LEVELS):
        for j in range(_LEVELS):
            total, mean = total + counts[i, j], mean + i * counts[i, j]
    mean /= total
    out[:10] = 0.0
    out[0] = mean
    for i in range(_LEVELS):
        for j in range(_LEVELS):
            if counts[i, j]:
                p, cluster = counts[i, j] / total, i + j - 2 * mean
                out[1] += (i - mean) ** 2 * p
                out[2] += p * p
                out[3] -= p * np.log(p)
                out[4] = max(out[4], p)
                out[5] += (i - mean) * (j - mean) * p
                out[6] += p / (1 + (i - j) ** 2)
                out[7] += (i - j) ** 2 * p
                out[8] += cluster**3 * p
                out[9] += cluster**4 * p
    out[5] = out[5] / out[1] if out[1] > 1e-12 else 1.0


@compiled
def _quantise(mask: Array, rows: Array, channels: int, left: int, top: int) -> Array:
    """Each plane's levels in one flat row, with a border of `_OUTSIDE` all round the box."""
    height, width = mask.shape
    levels = np.full((channels, (height + 2) * (width + 1) + 1), _OUTSIDE, np.uint8)
    for y in range(height):
        marks, row, start = mask[y], rows[top + y, channels * left :], (y + 1) * (width + 1) + 1
        first = levels[0, start:]
        if channels == 1:
            for x in range(width):
                first[x] = row[x] >> 5 if marks[x] else _OUTSIDE
        else:
            second, third = levels[1, start:], levels[2, start:]
            for x in range(width):
                red, green, blue, inside = row[3 * x] >> 5, row[3 * x + 1] >> 5, row[3 * x + 2] >> 5, marks[x]
                first[x] = red if inside else _OUTSIDE
                second[x] = green if inside else _OUTSIDE
                third[x] = blue if inside else _OUTSIDE
    return levels


@compiled
def _count_pairs(levels: Array, pitch: int, tally: Array, counts: Array) -> None:
    """A 2 × 2 block holds one pair of each direction, so tallying blocks takes a quarter of the steps."""
    blocks = np.empty(len(levels) - pitch - 1, np.uint16)
    right, below, diagonal = levels[1:], levels[pitch:], levels[pitch + 1 :]
    for i in range(len(blocks)):
        blocks[i] = ((levels[i] * _BASE + right[i]) * _BASE + below[i]) * _BASE + diagonal[i]
    kinds, kind_count = np.empty(len(tally), np.uint16), 0
    for block in blocks:
        if block != _BLANK_BLOCK:
            if tally[block] == 0:
                kinds[kind_count], kind_count = block, kind_count + 1
            tally[block] += 1
    counts[:] = 0
    for block in kinds[:kind_count]:
        a, b, c, d = block // _BASE**3, block // _BASE**2 % _BASE, block // _BASE % _BASE, block % _BASE
        for i, j in ((a, b), (a, c), (a, d), (b, c)):
            counts[i, j] += tally[block]
            counts[j, i] += tally[block]
        tally[block] = 0


@compiled
def texture_features(
    boxes: Array, starts: Array, pixels: Array, rows: Array, channels: int, out: Array, first: int, stop: int
) -> None:
    tally, counts = np.zeros(_BASE**4, np.int32), np.empty((_BASE, _BASE), np.int64)
    for index in range(first, stop):
        mask = mask_of(boxes, starts, pixels, index)
        levels = _quantise(mask, rows, channels, boxes[index, 0], boxes[index, 1])
        for plane in range(channels):
            _count_pairs(levels[plane], mask.shape[1] + 1, tally, counts)
            if mask.size == 1:
                level = levels[plane, mask.shape[1] + 2]
                counts[level, level] = 1
            describe_cooccurrence(counts, out[index, 10 * plane :])
