"""Colours and text styles. Nothing is told by colour alone: labs print in black and white."""

from typing import Any

from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.styles import ParagraphStyle

from reports.fonts import BOLD, REGULAR

INK = HexColor("#1c2321")
MUTED = HexColor("#5d6865")
RULE = HexColor("#cfd6d3")
WASH = HexColor("#f2f5f3")
ACCENT = HexColor("#1f5c4a")
BARS = HexColor("#7fae9d")
GOOD = HexColor("#1d6b3c")
BAD = HexColor("#a8231b")
CAUTION = HexColor("#8a5a00")
SERIES = tuple(
    map(HexColor, ("#1f5c4a", "#d1701c", "#2c6fb3", "#a8231b", "#7b4fa3", "#8a7a12", "#d05a9c", "#5d6865"))
)


def _style(size: float, **more: Any) -> ParagraphStyle:
    usual: dict[str, Any] = {"fontName": REGULAR, "fontSize": size, "leading": size * 1.27, "textColor": INK}
    return ParagraphStyle("style", **(usual | more))


STYLES = {
    "title": _style(19, fontName=BOLD, spaceAfter=2),
    "heading": _style(11.5, fontName=BOLD, textColor=ACCENT, spaceBefore=12, spaceAfter=4, keepWithNext=1),
    "lab": _style(13, fontName=BOLD, textColor=ACCENT),
    "body": _style(9.5, spaceAfter=4),
    "lead": _style(12.5, fontName=BOLD, spaceAfter=2),
    "note": _style(8.3, textColor=MUTED, spaceAfter=3),
    "note right": _style(8.3, textColor=MUTED, alignment=TA_RIGHT),
    "label": _style(8.5, textColor=MUTED, leading=11.4),
    "label right": _style(8.5, textColor=MUTED, leading=11.4, alignment=TA_RIGHT),
    "cell": _style(9),
    "cell right": _style(9, alignment=TA_RIGHT),
    "strong": _style(9, fontName=BOLD),
    "strong right": _style(11, fontName=BOLD, alignment=TA_RIGHT),
    "figure": _style(17, fontName=BOLD),
    "caption": _style(7.8, alignment=TA_CENTER),
    "end": _style(9, fontName=BOLD, textColor=MUTED, alignment=TA_CENTER, spaceBefore=12),
    "stamp": _style(20, fontName=BOLD, textColor=HexColor("#ffffff"), alignment=TA_CENTER, leading=22),
}
