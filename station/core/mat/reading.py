"""From a picture of the mat to its field, seen from straight above under even, white light."""

from dataclasses import dataclass

import numpy as np

from station.core.arrays import Array, Floats, Frame
from station.core.errors import MatError
from station.core.mat.card import read_card
from station.core.mat.layout import MARGIN_MM, PATCH_MM
from station.core.mat.light import SHEET_MM_PER_PX, Lighting, read_lighting, require_clear_margins
from station.core.mat.markers import MatView, find_mat
from station.core.scale import Scale, ScaleSource

# The field is always given at one of two scales, so that a model does not depend on how a phone was held.
USUAL_MM_PER_PX, FINE_MM_PER_PX = 0.1, 0.05
COARSEST_MM_PER_PX = 0.2
WIDEST_EDGE_MM = 0.6

_EDGE_MM_PER_PX = 0.04
_EDGE_REACH_MM = 1.4


@dataclass(frozen=True, eq=False)
class MatReading:
    """What a picture of the mat tells. `frame` is the corrected field, at `mm_per_px`."""

    frame: Frame
    mm_per_px: float
    view: MatView
    lighting: Lighting
    camera_mm_per_px: float
    """What one pixel of the picture covers, where it covers most."""
    edge_mm: float
    """How far the most blurred of the sharp edges takes to rise from 10% to 90%."""
    card: str = ""
    """The lot that a card beside the field names."""

    @property
    def scale(self) -> Scale:
        return Scale(ScaleSource.MAT, self.mm_per_px)

    @property
    def summary(self) -> str:
        """The readings in a line."""
        return (
            f"{self.view.layout.paper} mat, {self.camera_mm_per_px:.3f} mm a pixel, edges {self.edge_mm:.2f} "
            f"mm wide, light {self.lighting.evenness:.0%} even"
        )

    def in_mm(self, points_px: Array) -> Floats:
        """Return where points of `frame` (n × 2) lie, in mm from the field's top left corner."""
        return np.asarray((points_px + 0.5) * self.mm_per_px)

    def in_picture(self, points_px: Array) -> Floats:
        """Return where points of `frame` (n × 2) show in the picture as it was taken."""
        return self.view.in_picture(self.in_mm(points_px))

    def places(self, points_px: Array) -> list[str]:
        """Name points of `frame` (n × 2) as the analyst reads them on the mat."""
        return [self.view.layout.place(x, y) for x, y in self.in_mm(points_px).tolist()]


def _edge_width_mm(frame: Frame, view: MatView) -> float:
    """Each side of each black patch counts, as a shaken camera blurs only the edges across its path."""
    reach_mm = PATCH_MM / 2 + _EDGE_REACH_MM
    widths = []
    for x, y in view.layout.patches[0.0]:
        patch = view.cut_out(frame, (x - reach_mm, y - reach_mm), (2 * reach_mm,) * 2, _EDGE_MM_PER_PX)
        grey = patch[..., 1] if patch.ndim == 3 else patch
        for turns in range(4):
            side = np.rot90(grey, turns)[len(grey) // 3 : -len(grey) // 3]
            profile = side[:, : round(2 * _EDGE_REACH_MM / _EDGE_MM_PER_PX)].mean(axis=0)
            risen = (profile - profile[-5:].mean()) / max(profile[:5].mean() - profile[-5:].mean(), 1)
            widths.append(np.count_nonzero((risen > 0.1) & (risen < 0.9)) * _EDGE_MM_PER_PX)
    # A seed beside one edge must not pass for blur, so the worst is left out.
    return float(sorted(widths)[-2])


def read_mat(frame: Frame) -> MatReading | None:
    """Read the mat in an RGB or mono frame, or return None if it shows none.

    A picture of the mat that would mislead, such as a coarse or blurred one, raises `MatError`.
    """
    view = find_mat(frame)
    if view is None:
        return None
    camera_mm_per_px, field_mm = float(view.resolutions().max()), view.layout.field_mm
    if camera_mm_per_px > COARSEST_MM_PER_PX:
        raise MatError(
            f"The picture is too coarse: a pixel covers {camera_mm_per_px:.2f} mm of the mat, and the limit "
            f"is {COARSEST_MM_PER_PX} mm. Fill the picture with the mat, from straight above, and send it at "
            "full size."
        )
    if (edge_mm := _edge_width_mm(frame, view)) > WIDEST_EDGE_MM:
        raise MatError(
            f"The picture is blurred: the mat's edges are {edge_mm:.2f} mm wide, and the limit is "
            f"{WIDEST_EDGE_MM} mm. Focus on the mat, add light, and hold the camera still."
        )
    mm_per_px = FINE_MM_PER_PX if camera_mm_per_px <= FINE_MM_PER_PX else USUAL_MM_PER_PX
    near, source = view.reduced(frame, mm_per_px)
    far, small = near.reduced(source, SHEET_MM_PER_PX)
    sheet_mm = (field_mm[0] + 2 * MARGIN_MM, field_mm[1] + 2 * MARGIN_MM)
    sheet = np.atleast_3d(far.cut_out(small, (-MARGIN_MM, -MARGIN_MM), sheet_mm, SHEET_MM_PER_PX))
    lighting = read_lighting(sheet, view.layout)
    card = read_card(frame, view)
    require_clear_margins(sheet, view.layout, card.code_mm if card else None)
    field = lighting.corrected(near.cut_out(source, (0, 0), field_mm, mm_per_px))
    return MatReading(field, mm_per_px, view, lighting, camera_mm_per_px, edge_mm, card.lot if card else "")
