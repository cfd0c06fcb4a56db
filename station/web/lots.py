"""The pages that list lots, and those of one lot."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from db.people import Role
from db.tables import Tray
from station.inspection.actions import Action
from station.inspection.backups.reminder import backup_warning
from station.inspection.certification.obstacles import Obstacle
from station.inspection.certification.readiness import readiness
from station.inspection.certification.verdict import LotStatus, judge_lots, lot_status
from station.inspection.forms.review import pick_form
from station.inspection.lots.details import DETAILS, shown
from station.inspection.lots.factors import categories_of
from station.inspection.lots.history import list_reports, list_trays
from station.inspection.lots.labels import labels_pdf
from station.inspection.lots.outlook import describe_outlook
from station.inspection.lots.search import search_lots
from station.inspection.lots.unused_files import open_files
from station.inspection.lots.voiding import count_finds
from station.inspection.review import dishes, gallery, picking
from station.inspection.review.gallery import Shelf
from station.web import lab_tasks
from station.web.access import AtPage
from station.web.addresses import LOT, Number, address, lot_address
from station.web.api import pdf_response
from station.web.forms import Shown
from station.web.lot_tasks import open_tasks
from station.web.pages import Visit, Visiting
from station.web.tasks import Task

router = APIRouter()

_LOTS_ON_A_PAGE = 50
PageNumber = Annotated[int, Query(ge=1, lt=1_000_000)]
# Each step's task: one of the lot's own by its name, or one of the lab's by its path.
_TASK_FOR = {
    **dict.fromkeys((Action.EDIT_LOT, Action.ENTER_CLASS, Action.ENTER_MASS), "edit"),
    **dict.fromkeys((Action.ENTER_SEED_WEIGHT, Action.WEIGH_REPLICATES), "weigh"),
    Action.CONFIRM_SCHEME: "limits",
    Action.CONFIRM_VARIETY: "variety",
    Action.WEIGH_FRACTIONS: "purity",
    Action.FINISH: "finish",
    Action.SCREEN_AGAIN: "screen-again",
    Action.PEEL: "peel",
    Action.AMEND: "amend",
    Action.EDIT_LAB: "/start/lab",
    Action.MEASURE_MAT: "/checks/mat",
    Action.CHECK_BALANCE: "/checks/balance",
    Action.CORRECT_CHECK: "/checks/correct",
    Action.VALIDATE: "/teach/validate",
    Action.VALIDATE_DEHULLED: "/teach/dehulled",
}


class Link(NamedTuple):
    label: str
    address: str


@dataclass(frozen=True)
class LotView:
    """Each page of a lot shows this much of it. All counts of one kind come from one place here."""

    visit: Visit
    status: LotStatus
    plates: list[Tray]
    shelves: dict[Shelf, dict[int, int]]
    tasks: dict[str, Task]

    @classmethod
    def of(cls, visit: Visit, lot: str) -> "LotView":
        """Read a lot for a visitor."""
        records, status = visit.records, lot_status(visit.records, lot)
        plates = [each for each in list_trays(records, lot) if each.void_reason is None]
        return cls(visit, status, plates, gallery.count_shelves(records, lot), open_tasks(visit, status))

    def count(self, shelf: Shelf, plate: int | None = None) -> int:
        """Count a shelf's seeds in the lot or on one plate. Finds in dishes count too, and have no tile."""
        plates = [each for each in self.plates if plate in (None, each.number)]
        if shelf is Shelf.FINDS:
            return sum(map(count_finds, plates))
        return sum(self.shelves[shelf].get(each.number, 0) for each in plates)

    def at(self, below: str = "", /, **query: object) -> str:
        """Give an address of this lot."""
        return lot_address(self.status.lot.name, below, **query)

    @property
    def may_decide(self) -> bool:
        """Tell whether the visitor can decide this lot's seeds now."""
        return not self.status.lot.report_number and self.visit.holds(Role.ANALYST)

    @property
    def gallery(self) -> str:
        """Give the address of the seeds that wait."""
        only_aside = self.count(Shelf.ASIDE) and not self.count(Shelf.WAITING)
        return self.at("/gallery", shelf=only_aside and Shelf.ASIDE.value)

    def link_for(self, step: Obstacle) -> Link | None:
        """Give the way to take a step, if the visitor may."""
        name = _TASK_FOR.get(step.action, "") if step.action else ""
        if step.action is Action.REVIEW and self.may_decide:
            return Link("Review", self.gallery)
        if name in self.tasks:
            return Link(self.tasks[name].label, self.at(f"/{name}"))
        if (task := lab_tasks.TASKS.get(name)) and task.is_open_to(self.visit):
            return Link(task.label, address(name, name=step.values.get("paper"), back=self.at()))
        return None

    def page(self, template: str, **values: object) -> Response:
        """Answer with one of the lot's pages."""
        lot = self.status.lot
        return self.visit.page(
            template, view=self, lot=lot, Shelf=Shelf, categories=categories_of(lot), **values
        )


