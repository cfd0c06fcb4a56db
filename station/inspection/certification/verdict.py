"""Where a lot stands: its verdict, and what is left to do.

A verdict is worked out from the records each time it is asked for, so none can go stale. Only an
issued report holds one fixed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.codes import ScreenName, Verdict
from db.tables import COUNTS, Lot
from db.values import FactorResult
from fixtures.errors import FixtureError
from station.inspection.certification import rules
from station.inspection.certification.evidence import Evidence
from station.inspection.certification.factor_results import (
    bearing_factors,
    describe_coverage,
    describe_results,
    factor_results,
    purity_obstacles,
    variety_obstacles,
    weedy_result,
)
from station.inspection.certification.identity import check_variety
from station.inspection.certification.obstacles import Obstacle, ObstacleCode
from station.inspection.certification.schemes import is_tightened
from station.inspection.certification.seed_weight import seed_weight_obstacles
from station.inspection.lots.details import DETAILS
from station.inspection.lots.factors import counted_categories, scheme_of, tested_factors
from station.inspection.lots.outlook import misfit_warning
from station.inspection.lots.register import find_lot
from station.inspection.lots.search import search_lots
from station.inspection.records.store import Records
from station.inspection.screening.validated_range import meets_rules

_NEEDED_TO_ISSUE = ("customer", "contact", "variety", "seed_class", "received_on")
# The databases limit the values in one query.
_IDS_AT_A_TIME = 10_000


@dataclass(frozen=True)
class LotStatus:
    """A lot's status is its verdict, with what stands in the way of a pass."""

    lot: Lot
    verdict: Verdict
    # Each of the scheme's factors, tested or not.
    factors: list[FactorResult]
    # The lowest of the lot's own and of its models' validations; None unless all are validated.
    sensitivity: float | None
    # What keeps the lot from a pass.
    obstacles: list[Obstacle]
    # What a report must state and the records lack.
    missing: Obstacle | None

    @property
    def allowed(self) -> int | None:
        """Give the weedy seeds that are allowed in this sample, if the lot has such a limit."""
        result = weedy_result(self.lot, self.factors)
        return None if result is None or result.allowed is None else int(result.allowed)

    @property
    def steps(self) -> list[Obstacle]:
        """List what is left to do before the report. A lot that has failed needs only its details."""
        steps = self.obstacles if self.verdict is Verdict.NONE else []
        return [*steps, self.missing] if self.missing else steps

    @property
    def is_issuable(self) -> bool:
        """Tell whether a report can be issued now, if only with no verdict."""
        lot = self.lot
        unfinished = self.verdict is Verdict.NONE and (lot.waiting or not lot.trays)
        return not (lot.report_number or self.missing or unfinished)

    @property
    def todo(self) -> list[str]:
        """Give each of the steps in plain words."""
        return [str(step) for step in self.steps]

    @property
    def summary(self) -> str:
        """Give the counts and the verdict on one line."""
        lot = self.lot
        seeds = "simulated seeds" if lot.simulated else "seeds"
        fragments = "fragments" if lot.fragments > 1 else "fragment"
        counts = [
            f"{lot.seeds:,} {seeds}",
            *([f"{lot.fragments:,} {fragments}"] if lot.fragments else []),
            f"{lot.flagged:,} flagged",
            *([f"{lot.unreadable:,} unreadable"] if lot.unreadable else []),
            f"{lot.waiting:,} to review",
            *describe_results(lot, self.factors),
        ]
        issued = f" (report {lot.report_number})" if lot.report_number else ""
        warning = misfit_warning(lot.unknown, lot.seeds)
        coverage = "" if self.verdict is Verdict.NONE else describe_coverage(self.factors)
        sentences = [f"{', '.join(counts)}. Verdict: {self.verdict}{issued}.", coverage, warning]
        return " ".join(filter(None, sentences))

    def as_row(self, bound: bool = False) -> dict[str, object]:
        """Give a lot's stable columns. `bound` loads SciPy, which is slower than listing 1,000 lots."""
        lot = self.lot
        first = {
            "kernels": lot.seeds,
            "flagged": lot.flagged,
            "confirmed": lot.confirmed,
            "verdict": self.verdict,
        }
        per_kg = self.bound_per_kg if bound else None
        return {
            "lot": lot.name,
            **first,
            "allowed": self.allowed,
            "covers": ", ".join(each.name for each in self.factors if each.tested),
            "not_tested": ", ".join(each.name for each in self.factors if not each.tested),
            "sensitivity": self.sensitivity,
            "screen_sensitivity": round(lot.catch.sensitivity, 4) if lot.catch else None,
            **({"bound_per_kg": per_kg and round(per_kg, 3)} if bound else {}),
            "report": lot.report_number,
            "tested_on": lot.tested_on if lot.trays else None,
            "simulated": lot.simulated,
            **{
                key: getattr(lot, key) for key in (*DETAILS, "trays", *COUNTS) if key not in ("seeds", *first)
            },
        }

    @property
    def bound_per_kg(self) -> float | None:
        """Give the 95% bound, or None while the count could still rise and so understate it."""
        lot = self.lot
        if self.sensitivity is None or not lot.mass_g or lot.waiting or lot.progress < rules.LEAST_COUNTED:
            return None
        if lot.open_dishes or weedy_result(lot, self.factors) is None:
            return None
        return rules.bound_per_kg(lot.confirmed, lot.mass_g, self.sensitivity)


