from contextlib import closing
from functools import cache

import pytest

from station.core.errors import MatError
from station.core.io.pictures import encode, write_picture
from station.core.mat.reading import read_mat
from station.inspection.lots.labels import labels_pdf
from station.inspection.lots.register import get_lot, open_lot
from station.inspection.lots.unused_files import open_files
from station.inspection.records.store import LotError
from tests import lab
from tests.mats import Phone, laid, photograph, poured, with_card
from tests.station.web.servers import client_of, serving


@cache
def sheet(number=0):
    return laid(poured(number, 15))


def card_of(records, name):
    return labels_pdf(records, [open_lot(records, name, **lab.DETAILS).name])


@pytest.mark.parametrize(
    ("name", "phone", "placing"),
    [
        ("L7", Phone(), {}),
        ("Lô 7/2026 <b>", Phone(tilt_deg=18, turn_deg=183, dimmest=0.7), {"left_mm": 270, "turns": 2}),
        # The longest name that gets a card, at about the least resolution that the mat allows.
        ("0123456789" * 7 + "01234567", Phone(size_px=(2000, 1500)), {"top_mm": 100}),
    ],
)
def test_a_printed_card_is_read_on_either_side_and_is_no_spilt_seed(records, name, phone, placing):
    assert read_mat(photograph(with_card(sheet(), card_of(records, name), **placing), phone)).card == name


def test_a_card_over_the_field_two_cards_and_a_name_too_long_are_refused(records):
    one, other = card_of(records, "L1"), card_of(records, "L2")
    with pytest.raises(MatError, match="reaches into the frame"):
        read_mat(with_card(sheet(), one, left_mm=6))
    with pytest.raises(MatError, match="cards of two lots"):
        read_mat(with_card(with_card(sheet(), one), other, left_mm=270))
    with pytest.raises(LotError, match="too long for a card"):
        card_of(records, "ạ" * 40)


def test_the_sheet_has_a_label_for_each_cup_and_dish(records, seedstation, tmp_path):
    open_lot(records, "Lô 7", mass_g=500, tsw_g=25)
    open_lot(records, "L8")
    assert seedstation("labels", "lô 7", "l8", "-o", tmp_path / "labels.pdf").returncode == 0
    first, second = lab.pdf_pages(tmp_path / "labels.pdf")
    # 20,000 seeds are fifteen plates on A4.
    assert "Plate 15 Lô 7" in first and "Dish 15 Lô 7" in first and "Plate 15 L8" in second


def test_a_photo_finds_the_lot_of_its_card_and_no_other_takes_it(records, seedstation, tmp_path):
    cards = {name: card_of(records, name) for name in ("L1", "L2")}
    photos = tmp_path / "photos"
    for number, name in enumerate(("L2", "L1")):
        write_picture(photos / f"{number}.png", with_card(sheet(number), cards[name]))
    write_picture(photos / "none.png", sheet(2))

    assert (
        "shows the card of lot L2, and not of L1"
        in seedstation("inspect", photos / "0.png", "--lot", "L1").stderr
    )
    # The card may be all that is wrong, and the seeds this lot's.
    assert (get_lot(records, "L1").trays, len(open_files(records, "L1"))) == (0, 1)
    done = seedstation("inspect", photos)
    assert done.returncode == 1 and "none.png: No lot's card can be read" in done.stderr
    assert [get_lot(records, name).seeds for name in cards] == [15, 15]

    with serving(records) as server, closing(client_of(server)) as client:
        sent = client.put(
            "/pictures", params={"source": "a.png"}, content=encode(with_card(sheet(2), cards["L2"]))
        )
    assert (sent.json()["lot"], get_lot(records, "L2").seeds) == ("/lots/L2", 30)
