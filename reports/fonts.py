"""The typeface, and users' text made safe to set in it."""

import unicodedata
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

from reports.errors import ReportError

REGULAR, BOLD = "SourceSansPro-Regular", "SourceSansPro-Semibold"


@cache
def _letters_of(name: str, path: Path) -> frozenset[str]:
    """Register a font, and return what it can print."""
    try:
        font = TTFont(name, str(path))
    except (TTFError, OSError) as error:
        raise ReportError(f"{path} is not a usable TrueType font ({error}). Replace or remove it.") from error
    pdfmetrics.registerFont(font)
    return frozenset(chr(code) for code, glyph in font.face.charToGlyph.items() if glyph)


class Fonts:
    """Source Sans covers Latin with Vietnamese and Czech, Greek and Cyrillic. `folder` adds other scripts."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        shipped = Path(str(files("font_source_sans_pro"))) / "files"
        self._own = _letters_of(REGULAR, shipped / f"{REGULAR}.ttf") & _letters_of(
            BOLD, shipped / f"{BOLD}.ttf"
        )

    def _font_for(self, letter: str, text: str) -> str:
        if letter in self._own or letter.isspace():
            return ""
        for path in sorted(self.folder.glob("[!.]*.[tT][tT][fFcC]")) if self.folder else ():
            name = f"added-{path.stem.encode().hex()}"
            if letter in _letters_of(name, path):
                if unicodedata.bidirectional(letter) in ("R", "AL"):
                    raise ReportError(
                        f"'{text}' runs from right to left, which reports cannot set. Transliterate it."
                    )
                return name
        raise ReportError(
            f"The report's fonts lack '{letter}' ({unicodedata.name(letter, '?').lower()}) in '{text}'. "
            f"Add a font: copy a TrueType (.ttf) file that has it, such as a Noto Sans, into "
            f"{self.folder or 'the fonts folder'}, then try again."
        )

    def markup(self, text: str) -> str:
        """Paragraph markup that prints `text` as it is, each letter in a font that has it."""
        text = unicodedata.normalize("NFC", text)
        runs = (
            (font, escape("".join(run)))
            for font, run in groupby(text, lambda each: self._font_for(each, text))
        )
        return "".join(f'<font name="{font}">{run}</font>' if font else run for font, run in runs).replace(
            "\n", "<br/>"
        )
