"""The light that falls on the mat, read from its bare field and its grey patches."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyvander2d

from station.core.arrays import Array, Bools, Floats, Frame
from station.core.errors import MatError
from station.core.mat.layout import DARK, LIGHT, MARGIN_MM, MARKER_MM, MIDDLE, PATCH_MM, MatLayout, Point

SHEET_MM_PER_PX = 0.5
"""The scale of a `sheet`: the field with its margins, as height × width × channels."""
PAPER_LEVEL = 235
"""What white paper reads in a corrected picture."""

_MARGIN_PX = round(MARGIN_MM / SHEET_MM_PER_PX)
_CELL_PX = 4
# A surface this stiff follows a lamp and a lens, but cannot take a heap of seeds for a shadow and erase it.
_DEGREE = 4
_CLIPPED = 250
_LEAST_PAPER_LEVEL = 60
_LEAST_EVENNESS = 0.4
_MOST_CLIPPED_GAIN = 1.3
_LEAST_GREY_STEP = 0.06
_SHADOW_SHARE, _SHADOW_MM = 0.8, 14
_THINNEST_SEED_MM = 1.5


@dataclass(frozen=True, eq=False)
class Lighting:
    """`white` is what white paper would read at each cell of the field: rows × columns × channels."""

    white: Floats

    @property
    def evenness(self) -> float:
        """The light in the dimmest part of the field, as a share of that in the brightest."""
        level = self.white.mean(axis=2)
        return float(level.min() / level.max())

    def corrected(self, field: Frame) -> Frame:
        """Return the field as it would be under even, white light."""
        gains = cv2.resize((PAPER_LEVEL / self.white).astype(np.float32), field.shape[1::-1])
        return np.asarray(cv2.multiply(field, gains, dtype=cv2.CV_8U), np.uint8)


def _window(centre_mm: Point, reach_mm: float) -> tuple[slice, slice]:
    x, y = ((each + MARGIN_MM) / SHEET_MM_PER_PX for each in centre_mm)
    reach = reach_mm / SHEET_MM_PER_PX
    return slice(max(0, round(y - reach)), round(y + reach)), slice(round(x - reach), round(x + reach))


def _patch(sheet: Array, centre_mm: Point) -> tuple[Floats, Floats]:
    """Return the colour of a patch, and that of the paper round it."""
    patch, around = (sheet[_window(centre_mm, reach)] for reach in (PATCH_MM / 3, PATCH_MM - 1))
    return np.median(patch, axis=(0, 1)), np.maximum(np.percentile(around, 85, axis=(0, 1)), 1)


def _terms(x: Array, y: Array, degree: int) -> Floats:
    """Return the terms of a polynomial in x and y, which run from 0 to 1 over the field."""
    powers = np.add.outer(range(degree + 1), range(degree + 1)).ravel()
    return np.asarray(polyvander2d(2 * x - 1, 2 * y - 1, [degree, degree])[..., powers <= degree])


def _fit_ground(cells: Floats, terms: Floats) -> tuple[Floats, Bools]:
    """Fit a smooth surface to the bare cells, and tell which cells have the ground's hue at any level."""
    logs = np.log(np.maximum(cells, 1))
    hues = logs - logs.mean(axis=2, keepdims=True)
    # Seeds are poured in the middle, so the rim is mostly bare.
    rim = np.concatenate((hues[0], hues[-1], hues[:, 0], hues[:, -1]))
    bare = np.abs(hues - np.median(rim, axis=0)).max(axis=2) < 0.1
    for slack in (0.3, 0.15, 0.08, 0.04, 0.03):
        if bare.mean() < 0.02:
            raise MatError("Too little of the mat's field is bare. Pour fewer seeds, in one layer.")
        # Narrow gaps between packed seeds lie in shade, so they count for less.
        weights = (2 * cv2.blur(bare.astype(float), (3, 3))[bare, None]).clip(max=1) ** 2
        surface = terms @ np.linalg.lstsq(weights * terms[bare], weights * logs[bare], rcond=None)[0]
        off = logs - surface
        same_hue = np.ptp(off, axis=2) < max(slack, 0.1)
        # Seeds and their shadows only ever darken white paper, so brighter cells are given more room.
        bare = same_hue & (off.mean(axis=2) > -slack) & (off.mean(axis=2) < 3 * slack)
    return np.exp(surface), same_hue


