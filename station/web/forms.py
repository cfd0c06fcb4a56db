"""Showing a form as HTML, and reading what a browser sends for it."""

import re
import shutil
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel
from starlette.datastructures import FormData, UploadFile

from station.common.errors import AskAgain, StationError, about
from station.inspection.forms.form import Form, Kind
from station.inspection.records.store import Records
from station.inspection.rig.balance import typed_or_read
from station.web.pages import templates

_UPLOADED = (Kind.FILE, Kind.PHOTOS)
_MOST_NAME_BYTES = 200


@dataclass(frozen=True)
class Shown:
    """A form is shown with what was `entered` in it, and the `refusal` of that, if it has been sent."""

    form: Form[Any]
    action: str
    back: str = ""
    entered: Mapping[str, str] = field(default_factory=dict)
    refusal: StationError | None = None
    has_balance: bool = False

    @property
    def asks_again(self) -> bool:
        """Tell whether it would be taken as it is, if that is meant."""
        return isinstance(self.refusal, AskAgain)

    @property
    def at_fault(self) -> str | None:
        """Give the key of the field at which the refusal is shown. It is "" for the form as a whole."""
        keys = [each.key for each in self.form.fields if each.kind is not Kind.HIDDEN]
        return None if self.refusal is None else self.refusal.field if self.refusal.field in keys else ""

    def html(self) -> str:
        """Set the form alone, for a page that is open."""
        return templates.get_template("parts/form.html").render(shown=self)


class Submitted(BaseModel):
    """A script is told where to go, or is given the form with its refusal."""

    to: str | None = None
    form: str | None = None


def is_from_script(request: Request) -> bool:
    """Tell whether the answer is for a program, and not for a browser to show."""
    return request.url.path.startswith("/api/") or "text/html" not in request.headers.get("accept", "")


def go_to(request: Request, address: str) -> Response:
    """Answer a form that was taken."""
    if is_from_script(request):
        return JSONResponse(Submitted(to=address).model_dump())
    return RedirectResponse(address, 303)


def show_again(shown: Shown) -> Response:
    """Answer a script whose form was refused."""
    return JSONResponse(Submitted(form=shown.html()).model_dump())


async def _sent(request: Request) -> AsyncIterator[FormData]:
    async with request.form() as sent:
        yield sent


Sent = Annotated[FormData, Depends(_sent)]
"""Name it after the dependency that lets a person in, so that nothing is read from anyone else."""


def typed_in(sent: FormData) -> dict[str, str]:
    """Give the texts of a form that was sent."""
    return {key: value for key, value in sent.items() if isinstance(value, str)}


def _save(upload: UploadFile, folder: Path) -> Path:
    """The sender's name is kept for the messages, but never as a path."""
    name = re.sub(r"[^\w.()+ -]", "_", PureWindowsPath(upload.filename or "").name).encode()[
        -_MOST_NAME_BYTES:
    ]
    folder.mkdir(parents=True)
    path = folder / (name.decode(errors="ignore").strip(". ") or "file")
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def save_uploads(form: Form[Any], sent: FormData, folder: Path) -> dict[str, str]:
    """Put a form's uploads into a folder, and give for each field the path that it would take as typed."""
    paths = {}
    for each in form.fields:
        uploads = [one for one in sent.getlist(each.key) if isinstance(one, UploadFile) and one.filename]
        if each.kind in _UPLOADED and uploads:
            saved = [_save(one, folder / each.key / f"{n:04}") for n, one in enumerate(uploads)]
            paths[each.key] = str(saved[0] if each.kind is Kind.FILE else folder / each.key)
    return paths


def without_paths(text: str, uploads: Path, home: Path) -> str:
    """Name each upload as its sender does, and each of the station's files from its home."""
    text = re.sub(rf"{re.escape(str(uploads))}[/\\]\w+([/\\]\d{{4}}[/\\])?", "", text)
    return re.sub(rf"{re.escape(str(home))}[/\\]", "", text)


def submit(
    form: Form[Any], records: Records, typed: Mapping[str, str], uploads: Mapping[str, str] | None = None
) -> Any:
    """Submit what was typed and uploaded. No text that was typed is taken for an upload's path."""
    entered = dict(uploads or {})
    for each in form.fields:
        # A colleague may have changed a field since the form was shown, and that must stay.
        if each.kind in _UPLOADED or typed.get(each.key) in (None, typed.get(f"was {each.key}")):
            continue
        with about(each.key):
            text = typed[each.key]
            entered[each.key] = typed_or_read(records.lab, text) if each.kind is Kind.MASS else text
    return form.submit(entered, "sure" in typed)
