"""Work on many picture files: in order, on all cores, in bounded memory, past any bad file."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

from station.core.compiled import CORES, keep_to_this_thread
from station.core.errors import PictureError
from station.core.pictures import OnProblem, Picture, read_picture

Result = TypeVar("Result")
OnProgress = Callable[[str, int, int], None]
"""Takes the step's name, how much of it is done, and its total."""

_MOST_WORKERS = 8  # Each holds a decoded picture.


def no_progress(step: str, done: int, total: int) -> None:
    """For callers that show none."""


def refuse(problem: Exception) -> None:
    """For callers that want a bad file to stop them."""
    raise problem


def map_pictures(
    function: Callable[[Picture], Result],
    paths: Sequence[Path],
    on_problem: OnProblem = refuse,
    on_progress: OnProgress = no_progress,
) -> Iterator[tuple[Path, Result]]:
    """Each path with `function` of its picture. A `PictureError` goes to `on_problem`, naming the file."""
    workers = min(CORES, _MOST_WORKERS)
    waiting = iter(paths)
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers, initializer=keep_to_this_thread if len(paths) > 1 else None)
    try:
        for done, path in enumerate(paths):
            on_progress("Measuring", done, len(paths))
            running.extend(
                pool.submit(_apply, function, p) for p in islice(waiting, workers + 1 - len(running))
            )
            try:
                result = running.popleft().result()
            except PictureError as error:
                on_problem(error)
            else:
                yield path, result
        on_progress("Measuring", len(paths), len(paths))
    finally:
        pool.shutdown(cancel_futures=True)


def _apply(function: Callable[[Picture], Result], path: Path) -> Result:
    picture = read_picture(path)
    try:
        return function(picture)
    except PictureError as error:
        raise type(error)(f"{path}: {error}") from None
