"""Crop rows: lines along which the green persists. Herrera et al. (2014) classify only between them."""

from collections.abc import Sequence

import numpy as np

from field_module.survey.geometry import GroundView, Pose
from field_module.survey.looks import POINTS
from field_module.survey.tracking import Track
from station.core.arrays import Array

_REACH_VIEWS = 5
_SKEWS = np.tan(np.radians(sorted(np.arange(-20, 20.1, 1), key=abs)))
_BINS_A_ROW = 6
_STRETCH_M = 0.35
_LEAST_FILLED = 0.65
_LEAST_PLANTS = 4
_LEAST_CONTRAST = 2.5


class CropRows:
    """Found afresh from the last few metres, so that they follow the driver's steering and the drill's."""

    def __init__(self, tracks: Sequence[Track], pose: Pose, view: GroundView, width_m: float) -> None:
        self._pose, self._width_m = pose, width_m
        self.skew = 0.0
        self.lines_m: list[float] = []
        """How far right of the camera each row passes."""
        reach_m = _REACH_VIEWS * view.length_m
        near = [track for track in tracks if track.is_plant and abs(track.centre - pose.at) < reach_m]
        if near:
            points = pose.from_ground(np.array([track.points for track in near])).ravel()
            self._find(points, np.repeat([track.area_m2 for track in near], POINTS), view)

    def _find(self, points: Array, weights: Array, view: GroundView) -> None:
        bin_m, left = self._width_m / _BINS_A_ROW, view.outline.real.min()
        bins = int(view.width_m / bin_m) + 1
        window = np.hanning(_BINS_A_ROW + 3)

        def cover(skew: float) -> Array:
            across = np.floor((points.real - skew * points.imag - left) / bin_m).astype(int)
            inside = (across >= 0) & (across < bins)
            return np.convolve(np.bincount(across[inside], weights[inside], bins), window)[4:-4]

        # Seen along the rows, the green stands in the fewest columns.
        self.skew = float(max(_SKEWS, key=lambda skew: np.square(cover(skew)).sum()))
        profile, across = cover(self.skew), points.real - self.skew * points.imag
        length_m = max(np.ptp(points.imag), view.length_m)
        count = max(3, int(length_m / _STRETCH_M))
        stretches = ((points.imag - points.imag.min()) / length_m * count).astype(int).clip(0, count - 1)
        floor = max(_LEAST_CONTRAST * np.quantile(profile, 0.35), 0.3 * profile.max())
        while profile.max() > floor:
            peak = int(profile.argmax())
            profile[max(0, peak - 2 * _BINS_A_ROW + 3) : peak + 2 * _BINS_A_ROW - 2] = 0
            inside = abs(across - (left + (peak + 0.5) * bin_m)) < self._width_m / 2
            filled = len(np.unique(stretches[inside])) >= _LEAST_FILLED * count
            # Any three weeds may line up by chance. A closed row is few regions, but long ones.
            plants = len(np.unique(np.flatnonzero(inside) // POINTS))
            closed = len(np.unique(points.imag[inside] // 0.1)) * 0.1 > _LEAST_FILLED * length_m
            if filled and (plants >= _LEAST_PLANTS or closed):
                self.lines_m.append(float(np.average(across[inside], weights=weights[inside])))

    def holds(self, track: Track) -> bool:
        place = self._pose.from_ground(track.centre)
        across = place.real - self.skew * place.imag
        return any(abs(across - line) <= self._width_m / 2 for line in self.lines_m)
