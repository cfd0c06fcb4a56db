import re
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from station.common.errors import StationError
from station.core.progress import no_progress
from station.inspection.certification.verdict import lot_status
from station.inspection.forms import checks, lots, office, people, review, rig, teaching
from station.inspection.forms.form import Kind
from station.inspection.lots.details import BalanceReading
from station.inspection.lots.register import edit_lot, get_lot, open_lot
from station.inspection.lots.voiding import void_tray
from station.inspection.review import decisions, dishes
from station.inspection.workstation import Workstation
from tests import lab
from tests.staff import quick_hashes  # noqa: F401

GOOD_PASSWORD = {"new": "a long phrase", "again": "a long phrase"}


@pytest.fixture
def forms(ready):
    """The forms by name, on a lot with one dish, and a suspect on its second picture."""
    open_lot(ready, "L1", **lab.DETAILS)
    open_lot(ready, "P1", scheme="philippines", mass_g=500)
    for number in range(2):
        lab.take(ready, "L1", number, weedy=1)
    dishes.pick(ready, "L1", 1)
    with closing(Workstation(ready)) as station:
        station.change(camera={"driver": "simulator"})
        yield {
            "new lot": lots.new_lot_form(ready),
            "details": lots.details_form(ready, "L1"),
            "purity": lots.purity_form(ready, "P1"),
            "void": lots.void_many_form(ready, "L1"),
            "waive": lots.waive_form(ready, "L1"),
            "finish": lots.finish_form(ready, "L1"),
            "issue": lots.issue_form(ready, "L1"),
            "amend": lots.amend_form(ready, "L1"),
            "seed": review.seed_form(ready, "L1"),
            "find": review.find_form(ready, "L1"),
            "peel": review.peel_form(ready, "L1"),
            "lab": office.lab_form(ready),
            "control": office.control_form(ready),
            "batch": office.batch_form(ready),
            "export": office.export_form(ready),
            "training set": office.training_set_form(ready, no_progress),
            "import": office.import_form(ready),
            "restore": office.restore_form(ready, no_progress),
            "mat": checks.mat_form(ready),
            "balance": checks.balance_form(ready),
            "correction": checks.correction_form(ready),
            "account": people.add_account_form(ready, station.sign_in),
            "recovery": people.recovery_form(ready, station.sign_in),
            "camera": rig.camera_form(station),
            "lights": rig.lights_form(station),
            "preset": rig.preset_form(station),
            "exposure": rig.exposure_form(station),
            "fit": teaching.options_form(ready.home),
            "model": teaching.model_form(station),
        }


SLIPS = [
    ("new lot", {}, "lot"),
    ("new lot", {"lot": "l1"}, "lot"),
    ("new lot", {"lot": "L2", "mass_g": "5oo"}, "mass_g"),
    ("new lot", {"lot": "L2", "tsw_g": "250"}, "tsw_g"),
    ("new lot", {"lot": "L2", "received_on": "2999-01-01"}, "received_on"),
    ("new lot", {"lot": "L2", "scheme": "own.toml"}, "scheme"),
    ("new lot", {"lot": "L2", "tsw_replicates": "2.5 2.5"}, "tsw_replicates"),
    ("new lot", {"lot": "L2", "factors": "colour"}, "factors"),
    ("details", {"mass_g": "1"}, "reason"),
    ("purity", {"sample": "70", "cultivated": "seventy"}, "cultivated"),
    ("void", {"trays": "2-1"}, "trays"),
    ("void", {"trays": "9"}, "trays"),
    ("void", {"trays": "2"}, "reason"),
    ("waive", {}, "reason"),
    ("finish", {"plates": "all"}, "plates"),
    ("issue", {"signer": " "}, "signer"),
    ("amend", {}, "reason"),
    ("seed", {"tray": "two", "seed": "1"}, "tray"),
    ("seed", {"tray": "2", "seed": "99"}, "seed"),
    ("find", {"tray": "9", "seed": "A1"}, "tray"),
    ("peel", {"weedy": "1"}, "cultivated"),
    ("peel", {"weedy": "-1", "cultivated": "0"}, "weedy"),
    ("peel", {"weedy": "1", "cultivated": "0", "dish": "7"}, "dish"),
    ("peel", {"picture": "nowhere.png"}, "picture"),
    ("lab", {"idle_minutes": "0"}, "idle_minutes"),
    ("lab", {"check_weight_g": "heavy"}, "check_weight_g"),
    ("lab", {"logo": "nowhere.png"}, "logo"),
    ("control", {"lot": "L9", "weedy": "2"}, "lot"),
    ("batch", {"until": "Friday"}, "until"),
    ("export", {"file": "''"}, "file"),
    ("restore", {"folder": "backup"}, "home"),
    ("mat", {"length": "15"}, "length"),
    ("balance", {"grams": "50"}, "grams"),
    ("correction", {"grams": "500", "typed_g": "50"}, "reason"),
    ("correction", {"grams": "500", "typed_g": "50", "reason": "slip"}, "typed_g"),
    ("account", {"name": "Mia", "roles": "boss"}, "roles"),
    ("account", GOOD_PASSWORD, "name"),
    ("account", {"name": "Mia", "new": "short", "again": "short"}, "new"),
    ("recovery", GOOD_PASSWORD | {"again": "another phrase"}, "new"),
    ("camera", {"timeout_s": "soon"}, "timeout_s"),
    ("lights", {"baud": "fast"}, "baud"),
    ("exposure", {"shot.gain_db": "high"}, "shot.gain_db"),
    ("fit", {"sensitivity": "100"}, "sensitivity"),
    ("fit", {"weedy": "red"}, "folder"),
    ("model", {"model": "nowhere"}, "model"),
]


