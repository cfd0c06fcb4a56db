"""The lot's card, which lies beside the field and tells a picture's lot by its QR code."""

from typing import NamedTuple

import cv2
import numpy as np

from station.core.arrays import Floats, Frame
from station.core.errors import MatError
from station.core.mat.markers import MatView

CARD_MM = (26.0, 50.0)
"""Its width and height. The code stands at its top, with the same gap on three sides."""
CODE_MM = 20.0
GAP_MM = (CARD_MM[0] - CODE_MM) / 2

# A card is sought so far out from each side of the field, and so far in.
_OUT_MM, _IN_MM = 45.0, 25.0
_SOUGHT_AT_MM_PER_PX = 0.125


class Card(NamedTuple):
    """`code_mm` (4 × 2) are the corners of its code on the mat, from the code's top left and clockwise."""

    lot: str
    code_mm: Floats

    @property
    def corners_mm(self) -> Floats:
        """The corners of the card itself."""
        sides = (self.code_mm[[1, 3]] - self.code_mm[0]) / CODE_MM
        on_card = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * CARD_MM - GAP_MM
        return np.asarray(self.code_mm[0] + on_card @ sides)


def read_card(frame: Frame, view: MatView) -> Card | None:
    """Read the card to the left or right of the field. One that could hide a seed raises `MatError`."""
    width_mm, height_mm = view.layout.field_mm
    green = np.asarray(cv2.extractChannel(frame, 1), np.uint8) if frame.ndim == 3 else frame
    near, source = view.reduced(green, _SOUGHT_AT_MM_PER_PX)
    cards = []
    for left_mm in (-_OUT_MM, width_mm - _IN_MM):
        strip = near.cut_out(source, (left_mm, 0), (_OUT_MM + _IN_MM, height_mm), _SOUGHT_AT_MM_PER_PX)
        _, texts, codes_px, _ = cv2.QRCodeDetectorAruco().detectAndDecodeMulti(strip)
        for text, code_px in zip(texts, codes_px if texts else (), strict=True):
            code_mm = code_px * _SOUGHT_AT_MM_PER_PX + (left_mm, 0)
            cards += [Card(text, code_mm)] if text else []
    if len({card.lot for card in cards}) > 1:
        raise MatError("The cards of two lots lie on the mat. Take away the wrong one.")
    if any(card.corners_mm[:, 0].max() > 0 and card.corners_mm[:, 0].min() < width_mm for card in cards):
        raise MatError("The lot's card reaches into the frame, and may hide a seed. Move it outwards.")
    return next(iter(cards), None)
