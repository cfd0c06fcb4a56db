"""A task is a form at an address of its own. A GET shows it, and a POST there takes its step."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse, RedirectResponse
from pydantic import BaseModel, Field

from db.people import Role
from station.common.errors import StationError
from station.core.progress import OnProgress, no_progress
from station.inspection.forms.form import Done, Form, Kind
from station.inspection.lots.register import get_lot
from station.inspection.records.store import Records
from station.web import forms
from station.web.addresses import Number, address, lot_address
from station.web.forms import Sent, Shown
from station.web.jobs import Job
from station.web.pages import Visit, Visiting, jobs_of

# A long task that is refused at once, as for a slip in a field, needs no page of progress.
_WAIT_S = 0.5


class Subject(BaseModel):
    """A task's address says what it is about, and may name the page of this server to go `back` to."""

    name: str = ""
    kind: str = ""
    number: Number = 0
    back: str = Field("", pattern=r"^(/(\w[\w%./~?=+-]*)?)?$")


@dataclass(frozen=True)
class Asked:
    """A task's form is made from this."""

    visit: Visit
    of: Subject
    lot: str
    on_progress: OnProgress

    @property
    def records(self) -> Records:
        """Give the records as the visitor works on them."""
        return self.visit.records


@dataclass(frozen=True)
class Arrival(Done):
    """A step leads to another page than the one that it came from."""

    to: str = ""


@dataclass(frozen=True)
class Task:
    """It is offered to those who hold its `role`. A `long` one shows its progress."""

    label: str
    make: Callable[[Asked], Form[Any]]
    role: Role = Role.OPERATOR
    long: bool = False
    # It names a folder, which a browser on another computer must not.
    at_station: bool = False

    def is_open_to(self, visit: Visit) -> bool:
        """Tell whether this person may take it, from where they are."""
        return visit.holds(self.role) and (visit.at_station or not self.at_station)


def _show(task: Task, visit: Visit, of: Subject, on_progress: OnProgress = no_progress) -> Shown:
    request, records = visit.request, visit.records
    records.require(task.role)
    lot = get_lot(records, request.path_params["lot"]).name if "lot" in request.path_params else ""
    form = task.make(Asked(visit, of, lot, on_progress))
    if not visit.at_station:
        paths = [each for each in form.fields if each.kind is Kind.PATH]
        if any(each.required and not each.initial for each in paths):
            raise HTTPException(403, "This names a folder, so it is done on the station's own computer.")
        kept = {each.key: each.value_of(each.initial) for each in paths if not form.changes_only}
        form = replace(form, fields=[each for each in form.fields if each not in paths]).given(**kept)
    route = request.scope["route"].path
    back = of.back or address(route.rpartition("/")[0] or "/", lot)
    return Shown(
        form, address(route, lot, **of.model_dump()), back, has_balance=bool(records.lab.balance_port)
    )


def _start(job: Job, task: Task, visit: Visit, shown: Shown, sent: Sent) -> None:
    """Take a task's step. Its uploads last until it has ended."""
    records, typed, folder = visit.records, forms.typed_in(sent), Path(tempfile.mkdtemp())

    def run(uploads: Mapping[str, str]) -> None:
        try:
            result = forms.submit(shown.form, records, typed, uploads)
            done = result if isinstance(result, Done) else Done(str(result))
            job.done = replace(done, said=forms.without_paths(done.said, folder, records.home))
            job.to = done.to if isinstance(done, Arrival) else shown.back
        except StationError as error:
            error.args = (forms.without_paths(str(error), folder, records.home),)
            job.refused = replace(shown, entered=_without_secrets(shown.form, typed), refusal=error)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed.", job.title)
            fault = StationError(f"The station failed ({error}). Check what was stored, then try again.")
            job.refused = replace(shown, refusal=fault)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            job.ended.set()

    uploads = forms.save_uploads(shown.form, sent, folder)
    jobs_of(visit.request).add(job)
    if task.long:
        threading.Thread(target=run, args=(uploads,), name="task", daemon=True).start()
    else:
        run(uploads)


def _without_secrets(form: Form[Any], typed: Mapping[str, str]) -> dict[str, str]:
    secret = {each.key for each in form.fields if each.kind is Kind.SECRET}
    return {key: text for key, text in typed.items() if key not in secret}


def _outcome(visit: Visit, job: Job) -> Response:
    request = visit.request
    if isinstance(job.refused, Shown):
        if request.method == "POST" and forms.is_from_script(request):
            return forms.show_again(job.refused)
        return visit.page("form.html", 422, shown=job.refused)
    if not job.ended.is_set():
        return forms.go_to(request, f"/jobs/{job.id}")
    # A task may have signed its person in, as the first account's does.
    job.person = request.session.get("person") or job.person
    return forms.go_to(request, address(job.to, said=job.id))


def routes_for(tasks: Mapping[str, Task]) -> APIRouter:
    """Give the routes of tasks, which are named by their paths."""
    router = APIRouter()

    def add(path: str, task: Task) -> None:
        @router.get(path)
        def show(visit: Visiting, of: Annotated[Subject, Query()]) -> Response:
            return visit.page("form.html", shown=_show(task, visit, of))

        @router.post(path)
        def take(visit: Visiting, sent: Sent, of: Annotated[Subject, Query()]) -> Response:
            job = Job(visit.records.person)
            shown = _show(task, visit, of, job.on_progress)
            job.title = shown.form.title
            _start(job, task, visit, shown, sent)
            job.ended.wait(_WAIT_S)
            return _outcome(visit, job)

    for path, task in tasks.items():
        add(path, task)
    return router


def lot_arrival(said: str, lot: str) -> Arrival:
    """Lead to a lot's page."""
    return Arrival(said, to=lot_address(lot))


router = APIRouter(prefix="/jobs/{job_id}")


def _job(visit: Visit, job_id: str) -> Job:
    if job := jobs_of(visit.request).find(job_id, visit.records.person):
        return job
    raise HTTPException(
        404, "The station no longer knows this step. Check whether it was done, or repeat it."
    )


@router.get("")
def job_page(visit: Visiting, job_id: str) -> Response:
    """Show how far a job is, or else what came of it."""
    job = _job(visit, job_id)
    if not job.ended.is_set():
        return visit.page("job.html", job=job, running=())
    return _outcome(visit, job) if job.refused else RedirectResponse(address(job.to, said=job.id), 303)


@router.post("/stop")
def stop(visit: Visiting, job_id: str) -> Response:
    """Have a job end at its next step."""
    _job(visit, job_id).stopped = True
    return forms.go_to(visit.request, f"/jobs/{job_id}")


@router.get("/document")
def document(visit: Visiting, job_id: str) -> FileResponse:
    """Give the file that a job wrote."""
    done = _job(visit, job_id).done
    if not (done and done.document and done.document.is_file()):
        raise HTTPException(404, "That file is gone. Write it again.")
    shown_as = "inline" if done.document.suffix == ".pdf" else "attachment"
    return FileResponse(done.document, filename=done.document.name, content_disposition_type=shown_as)