def field_refused(form, entered):
    with pytest.raises(StationError) as refusal:
        form.submit(entered)
    return refusal.value.field


def test_a_refusal_names_its_field(forms):
    assert [(name, entered, field_refused(forms[name], entered)) for name, entered, _ in SLIPS] == SLIPS


def test_no_form_names_a_key_or_a_flag(forms):
    for form in forms.values():
        words = " ".join([form.title, form.text, *(f"{each.label} {each.hint}" for each in form.fields)])
        assert not re.search(r"\(F\d|under F\d|--\w|`seedstation|\b[Pp]ress\b", words)


@settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_whatever_is_typed_is_taken_or_refused_at_a_field_of_the_form(forms, data):
    # The forms that write to a typed path, open a port or end the lab's free access are left out.
    left_out = {"account", "lab", "camera", "lights", "batch"}
    harmless = [
        form
        for name, form in forms.items()
        if name not in left_out and all(each.kind not in (Kind.PATH, Kind.FILE) for each in form.fields)
    ]
    form = data.draw(st.sampled_from(harmless))
    texts = st.sampled_from(["", "0", "1", "2", "-1", "1e999", "nan", "9" * 30, "²", "L1"]) | st.text(
        max_size=6
    )
    keys = [each.key for each in form.fields]
    try:
        form.submit(data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(keys, texts))))
    except StationError as refusal:
        assert refusal.field in ("", *keys) and str(refusal)


def test_an_open_form_does_not_undo_what_another_person_changed(ready):
    open_lot(ready, "L1", **lab.DETAILS)
    form = lots.details_form(ready, "L1")
    edit_lot(ready, "L1", grower="South")
    lot = form.submit({each.key: each.initial for each in form.fields} | {"variety": "Basmati"})
    assert (lot.grower, lot.variety) == ("South", "Basmati")


def test_a_mass_from_the_balance_stays_known_as_such(ready):
    reading = BalanceReading("500.1")
    reading.balance = "Bench 2"
    assert lots.new_lot_form(ready, "L1").submit({"mass_g": reading}).balances == {"mass_g": "Bench 2"}


def test_the_mass_can_be_corrected_after_every_picture_was_made_void(ready):
    open_lot(ready, "L1", **lab.DETAILS)
    lab.take(ready, "L1", 0)
    void_tray(ready, "L1", 1)
    assert lots.details_form(ready, "L1").submit({"mass_g": "0.8", "reason": "Spilt"}).mass_g == 0.8


def test_a_lot_that_has_changed_under_the_open_form_is_not_signed_though_it_still_passes(ready):
    form = lots.issue_form(ready, lab.finished_lot(ready))
    decisions.decide(ready, decisions.find_seed(ready, "L1", 1, "1").id, "weedy")
    assert lot_status(ready, "L1").verdict == "pass"
    with pytest.raises(StationError, match="changed since you saw it"):
        form.submit({"signer": "Sam"})
    assert get_lot(ready, "L1").report_number is None
