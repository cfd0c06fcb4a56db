"""Finding a picture's lot by the card that it shows."""

from collections.abc import Sequence
from pathlib import Path

from station.core.errors import NO_MAT, PictureError, UnusableFile
from station.core.io.pictures import OnProblem, read_picture
from station.core.mat.card import read_card
from station.core.mat.markers import find_mat
from station.core.progress import OnProgress
from station.inspection.lots.register import get_lot
from station.inspection.records.store import LotError, Records


def lot_on_card(records: Records, path: Path) -> str:
    """Name a picture's lot. Nothing else is judged here, so that a bad one holds back that lot's pass."""
    frame = read_picture(path).frame
    if (view := find_mat(frame)) is None:
        raise PictureError(NO_MAT)
    if (card := read_card(frame, view)) is None:
        raise PictureError(
            "No lot's card can be read beside the frame. Name the lot, or take it again with its card."
        )
    try:
        return get_lot(records, card.lot).name
    except LotError:
        raise PictureError(
            f"Its card names a lot {card.lot!r}, which is not on file. Register that first."
        ) from None


def sort_by_card(
    records: Records, paths: Sequence[Path], on_problem: OnProblem, on_progress: OnProgress
) -> dict[str, list[Path]]:
    """Give each lot's pictures, in their order. One with no card of a lot on file goes to `on_problem`."""
    lots: dict[str, list[Path]] = {}
    for done, path in enumerate(paths):
        on_progress("Reading cards", done, len(paths))
        try:
            lots.setdefault(lot_on_card(records, path), []).append(path)
        except PictureError as error:
            on_problem(error if isinstance(error, UnusableFile) else PictureError(f"{path}: {error}"))
    return lots
