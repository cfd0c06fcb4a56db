"""Shape along an object's own axis: its two flanks, its tips, its awn and the harmonics of its outline."""

import numpy as np

from station.core.arrays import Array
from station.core.compiled import compiled
from station.core.features.columns import Column
from station.core.geometry import mask_of, outline_of

_STATIONS = 20
_FINE = 96
_BODY_WIDTH = 0.2  # Of the greatest. What is thinner at either end is awn or stalk.
_TIP_DEPTHS = (0.08, 0.16, 0.3, 0.5)  # In widths, from each end of the body.
_HARMONICS = 16
_ENDS = ("light", "heavy")

COLUMNS = (
    Column("body_length", "shape", length_power=1),
    Column("body_width", "shape", length_power=1),
    Column("body_roundness", "shape"),
    *(Column(f"awn_{end}", "shape", length_power=1) for end in _ENDS),
    *(Column(f"flank_{side}_{n + 1:02}", "shape") for side in ("back", "belly") for n in range(_STATIONS)),
    *(
        Column(f"tip_{end}_{what}_{n + 1}", "shape")
        for end in _ENDS
        for what in ("width", "bend")
        for n in range(len(_TIP_DEPTHS))
    ),
    *(Column(f"harmonic_{n + 1:02}", "shape") for n in range(_HARMONICS)),
)
_FLANKS = 5
_TIPS = _FLANKS + 2 * _STATIONS
_WAVES = _TIPS + 4 * len(_TIP_DEPTHS)

POSE = 10
"""A pose is the centroid in the box, the unit vectors along and across, and the body's limits along and across."""


@compiled
def _sections(along: Array, across: Array, start: float, step: float, count: int) -> Array:
    """The least and greatest `across` of the outline where it crosses each of `count` evenly spaced lines."""
    sides = np.zeros((3, count))
    for i in range(len(along)):
        before, after = (along[i - 1] - start) / step, (along[i] - start) / step
        lowest, highest = int(np.ceil(min(before, after))), int(np.ceil(max(before, after)))
        for line in range(max(lowest, 0), min(highest, count)):
            crossing = across[i - 1] + (across[i] - across[i - 1]) * (line - before) / (after - before)
            sides[0, line] = min(sides[0, line], crossing) if sides[2, line] else crossing
            sides[1, line] = max(sides[1, line], crossing) if sides[2, line] else crossing
            sides[2, line] = 1
    return sides


@compiled
def _lay(along: Array, across: Array, pose: Array, row: Array) -> None:
    """Turn the outline so that its heavy end lies at the greater `along`, and its belly at the greater `across`."""
    start = stop = 0.0
    for place in along:
        start, stop = min(start, place), max(stop, place)
    step = max(stop - start, 1e-3) / _FINE
    sides = _sections(along, across, start + step / 2, step, _FINE)
    widest = 1e-3
    for line in range(_FINE):
        sides[2, line] = sides[1, line] - sides[0, line]
        widest = max(widest, sides[2, line])
    widths, least = sides[2], _BODY_WIDTH * widest
    first, last = 0, _FINE - 1
    while first < last and widths[first] < least:
        first += 1
    while first < last and widths[last] < least:
        last -= 1
    # The body ends between two lines, or between a line and the very end.
    outer = widths[first - 1] if first else 0.0
    reach = (widths[first] - least) / max(widths[first] - outer, 1e-9)
    low = start + step * (first + 0.5 - max(reach, 0.0) * (1 if first else 0.5))
    outer = widths[last + 1] if last < _FINE - 1 else 0.0
    reach = (widths[last] - least) / max(widths[last] - outer, 1e-9)
    high = start + step * (last + 0.5 + max(reach, 0.0) * (1 if last < _FINE - 1 else 0.5))
    length = max(high - low, 1e-3)

    weight = bulge = left = right = 0.0
    for line in range(first, last + 1):
        place = (start + step * (line + 0.5) - low) / length * 2 - 1
        weight += widths[line] * place
        bulge += (sides[0, line] + sides[1, line]) * (1 - 3 * place * place)
        left, right = min(left, sides[0, line]), max(right, sides[1, line])
    forwards, sideways = (1.0 if weight >= 0 else -1.0), (1.0 if bulge >= 0 else -1.0)
    for i in range(len(along)):
        along[i], across[i] = forwards * along[i], sideways * across[i]
    for axis in range(2):
        pose[2 + axis], pose[4 + axis] = forwards * pose[2 + axis], sideways * pose[4 + axis]
    pose[6], pose[7] = (low, high) if forwards > 0 else (-high, -low)
    pose[8], pose[9] = (left, right) if sideways > 0 else (-right, -left)
    row[0], row[1], row[2] = length, widest, widest / (length + widest)
    row[3], row[4] = (low - start, stop - high) if forwards > 0 else (stop - high, low - start)


