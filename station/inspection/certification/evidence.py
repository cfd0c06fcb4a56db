"""The validations, checks and confirmed schemes on which verdicts rest."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.queries import standing_checks
from db.tables import Check, Lot, MatPrint, Report, Validation
from station.inspection.certification.identity import VarietyHistory
from station.inspection.certification.pictures import survey_pictures
from station.inspection.certification.schemes import Confirmations, scheme_in_force
from station.inspection.lots.purity import found_since_weighing
from station.inspection.lots.voiding import retakes_due
from station.inspection.records.standing import withdrawn_lots
from station.inspection.records.store import Records
from station.inspection.screening.validated_range import ValidationKey, holding_validations


class CheckUsed(NamedTuple):
    """The plates of one day and station rest on this daily check, or on none."""

    day: date
    station: str
    check_id: int | None


class Evidence:
    """All that bears on some lots is read once for them all, so that a long list of lots is quick."""

    def __init__(self, records: Records, session: Session, lots: Sequence[Lot]) -> None:
        self.lab = records.lab
        self.confirmed = Confirmations(session)
        self.withdrawn = withdrawn_lots(session)
        self.validations = holding_validations(session)
        unissued = [lot for lot in lots if not lot.report_number]
        self.schemes = {
            name: scheme_in_force(name, records.home) for name in {lot.scheme for lot in unissued}
        }
        self.pictures = survey_pictures(session, unissued, self.validations, self.lab)
        self.found_since_weighing = {lot.id: found_since_weighing(session, lot) for lot in unissued}
        self.retakes_due = retakes_due(session, unissued)
        self.history = VarietyHistory(session)
        days = [each.day for lot in lots for each in lot.conditions] or [date.max]
        checks = standing_checks().where(Check.day.between(min(days), max(days)))
        self.failed_checks = {each.id: each for each in session.scalars(checks.filter_by(passed=False))}
        # Release 0.1.0 did not note on a plate the check that came after it.
        old = session.scalars(checks.where(Check.imaging.is_(None))).all()
        self.first_checks = {(each.station, each.day, each.simulated): each.id for each in reversed(old)}
        on_mat = {each.check_id for lot in lots for each in lot.conditions if each.mat}
        self._mat_checks = {
            each.id: each for each in session.scalars(select(Check).where(Check.id.in_(on_mat)))
        }
        self._mat_prints = {each.id: each for each in session.scalars(select(MatPrint))}
        issued = select(Report.number, Report.verdict, Report.allowed, Report.sensitivity, Report.factors)
        ids = [lot.id for lot in lots] or [0]
        issued = issued.where(Report.lot_id.between(min(ids), max(ids)))
        self.issued = {report.number: report for report in session.execute(issued)}

    def validations_of(self, lot: Lot) -> dict[ValidationKey, Validation | None]:
        """Give the latest validation, if any, of each screen and mode that the lot was screened with."""
        used = (ValidationKey.of(lot, each.screen, each.model_id, each.mode) for each in lot.conditions)
        return {key: next(iter(self.validations[key]), None) for key in used}

    def mats_of(self, lot: Lot) -> list[tuple[str, MatPrint | None]]:
        """Give each size of mat in the lot's pictures, with its measured print if it has one."""
        used = sorted({(each.mat, each.mat_print_id or 0) for each in lot.conditions if each.mat})
        return [(paper, self._mat_prints.get(print_id)) for paper, print_id in used]

    def balance_checks_of(self, lot: Lot) -> list[tuple[str, Check | None]]:
        """Give the stations of the lot's plates on the mat, each with its check of the balance."""
        used = sorted({(each.check_id or 0, each.station) for each in lot.conditions if each.mat})
        return [(station, self._mat_checks.get(check_id)) for check_id, station in used]

    def checks_of(self, lot: Lot) -> list[CheckUsed]:
        """Give the daily check, if any, that each of the lot's plates off the mat rests on."""
        used = {
            CheckUsed(
                each.day,
                each.station,
                each.check_id or self.first_checks.get((each.station, each.day, lot.simulated)),
            )
            for each in lot.conditions
            if not each.mat
        }
        return sorted(used, key=lambda each: (each.day, each.station, each.check_id or 0))
