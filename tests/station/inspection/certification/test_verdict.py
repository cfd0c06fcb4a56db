from datetime import date, timedelta

import pytest
from sqlalchemy import update

from db.tables import Lot, Validation
from fixtures.toml_files import save_toml
from station.core.errors import DataError
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.verdict import lot_status, lot_statuses
from station.inspection.lots.register import edit_lot, open_lot
from station.inspection.lots.voiding import void_tray
from station.inspection.records.store import LotError, change_lab
from station.inspection.review import decisions
from station.inspection.screening.intake import Intake
from tests import lab


@pytest.mark.parametrize(
    ("count", "mass_g", "caught", "verdict", "bound"),
    [
        (0, 500, 853, "pass", 7.024),
        (1, 700, 950, "pass", 7.134),
        (2, 500, 853, "pass", 14.762),
        (3, 500, 853, "fail", 18.180),
        (0, 70, 853, "none", 50.171),
    ],
)
def test_the_five_worked_lots_under_the_philippine_limit(ready, count, mass_g, caught, verdict, bound):
    confirm_scheme(ready, "philippines")
    change_lab(ready, min_sensitivity=0.8)  # The worked lots have the paper's 85.3%.
    lot = lab.finished_lot(ready, weedy=count, mass_g=mass_g, scheme="Philippines")
    with ready.db.write() as session:
        # Stands in for screening the whole sample, and for a validation on 1,000 seeds.
        session.execute(update(Lot).values(seeds=40 * mass_g))
        counts = {"weedy": 1000, "weedy_flagged": caught, "cultivated": 1000, "cultivated_flagged": 5}
        session.add(
            Validation(
                screen="model",
                model_id=1,
                mode="bulk",
                person="",
                source="",
                simulated=True,
                accepted=True,
                **counts,
            )
        )

    status = lot_status(ready, lot)

    assert (status.verdict, status.allowed) == (verdict, 2)
    assert status.bound_per_kg == pytest.approx(bound, abs=5e-4)


@lab.BOTH_DATABASES
def test_the_list_of_steps_shrinks_to_a_pass(records):
    def left(*words):
        todo = lot_status(records, "L1").todo
        assert len(todo) == len(words), todo
        assert all(word in step for word, step in zip(words, todo, strict=True)), todo

    open_lot(records, "L1", mass_g=lab.FULL_G, scheme="small")
    lab.take(records, "L1", 0, weedy=1)
    left(
        "no class",
        "not confirmed",
        "thousand-seed",
        "Only 12",
        "review",
        "not validated",
        "today's check",
        "customer",
    )
    edit_lot(records, "L1", **lab.DETAILS)
    lab.get_ready(records)
    left("Only 12", "review")
    lab.take(records, "L1", 1)
    lab.take(records, "L1", 2)
    assert lot_status(records, "L1").bound_per_kg is None
    lab.review_truly(records, "L1", 1)
    left()
    assert [(each.verdict, each.lot.confirmed) for each in lot_statuses(records, "jasmine l1")] == [
        ("pass", 1)
    ]
    assert lot_statuses(records, "basmati") == []


def test_flags_count_for_nothing_and_too_many_finds_fail_an_unfinished_sample(ready):
    open_lot(ready, "L1", **lab.DETAILS)
    assert lab.take(ready, "L1", 0, weedy=3).flagged >= 3
    assert lot_status(ready, "L1").verdict == "none"
    lab.review_truly(ready, "L1", 3)
    assert lot_status(ready, "L1").verdict == "fail"


def test_no_verdict_on_limits_that_changed_since_they_were_confirmed(ready):
    lot = lab.finished_lot(ready, weedy=3)
    looser = lab.SMALL.factors[0].model_copy(update={"limits": {"certified": 9}})
    save_toml(ready.home / "schemes/small.toml", lab.SMALL.model_copy(update={"factors": (looser,)}))
    assert lot_status(ready, lot).verdict == "fail"
    edit_lot(ready, lot, "New rules", scheme="small")
    assert lot_status(ready, lot).verdict == "none"


def test_topping_up_a_sample_does_not_dilute_a_find(ready):
    lot = lab.finished_lot(ready, weedy=3)
    with pytest.raises(LotError, match="needs a reason"):
        edit_lot(ready, lot, mass_g=2 * lab.FULL_G)
    edit_lot(ready, lot, "More seed", mass_g=2 * lab.FULL_G)
    for number in (3, 4, 5):
        lab.take(ready, lot, number)
    assert (lot_status(ready, lot).allowed, lot_status(ready, lot).verdict) == (2, "fail")


def test_trays_taken_under_a_failed_check_must_be_taken_again(ready):
    open_lot(ready, "L1", **lab.DETAILS)
    lab.take(ready, "L1", 0)
    assert "Balance is 503 g" in lab.check(ready, good=False).faults[0]
    lab.take(ready, "L1", 1)
    lab.check(ready)
    lab.take(ready, "L1", 2)
    lab.review_truly(ready, "L1")
    assert "failed daily check" in lot_status(ready, "L1").todo[0]
    void_tray(ready, "L1", 2)
    lab.take(ready, "L1", 1)
    lab.review_truly(ready, "L1")
    assert lot_status(ready, "L1").verdict == "pass"


def test_a_check_vouches_only_for_its_own_day_station_and_kind_of_camera(records):
    confirm_scheme(records, "small")
    lab.validate(records)
    readings = [lab.Reading("Scale", 10, 10, 0.1)]
    lab.record_check(records, readings, 500, simulated=True, day=date.today() - timedelta(1))
    lab.record_check(records, readings, 500, simulated=False)
    lab.check(records)
    change_lab(records, station="second")
    assert "Station second has no daily check" in lot_status(records, lab.finished_lot(records)).todo[0]


def test_a_later_failed_validation_withdraws_the_pass(ready):
    lot = lab.finished_lot(ready)
    assert not lab.validate(ready, lab.mislabelled_seeds()).accepted
    assert "failed its validation" in lot_status(ready, lot).todo[0]


def test_a_validation_holds_for_its_own_mode_and_needs_enough_seeds(records):
    confirm_scheme(records, "small")
    lab.check(records)
    lab.validate(records, mode="tray")
    assert "not validated in bulk mode" in lot_status(records, lab.finished_lot(records)).todo[0]
    change_lab(records, min_validation_seeds=100)
    with pytest.raises(DataError, match="72 weedy and 72 cultivated"):
        lab.validate(records)


def test_a_lot_screened_with_no_model_never_passes(ready):
    open_lot(ready, "L1", **lab.DETAILS)
    intake = Intake(ready, "L1", mm_per_px=1 / lab.PX_PER_MM)
    for number in range(3):
        lab.store(intake, lab.frame(number))
    lab.review_truly(ready, "L1")
    assert decisions.queue(ready, "L1") == []
    assert "no model" in lot_status(ready, "L1").todo[0]
