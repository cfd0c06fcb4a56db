"""The forms about one lot, and which of them a person may use on it now."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from db.people import Role
from db.tables import Lot
from station.common.errors import StationError
from station.inspection import steps
from station.inspection.actions import Action
from station.inspection.certification.verdict import LotStatus
from station.inspection.forms import lots, review
from station.inspection.forms.form import Form
from station.inspection.lots.empty_lots import is_empty
from station.inspection.lots.portions import LEAST_SEEDS
from station.inspection.lots.voiding import void_trays
from station.inspection.people.signatories import require_independent
from station.inspection.records.permissions import NotAllowed
from station.inspection.review import picking
from station.inspection.screening.rescreening import screen_again
from station.web.addresses import LOT
from station.web.pages import Visit
from station.web.pictures import inbox_of
from station.web.tasks import Arrival, Asked, Task, lot_arrival


def _void(asked: Asked) -> Form[str]:
    records, lot, number = asked.records, asked.lot, asked.of.number
    with records.db.read() as session:
        tray = picking.find_tray(session, lot, number)
    return lots.void_form(tray, lambda reason: void_trays(records, lot, [number], reason))


def _issue(asked: Asked) -> Form[str]:
    records, form = asked.records, lots.issue_form(asked.records, asked.lot)
    if not records.signed_in:
        return form
    fields = [
        replace(each, label="Your password") if each.key == "password" else each for each in form.fields
    ]
    return replace(form, fields=fields).given(signer=records.person)


def _screen_again(asked: Asked) -> Form[str]:
    records, lot = asked.records, asked.lot
    if (model := inbox_of(asked.visit.request).model_for(records)) is None:
        raise StationError("The station has no library yet. Build one under Teach.")

    def screen() -> str:
        return f"Plates screened again: {screen_again(records, lot, model, asked.on_progress):,}."

    text = "The plates that had no model are screened from their stored pictures. Decisions stay as they are."
    return Form(f"Screen lot {lot} again", [], screen, "Screen", text)


def _saved(form: Form[Lot]) -> Form[Any]:
    return form.then(lambda _: "The lot's details are saved.")


_TASKS = {
    "edit": Task("Edit the details", lambda a: _saved(lots.details_form(a.records, a.lot))),
    "rename": Task(
        "Rename",
        lambda a: lots.rename_form(a.records, a.lot).then(lambda name: lot_arrival("It is renamed.", name)),
    ),
    "remove": Task(
        "Remove", lambda a: lots.remove_form(a.records, a.lot).then(lambda said: Arrival(said, to="/"))
    ),
    "limits": Task("See the limits", lambda a: lots.limits_form(a.records, a.lot), Role.MANAGER),
    "variety": Task("Confirm the variety", lambda a: lots.variety_form(a.records, a.lot), Role.ANALYST),
    "purity": Task("Weigh the fractions", lambda a: lots.purity_form(a.records, a.lot), Role.ANALYST),
    "weigh": Task("Weigh a plate", lambda a: lots.portion_form(a.records, a.lot, a.of.number)),
    "void": Task("Void", _void),
    "waive": Task("Waive", lambda a: lots.waive_one_form(a.records, a.lot, a.of.name), Role.ANALYST),
    "finish": Task("It is used up", lambda a: lots.finish_form(a.records, a.lot)),
    "screen-again": Task("Screen it again", _screen_again, long=True),
    "pick": Task("Pick into a dish", lambda a: review.pick_form(a.records, a.lot, a.of.number), Role.ANALYST),
    "peel": Task("Peel", lambda a: review.peel_form(a.records, a.lot, a.of.number or None), Role.ANALYST),
    "issue": Task("Issue the report", _issue, Role.SIGNATORY),
    "amend": Task("Amend", lambda a: lots.amend_form(a.records, a.lot), Role.SIGNATORY),
    "withdraw": Task("Withdraw", lambda a: lots.withdraw_form(a.records, a.lot), Role.SIGNATORY),
}
TASKS = {f"{LOT}/{name}": task for name, task in _TASKS.items()}
_OPEN_WITH = {
    Action.EDIT_LOT: ("edit", "limits", "void", "waive"),
    Action.CONFIRM_VARIETY: ("variety",),
    Action.WEIGH_FRACTIONS: ("purity",),
    Action.FINISH: ("finish",),
    Action.SCREEN_AGAIN: ("screen-again",),
    Action.PEEL: ("pick", "peel"),
    Action.AMEND: ("amend",),
    Action.WITHDRAW: ("withdraw",),
}


def open_tasks(visit: Visit, status: LotStatus) -> dict[str, Task]:
    """Give by name the tasks that this person may take on a lot as it stands."""
    names = [name for action in steps.offered(status) for name in _OPEN_WITH[action]]
    names += ["weigh"] if "edit" in names and status.lot.seeds >= LEAST_SEEDS else []
    with visit.records.db.read() as session, suppress(NotAllowed):
        names += ["rename", "remove"] if not status.lot.trays and is_empty(session, status.lot) else []
        if status.is_issuable:
            if visit.account:
                require_independent(session, status.lot, visit.account)
            names.append("issue")
    return {name: _TASKS[name] for name in names if _TASKS[name].is_open_to(visit)}