@compiled
def _harmonics(along: Array, across: Array, out: Array) -> None:
    """Root amplitudes of the distance from the centroid, taken round the outline, over its mean."""
    count = len(along)
    steps, perimeter = np.empty(count), 1e-9
    for i in range(count):
        steps[i] = np.sqrt((along[i] - along[i - 1]) ** 2 + (across[i] - across[i - 1]) ** 2)
        perimeter += steps[i]
    cosines, sines = np.zeros(_HARMONICS), np.zeros(_HARMONICS)
    total, turn_cosine, turn_sine = 1e-9, 1.0, 0.0
    for i in range(count):
        # The angle grows by small steps, whose sine and cosine are short series.
        turn = min(2 * np.pi * steps[i] / perimeter, 1.0)
        cosine, sine = 1 - turn**2 / 2 + turn**4 / 24, turn - turn**3 / 6
        turn_cosine, turn_sine = (
            turn_cosine * cosine - turn_sine * sine,
            turn_sine * cosine + turn_cosine * sine,
        )
        cosine = np.sqrt(along[i] ** 2 + across[i] ** 2) * (steps[i] + steps[i + 1 - count]) / 2
        total, sine = total + cosine, 0.0
        for n in range(_HARMONICS):
            cosine, sine = cosine * turn_cosine - sine * turn_sine, sine * turn_cosine + cosine * turn_sine
            cosines[n] += cosine
            sines[n] += sine
    for n in range(_HARMONICS):
        out[n] = np.sqrt(2 * np.sqrt(cosines[n] ** 2 + sines[n] ** 2) / total)


@compiled
def outline_features(
    boxes: Array,
    starts: Array,
    pixels: Array,
    geometry: Array,
    poses: Array,
    out: Array,
    first: int,
    stop: int,
) -> None:
    for index in range(first, stop):
        outline, shape = outline_of(mask_of(boxes, starts, pixels, index)), geometry[index]
        pose, row = poses[index], out[index]
        cosine, sine = np.cos(shape["angle"]), np.sin(shape["angle"])
        pose[0], pose[1] = shape["x"] - boxes[index, 0], shape["y"] - boxes[index, 1]
        pose[2], pose[3], pose[4], pose[5] = cosine, sine, -sine, cosine
        along, across = np.empty(outline.shape[1]), np.empty(outline.shape[1])
        for i in range(len(along)):
            x, y = outline[0, i] - pose[0], outline[1, i] - pose[1]
            along[i], across[i] = x * cosine + y * sine, y * cosine - x * sine
        _lay(along, across, pose, row)
        length, width = row[0], row[1]
        sides = _sections(
            along, across, pose[6] + length / _STATIONS / 2, length / _STATIONS, np.int64(_STATIONS)
        )
        for n in range(_STATIONS):
            row[_FLANKS + n], row[_FLANKS + _STATIONS + n] = -sides[0, n] / width, sides[1, n] / width
        for end in range(2):
            tip = row[_TIPS + 2 * len(_TIP_DEPTHS) * end :]
            for n, depth in enumerate(_TIP_DEPTHS):
                place = pose[6 + end] + (1 - 2 * end) * depth * min(width, length)
                sides = _sections(along, across, place, 1.0, np.int64(1))
                tip[n] = (sides[1, 0] - sides[0, 0]) / width
                tip[len(_TIP_DEPTHS) + n] = abs(sides[1, 0] + sides[0, 0]) / width
        _harmonics(along, across, row[_WAVES:])