def read_lighting(sheet: Array, layout: MatLayout) -> Lighting:
    """Read the light from a sheet, or raise `MatError` if colours cannot be trusted under it."""
    field = sheet[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
    cells = field[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX].astype(float)
    rows, columns = cells.shape[:2]
    x, y = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    ground, same_hue = _fit_ground(cells, _terms(x, y, _DEGREE))

    patches = {grey: np.array([_patch(sheet, at) for at in layout.patches[grey]]) for grey in layout.patches}
    greys = tuple(
        float(np.median(patches[grey][:, 0] / patches[grey][:, 1])) for grey in (DARK, MIDDLE, LIGHT)
    )
    middle, paper = patches[MIDDLE][:, 0], patches[MIDDLE][:, 1]
    # Scanners clip white paper. The grey beside it then tells how bright it really is.
    paper = np.where(paper < _CLIPPED, paper, np.maximum(paper, middle / MIDDLE))
    at_x, at_y = np.clip(np.divide(layout.patches[MIDDLE], layout.field_mm), 0, 0.999).T
    ratios = paper / ground[(at_y * rows).astype(int), (at_x * columns).astype(int)]
    plane = _terms(x, y, 1) @ np.linalg.lstsq(_terms(at_x, at_y, 1), np.log(ratios), rcond=None)[0]
    lighting = Lighting(ground * np.exp(plane))

    shaded = same_hue & ((cells / ground).mean(axis=2) < _SHADOW_SHARE)
    side = round(_SHADOW_MM / (_CELL_PX * SHEET_MM_PER_PX))
    shadow = cv2.erode(shaded.view(np.uint8), np.ones((side, side), np.uint8), borderValue=(0,))
    if paper.max() > _MOST_CLIPPED_GAIN * 255 or np.diff([*greys, 1]).min() < _LEAST_GREY_STEP:
        raise MatError(
            "The mat's grey patches are washed out or cannot be told apart. Lower the exposure, and take "
            "a plain photo: a camera's or scanner's document mode changes the seeds' colours."
        )
    if (level := np.median(lighting.white, axis=(0, 1)).min()) < _LEAST_PAPER_LEVEL:
        raise MatError(f"The picture is too dark: the paper is at {level:.0f} of 255. Add white light.")
    if lighting.evenness < _LEAST_EVENNESS or shadow.any():
        raise MatError(
            "A shadow lies across the mat. Light it from both sides, and stand clear of the light."
        )
    return lighting


def require_clear_margins(sheet: Array, layout: MatLayout, code_mm: Floats | None = None) -> None:
    """Refuse a sheet with a seed on its margin, where it would be neither counted nor shown.

    `code_mm` (4 × 2) are the corners of a card's code, which is black but no seed.
    """
    reach = round(2 * MARKER_MM / SHEET_MM_PER_PX) | 1
    paper = cv2.morphologyEx(sheet, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    shares = sheet / np.maximum(paper.reshape(sheet.shape), 1).astype(np.float32)
    coloured, dark = np.ptp(shares, axis=2) > 0.13, shares.min(axis=2) < 0.55
    for centre in layout.markers.values():
        dark[_window(centre, MARKER_MM / 2 + 1)] = False
    for centre in (centre for centres in layout.patches.values() for centre in centres):
        dark[_window(centre, PATCH_MM / 2 + 1)] = False
    things = (coloured | dark).view(np.uint8)
    if code_mm is not None:
        cv2.fillConvexPoly(things, np.round((code_mm + MARGIN_MM) / SHEET_MM_PER_PX).astype(np.int32), (0,))
    # Lines, ticks and letters are thinner than any seed.
    side = round(_THINNEST_SEED_MM / SHEET_MM_PER_PX)
    _, labels = cv2.connectedComponents(cv2.morphologyEx(things, cv2.MORPH_OPEN, np.ones((side, side))))
    # One that reaches into the field is found there as cut off, and goes to review.
    inside = np.unique(labels[_MARGIN_PX + 2 : -_MARGIN_PX - 2, _MARGIN_PX + 2 : -_MARGIN_PX - 2])
    areas = np.bincount(labels.ravel())
    areas[[0, *inside]] = 0
    if areas.max() >= 2 * side**2:
        y_mm, x_mm = np.argwhere(labels == areas.argmax()).mean(axis=0) * SHEET_MM_PER_PX - MARGIN_MM
        raise MatError(
            f"Something lies on the mat's margin beside {layout.square(x_mm, y_mm)}, where a seed would be "
            "missed. Push all seeds inside the frame, and take the picture again."
        )
