"""Pictures whose true contents are known because they were drawn."""

import importlib.util
from functools import lru_cache

import cv2
import numpy as np

STRAW, BLACK_HULL, WHITE, BLACK = (170, 130, 60), (52, 44, 38), (244, 244, 244), (8, 8, 8)


def ground(colour=WHITE, size=(900, 600), noise=0.0):
    shape = size[1], size[0], 3
    row = np.full((1, *shape[1:]), colour, float)
    frame = row + _noise(shape, noise) if noise else row
    return np.broadcast_to(frame.clip(0, 255, out=frame).round(out=frame).astype(np.uint8), shape).copy()


@lru_cache(maxsize=4)
def _noise(shape, deviation):
    return np.random.default_rng(0).normal(0, deviation, shape)


def ellipse_cover(shape, centre, length, width, degrees=0.0):
    """The share of each pixel that an exact ellipse covers, to within a fraction of the edge pixel."""
    y, x = np.indices(shape[:2], np.float32)
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    along = ((x - centre[0]) * cosine - (y - centre[1]) * sine) / (length / 2)
    across = ((x - centre[0]) * sine + (y - centre[1]) * cosine) / (width / 2)
    radius = np.hypot(along, across) + 1e-9
    slope = np.hypot(along / (length / 2), across / (width / 2)) / radius + 1e-9
    return np.clip(0.5 + (1 - radius) / slope, 0, 1)


def add_seed(frame, centre, length=120, width=40, degrees=0.0, colour=STRAW, soft=True):
    """Draw an ellipse turned anticlockwise as seen. `colour` may be a whole picture."""
    left, top = (max(0, int(at - length / 2 - 2)) for at in centre)
    window = np.s_[top : int(centre[1] + length / 2 + 3), left : int(centre[0] + length / 2 + 3)]
    patch = frame[window]
    cover = ellipse_cover(patch.shape, (centre[0] - left, centre[1] - top), length, width, degrees)[..., None]
    cover = cover if soft else cover > 0.5
    paint = colour[window] if np.ndim(colour) == 3 else np.array(colour)
    patch[:] = (patch * (1.0 - cover) + paint * cover).round()
    return frame


GRID = [(x, y) for y in (120, 300, 480) for x in (130, 340, 560, 770)]


def grid_of_seeds(frame, colour=STRAW):
    for index, centre in enumerate(GRID):
        add_seed(frame, centre, degrees=17 * index, colour=colour)
    return frame


def resized(frame, scale):
    return cv2.resize(
        frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )


def load_peers(shared_data):
    spec = importlib.util.spec_from_file_location("peers", shared_data.parent / "peers.py")
    peers = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(peers)
    return peers