def _scheme_obstacles(lot: Lot, evidence: Evidence) -> Iterator[Obstacle]:
    if number := evidence.withdrawn.get(lot.name):
        yield Obstacle(ObstacleCode.REPORT_WITHDRAWN, number=number)
    if not lot.seed_class:
        yield Obstacle(ObstacleCode.NO_CLASS, classes=", ".join(scheme_of(lot).classes))
    if not evidence.confirmed.of(scheme_of(lot), bearing_factors(lot)):
        yield Obstacle(ObstacleCode.SCHEME_UNCONFIRMED, scheme=lot.scheme)


def _changed_rule_obstacles(lot: Lot, evidence: Evidence) -> Iterator[Obstacle]:
    in_force = evidence.schemes[lot.scheme]
    if isinstance(in_force, FixtureError):
        yield Obstacle(ObstacleCode.SCHEME_UNREADABLE, scheme=lot.scheme, fault=in_force)
    elif in_force and is_tightened(lot, in_force):
        yield Obstacle(ObstacleCode.SCHEME_TIGHTENED, scheme=lot.scheme)


def _picture_obstacles(lot: Lot, evidence: Evidence) -> Iterator[Obstacle]:
    pictures = evidence.pictures[lot.id]
    yield from pictures.missing
    if fractions := evidence.found_since_weighing.get(lot.id):
        yield Obstacle(ObstacleCode.FOUND_SINCE_WEIGHING, fractions=", ".join(fractions))
    if pictures.unscaled:
        yield Obstacle(ObstacleCode.NO_SCALE)
    yield from seed_weight_obstacles(lot, pictures.size_mm, evidence.history.weights_g(lot))
    if doubt := check_variety(lot, pictures.size_mm, evidence.history).doubt:
        yield Obstacle(ObstacleCode.UNLIKE_VARIETY, variety=lot.variety, how=doubt)
    if lot.trays and lot.received_on and lot.received_on > lot.tested_on:
        yield Obstacle(ObstacleCode.RECEIVED_AFTER_TEST, received_on=lot.received_on)


def _count_obstacles(lot: Lot, retakes_due: int) -> Iterator[Obstacle]:
    seeds, expected, word = lot.seeds, lot.expected_seeds, lot.used_up
    if seeds < rules.LEAST_COUNTED * expected:
        yield Obstacle(ObstacleCode.TOO_FEW_SEEDS, seeds=seeds, expected=expected)
    elif lot.tsw_g and seeds > rules.MOST_COUNTED * expected:
        yield Obstacle(ObstacleCode.TOO_MANY_SEEDS, seeds=seeds, expected=expected)
    elif lot.tsw_g and not word and expected - seeds > seeds / lot.trays / 2:
        yield Obstacle(ObstacleCode.NOT_FINISHED, seeds=seeds, expected=expected)
    elif retakes_due and not word:
        yield Obstacle(ObstacleCode.NOT_RETAKEN, plates=retakes_due)
    if word and word.plates and word.plates != lot.trays:
        way = "fewer" if lot.trays < word.plates else "more"
        yield Obstacle(
            ObstacleCode.PLATES_DISAGREE, person=word.person, stated=word.plates, fewer_or_more=way
        )


