"""Photos of the mat, made from its own PDF. The truth is in mm from the top left corner of its field."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import pypdfium2

from fixtures.simulator.pouring import pour
from fixtures.simulator.scene import Optics, Placed, Scene, render
from fixtures.simulator.seeds import draw_seed
from station.core.mat.layout import LAYOUTS
from station.inspection.rig.mat_sheet import mat_pdf

# From the mat's page in the docs, and not from the code that draws it.
FIELDS_MM = {"A4": (240, 160), "A3": (360, 240), "Letter": (240, 160)}
_PLAIN = Optics(noise_grey=0, falloff=0)


@dataclass(frozen=True)
class Phone:
    """`fill` is the share of the picture's width that the sheet takes, and `dimmest` the far side's light."""

    size_px: tuple[int, int] = (2800, 2100)
    tilt_deg: float = 0
    towards_deg: float = 0
    turn_deg: float = 0
    fill: float = 0.92
    brightness: float = 0.9
    dimmest: float = 1.0
    tint: tuple[float, float, float] = (1, 1, 1)
    blur_px: float = 0.6
    quality: int = 90


@cache
def printed(paper="A4", blue=False, px_per_mm=10):
    page = pypdfium2.PdfDocument(mat_pdf(LAYOUTS[paper], blue))[0]
    return np.array(page.render(scale=px_per_mm * 25.4 / 72).to_pil().convert("RGB"))


def poured(seed, seeds, weedy=0, paper="A4", px_per_mm=10):
    """Drawn seeds that lie apart on the field."""
    rng = np.random.default_rng(seed)
    cutouts = [draw_seed(rng, bool(index < weedy), px_per_mm) for index in rng.permutation(seeds)]
    return pour(rng, cutouts, 0, tuple(px_per_mm * side for side in FIELDS_MM[paper])).seeds


def laid(seeds, paper="A4", blue=False, px_per_mm=10):
    """The sheet with seeds on it. Their places are in pixels of the field, which is in the page's middle."""
    sheet = printed(paper, blue, px_per_mm)
    left, top = (np.array(sheet.shape[1::-1]) - px_per_mm * np.array(FIELDS_MM[paper])) / 2
    moved = tuple(Placed(seed.cutout, seed.x_px + left, seed.y_px + top, seed.angle_deg) for seed in seeds)
    # The same seeds on the simulator's white and black grounds give their cover, and so their own light.
    on_white, on_black = (
        render(Scene(moved, size_px=sheet.shape[1::-1]), light, optics=_PLAIN) for light in ("both", "front")
    )
    clear = cv2.absdiff(on_white, on_black)
    own = cv2.addWeighted(on_black, 1, clear, -14 / 231, 0)
    return cv2.add(own, cv2.multiply(sheet, clear, scale=1 / 231))


def photograph(sheet, phone=Phone()):
    """The sheet on a brown table, through a pinhole 1.1 picture widths away, and saved as JPEG."""
    height, width = sheet.shape[:2]
    across, down = phone.size_px
    axis = np.radians(phone.towards_deg)
    tilt = cv2.Rodrigues(np.radians(phone.tilt_deg) * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    turn = cv2.Rodrigues(np.array([0, 0, np.radians(phone.turn_deg)]))[0]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    space = np.column_stack((corners - (width / 2, height / 2), np.zeros(4))) @ (tilt @ turn).T
    seen = space[:, :2] / (space[:, 2:] + 1.1 * width)
    seen -= (seen.max(axis=0) + seen.min(axis=0)) / 2
    seen = seen * phone.fill * (phone.size_px / np.ptp(seen, axis=0)).min() + (across / 2, down / 2)
    finer = width / np.linalg.norm(seen[1] - seen[0])
    source = cv2.GaussianBlur(sheet, (0, 0), 0.3 * finer) if finer > 1.5 else sheet
    view = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    frame = cv2.warpPerspective(source, view, phone.size_px, borderValue=(120, 85, 60))
    frame = cv2.GaussianBlur(frame, (0, 0), phone.blur_px)
    x, y = np.meshgrid(np.linspace(0, 1, 40), np.linspace(0, 1, 30))
    light = 1 - (1 - phone.dimmest) * ((x - 0.2) ** 2 + (y - 0.3) ** 2) / 1.13
    gains = cv2.resize((255 * light[..., None] * phone.tint).round().astype(np.uint8), phone.size_px)
    frame = cv2.multiply(frame, gains, scale=phone.brightness / 255)
    saved = cv2.imencode(".jpg", frame[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, phone.quality))[1]
    return cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB)


def with_card(sheet, labels_pdf, left_mm=1.5, top_mm=70, turns=0, px_per_mm=10):
    """The sheet with a card on it, cut out of the top left of a page of labels."""
    page = np.array(
        pypdfium2.PdfDocument(labels_pdf)[0].render(scale=px_per_mm * 25.4 / 72).to_pil().convert("RGB")
    )
    card = np.rot90(page[15 * px_per_mm : 65 * px_per_mm, 15 * px_per_mm : 41 * px_per_mm], turns)
    top, left = round(top_mm * px_per_mm), round(left_mm * px_per_mm)
    sheet = sheet.copy()
    sheet[top : top + card.shape[0], left : left + card.shape[1]] = card
    return sheet
