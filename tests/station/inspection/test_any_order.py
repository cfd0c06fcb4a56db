"""No order of actions passes a lot that breaks a rule, or changes an issued report.

The machine keeps its own plain account of the lot, and judges from that alone. It starts one fault away
from a pass, so that random actions cross the line in both directions.
"""

import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import update

from db.codes import Decision
from db.people import Role
from db.tables import Tray
from db.values import Imaging, Reading
from fixtures.schemes import Factor, Scheme, load_scheme
from fixtures.toml_files import save_toml
from station.common.errors import AskAgain, StationError
from station.core.errors import DataError, NotAPictureError, PictureError
from station.inspection import steps
from station.inspection.backups.restoring import restore
from station.inspection.backups.writing import back_up
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.validation import record_validation
from station.inspection.certification.verdict import lot_status
from station.inspection.lots.finishing import finish_lot
from station.inspection.lots.history import list_reports
from station.inspection.lots.purity import record_purity
from station.inspection.lots.register import edit_lot, get_lot, open_lot
from station.inspection.lots.unused_files import waive_files
from station.inspection.lots.voiding import void_tray
from station.inspection.people.accounts import add_account
from station.inspection.people.signing_in import sign_in
from station.inspection.records.permissions import NotAllowed
from station.inspection.records.store import LotError, ReasonNeeded, change_lab, open_records
from station.inspection.records.verifying import verify_pdf
from station.inspection.reporting.issuing import (
    amend_report,
    issue_report,
    show_for_signing,
    withdraw_report,
    write_report,
)
from station.inspection.review import decisions
from station.inspection.rig.balance_check import check_balance
from station.inspection.rig.checks import correct_check, record_balance_check, record_check
from station.inspection.rig.optics import RefusedPicture
from station.inspection.screening.admission import CountedAlready, RepeatedTray
from station.inspection.screening.intake import Intake
from station.inspection.screening.screens.choosing import screen_of
from tests import lab
from tests.staff import password_of, quick_hashes  # noqa: F401

UNLIKE = ("brighter", "smaller")
MISDECLARED = ("other variety", "variety confirmed")
SLIPS = ("turned", "enlarged", "review picture", "future date", "copied seeds", "stale settings")
# Grams of pure seed and inert matter in 0.9 g, and the best verdict that they allow at 2% of inert matter.
WEIGHINGS = {(0.891, 0.009): "pass", (0.888, 0.009): "pass", (0.873, 0.027): "fail", (0.873, 0.0027): "none"}
INERT = Factor(
    name="inert", unit="percent", categories=["inert"], mass_g=lab.FULL_G, limits={"basic": 2, "certified": 2}
)


@dataclass
class TakenTray:
    number: int
    check: bool | None
    calibration: int
    picture: np.ndarray
    # `brighter` or `smaller` than in the validation, or `unscaled`.
    flaw: str
    # The decision on each seed in review, by its id.
    seeds: dict = field(default_factory=dict)


@dataclass
class Mistyped:
    grams: int
    corrected: bool = False

    def __bool__(self):
        return self.corrected