def _sample_obstacles(lot: Lot, evidence: Evidence) -> Iterator[Obstacle]:
    tested = tested_factors(lot)
    needed_g = max(each.mass_g for each in [each for each in tested if each.is_count] or tested)
    if lot.mass_g is None:
        yield Obstacle(ObstacleCode.NO_MASS)
    elif lot.mass_g < needed_g:
        yield Obstacle(ObstacleCode.SHORT_SAMPLE, mass_g=lot.mass_g, needed_g=needed_g)
    if lot.tsw_g is None:
        yield Obstacle(ObstacleCode.NO_SEED_WEIGHT)
    if not lot.trays:
        yield Obstacle(ObstacleCode.NOT_SCREENED)
    else:
        yield from _count_obstacles(lot, evidence.retakes_due[lot.name])
    if lot.waiting:
        yield Obstacle(ObstacleCode.UNREVIEWED, waiting=lot.waiting)
    if lot.open_dishes:
        yield Obstacle(ObstacleCode.DISHES_OPEN, dishes=lot.open_dishes)


def _validation_obstacles(lot: Lot, evidence: Evidence) -> Iterator[Obstacle]:
    if not counted_categories(lot):
        return  # Plain impurities rest on the analyst and the balance, whatever the screen caught.
    for (screen, _, mode, _, crop), validation in evidence.validations_of(lot).items():
        if screen is ScreenName.RANKING:
            yield Obstacle(ObstacleCode.NO_MODEL)
        elif screen is ScreenName.UNANCHORED or (
            screen is ScreenName.DEHULLED and not (validation and validation.accepted)
        ):
            yield Obstacle(ObstacleCode.DEHULLED_TEST_NOT_VALIDATED, mode=mode)
        elif validation is None:
            yield Obstacle(ObstacleCode.NOT_VALIDATED, mode=mode, crop=crop)
        elif not validation.accepted:
            yield Obstacle(
                ObstacleCode.FAILED_VALIDATION,
                mode=mode,
                caught=validation.weakest.flagged,
                weedy=validation.weakest.seeds,
                kind=validation.weakest.name,
            )
        elif not meets_rules(validation, evidence.lab):
            yield Obstacle(
                ObstacleCode.VALIDATION_BELOW_RULES,
                mode=mode,
                caught=validation.weakest.flagged,
                weedy=validation.weakest.seeds,
                kind=validation.weakest.name,
                cultivated=validation.cultivated,
                sensitivity=100 * evidence.lab.min_sensitivity,
                seeds=evidence.lab.min_validation_seeds,
            )
    # A validation's varieties may be easier than this one. Both are judged by the plain share.
    least = evidence.lab.min_sensitivity
    for kind in lot.catch.kinds if lot.catch else ():
        if kind.weedy and kind.caught < least:
            yield Obstacle(ObstacleCode.WEAK_LOT_SCREEN, caught=kind.caught, kind=kind.name, least=least)
    yield from evidence.pictures[lot.id].uncovered


