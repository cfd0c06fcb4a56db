"""The mat as a PDF to print."""

import io
from string import ascii_uppercase

import numpy as np
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from reports.fonts import REGULAR, Fonts
from station.common.errors import StationError
from station.core.mat.layout import BAND_MM, BAR_MM, COLUMNS, MARGIN_MM, MARKER_MM, PATCH_MM, ROWS, MatLayout
from station.core.mat.markers import marker_cells

_BLUE = (0.3, 0.52, 0.85)
# The frame stands clear of the field, so that no blur brings it in.
_FRAME_MM = 1.0
_TICK_STEP_MM = 2
_NUMBERS_MM, _NOTES_MM = 6.5, 12.0


def _write(canvas: Canvas, text: str, centre: tuple[float, float], size_mm: float, turn_deg: int = 0) -> None:
    canvas.saveState()
    canvas.translate(*centre)
    canvas.scale(1, -1)
    canvas.rotate(turn_deg)
    canvas.setFont(REGULAR, size_mm)
    canvas.drawCentredString(0, -0.33 * size_mm, text)
    canvas.restoreState()


def _draw_grid(canvas: Canvas, layout: MatLayout) -> None:
    (width, height), square = layout.field_mm, layout.square_mm
    canvas.setLineWidth(0.15)
    canvas.rect(-_FRAME_MM, -_FRAME_MM, width + 2 * _FRAME_MM, height + 2 * _FRAME_MM)
    for at in range(0, round(width) + 1, _TICK_STEP_MM):
        length = 1.2 if at % 10 == 0 else 0.6
        canvas.setLineWidth(0.15 if at % square else 0.6)
        for edge, outwards in ((0.0, -1), (height, 1)):
            canvas.line(at, edge + outwards * _FRAME_MM, at, edge + outwards * (_FRAME_MM + length))
        for edge, outwards in ((0.0, -1), (width, 1)) if at <= height else ():
            reach = _FRAME_MM + (length if at % square else _NUMBERS_MM)
            canvas.line(edge + outwards * _FRAME_MM, at, edge + outwards * reach, at)
    for column in range(COLUMNS):
        for y in (-BAND_MM + 3, height + BAND_MM - 3):
            _write(canvas, ascii_uppercase[column], ((column + 0.5) * square, y), 6)
    for row in range(ROWS):
        for x in (-_NUMBERS_MM, width + _NUMBERS_MM):
            _write(canvas, str(row + 1), (x, (row + 0.5) * square), 6)


def _draw_targets(canvas: Canvas, layout: MatLayout) -> None:
    for grey, centres in layout.patches.items():
        # One ink only: a grey that is mixed from three has a tint.
        canvas.setFillGray(grey)
        for x, y in centres:
            canvas.rect(x - PATCH_MM / 2, y - PATCH_MM / 2, PATCH_MM, PATCH_MM, stroke=0, fill=1)
    canvas.setFillGray(0)
    for number, (x, y) in layout.markers.items():
        cells = marker_cells(number)
        side = MARKER_MM / len(cells)
        # One path, so that no hairline shows between the cells.
        path = canvas.beginPath()
        for row, column in np.argwhere(cells).tolist():
            path.rect(x - MARKER_MM / 2 + column * side, y - MARKER_MM / 2 + row * side, side, side)
        canvas.drawPath(path, stroke=0, fill=1)


def _draw_notes(canvas: Canvas, layout: MatLayout) -> None:
    (width, height), x = layout.field_mm, -_NOTES_MM
    note = f"Must be {BAR_MM:g} mm. Measure it, and enter its length at the station."
    gap = canvas.stringWidth(note, REGULAR, 3) / 2 + 2
    canvas.setLineWidth(0.2)
    for direction in (-1, 1):
        end = height / 2 + direction * BAR_MM / 2
        canvas.line(x, end, x, height / 2 + direction * gap)
        canvas.line(x - 1.5, end, x + 1.5, end)
    _write(canvas, note, (x, height / 2), 3, 90)
    advice = "Print at actual size. Keep the sheet flat and the seeds inside the frame. Ticks are 2 mm apart."
    capacity = (
        f"It holds about {layout.capacity_seeds:,} paddy seeds in one layer. "
        "Seeds may touch, but not lie on one another."
    )
    for line, offset_mm in ((f"Seedstation {layout.paper} mat. {advice}", -1.2), (capacity, 2.4)):
        _write(canvas, line, (width + _NOTES_MM + offset_mm, height / 2), 3, 90)


def mat_pdf(layout: MatLayout, blue: bool = False, enlarged: float = 1.0) -> bytes:
    """Return the mat as a PDF of one page.

    A `blue` field is for kernels too pale to show on paper. `enlarged` makes up for a printer that rescales.
    """
    (page_width, page_height), (width, height) = layout.paper_mm, layout.field_mm
    if enlarged * (height + 2 * MARGIN_MM) > page_height or enlarged * (width + 2 * MARGIN_MM) > page_width:
        raise StationError(
            f"A mat enlarged to {enlarged:.0%} does not fit on {layout.paper}. "
            f"Print on {layout.paper} paper, at actual size or 100%."
        )
    Fonts()
    content = io.BytesIO()
    canvas = Canvas(content, (page_width * mm, page_height * mm), invariant=True)
    canvas.setTitle(f"Seedstation {layout.paper} mat")
    canvas.setViewerPreference("PrintScaling", "None")
    canvas.translate(page_width * mm / 2, page_height * mm / 2)
    canvas.scale(enlarged * mm, -enlarged * mm)
    canvas.translate(-width / 2, -height / 2)
    if blue:
        canvas.setFillColorRGB(*_BLUE)
        canvas.rect(-_FRAME_MM, -_FRAME_MM, width + 2 * _FRAME_MM, height + 2 * _FRAME_MM, stroke=0, fill=1)
    canvas.setStrokeGray(0)
    for draw in (_draw_targets, _draw_grid, _draw_notes):
        draw(canvas, layout)
    canvas.save()
    return content.getvalue()
