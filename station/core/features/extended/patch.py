"""An object's pixels, laid along its axis on a grid of bounded size."""

import numpy as np

from station.core.arrays import Array
from station.core.compiled import compiled

MOST_CELLS = 20_000
_MOST_CELLS_A_SIDE = 512

RED, GREEN, BLUE, COVER = range(4)


@compiled
def lay_patch(mask: Array, rows: Array, left: int, top: int, pose: Array) -> Array:
    """Planes of red, green and blue, each times the fourth: the share of the cell that the object covers.

    A row of a plane runs along the axis, from the light end. No pixel outside the mask is read.
    """
    length, width = pose[7] - pose[6], pose[9] - pose[8]
    step = max(1.0, np.sqrt(length * width / MOST_CELLS), max(length, width) / _MOST_CELLS_A_SIDE)
    # Whole fours, so that the patch halves twice.
    count_along, count_across = 4 * int(length / step / 4 + 1), 4 * int(width / step / 4 + 1)
    patch = np.zeros((4, count_across, count_along), np.float32)
    height_px, width_px = mask.shape
    start = (pose[6] + pose[7] - step * (count_along - 1)) / 2
    step_x, step_y = np.float32(step * pose[2]), np.float32(step * pose[3])
    one = np.float32(1)
    for line in range(count_across):
        across = (pose[8] + pose[9]) / 2 + step * (line - (count_across - 1) / 2)
        # One is added so that cutting off the fraction rounds down.
        first_x = np.float32(pose[0] + start * pose[2] + across * pose[4] + 1)
        first_y = np.float32(pose[1] + start * pose[3] + across * pose[5] + 1)
        for cell in range(count_along):
            x, y = first_x + np.float32(cell) * step_x, first_y + np.float32(cell) * step_y
            if not (0 <= x < width_px + 1 and 0 <= y < height_px + 1):
                continue
            column, row = np.int32(x), np.int32(y)
            right, down = x - np.float32(column), y - np.float32(row)
            red = green = blue = cover = np.float32(0)
            for dy in range(2):
                for dx in range(2):
                    at_x, at_y = np.uint64(column + dx - 1), np.uint64(row + dy - 1)
                    if at_x < np.uint64(width_px) and at_y < np.uint64(height_px) and mask[at_y, at_x]:
                        share = (right if dx else one - right) * (down if dy else one - down)
                        frame_y, frame_x = np.uint64(top) + at_y, np.uint64(3) * (np.uint64(left) + at_x)
                        red += share * np.float32(rows[frame_y, frame_x])
                        green += share * np.float32(rows[frame_y, frame_x + np.uint64(1)])
                        blue += share * np.float32(rows[frame_y, frame_x + np.uint64(2)])
                        cover += share
            patch[RED, line, cell], patch[GREEN, line, cell] = red, green
            patch[BLUE, line, cell], patch[COVER, line, cell] = blue, cover
    return patch


@compiled
def halved(patch: Array) -> Array:
    half = np.empty((len(patch), patch.shape[1] // 2, patch.shape[2] // 2), np.float32)
    for plane in range(len(patch)):
        for line in range(half.shape[1]):
            upper, lower, target = patch[plane, 2 * line], patch[plane, 2 * line + 1], half[plane, line]
            for cell in range(len(target)):
                total = upper[2 * cell] + upper[2 * cell + 1] + lower[2 * cell] + lower[2 * cell + 1]
                target[cell] = np.float32(0.25) * total
    return half


@compiled
def inner_cells(cover: Array) -> Array:
    """1 where a cell and its eight neighbours are wholly on the object, else 0."""
    inner, full = np.zeros(cover.shape, np.float32), np.float32(8.9)
    for line in range(1, len(cover) - 1):
        above, level, below, target = cover[line - 1], cover[line], cover[line + 1], inner[line, 1:]
        for i in range(len(level) - 2):
            total = above[i] + above[i + 1] + above[i + 2] + below[i] + below[i + 1] + below[i + 2]
            target[i] = np.float32(total + level[i] + level[i + 1] + level[i + 2] > full)
    return inner