class AnyOrder(RuleBasedStateMachine):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault
        self.folder = tempfile.TemporaryDirectory()
        self.records, self.mistyped = None, []
        self.trays, self.checks, self.steps, self.issued = [], [], [], {}
        self.confirmed = self.validated = self.restored = self.withdrawn = False
        self.frozen = self.least_mass = None
        self.miscounted = self.misdeclared = self.finished = False
        self.retakes = 0
        self.calibration, self.open_files, self.tsw_g, self.demanding = 0, 0, 25, False
        self.limit = self.limit_on_file = 2
        self.purity, self.inert_weighed = "pass", None
        self.mass, self.seed_class, self.pictures = "0.9", "certified", 0

    def teardown(self):
        for number, pdf in self.issued.items():
            assert write_report(self.records, "L", number=number).read_bytes() == pdf
        if self.records:
            self.records.close()
        self.folder.cleanup()

    def allowed(self, action, *arguments, **options):
        """Do a step that changes the lot. It must be refused exactly while the lot is frozen."""
        try:
            return action(self.records, *arguments, **options) or True
        except LotError as refusal:
            assert self.frozen and "frozen" in str(refusal)
            return False
        finally:
            assert get_lot(self.records, "L").report_number == (self.frozen and self.frozen[0])

    @initialize(weedy=st.integers(1, 3))
    def start(self, weedy):
        # Only here, since Hypothesis makes many machines that it never starts.
        self.records = lab.open_lab(Path(self.folder.name) / "home")
        self.save_scheme(lab.SMALL)
        open_lot(self.records, "L", **lab.DETAILS)
        open_lot(self.records, "other", **lab.DETAILS)
        if self.fault in UNLIKE:
            self.take(0, self.fault)
        if self.fault != "unconfirmed":
            self.confirm()
        if self.fault == "other checks":
            self.check_something_else()
        elif self.fault == "mistyped check":
            self.mistype_check(corrected=False)
        elif self.fault != "no check":
            self.check(self.fault != "bad check")
        if self.fault not in ("no validation", "wheat validation"):
            self.validate(self.fault != "bad validation")
        if self.fault == "wheat validation":
            self.validate_on_wheat()
        if self.fault in MISDECLARED:
            self.misdeclare()
        if self.fault == "recalibrated":
            self.recalibrate()
        for number in range(len(self.trays), 2 if self.fault in ("plate missing", "short") else 3):
            flawed = self.fault == "unscaled" or (self.fault, number) == ("borrowed", 2)
            self.take(weedy if number == 1 else 0, self.fault if flawed else "")
        slips = {"file lost": self.lose_file, "demanding": self.demand, "tightened": self.tighten}
        slips.get(self.fault, lambda: None)()
        if self.fault == "weight doubled":
            self.correct("1.8", "certified", 50)
        if self.fault == "plate forgotten":
            self.finish(1)
        if self.fault == "short":
            self.correct("0.6", "certified")
        if self.fault != "unreviewed":
            self.clear_queue()
        if self.fault == "variety confirmed":
            self.confirm_variety()
        if self.fault == "slips":
            for slip in SLIPS:
                self.slip(slip)
        if self.fault == "mass lost":
            self.weigh((0.873, 0.0027))
        if self.fault == "withdrawn":
            self.change_before_signing()
            self.issue(True)
            self.withdraw()
        if self.fault == "accounts and a lost database":
            self.add_accounts()
            self.issue(False)
            self.lose_database()

    @rule()
    def confirm(self):
        confirm_scheme(self.records, "small")
        self.confirmed = True
        if not self.frozen and self.seed_class == "certified":
            self.limit = self.limit_on_file

    @rule(good=st.booleans())
    def check(self, good=True):
        lab.check(self.records, good)
        self.note_check(good)

    def note_check(self, good):
        self.checks.append(good)
        for tray in self.trays:
            if tray.check is None and tray.calibration == self.calibration:
                tray.check = good

    @rule(corrected=st.booleans())
    def mistype_check(self, corrected=True):
        """Each slip has its own reading, which stands for it in the account until it is corrected."""
        self.pictures += 1
        slip = Mistyped(510 + self.pictures)
        with pytest.raises(AskAgain):
            check_balance(self.records, str(slip.grams))
        record_check(self.records, [Reading("Scale", 10, 10, 0.1)], slip.grams, simulated=True)
        self.note_check(slip)
        self.mistyped.append(slip)
        if corrected:
            self.correct_check()

    @precondition(lambda self: self.mistyped)
    @rule()
    def correct_check(self):
        slip = self.mistyped.pop(0)
        correct_check(self.records, date.today(), slip.grams, 500, "slip")
        slip.corrected = True

    @rule()
    def decide_by_a_slip(self):
        for seed in decisions.queue(self.records, "L")[:1] if not self.frozen else ():
            with pytest.raises(AskAgain):
                decisions.decide(self.records, seed.id, "inert")

    @rule()
    def check_something_else(self):
        """Neither another camera's check nor the balance's alone vouches for these trays."""
        other = Imaging(mm_per_px=0.04, ground_level=240)
        record_check(self.records, [Reading("Scale", 10, 10, 0.1)], 500, simulated=True, pictures=[other])
        record_balance_check(self.records, 500)

    @rule()
    def recalibrate(self):
        self.calibration, self.checks = self.calibration + 1, []
        (self.records.home / "calibrations").mkdir(exist_ok=True)
        (self.records.home / f"calibrations/{self.calibration:04}.npz").touch()

    @rule(demanding=st.booleans())
    def demand(self, demanding=True):
        change_lab(self.records, min_sensitivity=0.99 if demanding else 0.9)
        self.demanding = demanding

    @precondition(lambda self: self.confirmed)
    @rule()
    def tighten(self):
        limits = {"basic": 0, "certified": 1}
        scheme = Scheme(title="Small", version="1", mass_g=lab.FULL_G, source="a test", limits=limits)
        self.save_scheme(scheme)
        self.limit_on_file = 1

    def save_scheme(self, scheme):
        factors = (*scheme.factors, INERT)
        save_toml(self.records.home / "schemes/small.toml", scheme.model_copy(update={"factors": factors}))

    @rule(grams=st.sampled_from(list(WEIGHINGS)))
    def weigh(self, grams):
        fractions = Decision.CULTIVATED, Decision.INERT, Decision.OTHER_CROP, Decision.WEED_SEED
        if self.allowed(record_purity, "L", 0.9, dict(zip(fractions, (*grams, 0, 0), strict=True)), "again"):
            self.purity, self.inert_weighed = WEIGHINGS[grams], self.decisions().count("inert")

    @rule(refused=st.booleans())
    def lose_file(self, refused=False):
        self.pictures += 1
        if intake := self.allowed(Intake, "L"):
            intake.offer({f"{self.pictures}.png": ""})
            if refused:
                intake.refuse(f"{self.pictures}.png", PictureError("cut short"))
            self.open_files += 1

    @precondition(lambda self: self.trays)
    @rule(more=st.sampled_from([0, 0, 1]))
    def finish(self, more):
        if self.allowed(finish_lot, "L", len(self.trays) + more, "counted the cups"):
            self.miscounted, self.finished = bool(more), True

    @precondition(lambda self: self.open_files)
    @rule()
    def waive(self):
        if self.allowed(waive_files, "L", [], "a test shot"):
            self.open_files = 0

    @rule(good=st.booleans())
    def validate(self, good=True):
        # A good one catches 72 of 77, which is too few for a demanding lab.
        lab.validate(self.records, lab.validation_seeds(hidden=5) if good else lab.mislabelled_seeds())
        self.validated = good and not self.demanding

    @rule(good=st.booleans())
    def validate_on_wheat(self, good=True):
        """Good or bad, it says nothing of rice."""
        known = lab.validation_seeds() if good else lab.mislabelled_seeds()
        record_validation(self.records, screen_of(lab.model()), known, "wheat", load_scheme("example-wheat"))

    def misdeclare(self):
        """An earlier lot of the declared variety had far broader seeds."""
        earlier = get_lot(self.records, lab.finished_lot(self.records, "earlier")).id
        with self.records.db.write() as session:
            session.execute(update(Tray).filter_by(lot_id=earlier).values(width_mm=1.15 * Tray.width_mm))
        assert issue_report(self.records, "earlier", "Sam").verdict == "pass"
        self.misdeclared, self.pictures = True, 100

    @precondition(lambda self: self.misdeclared and not self.frozen and self.expected_verdict() == "none")
    @precondition(lambda self: any(tray.flaw != "unscaled" for tray in self.trays) and not self.withdrawn)
    @rule()
    def confirm_variety(self):
        steps.confirm_variety(self.records, "L", "grown out")
        self.misdeclared = False

    def store(self, records, lot, picture, mm_per_px=1 / lab.PX_PER_MM, **file):
        intake = Intake(records, lot, lab.model(), mm_per_px=mm_per_px)
        return lab.store(intake, picture, **file)

    @rule(weedy=st.integers(0, 2), flaw=st.sampled_from(["", "", "", *UNLIKE, "unscaled", "borrowed"]))
    def take(self, weedy, flaw):
        self.pictures += 1
        picture, scale = lab.frame(self.pictures, weedy), None if flaw == "unscaled" else 1 / lab.PX_PER_MM
        if flaw == "brighter":
            picture = cv2.convertScaleAbs(picture, alpha=1.2)
        if flaw == "smaller":
            picture, scale = (
                cv2.resize(picture, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA),
                scale / 0.8,
            )
        if flaw == "borrowed":
            self.store(self.records, "other", picture)
        if flaw == "borrowed" and not self.frozen:
            with pytest.raises(CountedAlready, match="of lot other"):
                self.store(self.records, "L", picture, scale)
        elif flaw in UNLIKE and self.validated and not self.demanding and not self.frozen:
            with pytest.raises(RefusedPicture):
                self.store(self.records, "L", picture, scale)
        elif tray := self.allowed(self.store, "L", picture, scale):
            check = self.checks[-1] if self.checks else None
            self.trays.append(TakenTray(tray.number, check, self.calibration, picture, flaw))
            self.end_statements()
            self.retakes = max(self.retakes - 1, 0)
            self.note_queue()
            self.least_mass = self.least_mass or Fraction(self.mass)

    def end_statements(self):
        self.miscounted = self.finished = False
        self.misdeclared = self.fault in MISDECLARED

    def note_queue(self):
        for tray in self.trays:
            tray.seeds |= dict.fromkeys(each.id for each in decisions.queue(self.records, "L", tray.number))

    @precondition(lambda self: self.trays and not self.frozen)
    @rule(slip=st.sampled_from(SLIPS))
    def slip(self, slip):
        """None of these may change anything that the verdict rests on."""
        records, last = self.records, self.trays[-1].picture
        match slip:
            case "turned":
                with pytest.raises(RepeatedTray):
                    self.store(records, "L", np.rot90(0.96 * last, self.pictures).astype(np.uint8, order="C"))
            case "enlarged":
                with pytest.raises(RepeatedTray):
                    self.store(records, "L", cv2.resize(last, None, fx=1.02, fy=1.02))
            case "review picture":
                with pytest.raises(NotAPictureError):
                    self.store(records, "L", lab.frame(999), name="suspects/1-3-whole.jpg")
            case "future date":
                with pytest.raises(LotError, match="still to come"):
                    edit_lot(records, "L", "slip", received_on="2962-03-01")
            case "copied seeds":
                few = lab.validation_seeds().take(np.arange(144) % (2 * lab.SEEDS))
                with pytest.raises(DataError, match="copies"):
                    lab.validate(records, few)
            case "stale settings":
                with open_records(records.home) as other:
                    screen = sign_in(other, "Ana", password_of("Ana")) if records.signed_in else other
                    self.demand(not self.demanding)
                    change_lab(screen, contact=f"Telephone {self.pictures}")
                    assert records.lab.min_sensitivity == (0.99 if self.demanding else 0.9)
                    self.demand(not self.demanding)

    @precondition(lambda self: not self.records.signed_in)
    @rule()
    def add_accounts(self):
        add_account(self.records, "Ana", password_of("Ana"), list(Role))
        self.records = sign_in(self.records, "Ana", password_of("Ana"))
        add_account(self.records, "Sam", password_of("Sam"), [Role.SIGNATORY])

    @precondition(lambda self: self.issued and not self.restored)
    @rule()
    def lose_database(self):
        """A damaged database must not replace its backup, from which the work then goes on."""
        home, has_accounts = self.records.home, self.records.signed_in

        def opened():
            records = open_records(home, "Ana")
            return sign_in(records, "Ana", password_of("Ana")) if has_accounts else records

        back_up(self.records, home.parent / "backup")
        self.records.close()
        with (home / "records.sqlite").open("r+b") as database:
            database.seek(-4096, 2)
            database.write(bytes(4096))
        with pytest.raises(StationError, match="damaged"), opened() as damaged:
            back_up(damaged, home.parent / "backup")
        assert not restore(home.parent / "backup", home).faults
        self.records, self.restored = opened(), True

    @precondition(lambda self: self.trays)
    @rule(index=st.integers(0, 9))
    def void(self, index):
        tray = self.trays[index % len(self.trays)]
        held = bool({None, "weedy", "inert"} & set(tray.seeds.values()))
        if not self.frozen and held:
            with pytest.raises(ReasonNeeded):
                void_tray(self.records, "L", tray.number)
        if self.allowed(void_tray, "L", tray.number, "spilt"):
            self.trays.remove(tray)
            self.end_statements()
            self.retakes += held
            self.steps = [step for step in self.steps if step[0] is not tray]

    def set_decision(self, tray, seed, decision):
        if not self.frozen and tray.seeds[seed] in ("weedy", "inert") and tray.seeds[seed] != decision:
            with pytest.raises(ReasonNeeded):
                decisions.decide(self.records, seed, decision)
        reason, is_new = "peeled" if tray.seeds[seed] else "", tray.seeds[seed] != decision
        if self.allowed(decisions.decide, seed, decision, reason=reason, sure=True) and is_new:
            self.steps.append((tray, seed, tray.seeds[seed]))
            tray.seeds[seed] = decision

    @precondition(lambda self: any(tray.seeds for tray in self.trays))
    @rule(index=st.integers(0, 20), decision=st.sampled_from(["weedy", "weedy", "cultivated", "inert"]))
    def decide(self, index, decision):
        seeds = [(tray, seed) for tray in self.trays for seed in tray.seeds]
        self.set_decision(*seeds[index % len(seeds)], decision)

    @rule()
    def clear_queue(self):
        for tray in self.trays:
            for seed in [seed for seed, decision in tray.seeds.items() if decision is None]:
                self.set_decision(tray, seed, "cultivated")

    @rule()
    def undo(self):
        if self.allowed(decisions.undo, "L") and self.steps:
            tray, seed, before = self.steps.pop()
            tray.seeds[seed] = before

    @rule(
        mass=st.sampled_from(["0.6", "0.9", "1.2", "1.5"]),
        seed_class=st.sampled_from(["certified", "basic"]),
        tsw_g=st.sampled_from([25, 25, 50]),
    )
    def correct(self, mass, seed_class, tsw_g=25):
        if self.allowed(edit_lot, "L", "slip", mass_g=mass, seed_class=seed_class, tsw_g=tsw_g):
            self.mass, self.seed_class, self.tsw_g = mass, seed_class, tsw_g
            self.least_mass = min(self.least_mass, Fraction(mass))

    @rule(without_verdict=st.booleans())
    def issue(self, without_verdict):
        expected, signatory = self.expected_verdict(), self.records
        if self.records.signed_in:
            signatory = sign_in(self.records, "Sam", password_of("Sam"))
            if any(self.decisions()):
                with pytest.raises((NotAllowed, LotError)):
                    issue_report(self.records, "L", "Ana", without_verdict)
        with suppress(LotError):
            report = issue_report(signatory, "L", "Sam", without_verdict)
            assert not self.frozen and report.verdict == expected and (without_verdict or expected != "none")
            self.frozen, self.withdrawn = (report.number, expected), False
            self.issued[report.number] = write_report(self.records, "L").read_bytes()
        assert self.frozen or expected == "none"

    @precondition(lambda self: not self.frozen)
    @rule()
    def change_before_signing(self):
        _, seen = show_for_signing(self.records, "L")
        edit_lot(self.records, "L", remarks=f"Changed after {seen}")
        with pytest.raises(LotError, match="changed since"):
            issue_report(self.records, "L", "Ana", True, seen=seen)

    @precondition(lambda self: self.frozen or self.withdrawn)
    @rule()
    def amend(self):
        amend_report(self.records, "L", "slip")
        self.frozen, self.withdrawn = None, False

    @precondition(lambda self: self.frozen)
    @rule()
    def withdraw(self):
        withdraw_report(self.records, self.frozen[0], "wrong bag")
        self.frozen, self.withdrawn = None, True

    def decisions(self):
        return [decision for tray in self.trays for decision in tray.seeds.values()]

    def most_allowed(self):
        full = Fraction("0.9")
        return {"basic": 0, "certified": self.limit}[self.seed_class] * max(self.least_mass, full) // full

    def expected_verdict(self):
        if self.frozen:
            return self.frozen[1]
        if self.withdrawn:
            return "none"
        finds, mass = self.decisions().count("weedy"), Fraction(self.mass)
        if self.confirmed and (finds > self.most_allowed() or self.purity == "fail"):
            return "fail"
        rules_hold = self.confirmed and (self.limit == self.limit_on_file or self.seed_class == "basic")
        method_holds = (
            self.validated and not self.demanding and all(t.check and not t.flaw for t in self.trays)
        )
        # Twelve seeds weigh 0.3 g, and one tray more or less is far outside the tolerance.
        whole = Fraction("0.9") <= mass == len(self.trays) * Fraction("0.3") and self.tsw_g == 25
        reviewed = (
            None not in self.decisions()
            and (self.finished or not self.retakes)
            and not (self.open_files or self.miscounted or self.misdeclared)
        )
        weighed = self.inert_weighed is None or self.decisions().count("inert") <= self.inert_weighed
        return self.purity if rules_hold and method_holds and whole and reviewed and weighed else "none"

    @invariant()
    def verdict_follows_the_rules(self):
        assert lot_status(self.records, "L").verdict == self.expected_verdict()
        assert [report.number for report in list_reports(self.records, "L")] == list(self.issued)
        for number, pdf in self.issued.items():
            (copy := Path(self.folder.name, "copy.pdf")).write_bytes(pdf)
            assert verify_pdf(self.records, copy).holds == (number == (self.frozen and self.frozen[0]))


@pytest.mark.parametrize(
    "fault",
    [
        "none",
        "unconfirmed",
        "no check",
        "bad check",
        "mistyped check",
        "no validation",
        "bad validation",
        "plate missing",
        "short",
        "unreviewed",
        *UNLIKE,
        "other checks",
        "slips",
        "accounts and a lost database",
        "unscaled",
        "borrowed",
        "recalibrated",
        "file lost",
        "plate forgotten",
        "weight doubled",
        "demanding",
        "tightened",
        "withdrawn",
        "mass lost",
        "wheat validation",
        "other variety",
        "variety confirmed",
    ],
)
def test_no_order_of_actions_passes_a_faulty_lot_or_changes_a_report(fault, quick_hashes):  # noqa: F811
    examples = 10 if fault == "none" else 2
    run_state_machine_as_test(
        lambda: AnyOrder(fault), settings=settings(max_examples=examples, stateful_step_count=16)
    )
