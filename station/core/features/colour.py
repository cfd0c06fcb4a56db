"""Colour and grey statistics of the pixels inside each object."""

import numpy as np

from station.core.arrays import Array
from station.core.compiled import compiled
from station.core.features.columns import Column
from station.core.geometry import mask_of

_PLANES = {
    "red": "0-255",
    "green": "0-255",
    "blue": "0-255",
    "hue": "degree",
    "saturation": "0-1",
    "value": "0-1",
}
COLOUR_COLUMNS = tuple(
    Column(f"{plane}_{statistic}", "colour", unit)
    for plane, unit in _PLANES.items()
    for statistic in ("mean", "std", "min", "max")
)
GREY_COLUMNS = tuple(
    Column(f"grey_{name}", "colour", "0-1") for name in ("mean", "variance", "std", "median")
)

_BLOCK = 2048  # Pixels worked on at once: few enough for the fastest cache, and for sums in float32.
_LANES = 32


@compiled
def _to_planes(packed: Array, count: int, planes: Array) -> None:
    """RGB and HSV of packed pixels. Hue is from −180 up to 180, so that red does not wrap."""
    reds, greens, blues = planes[0], planes[1], planes[2]
    hues, saturations, values = planes[3], planes[4], planes[5]
    for i in range(count):
        reds[i], greens[i], blues[i] = packed[3 * i], packed[3 * i + 1], packed[3 * i + 2]
    zero, one = np.float32(0), np.float32(1)
    for i in range(count):
        r, g, b = reds[i], greens[i], blues[i]
        high, low = (r if r > g else g), (r if r < g else g)
        high, low = (high if high > b else b), (low if low < b else b)
        spread = high - low
        # The hue in sixths of a turn, times the spread: whole numbers, so the wrap at 180° is exact.
        sixths = g - b if high == r else (b - r + spread + spread if high == g else r - g - spread - spread)
        sixths = -sixths if sixths == np.float32(3) * spread else sixths
        hues[i] = np.float32(60) * sixths / (spread if spread > zero else one)
        saturations[i] = spread / (high if high > zero else one)
        values[i] = high


@compiled
def _add_block(
    plane: Array, count: int, origin: np.float32, sums: Array, lowest: Array, highest: Array
) -> None:
    """Sums are taken from an origin among the values, so that a flat colour has a deviation of exactly 0."""
    total = squares = np.float32(0)
    for i in range(count):
        total += plane[i] - origin
        squares += (plane[i] - origin) * (plane[i] - origin)
    sums[0] += total
    sums[1] += squares
    # Extremes are kept in lanes, because a running minimum of floats is not vectorised.
    plane[count : count + _LANES] = origin
    for start in range(0, count, _LANES):
        lanes = plane[start:]
        for lane in range(len(lowest)):
            lowest[lane] = lanes[lane] if lanes[lane] < lowest[lane] else lowest[lane]
            highest[lane] = lanes[lane] if lanes[lane] > highest[lane] else highest[lane]


@compiled
def pack_inside(mask: Array, rows: Array, channels: int, left: int, top: int) -> Array:
    """The values of the pixels under a mask, one pixel after another."""
    packed, count = np.empty(mask.size * channels, np.uint8), 0
    for y in range(len(mask)):
        marks, x = mask[y], 0
        while x < len(marks):
            start = x
            while x < len(marks) and marks[np.uint64(x)]:
                x += 1
            source, target = rows[top + y, channels * (left + start) :], packed[count:]
            for i in range(channels * (x - start)):
                target[i] = source[i]
            count += channels * (x - start)
            while x < len(marks) and not marks[np.uint64(x)]:
                x += 1
    return packed[:count]


@compiled
def colour_features(
    boxes: Array, starts: Array, pixels: Array, rows: Array, out: Array, first: int, stop: int
) -> None:
    planes, origins = np.empty((6, _BLOCK + _LANES), np.float32), np.empty(6, np.float32)
    lowest, highest = np.empty((6, _LANES), np.float32), np.empty((6, _LANES), np.float32)
    for index in range(first, stop):
        mask = mask_of(boxes, starts, pixels, index)
        packed = pack_inside(mask, rows, np.int64(3), boxes[index, 0], boxes[index, 1])
        area, sums = len(packed) // 3, np.zeros((6, 2))
        for start in range(0, area, _BLOCK):
            count = min(_BLOCK, area - start)
            _to_planes(packed[3 * start :], count, planes)
            for plane in range(6):
                if start == 0:
                    origins[plane] = planes[plane, count - 1]
                    lowest[plane], highest[plane] = origins[plane], origins[plane]
                _add_block(planes[plane], count, origins[plane], sums[plane], lowest[plane], highest[plane])
        for plane in range(6):
            scale, row = 1 / 255 if plane == 5 else 1.0, out[index, 4 * plane :]
            offset = sums[plane, 0] / area
            row[0] = scale * (origins[plane] + offset)
            row[1] = scale * np.sqrt(max(sums[plane, 1] / area - offset**2, 0.0))
            row[2], row[3] = scale * min(lowest[plane]), scale * max(highest[plane])


@compiled
def grey_features(
    boxes: Array, starts: Array, pixels: Array, rows: Array, out: Array, first: int, stop: int
) -> None:
    for index in range(first, stop):
        mask = mask_of(boxes, starts, pixels, index)
        packed = pack_inside(mask, rows, np.int64(1), boxes[index, 0], boxes[index, 1])
        histogram, area = np.zeros(256, np.int64), len(packed)
        for value in packed:
            histogram[value] += 1
        total = squares = below = middles = 0
        for value in range(256):
            total, squares = total + value * histogram[value], squares + value**2 * histogram[value]
            for middle in ((area - 1) // 2, area // 2):
                middles += value if below <= middle < below + histogram[value] else 0
            below += histogram[value]
        variance = max(squares / area - (total / area) ** 2, 0.0) / 255**2
        row = out[index]
        row[0], row[1], row[2], row[3] = total / area / 255, variance, np.sqrt(variance), middles / 2 / 255
