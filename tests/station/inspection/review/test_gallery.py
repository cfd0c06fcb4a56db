import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from station.inspection.lots.register import get_lot, open_lot
from station.inspection.records.store import LotError, change_lab
from station.inspection.review import decisions, gallery, picking
from station.inspection.review.gallery import Browsing, Shelf
from station.inspection.review.known_weedy import nearest_weedy
from tests import lab

# The twelve seeds lie three to a row, and a hand goes along each row and back along the next.
TO_AND_FRO = [1, 2, 3, 6, 5, 4, 7, 8, 9, 12, 11, 10]


@pytest.fixture
def seeds(records):
    """Those of two plates, by (tray, object). All go to review, and the first of each plate is weedy."""
    change_lab(records, spot_check_share=1)
    open_lot(records, "L1", **lab.DETAILS)
    for number in range(2):
        lab.take(records, "L1", number, weedy=1)
    return {(seed.tray, seed.number): seed for seed in decisions.queue(records, "L1")}


@lab.BOTH_DATABASES
def test_pages_follow_the_picking_order_and_numbers_stay_as_seeds_are_decided(records, seeds):
    ordered = [seeds[tray, number].id for tray in (1, 2) for number in TO_AND_FRO]
    page = gallery.browse(records, "L1", Browsing(start=ordered[10], count=5))
    assert page == (ordered[10:15], ordered[5], ordered[15], 9)
    assert gallery.browse(records, "L1", Browsing(tray=2, start=ordered[13])).ids == ordered[13:]
    assert picking.next_waiting(records, "L1", seeds[1, 3]) == seeds[1, 6]
    decisions.decide(records, ordered[0], "weedy")
    decisions.set_aside(records, ordered[1])
    assert [gallery.browse(records, "L1", Browsing(shelf, count=1)).ids for shelf in Shelf] == [
        [each] for each in ordered[2::-1]
    ]
    assert [tile.pick for tile in gallery.tiles(records, "L1", ordered[2:5])] == [3, 4, 5]
    assert gallery.count_shelves(records, "L1")[Shelf.WAITING] == {1: 10, 2: 12}
    [known] = nearest_weedy(records, seeds[2, 1], 3)
    assert known.caption == "from lot L1"


@lab.BOTH_DATABASES
def test_clearing_spares_what_another_decided_and_is_undone_as_one_step(records, seeds):
    ben, ids = records.acting_as("Ben"), [seed.id for seed in seeds.values()]
    decisions.decide(ben, seeds[1, 1].id, "weedy")
    assert decisions.clear(records, "L1", ids[:20]) == 19
    decisions.decide(ben, seeds[2, 1].id, "weedy")
    assert (get_lot(records, "L1").waiting, get_lot(records, "L1").confirmed) == (4, 2)
    assert decisions.undo(records, "L1") == (
        seeds[1, 2],
        "Took back the clearing of 18 seeds, which wait again.",
    )
    assert (get_lot(records, "L1").waiting, get_lot(records, "L1").confirmed) == (22, 2)
    assert len(decisions.queue(records, "L1")) == 22


def test_a_seed_is_found_by_its_square(records, seeds):
    # Squares are 40 px wide, and the fifth seed lies at (240, 150).
    assert picking.seeds_at(records, "L1", 1, " g4") == [seeds[1, 5]]
    assert picking.seeds_at(records, "L1", 2, "F4 +5 +4") == [seeds[2, 5]]
    with pytest.raises(LotError, match="No seed lies in square A3"):
        picking.seeds_at(records, "L1", 1, "A3")


@given(st.floats(0, 360))
def test_a_seed_at_any_angle_lies_level_with_its_awn_to_the_right_and_no_neighbour(angle_deg):
    mask = np.zeros((160, 160), np.uint8)
    cv2.ellipse(mask, (80, 80), (40, 13), angle_deg, 0, 360, 1, cv2.FILLED)
    along = np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
    cv2.line(mask, (80, 80), (80 + 70 * along).round().astype(int).tolist(), 1, 2)
    crop = np.where(mask[..., None], (150, 100, 50), 240).astype(np.uint8)
    cv2.circle(
        crop, (80 + 55 * along + 20 * along[::-1] * (1, -1)).astype(int).tolist(), 13, (0, 0, 200), cv2.FILLED
    )
    pixels = gallery.level(crop, mask > 0)
    heights = (pixels[..., 3] > 127).sum(axis=0)
    assert np.count_nonzero(heights) == pytest.approx(110, abs=4)
    assert heights[43] == pytest.approx(27, abs=2) and heights[-15] < 6
    assert not pixels[pixels[..., 0] < 50, 3].any()
