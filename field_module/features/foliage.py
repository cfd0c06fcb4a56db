"""What tells plants apart and seeds lack: the width of leaves, rosettes, ridges and blobs.

No value depends on how a plant lies, and none reads a pixel outside its mask.
"""

import cv2
import numpy as np

from field_module.segmentation.plants import halved
from station.core.arrays import Array, Floats, Frame
from station.core.compiled import compiled
from station.core.features.columns import Column, FeatureSet
from station.core.objects import Objects

_MOST_PIXELS = 256 * 256  # A larger box is reduced, which bounds the cost of a plant.
_MARGIN = 6
_SCALES = (0.8, 1.6, 3.2)
_PLANES = ("light", "over_red", "over_blue")
_SURFACES = ("light", "over_red", "relief")
_SHARES = np.array([0.1, 0.5, 0.9])
_HARMONICS = 6

_OUTLINE = ("log_size", "log_thinness", "convexity", "ellipse_fill", "slenderness", "hull_fill")
_BUILD = (
    *(f"log_depth_{name}" for name in ("mean", "max", "over_size")),
    *("depth_spread", "depth_max_over_mean", "depth_over_2", "depth_over_4", "depth_over_8"),
    *("radius_mean", "radius_spread", "depth_by_radius"),
    *(f"arms_{count}" for count in range(1, _HARMONICS + 1)),
)
_TONE = ("p10", "p50", "p90", "spread", "by_depth", "by_radius", "by_next")
_RELIEF = (
    *("slope", "slope_evenness", "alignment", "coherence", "rays"),
    *("bend", "bend_evenness", "ridges", "furrows", "domes", "pits"),
)
COLUMNS = (
    *(Column(f"plant_{name}", "shape") for name in (*_OUTLINE, *_BUILD)),
    *(Column(f"plant_{plane}_{name}", "colour") for plane in _PLANES for name in _TONE),
    *(
        Column(f"plant_{surface}_{name}_{step}", "texture")
        for step in range(1, len(_SCALES) + 1)
        for surface in _SURFACES
        for name in _RELIEF
    ),
)


def foliage_features(frame: Frame, objects: Objects) -> Floats:
    table = np.zeros((len(objects), len(COLUMNS)))
    shape = objects.geometry
    table[:, :5] = np.column_stack(
        (
            np.log(shape["area"]),
            np.log(shape["perimeter"] ** 2 / shape["area"]),
            shape["hull_perimeter"] / shape["perimeter"],
            shape["ellipse_fill"],
            (shape["width"] + 1) / (shape["length"] + 1),
        )
    )
    for index, row in enumerate(table):
        _describe(frame[objects.window(index)], objects.mask(index).view(np.uint8), row[5:])
    return table


def _describe(crop: Frame, mask: Array, row: Floats) -> None:
    cutout = cv2.cvtColor(crop, cv2.COLOR_RGB2RGBA)
    cutout, factor = cv2.bitwise_and(cutout, cutout, mask=mask), 1
    while cutout.size > 4 * _MOST_PIXELS:
        cutout, factor = halved(cutout), 2 * factor
    planes, inside = _planes(cutout)
    outlines, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    area = cv2.countNonZero(inside)
    row[0] = area / max(area, cv2.contourArea(cv2.convexHull(np.concatenate(outlines))))
    depths = cv2.distanceTransform(inside, cv2.DIST_L2, 5)
    centre = _build_and_tone(planes, depths, factor, row[1:])
    reliefs = row[1 + len(_BUILD) + len(_PLANES) * len(_TONE) :].reshape(len(_SCALES), len(_SURFACES), -1)
    for sigma, out in zip(_SCALES, reliefs, strict=True):
        _relief(
            cv2.GaussianBlur(planes, (2 * round(2.5 * sigma) + 1,) * 2, sigma), inside, centre, sigma, out
        )


