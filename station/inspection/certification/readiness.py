"""What a lab has done so far of all that a pass will rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select

from db.codes import ScreenName
from db.queries import standing_checks
from db.tables import Check, MatPrint, StoredModel, Validation
from fixtures.schemes import Scheme
from station.inspection.certification.schemes import confirmed_factors, scheme_in_force
from station.inspection.records.store import Records
from station.inspection.screening.validated_range import holding_validations, meets_rules

_LISTED = 30


@dataclass(frozen=True)
class Readiness:
    """Each is true once it is done. The balance is checked anew each day."""

    named: bool
    scheme_confirmed: bool
    mat_measured: bool
    validated: bool
    balance_checked: bool


def accepted_screens(records: Records) -> set[ScreenName]:
    """Name the kinds of screen that have a validation which holds."""
    with records.db.read() as session:
        holding, lab = holding_validations(session), records.lab
    return {key.screen for key, found in holding.items() if meets_rules(found[0], lab)}


def is_confirmed(records: Records, name: str) -> bool:
    """Tell whether the lab has confirmed every limit of a scheme as its file now stands."""
    scheme = scheme_in_force(name, records.home)
    return isinstance(scheme, Scheme) and len(confirmed_factors(records, scheme)) == len(scheme.factors)


def recent_checks(records: Records) -> Sequence[Check]:
    """List this station's latest daily checks, newest first."""
    own = standing_checks().filter_by(station=records.lab.station_name)
    with records.db.read() as session:
        return session.scalars(
            own.order_by(None).order_by(Check.day.desc(), Check.id.desc()).limit(_LISTED)
        ).all()


def latest_prints(records: Records) -> list[MatPrint]:
    """Give the last measured print of each size of mat."""
    with records.db.read() as session:
        return list(
            {each.paper: each for each in session.scalars(select(MatPrint).order_by(MatPrint.id))}.values()
        )


def latest_validations(records: Records) -> dict[str | None, Validation]:
    """Give each model's last validation by the model's hash, and the dehulled test's under None."""
    query = select(StoredModel.sha256, Validation).select_from(Validation).outerjoin(StoredModel)
    with records.db.read() as session:
        return {row[0]: row[1] for row in session.execute(query.order_by(Validation.id))}


def readiness(records: Records) -> Readiness:
    """Tell how far a lab is set up."""
    lab, last = records.lab, next(iter(recent_checks(records)), None)
    return Readiness(
        bool(lab.name and lab.address),
        is_confirmed(records, lab.scheme),
        any(each.passed for each in latest_prints(records)),
        bool(accepted_screens(records)),
        bool(last and last.day == date.today() and last.balance_reading.passed),
    )
