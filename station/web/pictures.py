"""The routes for pictures of plates. They are announced by name, and each then comes as a request's body."""

import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel

from station.core.errors import PictureError
from station.inspection.lots.outlook import describe_trouble
from station.inspection.lots.register import get_lot
from station.inspection.lots.unused_files import await_retake, open_file
from station.inspection.records.store import Records
from station.inspection.screening.cards import lot_on_card
from station.inspection.screening.inbox import Inbox, expect
from station.web.access import AtPage
from station.web.addresses import LOT, lot_address

router = APIRouter()

MOST_PICTURE_BYTES = 100_000_000
_MOST_AT_A_TIME = 500


class Stored(BaseModel):
    """A picture has become this plate. If it is not `good`, what is `said` needs heeding."""

    lot: str
    """The address of its lot."""
    plate: int
    waiting: int
    said: str
    good: bool


def inbox_of(request: Request) -> Inbox:
    """Give the inbox of the server that has this request."""
    inbox: Inbox = request.app.state.inbox
    return inbox


@router.post(f"{LOT}/pictures")
def announce(
    records: AtPage, lot: str, names: Annotated[list[str], Body(min_length=1, max_length=_MOST_AT_A_TIME)]
) -> list[str]:
    """Record pictures that are about to be sent, so that one which never arrives holds back the pass."""
    return expect(records, lot, names)


async def _received(request: Request, _: AtPage) -> AsyncIterator[Path]:
    """Nothing is read from someone who is not let in, and the sender's name for the file is never a path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "picture"
        with path.open("wb") as file:
            async for block in request.stream():
                file.write(block)
        yield path


@router.put(f"{LOT}/pictures")
def take_plate(
    request: Request,
    records: AtPage,
    path: Annotated[Path, Depends(_received)],
    lot: str,
    source: str,
    retake: bool = False,
) -> Stored:
    """Screen a picture that was announced, or a `retake` of the plate of one that did not get through."""
    (await_retake if retake else open_file)(records, lot, source)
    return _take(request, records, path, lot, source)


@router.put("/pictures")
def take_by_card(
    request: Request, records: AtPage, path: Annotated[Path, Depends(_received)], source: str
) -> Stored:
    """Screen a picture into the lot that its card names."""
    try:
        lot = lot_on_card(records, path)
    except PictureError as error:
        raise PictureError(f"{source}: {str(error).removeprefix(f'{path}: ')}") from error
    return _take(request, records, path, lot, *expect(records, lot, [source]))


def _take(request: Request, records: Records, path: Path, lot: str, source: str) -> Stored:
    tray = inbox_of(request).take(records, lot, path, Path(source).name, source)
    said = f"Plate {tray.number} is stored: {tray.seeds:,} seeds, {tray.waiting:,} to review."
    unscaled = not tray.mm_per_px and "It shows no mat, so it has no scale, and the lot cannot pass with it."
    notes = [*tray.notes, unscaled, describe_trouble(get_lot(records, lot))]
    said = " ".join(each for each in (said, *notes) if each)
    return Stored(
        lot=lot_address(lot), plate=tray.number, waiting=tray.waiting, said=said, good=not any(notes)
    )


@router.get(f"{LOT}/pictures/refused")
def refused_picture(records: AtPage, lot: str, source: str) -> FileResponse:
    """Give the copy of a picture that was refused."""
    if not (name := open_file(records, lot, source).picture_file):
        raise HTTPException(404, "That file was not kept as a picture.")
    return FileResponse(records.files.path(name))