@compiled
def _planes(cutout: Array) -> tuple[Array, Array]:
    """Light, green over red, green over blue and 1 inside the plant; 0 outside and in a margin."""
    height, width = cutout.shape[0] + 2 * _MARGIN, cutout.shape[1] + 2 * _MARGIN
    planes, inside = np.zeros((height, width, 4), np.float32), np.zeros((height, width), np.uint8)
    least_cover = max(1, (cutout[:, :, 3].max() + 1) // 2)
    for y in range(cutout.shape[0]):
        for x in range(cutout.shape[1]):
            pixel, out = cutout[y, x], planes[y + _MARGIN, x + _MARGIN]
            if pixel[3] >= least_cover:
                red, green, blue = pixel[0] / pixel[3], pixel[1] / pixel[3], pixel[2] / pixel[3]
                total = red + green + blue + 0.12
                out[0], out[1], out[2], out[3] = total / 3, (green - red) / total, (green - blue) / total, 1
                inside[y + _MARGIN, x + _MARGIN] = 1
    return planes, inside


@compiled
def _correlation(first: Array, second: Array) -> float:
    return float(((first - first.mean()) * second).mean() / (first.std() * second.std() + 1e-4))


@compiled
def _build_and_tone(planes: Array, depths: Array, factor: int, out: Array) -> tuple[float, float]:
    """A pixel's depth is its distance from the outline, so half a leaf's width at most. Gives the centre."""
    ys, xs = np.nonzero(depths)
    count, centre_x, centre_y = len(xs), xs.mean(), ys.mean()
    depth, radius, tones = np.empty(count), np.empty(count), np.empty((3, count))
    arms = np.zeros(_HARMONICS, np.complex128)
    for i in range(count):
        offset = complex(xs[i] - centre_x, ys[i] - centre_y)
        depth[i], radius[i] = factor * depths[ys[i], xs[i]], np.sqrt(offset.real**2 + offset.imag**2)
        turn, power = offset * (1 / (radius[i] + 0.5)), radius[i] ** 2 + 0j
        for harmonic in range(_HARMONICS):
            power *= turn
            arms[harmonic] += power
        for plane in range(3):
            tones[plane, i] = planes[ys[i], xs[i], plane]
    size, mean = np.sqrt(count), depth.mean()
    out[0], out[1], out[2] = np.log(mean), np.log(depth.max()), np.log(mean / size / factor)
    out[3], out[4] = depth.std() / mean, np.log(depth.max() / mean)
    out[5], out[6], out[7] = (depth > 2).mean(), (depth > 4).mean(), (depth > 8).mean()
    out[8], out[9] = np.log((radius.mean() + 0.5) / size), radius.std() / (radius.mean() + 0.5)
    out[10] = _correlation(depth, radius)
    for harmonic in range(_HARMONICS):
        out[11 + harmonic] = abs(arms[harmonic]) / ((radius**2).sum() + 1)
    for plane in range(3):
        tone, row = tones[plane], out[len(_BUILD) + plane * len(_TONE) :]
        row[0], row[1], row[2] = _percentiles(tone)
        row[3], row[4], row[5] = np.sqrt(tone.std()), _correlation(tone, depth), _correlation(tone, radius)
        row[6] = _correlation(tone, tones[(plane + 1) % 3])
    return centre_x, centre_y


@compiled
def _percentiles(values: Array) -> Array:
    """From a histogram, to within a thousandth of the values' range."""
    lowest, counts = values.min(), np.zeros(1001, np.int64)
    step = (values.max() - lowest) / 1000 + 1e-12
    for value in values:
        counts[int((value - lowest) / step)] += 1
    return lowest + step * np.searchsorted(counts.cumsum(), _SHARES * len(values))  # type: ignore[no-any-return]


@compiled
def _relief(blurred: Array, inside: Array, centre: tuple[float, float], sigma: float, out: Array) -> None:
    """Slopes and curvatures of three surfaces. The third, light on a black ground, includes the outline."""
    height, width = inside.shape
    surfaces = np.empty((3, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            pixel = blurred[y, x]
            share = np.float32(1) / (pixel[3] + np.float32(1e-6))
            surfaces[0, y, x], surfaces[1, y, x], surfaces[2, y, x] = (
                pixel[0] * share,
                pixel[1] * share,
                pixel[0],
            )
    light = blurred[:, :, 0].sum() / blurred[:, :, 3].sum()
    for index in range(3):
        _describe_surface(surfaces[index], inside, centre, sigma, 0.3 if index == 1 else light, out[index])


@compiled
def _describe_surface(
    surface: Array, inside: Array, centre: tuple[float, float], sigma: float, unit: float, out: Array
) -> None:
    """`rays` is high when lines point at the centre, as in a rosette or a tuft."""
    count = slopes = energy = cosines = sines = rays = agreement = 0.0
    bends = bend_energy = ridges = furrows = domes = pits = 0.0
    for y in range(_MARGIN, inside.shape[0] - _MARGIN):
        above, row, below = surface[y - 1], surface[y], surface[y + 1]
        for x in range(_MARGIN, inside.shape[1] - _MARGIN):
            if not inside[y, x]:
                continue
            dx, dy = (row[x + 1] - row[x - 1]) / 2, (below[x] - above[x]) / 2
            xx, yy = row[x + 1] + row[x - 1] - 2 * row[x], below[x] + above[x] - 2 * row[x]
            xy = (below[x + 1] + above[x - 1] - below[x - 1] - above[x + 1]) / 4
            square, cosine, sine = dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy
            count, slopes, energy = count + 1, slopes + np.sqrt(square), energy + square
            cosines, sines = cosines + cosine, sines + sine
            from_x, from_y = x - centre[0], y - centre[1]
            rays += (dx * from_y - dy * from_x) ** 2 / (from_x**2 + from_y**2 + 1)
            # The change of slope along a level line, which a straight edge lacks.
            agreement += abs(xx * dy * dy - 2 * xy * dx * dy + yy * dx * dx) / (square + 1e-9)
            mean, skew = (xx + yy) / 2, np.sqrt(((xx - yy) / 2) ** 2 + xy * xy)
            bend, both_ways = abs(mean) + skew, abs(mean) - skew
            bends, bend_energy = bends + bend, bend_energy + bend * bend
            if mean < 0:
                ridges, domes = ridges + bend - abs(both_ways), domes + max(both_ways, 0)
            else:
                furrows, pits = furrows + bend - abs(both_ways), pits + max(both_ways, 0)
    slopes, bends = slopes + 1e-4 * count, bends + 1e-4 * count
    energy, bend_energy = energy + 1e-8 * count, bend_energy + 1e-8 * count
    out[0], out[1] = np.sqrt(sigma * slopes / count / unit), slopes**2 / energy / count
    out[2], out[3], out[4] = np.hypot(cosines, sines) / energy, 1 - agreement / bends, rays / energy
    out[5], out[6] = np.sqrt(sigma**2 * bends / count / unit), bends**2 / bend_energy / count
    out[7], out[8], out[9], out[10] = ridges / bends, furrows / bends, domes / bends, pits / bends


FOLIAGE = FeatureSet(COLUMNS, foliage_features)
