"""Which steps a lot is open to, for every interface alike, and the steps that rest on its verdict."""

from db.codes import Decision
from db.tables import Lot
from db.values import VarietyStatement
from station.inspection.actions import Action
from station.inspection.certification.obstacles import ObstacleCode
from station.inspection.certification.verdict import LotStatus, lot_status
from station.inspection.lots import register
from station.inspection.lots.details import clean_reason
from station.inspection.lots.factors import categories_of, scheme_of
from station.inspection.lots.methods import method_of
from station.inspection.records.store import LotError, Records


def offered(status: LotStatus) -> set[Action]:
    """Give the steps that are worth offering for a lot as it stands, among those that depend on that."""
    lot = status.lot
    if lot.report_number:
        return {Action.AMEND, Action.WITHDRAW}
    withdrawn = any(each.code is ObstacleCode.REPORT_WITHDRAWN for each in status.obstacles)
    hides_bran = method_of(lot).in_hull and any(
        each.decision is Decision.WEEDY for each in categories_of(lot)
    )
    possible = {
        Action.EDIT_LOT: True,
        Action.AMEND: withdrawn,
        Action.WITHDRAW: bool(lot.amendment_reason) and not withdrawn,
        Action.CONFIRM_VARIETY: any(step.action is Action.CONFIRM_VARIETY for step in status.steps),
        Action.PEEL: hides_bran or bool(lot.open_dishes),
        Action.WEIGH_FRACTIONS: not all(each.is_count for each in scheme_of(lot).factors),
        Action.FINISH: any(step.action is Action.FINISH for step in status.steps),
        Action.SCREEN_AGAIN: any(step.code is ObstacleCode.NO_MODEL for step in status.steps),
    }
    return {action for action, is_open in possible.items() if is_open}


def check_for(lot: Lot, has_calibrated_rig: bool) -> Action:
    """Give the daily check that a lot's pictures rest on: the rig's, or only the balance's."""
    on_mat = any(each.mat for each in lot.conditions)
    return Action.DAILY_CHECK if has_calibrated_rig and not on_mat else Action.CHECK_BALANCE


def confirm_variety(records: Records, lot: str, reason: str) -> None:
    """Record an analyst's word that a lot is its declared variety, though its pictures are unlike that."""
    if not (reason := clean_reason(reason)):
        raise LotError("Say how the variety was confirmed. The report prints it.", field="reason")
    if Action.CONFIRM_VARIETY not in offered(lot_status(records, lot)):
        raise LotError(f"Nothing casts doubt on the variety of lot {lot}, so there is nothing to confirm.")
    with records.db.write() as session:
        found = register.unfrozen_lot(session, lot)
        found.variety_statement = VarietyStatement(found.variety, records.person, reason)
        records.log(session, "confirmed variety", found.name, variety=found.variety, reason=reason)
