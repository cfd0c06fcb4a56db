"""What the review shows after each step. It is all read in a job's thread."""

from collections.abc import Sequence
from dataclasses import dataclass

from station.inspection.capture import LotCapture
from station.inspection.lots.factors import Category, categories_of
from station.inspection.lots.register import get_lot
from station.inspection.records.store import Records
from station.inspection.review import gallery, picking
from station.inspection.review.decisions import Suspect
from station.inspection.review.gallery import Browsing
from station.tui.widgets.gallery import GalleryPage, gallery_page
from station.tui.widgets.suspect_views import SuspectViews, suspect_views


@dataclass(frozen=True)
class StepResult:
    """A step has this to say, and may name the seed, or the page of seeds, to show next."""

    said: str = ""
    suspect: Suspect | None = None
    ids: Sequence[int] = ()
    moves_on: bool = False
    # The gallery's page is done with. If it `skips`, its seeds still wait, and those after them come next.
    turns: bool = False
    skips: bool = False


@dataclass(frozen=True)
class Looking:
    """This is what the screen shows before a step, and the room that it has."""

    suspect: Suspect | None
    ids: Sequence[int]
    wants_gallery: bool
    tiles: int
    typical_seeds: int
    until_tray_done: bool


@dataclass(frozen=True)
class Turn:
    said: str
    waiting: int
    categories: list[Category]
    views: SuspectViews | None = None
    page: GalleryPage | None = None
    tray_done: bool = False

    @property
    def suspect(self) -> Suspect | None:
        """Give the seed that a key would decide."""
        return self.page.chosen if self.page else self.views.suspect if self.views else None

    @property
    def facts(self) -> object:
        """Give a value that is equal for two turns that look the same."""
        return self.waiting, self.suspect, self.page and [tile.suspect for tile in self.page.tiles]


def _page_ids(
    records: Records, lot: str, looking: Looking, step: StepResult, tray: int | None
) -> Sequence[int]:
    stays = step.moves_on or (step.suspect is not None and step.suspect.id in looking.ids)
    if step.ids or (looking.ids and stays and not step.turns):
        return (step.ids or looking.ids)[: looking.tiles]
    ids = (
        gallery.browse(records, lot, Browsing(tray=tray, count=gallery.MOST_ON_A_PAGE)).ids
        if looking.wants_gallery
        else []
    )
    passed = [index + 1 for index, each in enumerate(ids) if step.skips and each in looking.ids]
    return (ids[max(passed, default=0) :] or ids)[: looking.tiles]


def next_turn(records: Records, capture: LotCapture, looking: Looking, step: StepResult) -> Turn:
    """Work out what to show. The plate under the camera comes first, as it holds up the next."""
    lot, said = capture.lot, step.said
    found, on_tray = get_lot(records, lot), capture.waiting()
    about = said, found.waiting, categories_of(found)
    tray = on_tray[0].tray if on_tray else None
    done = step.moves_on or (step.turns and not step.suspect)
    if done and looking.until_tray_done and not on_tray:
        return Turn(*about, tray_done=True)
    if ids := _page_ids(records, lot, looking, step, tray):
        page = gallery_page(records, lot, ids, step.suspect or looking.suspect)
        if page.tiles:
            return Turn(*about, page=page)
    named = picking.read_seeds(records, lot, [step.suspect.id]) if step.suspect else []
    after = looking.suspect if step.moves_on else None
    chosen = next(iter(named), None) or picking.next_waiting(records, lot, after, among=on_tray)
    return Turn(*about, suspect_views(records, lot, chosen, looking.typical_seeds) if chosen else None)
