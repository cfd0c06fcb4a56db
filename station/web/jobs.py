"""What became of the forms that were sent. A long one goes on in the background, whatever its page does."""

import secrets
import threading
from collections import deque
from dataclasses import dataclass, field

from station.common.errors import StationError
from station.inspection.forms.form import Done

_KEPT = 200


@dataclass(eq=False)
class Job:
    """A job ends with `done` and leads `to` an address, or else with its form shown again as `refused`."""

    person: str
    title: str = ""
    id: str = field(default_factory=secrets.token_urlsafe)
    progress: tuple[str, int, int] = ("Starting", 0, 1)
    done: Done | None = None
    to: str = "/"
    refused: object = None
    ended: threading.Event = field(default_factory=threading.Event)
    stopped: bool = False

    def on_progress(self, step: str, done: int, total: int) -> None:
        """Take note of a step, and end the work there if it is to stop."""
        if self.stopped:
            raise StationError("This was stopped before its end.")
        self.progress = step, done, total


class Jobs:
    """The latest jobs are kept for as long as the server runs. Only its own person sees one."""

    def __init__(self) -> None:
        self._jobs: deque[Job] = deque(maxlen=_KEPT)

    def add(self, job: Job) -> None:
        """Keep a job that is about to begin."""
        self._jobs.append(job)

    def find(self, job_id: str, person: str) -> Job | None:
        """Give a person's job, if it is still kept."""
        return next((job for job in list(self._jobs) if (job.id, job.person) == (job_id, person)), None)

    def running(self, person: str) -> list[Job]:
        """List a person's jobs that have not ended."""
        return [job for job in list(self._jobs) if job.person == person and not job.ended.is_set()]
