"""How a long job tells of its progress. Importing this loads no heavy library."""

from collections.abc import Callable

OnProgress = Callable[[str, int, int], None]
"""Takes the step's name, how much of it is done, and its total."""


def no_progress(step: str, done: int, total: int) -> None:
    """For callers that show none."""
