"""A pass needs the whole sample, counted once, with every find kept, under the rules as they now stand."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from threading import Barrier

import cv2
import numpy as np
import pytest

from db.tables import Tray
from fixtures.schemes import Scheme
from fixtures.simulator.scene import render
from fixtures.toml_files import save_toml
from station.core.io.pictures import write_picture
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.verdict import lot_status
from station.inspection.lots.history import audit_trail
from station.inspection.lots.register import edit_lot, get_lot, open_lot
from station.inspection.lots.voiding import void_tray
from station.inspection.records.store import LotError, change_lab, open_records
from station.inspection.reporting.issuing import issue_report, write_report
from station.inspection.review import decisions
from station.inspection.screening.admission import RepeatedTray
from station.inspection.screening.intake import Intake
from tests import lab


def todo(records, lot="L1"):
    return " ".join(lot_status(records, lot).todo)


def printed(records, lot="L1"):
    return lab.pdf_text(write_report(records, lot))


@pytest.fixture
def inspect(seedstation, ready, tmp_path):
    lab.model().save(tmp_path / "m")

    def run(folder, lot="L1"):
        open_lot(ready, lot, **lab.DETAILS)
        done = seedstation("inspect", folder, "--lot", lot, "--model", tmp_path / "m", *lab.SCALE)
        lab.review_truly(ready, lot)
        return done

    return run


def test_half_the_plates_do_not_pass_on_twice_the_seed_weight(ready):
    lab.finished_lot(ready, mass_g=1.872, tsw_g=52)
    assert "is 52 g, but seeds of 9." in todo(ready)
    assert "mass and count" not in printed(ready)
    edit_lot(ready, "L1", "Weighed", tsw_g="", tsw_replicates="5.2 5.2 5.2 5.2")
    assert "is 52 g, but seeds of 9." in todo(ready)


def test_a_weight_unlike_the_varietys_needs_replicates(seedstation, ready):
    issue_report(ready, lab.finished_lot(ready, "L0"), "Sam")
    lab.finished_lot(ready, mass_g=1.03, tsw_g=28.5, variety="JASMINE")
    assert "where earlier lots of JASMINE had 25 g" in todo(ready)

    done = seedstation(
        "lot", "edit", "L1", "--tsw-replicates", "2,80; 2,9 2,85, 2,89 g", "--reason", "Weighed"
    )

    assert "Verdict: pass" in done.stderr and "28.6 g, from replicates" in printed(ready)
    assert edit_lot(ready, "L1", "Typed", tsw_g=29).tsw_replicates == ""


@pytest.mark.parametrize(
    ("details", "fault"),
    [
        ({"tsw_replicates": "2.5 2.5 2.5"}, "at least 4"),
        ({"tsw_replicates": "2.5,2.5,2.5,5.2"}, "vary by"),
        ({"tsw_replicates": "2.5 2.5 2.5 2.5", "tsw_g": 52}, "give 25 g"),
        ({"received_on": "1 March 2162"}, "still to come"),
        ({"sampled_on": date.today() + timedelta(9)}, "still to come"),
    ],
)
def test_doubtful_replicates_and_dates_are_refused(records, details, fault):
    with pytest.raises(LotError, match=fault):
        open_lot(records, "L1", **details)


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        np.fliplr,
        lambda frame: (0.96 * frame).astype(np.uint8),
        lambda frame: cv2.resize(frame, None, fx=1.02, fy=1.02),
    ],
)
def test_a_plate_counts_once_though_turned_darker_or_larger(inspect, ready, tmp_path, change):
    plates = lab.write_frames(tmp_path / "in", range(2))
    write_picture(plates / "again.png", np.ascontiguousarray(change(lab.frame(0))), simulated=True)

    assert "seeds of plate 1 again" in inspect(plates).stderr
    assert "Only 24 seeds" in todo(ready) and "could not be used" not in todo(ready)


@lab.BOTH_DATABASES
def test_files_of_one_seed_each_count_once_though_saved_again(inspect, records, tmp_path):
    for number, seed in enumerate(lab.scene(0).seeds):
        single = render(replace(lab.scene(0), seeds=(replace(seed, x_px=240, y_px=200),)))
        write_picture(tmp_path / f"in/a{number}.png", single, simulated=True)
    write_picture(tmp_path / "in/b.png", np.rot90(0.96 * single).astype(np.uint8, order="C"), simulated=True)

    assert "b.png: These are the seeds of plate" in inspect(tmp_path / "in").stderr
    assert get_lot(records, "L1").seeds == 12


def test_a_plate_is_known_again_long_after(records):
    open_lot(records, "L1", mass_g=500)
    intake = Intake(records, "L1", lab.model())
    for number in range(33):
        lab.store(intake, lab.frame(number))
    with pytest.raises(RepeatedTray, match="plate 1 again"):
        lab.store(intake, np.rot90(lab.frame(0, noise=1)).copy())


@lab.BOTH_DATABASES
def test_two_runs_that_race_store_a_plate_once(records, monkeypatch):
    open_lot(records, "L1", mass_g=500)
    both_have_looked, put = Barrier(2), records.files.put
    intakes = [Intake(records, "L1") for _ in range(2)]
    screened = [lab.examined(each, lab.frame(0, noise=n)) for n, each in enumerate(intakes)]
    monkeypatch.setattr(records.files, "put", lambda *given: (both_have_looked.wait(60), put(*given))[1])

    with ThreadPoolExecutor(2) as pool:
        runs = [
            pool.submit(each.take_plate, picture) for each, picture in zip(intakes, screened, strict=True)
        ]

    assert {type(run.exception()) for run in runs} == {type(None), RepeatedTray}
    assert get_lot(records, "L1").seeds == 12


@lab.BOTH_DATABASES
def test_another_lots_picture_is_refused_and_holds_back_the_pass_until_it_is_waived(
    seedstation, inspect, ready, tmp_path
):
    inspect(lab.write_frames(tmp_path / "a", range(3)))
    mixed = lab.write_frames(tmp_path / "b", [0, 7, 8, 9])
    write_picture(mixed / "1.png", np.rot90(lab.frame(1)).copy(), True)

    done = inspect(mixed, "L2")

    assert done.returncode == 1
    assert "0.png: These are the seeds of plate 1 of lot L1" in done.stderr
    assert "1.png: These are the seeds of plate 2 of lot L1" in done.stderr
    # The count is full, but either may be a further plate of this lot that went into the wrong one first.
    assert [lot_status(ready, lot).verdict for lot in ("L1", "L2")] == ["pass", "none"]
    assert "not counted: 0.png, 1.png." in todo(ready, "L2")
    assert "Verdict: pass" in seedstation("waive", "L2", "--reason", "Left on the card").stderr
    assert "File 0.png waived" in printed(ready, "L2")


def test_a_picture_put_in_the_wrong_lot_is_taken_once_it_is_void_there(seedstation, inspect, ready, tmp_path):
    inspect(lab.write_frames(tmp_path / "slip", [7]))
    plates = lab.write_frames(tmp_path / "b", [7, 8, 9])
    assert "void that plate first" in inspect(plates, "L2").stderr
    assert "of lot L1" in seedstation("inspect", plates, "--lot", "L2", "--allow-repeats").stderr
    assert lot_status(ready, "L2").verdict == "none"

    seedstation("void", "L1", 1)

    assert inspect(plates, "L2").returncode == 0 and lot_status(ready, "L2").verdict == "pass"


def test_another_lots_picture_that_an_earlier_release_stored_still_holds_back_the_pass(ready):
    for lot in ("L1", "L2"):
        lab.finished_lot(ready, lot)
    with ready.db.write() as session:
        session.get(Tray, 5).copy_of = 1  # As release 0.2.0 marked it.

    assert "Pictures 2 show seeds of lot L1" in todo(ready, "L2")
    void_tray(ready, "L1", 1)
    assert lot_status(ready, "L2").verdict == "pass"


def test_pictures_drawn_for_review_are_not_trays(seedstation, inspect, ready, tmp_path):
    plates = lab.write_frames(lab.write_frames(tmp_path / "in", [0], weedy=1), [1, 2])
    inspect(plates)
    seedstation("review", "L1", "--all", "--pictures", plates / "look")

    again = inspect(plates)

    assert (again.returncode, "drawn for review" in again.stderr) == (0, True)
    assert (get_lot(ready, "L1").trays, lot_status(ready, "L1").verdict) == (3, "pass")


@lab.BOTH_DATABASES
def test_a_file_that_was_not_used_stays_open_until_replaced_or_waived(
    seedstation, inspect, records, tmp_path
):
    plates = lab.write_frames(tmp_path / "in", range(2))
    for name in ("2.jpg", "3.png", "4.cr2", "notes.txt"):
        (plates / name).write_text("cut short")
    inspect(plates)
    assert "not counted: 4.cr2, 2.jpg, 3.png." in todo(records)

    inspect(lab.write_frames(plates, [2]))
    assert lot_status(records, "L1").todo[0].startswith("These files could not be used")
    assert "not counted: 4.cr2, 3.png." in todo(records)
    assert seedstation("waive", "L1", "3.png", "--reason", " ").returncode == 1
    assert "Verdict: none" in seedstation("waive", "L1", "3.png", "--reason", "A test shot").stderr
    assert "Verdict: pass" in seedstation("waive", "L1", "--reason", "Raw twin").stderr

    inspect(plates)
    assert lot_status(records, "L1").verdict == "pass"
    assert "File 3.png waived, its seeds not counted A test shot" in printed(records)
    actions = [entry.action for entry in audit_trail(records, "L1")]
    assert [actions.count(each) for each in ("could not use file", "replaced file", "waived file")] == [
        3,
        1,
        2,
    ]


def test_a_suspect_or_a_find_goes_only_with_a_printed_reason(seedstation, ready):
    open_lot(ready, "L1", **lab.DETAILS)
    for number in range(2):
        lab.take(ready, "L1", number, weedy=2)
    seedstation("decide", "L1", "weedy", "1:1", "1:2")
    assert seedstation("undo", "L1").returncode == 0

    for command in (["void", "L1", 2], ["decide", "L1", "cultivated", "1:1"]):
        assert "needs a reason" in seedstation(*command).stderr
        assert seedstation(*command, "--reason", f"Why {command[0]}").returncode == 0

    text = printed(ready)
    assert "Plate 2 made void with 2 undecided Why void" in text
    assert "object 1: weedy → cultivated Why decide" in text


def test_a_lot_at_its_limit_passes_with_no_further_looks_and_its_report_says_so(ready):
    lab.finished_lot(ready, weedy=2)
    assert lot_status(ready, "L1").verdict == "pass" and "one more find would fail it" in printed(ready)
    seeds = [decisions.find_seed(ready, "L1", 1, number).id for number in "23"]
    decisions.decide(ready, seeds[0], "cultivated", reason="It is white")
    assert "one more find" not in printed(ready)
    for seed in seeds:
        decisions.decide(ready, seed, "weedy")
    assert lot_status(ready, "L1").verdict == "fail"


def test_stricter_rules_reach_unissued_lots_through_records_that_were_open_before(records):
    confirm_scheme(records, "small")
    lab.check(records)
    lab.validate(records, lab.validation_seeds(hidden=5))
    issue_report(records, lab.finished_lot(records, "L0", weedy=1), "Sam")
    assert lot_status(records, lab.finished_lot(records, weedy=1)).verdict == "pass"

    with open_records(records.home) as elsewhere:
        change_lab(elsewhere, min_sensitivity=0.95)
    assert "the lab now asks for 95%" in todo(records)

    change_lab(records, min_sensitivity=0.9)
    limits = {"basic": 0, "certified": 0}
    tighter = Scheme(title="Small", version="2", mass_g=lab.FULL_G, source="a test", limits=limits)
    save_toml(records.home / "schemes/small.toml", tighter)
    assert "has been tightened" in todo(records)
    confirm_scheme(records, "small")
    assert [lot_status(records, lot).verdict for lot in ("L0", "L1")] == ["pass", "fail"]
    assert "The scheme was tightened" in printed(records)

    (records.home / "schemes/small.toml").write_text("limits = ")
    assert "cannot be read" in str(lot_status(records, "L1").obstacles[0])


@pytest.mark.parametrize("repeats", [True, False])
def test_the_report_states_a_repeat_that_was_let_in(seedstation, inspect, ready, tmp_path, repeats):
    plates = lab.write_frames(tmp_path / "in", range(2))
    write_picture(plates / "2.png", np.rot90(lab.frame(0 if repeats else 2), 2).copy(), True)
    open_lot(ready, "L1", **lab.DETAILS)

    seedstation("inspect", plates, "--lot", "L1", "--model", tmp_path / "m", *lab.SCALE, "--allow-repeats")

    text = printed(ready)
    assert get_lot(ready, "L1").trays == 3
    assert ("Plate 3 was taken though it looks like plate 1" in text) == ("overridden" in text) == repeats


@pytest.mark.parametrize(("ending", "named"), [(".crdownload", False), (".part", True), (".TMP", False)])
def test_a_half_copied_picture_holds_back_the_pass_until_it_is_whole(inspect, ready, tmp_path, ending, named):
    # Three plates fill the count, so only the record of the fourth can hold back the pass.
    plates = lab.write_frames(tmp_path / "in: 1", range(3))
    inspect(plates)
    (half := plates / f"3.png{ending}").write_bytes((plates / "0.png").read_bytes()[:999])

    done = inspect(half if named else plates)

    assert done.returncode == 1 and "Copy 3.png again" in done.stderr
    half.unlink()
    inspect(plates)
    assert "not counted: 3.png." in todo(ready)
    write_picture(plates / "3.png", lab.frame(3)[:95, :330].copy(), simulated=True)
    assert inspect(plates).returncode == 0 and lot_status(ready, "L1").verdict == "pass"


def test_other_unfinished_files_and_a_waived_one_hold_nothing_back(seedstation, inspect, ready, tmp_path):
    plates = lab.write_frames(tmp_path / "in", range(3))
    for name in ("0.png.part", "notes.txt.tmp"):
        (plates / name).write_text("left over")
    assert inspect(plates).returncode == 0 and lot_status(ready, "L1").verdict == "pass"
    (plates / "3.png.part").write_text("cut short")
    inspect(plates)
    assert seedstation("waive", "L1", "3.png", "--reason", "A test shot").returncode == 0
    inspect(plates)
    assert lot_status(ready, "L1").verdict == "pass"
