"""Setting a page from its template, for the person who asked."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from db.people import Account, Role
from station.inspection.forms.form import Done
from station.inspection.lots.history import latest_change
from station.inspection.records.store import Records
from station.web.access import AtPage, is_at_station
from station.web.addresses import address, lot_address
from station.web.jobs import Jobs

STATIC = Path(__file__).with_name("static")

templates = Environment(
    loader=PackageLoader("station.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(address=address, lot_address=lot_address)
templates.filters.update(
    number="{:,}".format,
    day=lambda at: f"{at.astimezone():%Y-%m-%d}",
    time=lambda at: f"{at.astimezone():%Y-%m-%d %H:%M}",
)


@cache
def static_address() -> str:
    """Give the address of the scripts and styles. It changes with them, so a browser can keep them."""
    content = b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))
    return f"/static/{hashlib.sha256(content).hexdigest()[:12]}"


def jobs_of(request: Request) -> Jobs:
    """Give the jobs of the server that has this request."""
    jobs: Jobs = request.app.state.jobs
    return jobs


def change_seen(request: Request, records: Records) -> str:
    """Give a text that changes whenever a page of this person's may have to."""
    progress = [(job.id, job.progress) for job in jobs_of(request).running(records.person)]
    return f"{latest_change(records)}.{hashlib.sha256(repr(progress).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Visit:
    """A person asks for a page. `change` is read before the page is, so that no later change is missed."""

    request: Request
    records: Records
    account: Account | None
    change: str

    @property
    def at_station(self) -> bool:
        """Tell whether the browser runs on the station's own computer."""
        return is_at_station(self.request)

    def holds(self, role: Role) -> bool:
        """Tell whether this person may do the work of a role. With no accounts, anyone may."""
        return self.account is None or self.account.holds(role)

    def page(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        """Answer with a page. It tells how the job ended that its address names as `said`."""
        jobs, person = jobs_of(self.request), self.records.person
        job = jobs.find(self.request.query_params.get("said", ""), person)
        done: Done | None = job.done if job else None
        if job and done:
            job.done = replace(done, secret="")
        about = {"visit": self, "done": done, "job_id": job and job.id, "running": jobs.running(person)}
        return bare_page(self.request, template, status, **about | values)


def bare_page(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    """Answer with a page. With no `visit`, it shows nothing of the records."""
    known = {"request": request, "static": static_address(), "visit": None, "done": None, "running": ()}
    return HTMLResponse(templates.get_template(template).render(known | values), status)


def _visit(request: Request, records: AtPage) -> Visit:
    return Visit(request, records, records.require(), change_seen(request, records))


Visiting = Annotated[Visit, Depends(_visit)]
