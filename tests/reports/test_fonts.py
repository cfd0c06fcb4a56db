import shutil
import unicodedata
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reports.document import Document, Letterhead
from reports.errors import ReportError
from tests.lab import pdf_text


@given(st.text("aZ09<>&;/#\"'ệữỡĐřůЖΩ", min_size=1, max_size=30))
def test_any_text_prints_as_typed_even_with_its_accents_apart(text):
    page = Document("Title")
    page.text(unicodedata.normalize("NFD", text))
    assert text in pdf_text(page.render())


def test_a_font_in_the_labs_folder_supplies_what_the_shipped_one_lacks(tmp_path):
    page = Document("Title", letterhead=Letterhead(fonts_folder=tmp_path))
    # No font with another script can be counted on, so the shipped one is made to lack a letter.
    page.fonts._own -= {"ř"}
    with pytest.raises(ReportError, match="Add a font"):
        page.text("Dvořák")
    shutil.copy(files("font_source_sans_pro") / "files/SourceSansPro-Light.ttf", tmp_path / "Extra.TTF")
    page.text("Dvořák")
    pdf = page.render()
    assert "Dvořák" in pdf_text(pdf) and b"SourceSansPro-Light" in pdf


def test_a_damaged_font_is_named(tmp_path):
    (tmp_path / "bad.ttf").write_text("not a font")
    with pytest.raises(ReportError, match=r"bad\.ttf is not a usable"):
        Document("稲", letterhead=Letterhead(fonts_folder=tmp_path))