def _check_obstacles(lot: Lot, evidence: Evidence) -> Iterator[Obstacle]:
    for day, station, check_id in evidence.checks_of(lot):
        if check_id is None:
            code = ObstacleCode.NO_CHECK_TODAY if day == date.today() else ObstacleCode.NO_CHECK_THAT_DAY
            yield Obstacle(code, station=station, day=day)
        elif failed := evidence.failed_checks.get(check_id):
            rig_is_good = all(each.passed for each in failed.readings[:-1])
            code = ObstacleCode.BALANCE_FAILED if rig_is_good else ObstacleCode.FAILED_CHECK
            yield Obstacle(code, station=station, day=day, balance_g=failed.balance_reading.value)
    for station, check in evidence.balance_checks_of(lot):
        if check is None:
            weight_g = evidence.lab.check_weight_g
            yield Obstacle(ObstacleCode.BALANCE_UNCHECKED, station=station, weight_g=weight_g)
        elif not check.balance_reading.passed:
            yield Obstacle(
                ObstacleCode.BALANCE_FAILED,
                station=station,
                day=check.day,
                balance_g=check.balance_reading.value,
            )
    for paper, measured in evidence.mats_of(lot):
        if not (measured and measured.passed):
            yield Obstacle(
                ObstacleCode.MAT_RESCALED if measured else ObstacleCode.MAT_NOT_MEASURED, paper=paper
            )


def _missing_details(lot: Lot, evidence: Evidence) -> Obstacle | None:
    of_lot = [DETAILS[key].lower() for key in _NEEDED_TO_ISSUE if not getattr(lot, key)]
    of_lab = [f"lab's {key}" for key in ("name", "address") if not getattr(evidence.lab, key)]
    code = ObstacleCode.LOT_DETAILS_MISSING if of_lot else ObstacleCode.LAB_DETAILS_MISSING
    return Obstacle(code, details=", ".join(of_lot + of_lab)) if of_lot or of_lab else None


def judge(lot: Lot, evidence: Evidence) -> LotStatus:
    """Apply the rules to a lot. An issued one has the verdict of its report."""
    if lot.report_number:
        report = evidence.issued[lot.report_number]
        factors = report.factors or [
            FactorResult(scheme_of(lot).factors[0].name, lot.confirmed, report.allowed, report.verdict)
        ]
        return LotStatus(lot, report.verdict, factors, report.sensitivity, [], None)
    found = list(_scheme_obstacles(lot, evidence))
    limits_hold = not found
    found += [
        *_changed_rule_obstacles(lot, evidence),
        *_sample_obstacles(lot, evidence),
        *_picture_obstacles(lot, evidence),
        *purity_obstacles(lot),
        *variety_obstacles(lot),
        *_validation_obstacles(lot, evidence),
        *_check_obstacles(lot, evidence),
    ]
    obstacles = list({str(each): each for each in found}.values())
    used = evidence.validations_of(lot).values()
    good = [rules.credited_sensitivity(each) for each in used if each and each.accepted]
    shown = min(evidence.pictures[lot.id].sensitivity, lot.catch.sensitivity if lot.catch else 1)
    sensitivity = min(shown, *good) if shown and good and len(good) == len(used) else None
    factors = factor_results(lot, limits_hold, complete=not obstacles)
    if any(each.verdict is Verdict.FAIL for each in factors):
        verdict = Verdict.FAIL
    else:
        verdict = Verdict.NONE if obstacles else Verdict.PASS
    return LotStatus(lot, verdict, factors, sensitivity, obstacles, _missing_details(lot, evidence))


def lot_status(records: Records, name: str) -> LotStatus:
    """Judge one lot as it now stands."""
    with records.db.read() as session:
        lot = find_lot(session, name)
        return judge(lot, Evidence(records, session, [lot]))


def judge_lots(records: Records, session: Session, ids: Sequence[int]) -> list[LotStatus]:
    """Judge these lots, newest first."""
    batches = (ids[start : start + _IDS_AT_A_TIME] for start in range(0, len(ids), _IDS_AT_A_TIME))
    lots = [lot for batch in batches for lot in session.scalars(select(Lot).where(Lot.id.in_(batch)))]
    evidence = Evidence(records, session, lots)
    return [judge(lot, evidence) for lot in sorted(lots, key=lambda lot: -lot.id)]


def lot_statuses(records: Records, search: str = "") -> list[LotStatus]:
    """Judge the lots that a search finds, newest first."""
    with records.db.read() as session:
        return judge_lots(records, session, search_lots(session, search).ids)
