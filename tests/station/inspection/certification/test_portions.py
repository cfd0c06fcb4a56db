"""The thousand-seed weight from weighed plates. Here a plate of twelve seeds is enough to be weighed."""

import pytest

from station.inspection.certification.verdict import lot_status
from station.inspection.lots import portions
from station.inspection.lots.portions import weigh_plate
from station.inspection.lots.register import edit_lot, get_lot
from station.inspection.lots.voiding import void_tray
from station.inspection.records.store import LotError, ReasonNeeded
from station.inspection.reporting.issuing import write_report
from tests import lab


@pytest.fixture
def unweighed(ready, monkeypatch):
    monkeypatch.setattr(portions, "LEAST_SEEDS", lab.SEEDS)
    lab.finished_lot(ready, tsw_g=None)
    return ready


def todo(records):
    return " ".join(lot_status(records, "L1").todo)


def test_weighed_plates_give_the_weight_and_the_report_says_so(unweighed, seedstation):
    assert "Weigh the seeds of two plates" in todo(unweighed)
    assert "Weigh a second" in seedstation("lot", "weigh", "L1", "--plate", 1, "--mass-g", "0,297 g").stderr
    # 0.6 g in 24 seeds.
    assert weigh_plate(unweighed, "L1", 3, 0.303).tsw_g == 25
    assert lot_status(unweighed, "L1").verdict == "pass"
    assert "plate 1, 12 seeds of 0.297 g; plate 3, 12 seeds of 0.303 g" in lab.pdf_text(
        write_report(unweighed, "L1")
    )


def test_one_mistyped_mass_cannot_make_part_of_a_sample_look_whole(unweighed):
    edit_lot(unweighed, "L1", "It was twice as much", mass_g=1.8)
    weigh_plate(unweighed, "L1", 1, 0.6)
    assert "weigh about" in todo(unweighed)
    with pytest.raises(LotError, match="25 g a thousand, where plate 1 gave 50"):
        weigh_plate(unweighed, "L1", 2, 0.3)
    with pytest.raises(ReasonNeeded):
        weigh_plate(unweighed, "L1", 1, 0.3)
    weigh_plate(unweighed, "L1", 1, 0.3, "The cup was on the balance")
    assert "Only 36 seeds are counted, where the mass holds about 72" in todo(unweighed)
    assert "The cup was on the balance" in lab.pdf_text(write_report(unweighed, "L1"))


def test_two_plates_that_agree_outweigh_the_formula(unweighed):
    edit_lot(unweighed, "L1", "These seeds are heavy", mass_g=1.8)
    for plate in (1, 2):
        weigh_plate(unweighed, "L1", plate, 0.6)
    assert lot_status(unweighed, "L1").verdict == "pass"


def test_a_void_plate_or_a_typed_weight_ends_what_was_weighed(unweighed):
    weigh_plate(unweighed, "L1", 1, 0.306)
    weigh_plate(unweighed, "L1", 2, 0.3)
    void_tray(unweighed, "L1", 2)
    assert get_lot(unweighed, "L1").tsw_g == 25.5
    assert edit_lot(unweighed, "L1", "Counted by hand", tsw_g=24).portions == []
    weigh_plate(unweighed, "L1", 1, 0.3)
    assert "takes the place of the weight that was entered" in lab.pdf_text(write_report(unweighed, "L1"))
    void_tray(unweighed, "L1", 1)
    assert get_lot(unweighed, "L1").tsw_g is None


def test_a_small_plate_and_a_mass_in_milligrams_are_refused(ready, monkeypatch):
    lab.finished_lot(ready)
    with pytest.raises(LotError, match="of 400 seeds or more"):
        weigh_plate(ready, "L1", 1, 0.3)
    monkeypatch.setattr(portions, "LEAST_SEEDS", lab.SEEDS)
    with pytest.raises(LotError, match="which no rice weighs"):
        weigh_plate(ready, "L1", 1, 300)
