"""From runs of pixels to connected regions with their holes filled."""

import numpy as np

from station.core.arrays import Array, Ints
from station.core.compiled import compiled
from station.core.geometry import mask_of
from station.core.objects import Objects

SOLID, HOLE = 1, 2
"""Values in a region's mask. Holes are part of a seed, but between touching seeds they are ground."""

_LARGEST_HOLE = 4  # Times the region's own area. A thinner ring is a rim or a drawn line.


def regions_of_runs(runs: Array, least_area_px: int) -> Objects:
    """The 8-connected regions of runs (y, first x, x past the last) that are in reading order."""
    return Objects.measured(*_paint_regions(runs, least_area_px))


def regions_of_mask(mask: Array, least_area_px: int) -> Objects:
    """The 8-connected regions of the non-zero pixels of a mask."""
    return regions_of_runs(
        runs_of_mask(np.ascontiguousarray(mask != 0).view(np.uint8), np.uint8(1)), least_area_px
    )


def regions_within(objects: Objects, least_area_px: int) -> tuple[Objects, Ints]:
    """The regions of the `SOLID` pixels of masks that have been cut, and the object that each came from."""
    # Stacked with a blank row between them, all the masks are labelled in one go.
    tops = np.concatenate(([0], (objects.boxes[:, 3] + 1).cumsum()))
    runs = _stacked_runs(objects.boxes, objects.starts, objects.pixels, tops)
    boxes, starts, pixels = _paint_regions(runs, least_area_px)
    sources = tops.searchsorted(boxes[:, 1], "right") - 1
    boxes[:, :2] += objects.boxes[sources, :2]
    boxes[:, 1] -= tops[sources]
    return Objects.measured(boxes, starts, pixels), sources


@compiled
def _stacked_runs(boxes: Array, starts: Array, pixels: Array, tops: Array) -> Array:
    runs, count = np.empty((2 * tops[-1], 3), np.int32), np.int64(0)
    for index in range(len(boxes)):
        mask = mask_of(boxes, starts, pixels, index)
        for y in range(len(mask)):
            while count + mask.shape[1] > len(runs):
                runs = np.concatenate((runs, runs))
            count = append_runs(mask[y], np.uint8(SOLID), tops[index] + y, np.int64(0), runs, count)
    return runs[:count]


@compiled
def append_runs(marks: Array, wanted: np.uint8, y: int, left: int, runs: Array, count: int) -> int:
    """Add a row's runs of the `wanted` value to `runs`, which must have room. Gives the new count."""
    x, width = 0, len(marks)
    while x < width:
        while x < width and marks[np.uint64(x)] != wanted:
            x += 1
        start = x
        while x < width and marks[np.uint64(x)] == wanted:
            x += 1
        if x > start:
            runs[count, 0], runs[count, 1], runs[count, 2] = y, left + start, left + x
            count += 1
    return count


@compiled
def runs_of_mask(mask: Array, wanted: np.uint8) -> Array:
    runs, count = np.empty((2 * (mask.shape[0] + mask.shape[1]), 3), np.int32), np.int64(0)
    for y in range(len(mask)):
        if count + mask.shape[1] > len(runs):
            runs = np.concatenate((runs, runs))
        count = append_runs(mask[y], wanted, y, np.int64(0), runs, count)
    return runs[:count]


@compiled
def _root(parents: Array, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@compiled
def label_runs(runs: Array, diagonal: int) -> tuple[Array, Array]:
    """Each run's region, and for each region: left, top, right, bottom, area and the loops it closes."""
    parents, loops = np.arange(len(runs)), np.zeros(len(runs), np.int64)
    above = 0
    for run in range(len(runs)):
        y, left, right = runs[run, 0], runs[run, 1] - diagonal, runs[run, 2] + diagonal
        while runs[above, 0] < y - 1 or (runs[above, 0] == y - 1 and runs[above, 2] <= left):
            above += 1
        other = above
        while runs[other, 0] == y - 1 and runs[other, 1] < right:
            mine, theirs = _root(parents, run), _root(parents, other)
            loops[run] += mine == theirs
            parents[max(mine, theirs)] = min(mine, theirs)
            other += 1
    labels, regions, count = np.empty(len(runs), np.int64), np.empty((len(runs), 6), np.int64), 0
    for run in range(len(runs)):
        y, left, right = runs[run, 0], runs[run, 1], runs[run, 2]
        if parents[run] == run:
            labels[run], count = count, count + 1
            region = regions[labels[run]]
            region[0], region[1], region[2], region[4], region[5] = left, y, right, 0, 0
        else:
            labels[run] = labels[parents[run]]
            region = regions[labels[run]]
        region[0], region[2], region[3] = min(region[0], left), max(region[2], right), y + 1
        region[4] += right - left
        region[5] += loops[run]
    return labels, regions[:count]


@compiled
def _fill_holes(mask: Array, largest_px: int) -> None:
    gaps = runs_of_mask(mask, np.uint8(0))
    labels, regions = label_runs(gaps, np.int64(0))
    for gap in range(len(gaps)):
        region = regions[labels[gap]]
        enclosed = region[0] > 0 and region[1] > 0 and region[2] < mask.shape[1] and region[3] < mask.shape[0]
        if enclosed and region[4] <= largest_px:
            mask[gaps[gap, 0], gaps[gap, 1] : gaps[gap, 2]] = HOLE


@compiled
def _paint_regions(runs: Array, least_area_px: int) -> tuple[Array, Array, Array]:
    labels, regions = label_runs(runs, np.int64(1))
    boxes, starts = np.empty((len(regions), 4), np.int64), np.empty(len(regions), np.int64)
    kept = np.full(len(regions), -1)
    count = size = 0
    for label in range(len(regions)):
        region, box = regions[label], boxes[count]
        if region[4] >= least_area_px:
            box[0], box[1], box[2], box[3] = (
                region[0],
                region[1],
                region[2] - region[0],
                region[3] - region[1],
            )
            kept[label], starts[count] = count, size
            count, size = count + 1, size + box[2] * box[3]
    pixels = np.zeros(size, np.uint8)
    for run in range(len(runs)):
        index = kept[labels[run]]
        if index >= 0:
            row_start = starts[index] + (runs[run, 0] - boxes[index, 1]) * boxes[index, 2] - boxes[index, 0]
            pixels[row_start + runs[run, 1] : row_start + runs[run, 2]] = SOLID
    for label in range(len(regions)):
        if kept[label] >= 0 and regions[label, 5]:
            _fill_holes(mask_of(boxes, starts, pixels, kept[label]), _LARGEST_HOLE * regions[label, 4])
    return boxes[:count], starts[:count], pixels
