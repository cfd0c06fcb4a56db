"""Telling each open page when to look again, and hearing that someone is still at it."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel

from station.common.errors import StorageError
from station.inspection.records.permissions import NotSignedIn
from station.web.access import AtPage, person_at_page
from station.web.pages import change_seen

router = APIRouter()

# Other programs write to the records too, and SQLite tells nobody of that.
_LOOK_EVERY_S = 0.2
# A cut cable closes no connection, so a page knows of it only by the silence.
_BEAT_EVERY = 15


class News(BaseModel):
    """With nobody signed in, both are empty."""

    person: str = ""
    change: str = ""


def _news(request: Request, last: News | None) -> News | None:
    try:
        records = person_at_page(request)
        return News(person=records.person, change=change_seen(request, records))
    except NotSignedIn:
        return News()
    except StorageError:
        return last


@router.get("/events", response_class=EventSourceResponse)
async def events(request: Request) -> AsyncIterator[ServerSentEvent]:
    """Send the news at once, whenever it changes, and every few seconds."""
    last, quiet = None, 0
    while not request.app.state.is_closing():
        news, quiet = await run_in_threadpool(_news, request, last), quiet + 1
        if news and (news != last or quiet >= _BEAT_EVERY):
            last, quiet = news, 0
            yield ServerSentEvent(data=news)
        await asyncio.sleep(_LOOK_EVERY_S)


@router.post("/active", status_code=204)
def active(_: AtPage) -> None:
    """Put off the sign-out of a person who is only looking."""
