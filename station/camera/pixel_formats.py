"""GenICam pixel formats to 8-bit RGB or mono."""

import re
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from station.camera.contract import CameraError

_NAME = re.compile(r"(Mono|RGBa?|BGR[aA]?|Bayer(?:RG|GR|GB|BG))(8|10|12|14|16)(?:p|Packed)?")
# OpenCV's two-letter Bayer names swap red and blue against GenICam's; its four-letter names do not.
_TO_RGB = {
    "BayerRG": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG": cv2.COLOR_BayerBGGR2RGB,
    "BGR": cv2.COLOR_BGR2RGB,
    "BGRa": cv2.COLOR_BGRA2RGB,
    "BGRA": cv2.COLOR_BGRA2RGB,
    "RGBa": cv2.COLOR_RGBA2RGB,
}
COLOUR_FORMATS = ("RGB8", "RGB8Packed", "BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8", "BGR8", "RGBa8")
MONO_FORMATS = ("Mono8", "Mono12")


def convert(values: NDArray[Any], pixel_format: str) -> NDArray[np.uint8]:
    """A new array from unpacked values of height × width, with or without an axis of channels."""
    match = _NAME.fullmatch(pixel_format)
    if match is None:
        raise CameraError(
            f"The pixel format {pixel_format} is not supported. Use RGB8, Bayer, Mono8 or Mono12."
        )
    if values.size == 0:
        raise CameraError("The camera sent an empty frame. Check its cable, then reconnect.")
    layout, spare_bits = match[1], int(match[2]) - 8
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if spare_bits:
        values = values >> spare_bits
    if layout in _TO_RGB:
        return np.asarray(cv2.cvtColor(values.astype(np.uint8, copy=False), _TO_RGB[layout]), np.uint8)
    return np.array(values, np.uint8)