def _listed(visit: Visit, ids: list[int], page: int) -> dict[str, object]:
    pages = max(1, -(-len(ids) // _LOTS_ON_A_PAGE))
    page = min(page, pages)
    with visit.records.db.read() as session:
        lots = judge_lots(visit.records, session, ids[(page - 1) * _LOTS_ON_A_PAGE :][:_LOTS_ON_A_PAGE])
    return {"lots": lots, "page": page, "pages": pages, "total": len(ids)}


@router.get("/")
def worklist(visit: Visiting, page: PageNumber = 1) -> Response:
    """List what each lot with no report waits for. A new lab is led to its first steps."""
    records, ready = visit.records, readiness(visit.records)
    with records.db.read() as session:
        ids = search_lots(session, unissued=True).ids
        if not (ids or ready.validated or "said" in visit.request.query_params or search_lots(session).ids):
            return RedirectResponse("/start", 303)
    due = backup_warning(records)
    return visit.page("lots.html", search=None, ready=ready, backup_due=due, **_listed(visit, ids, page))


@router.get("/lots")
def list_lots(visit: Visiting, search: str = "", page: PageNumber = 1, go: bool = False) -> Response:
    """List the lots that match. With `go`, words that stand for one lot open it."""
    with visit.records.db.read() as session:
        matches = search_lots(session, search)
    if go and matches.meant:
        return RedirectResponse(lot_address(matches.meant), 303)
    return visit.page("lots.html", search=search.strip(), **_listed(visit, matches.ids, page))


@router.get(LOT)
def lot_page(visit: Visiting, lot: str) -> Response:
    """Show where a lot stands, and what is left to do."""
    records, view = visit.records, LotView.of(visit, lot)
    found = view.status.lot
    return view.page(
        "lot.html",
        outlook=describe_outlook(found),
        details={label: text for key, label in DETAILS.items() if (text := shown(getattr(found, key)))},
        files=[(Path(each.source).name, each) for each in open_files(records, lot)],
        dishes=[(each, dishes.describe_dish(each)) for each in dishes.list_dishes(records, lot)],
        reports=list_reports(records, lot)[::-1],
    )


@router.get(f"{LOT}/report.pdf")
def report(records: AtPage, lot: str, number: str | None = None) -> Response:
    """Give a report, or the draft."""
    return pdf_response(records, lot, number)


@router.get(f"{LOT}/labels.pdf")
def labels(records: AtPage, lot: str) -> Response:
    """Give the lot's card and labels to print."""
    return Response(labels_pdf(records, [lot]), media_type="application/pdf")


@router.get(f"{LOT}/gallery")
def gallery_page(visit: Visiting, lot: str, shelf: Shelf = Shelf.WAITING, plate: Number = 0) -> Response:
    """Show a shelf of suspects. The script asks for as many as its window holds."""
    return LotView.of(visit, lot).page("gallery.html", shelf=shelf, plate=plate or None)


@router.get(f"{LOT}/plates")
def some_plate(records: AtPage, lot: str, plate: Number = 0) -> Response:
    """Lead to the plate that is chosen, or else to the first on which seeds wait, or the last."""
    plates = [each for each in list_trays(records, lot) if each.void_reason is None]
    likely = [each.number for each in (*(each for each in plates if each.waiting), *plates[-1:])]
    return RedirectResponse(lot_address(lot, f"/plates/{plate or likely[0]}" if likely else ""), 303)


@router.get(f"{LOT}/plates/{{number}}")
def plate_page(visit: Visiting, lot: str, number: Number, pick: bool = False) -> Response:
    """Show a plate. To `pick` its suspects into a dish, the form stands beside it."""
    records, view = visit.records, LotView.of(visit, lot)
    with records.db.read() as session:
        tray = picking.find_tray(session, lot, number)
    here, form = view.at(f"/plates/{number}"), None
    if pick and "pick" in view.tasks:
        form = Shown(pick_form(records, lot, number), view.at("/pick", number=number, back=here), here)
    dish = next(
        (each for each in dishes.list_dishes(records, lot) if each.fault and each.tray_id == tray.id), None
    )
    return view.page("plate.html", plate=tray, here=here, shown=form, dish=dish)
