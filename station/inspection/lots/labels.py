"""A sheet for each lot: its card for the mat, and labels for its cups and dishes."""

import io
from collections.abc import Sequence

import segno
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import KeepInFrame

from db.tables import Lot
from reports.document import PAPERS
from reports.fonts import BOLD, REGULAR, Fonts
from station.core.mat.card import CARD_MM, CODE_MM, GAP_MM
from station.core.mat.layout import LAYOUTS
from station.inspection.lots.register import get_lot
from station.inspection.records.store import LotError, Records

MOST_LOTS = 500
# A denser code has cells that are under three pixels of the coarsest picture that the mat allows.
_DENSEST_VERSION = 4
_EDGE_MM, _LABEL_MM, _COLUMNS, _ROWS = 15.0, (45.0, 16.0), 4, 12
_SPARE_CUPS = 3
_LARGE = ParagraphStyle("large", fontName=BOLD, fontSize=11, leading=13, alignment=1)
_SMALL = ParagraphStyle("small", fontName=REGULAR, fontSize=8, leading=10, alignment=1)
_ADVICE = (
    "Print this at actual size, and cut out the card. Lay it upright to the left or right of the mat's "
    "frame, clear of the seeds and of the black squares. A photo with the card goes only into this lot."
)

Box = tuple[float, float, float, float]


def _write(canvas: Canvas, fonts: Fonts, box_mm: Box, large: str, small: str) -> None:
    """Set two texts at the top of a box, smaller if they do not fit."""
    left, bottom, width, height = (each * mm for each in box_mm)
    texts = KeepInFrame(
        width, height, [fonts.paragraph(large, _LARGE), fonts.paragraph(small, _SMALL)], mode="shrink"
    )
    _, taken = texts.wrapOn(canvas, width, height)
    texts.drawOn(canvas, left, bottom + height - taken)


def _draw_code(canvas: Canvas, lot: Lot, left_mm: float, top_mm: float) -> None:
    """The code holds the bare name, so that a scanner can type it into a search."""
    code = segno.make_qr(lot.name, mode="byte", encoding="utf-8")
    if int(code.version) > _DENSEST_VERSION:
        raise LotError(f"The name of lot {lot.name} is too long for a card. Rename the lot, or use no card.")
    cell = CODE_MM / len(code.matrix) * mm
    # One path, so that no hairline shows between the cells.
    path = canvas.beginPath()
    for row, cells in enumerate(code.matrix):
        for column in (column for column, dark in enumerate(cells) if dark):
            path.rect(left_mm * mm + column * cell, top_mm * mm - (row + 1) * cell, cell, cell)
    canvas.drawPath(path, stroke=0, fill=1)


def _draw_sheet(canvas: Canvas, fonts: Fonts, lot: Lot, top_mm: float) -> None:
    def outline(*box_mm: float) -> None:
        canvas.rect(*(each * mm for each in box_mm))

    (width, height), bottom = CARD_MM, top_mm - CARD_MM[1]
    canvas.setStrokeGray(0.7)
    canvas.setLineWidth(0.3)
    outline(_EDGE_MM, bottom, width, height)
    _draw_code(canvas, lot, _EDGE_MM + GAP_MM, top_mm - GAP_MM)
    _write(canvas, fonts, (_EDGE_MM + 1, bottom + 1, width - 2, height - width - 2), lot.name, lot.variety)
    _write(canvas, fonts, (2 * _EDGE_MM + width, bottom, 120, height), f"Lot {lot.name}", _ADVICE)
    most = _COLUMNS * _ROWS // 2
    plates = (
        min(most, _SPARE_CUPS + lot.expected_seeds // LAYOUTS["A4"].capacity_seeds) if lot.mass_g else most
    )
    names = [f"{what} {number}" for what in ("Plate", "Dish") for number in range(1, plates + 1)]
    width, height = _LABEL_MM
    for index, name in enumerate(names):
        left, low = _EDGE_MM + index % _COLUMNS * width, bottom - 5 - (1 + index // _COLUMNS) * height
        outline(left, low, width, height)
        _write(canvas, fonts, (left + 1, low + 1, width - 2, height - 3), name, lot.name)


def labels_pdf(records: Records, lots: Sequence[str]) -> bytes:
    """Give a page for each lot. Only the card has a code, so a cup by the mat names no picture's lot."""
    if len(lots) > MOST_LOTS:
        raise LotError(f"One file takes the labels of {MOST_LOTS} lots at most. Name fewer.")
    content, page, fonts = (
        io.BytesIO(),
        PAPERS[records.lab.paper],
        Fonts(records.home / "fonts", strict=False),
    )
    canvas = Canvas(content, page, invariant=True)
    canvas.setTitle("Seedstation labels")
    canvas.setViewerPreference("PrintScaling", "None")
    for name in lots:
        _draw_sheet(canvas, fonts, get_lot(records, name), page[1] / mm - _EDGE_MM)
        canvas.showPage()
    canvas.save()
    return content.getvalue()
