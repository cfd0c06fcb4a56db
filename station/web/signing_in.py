"""The pages that need no sign-in, and signing out."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from station.common.errors import StationError
from station.inspection.forms import people
from station.inspection.forms.form import Done, Form
from station.inspection.people.accounts import KEEP_THE_CODE
from station.inspection.people.signing_in import has_accounts
from station.web import access, forms
from station.web.addresses import address
from station.web.forms import Sent, Shown
from station.web.jobs import Job
from station.web.pages import bare_page, jobs_of

router = APIRouter()


def _shown(request: Request, **sent: Any) -> Shown:
    records = access.gate_of(request).records
    records = records.acting_as(request.session.get("person") or records.person)
    make = people.recovery_form if request.url.path == "/recover" else people.sign_in_form
    form: Form[Any] = make(records, partial(access.sign_in, request))
    return Shown(form, request.url.path, "" if has_accounts(records) else "/", **sent)


def _page(request: Request, shown: Shown) -> Response:
    return bare_page(request, "sign_in.html", 422 if shown.refusal else 200, shown=shown)


@router.get("/sign-in")
@router.get("/recover")
def ask_who(request: Request) -> Response:
    """Ask who is at the page, or for a manager's recovery code."""
    return _page(request, _shown(request))


@router.post("/sign-in")
@router.post("/recover")
def sign_in(request: Request, sent: Sent) -> Response:
    """Sign someone in, and lead on to the page that they had asked for."""
    typed = forms.typed_in(sent)
    try:
        code = _shown(request).form.submit(typed)
    except StationError as error:
        shown = _shown(request, entered={"name": typed.get("name", "")}, refusal=error)
        return forms.show_again(shown) if forms.is_from_script(request) else _page(request, shown)
    to = request.session.pop("next", "/")
    if code:
        jobs_of(request).add(job := Job(request.session["person"], done=Done(KEEP_THE_CODE, secret=code)))
        job.ended.set()
        to = address("/people", said=job.id)
    return forms.go_to(request, to)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    """End this browser's sign-in."""
    access.sign_out(request)
    return forms.go_to(request, "/sign-in")
