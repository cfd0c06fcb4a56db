"""The server's routes, guards and refusals, put together."""

import mimetypes
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from station.common.errors import AskAgain, StationError, StorageError
from station.inspection.actions import Action
from station.inspection.records.permissions import NotAllowed, NotSignedIn
from station.inspection.screening.inbox import Inbox
from station.web import api, events, lab, lab_tasks, lot_tasks, lots, pictures, review, signing_in, tasks
from station.web.access import Caller, Gate, require_key
from station.web.forms import is_from_script
from station.web.jobs import Jobs
from station.web.pages import STATIC, bare_page, static_address, templates

PAGE_ROUTERS = (
    *(each.router for each in (review, lots, pictures, events, lab, signing_in, tasks)),
    tasks.routes_for(lot_tasks.TASKS | lab_tasks.TASKS),
)
_MOST_FORM_BYTES, _MOST_UPLOAD_BYTES = 100_000, 2_000_000_000
_STATUSES = {NotSignedIn: 401, NotAllowed: 403, AskAgain: 409, StorageError: 503}
# Windows takes these from its registry, where other programs change them.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".ttf": "font/ttf",
    ".jpg": "image/jpeg",
    ".pdf": "application/pdf",
}


def _most_bytes(request: Request) -> int:
    if request.method == "PUT":
        return pictures.MOST_PICTURE_BYTES
    has_files = request.headers.get("content-type", "").startswith("multipart/")
    # Anyone with the key can send the forms that sign in.
    is_open = request.url.path in ("/sign-in", "/recover") or request.url.path.startswith("/api/")
    return _MOST_UPLOAD_BYTES if has_files and not is_open else _MOST_FORM_BYTES


def _too_large(request: Request) -> str:
    return f"This is over {_most_bytes(request) / 1e6:,g} MB, which is the most. Send less at a time."


def _with_size_limits(app: ASGIApp) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = Request(scope)
        most, stated = _most_bytes(request), request.headers.get("content-length", "")
        # Starlette's own answer to a stated length has no `detail`.
        if stated.isdecimal() and int(stated) > most:
            return await JSONResponse({"detail": _too_large(request)}, 413)(scope, receive, send)
        return await RequestBodyLimitMiddleware(app, most)(scope, receive, send)

    return limited


def _fault_of(request: Request, error: Exception) -> tuple[int, str]:
    if isinstance(error, RequestValidationError):
        # The values are left out, as one may be a password.
        return 422, " ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
    if isinstance(error, HTTPException):
        return error.status_code, _too_large(request) if error.status_code == 413 else error.detail
    if isinstance(error, ClientDisconnect):
        return 400, "This was cut off on its way. Send it again."
    if getattr(error, "action", None) is Action.LIST_LOTS:
        return 404, str(error)
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400), str(error)


async def _refusal(request: Request, error: Exception) -> Response:
    status, detail = _fault_of(request, error)
    if is_from_script(request):
        return JSONResponse({"detail": detail}, status, getattr(error, "headers", None))
    if not isinstance(error, NotSignedIn):
        return bare_page(request, "refusal.html", status, detail=detail)
    # In the address, the page to go on to would leave a lot's name on show.
    if request.method == "GET":
        asked = request.url.remove_query_params(["key", "said"]).query
        request.session["next"] = f"{request.scope['raw_path'].decode()}?{asked}".rstrip("?")
    return RedirectResponse("/sign-in", 303)


def make_app(gate: Gate, inbox: Inbox, is_closing: Callable[[], bool]) -> FastAPI:
    """Make the web application. Its streams of events end once it `is_closing`."""
    # FastAPI's own pages of documentation load their scripts from other sites.
    app = FastAPI(title="Seedstation", version="1", openapi_url=None, redirect_slashes=False)
    app.state.gate, app.state.inbox, app.state.jobs, app.state.is_closing = gate, inbox, Jobs(), is_closing

    @app.get("/api/openapi.json", include_in_schema=False)
    def describe(_: Caller) -> dict[str, Any]:
        return app.openapi()

    app.include_router(api.router)
    for router in PAGE_ROUTERS:
        app.include_router(router, dependencies=[Depends(require_key)], include_in_schema=False)
    for name in templates.list_templates():
        templates.get_template(name)  # Or the first visit to each page would compile it.
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount(
        f"{static_address()}/fonts", StaticFiles(directory=str(files("font_source_sans_pro") / "files"))
    )
    app.mount(static_address(), StaticFiles(directory=STATIC))
    for error in (StationError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(error, _refusal)
    origin = gate.origins[0]
    app.add_middleware(
        SessionMiddleware,
        secret_key=gate.secret,
        # A browser sends a host's cookies to all of its ports, where other homes may be served.
        session_cookie=f"bench-{origin.rpartition(':')[2]}",
        same_site="lax",
        https_only=origin.startswith("https"),
    )
    app.add_middleware(_with_size_limits)
    app.middleware("http")(gate.guard)
    return app
