"""Decide each suspect with one key, or mark the few that matter in a gallery and clear the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer, Static

from db.codes import Decision
from station.common.errors import AskAgain
from station.inspection.actions import Action
from station.inspection.forms.form import Form
from station.inspection.forms.review import decision_form, find_form, peel_form, pick_form
from station.inspection.lots.factors import EVERY_CATEGORY, Category
from station.inspection.review import decisions, picking
from station.inspection.review.decisions import Suspect
from station.tui.dialogs.question import ask_again
from station.tui.jobs import run_job
from station.tui.keys import with_keys
from station.tui.screens.page import Page
from station.tui.widgets.gallery import GalleryPanel
from station.tui.widgets.notice import Notice
from station.tui.widgets.picture import PicturePanel
from station.tui.widgets.review_turns import Looking, StepResult, Turn, next_turn
from station.tui.widgets.top_bar import TopBar

_PANEL_RIM, _BARS_AND_RIM = 2, 7


class ReviewPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(each.key, f"decide('{each.decision}', '{each.label}')", each.label)
            for each in EVERY_CATEGORY
        ),
        Binding("enter", "clear", "Clear rest"),
        Binding("a", "set_aside", "Aside"),
        Binding("u", "undo", "Undo"),
        Binding("g", "gallery", "Gallery"),
        Binding("f", "find", "Find"),
        Binding("k", "pick", "Pick"),
        Binding("e", "peel", show=False),
        Binding("right", "step(1, 0)", show=False),
        Binding("left", "step(-1, 0)", show=False),
        Binding("down", "step(0, 1)", show=False),
        Binding("up", "step(0, -1)", show=False),
        Binding("pagedown", "turn_page", show=False),
        Binding("z", "zoom", show=False),
        Binding("escape", "app.go('capture')", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.suspect: Suspect | None = None
        # Whether to go back to the capture once nothing on the plate waits.
        self.until_tray_done = False
        # What to do on coming to the front, from another screen or from a dialog.
        self.first_step: Callable[[], StepResult] = StepResult
        self._wants_gallery = False
        self._facts: object = None
        self._categories: list[Category] = []
        self._gallery = GalleryPanel()

    def compose(self) -> ComposeResult:
        yield TopBar("review")
        with Horizontal(id="seeds"):
            yield PicturePanel("Suspect", "seed")
            yield PicturePanel("Typical of the lot, same scale", "typical")
        with Horizontal(id="places"):
            yield Static(id="facts", classes="panel")
            yield PicturePanel("Among its neighbours", "neighbours")
            yield PicturePanel("Where it lies", "whole", "[@click=screen.zoom]z zooms[/]")
        yield self._gallery
        yield Notice()
        yield Footer(compact=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "decide":
            return any(parameters == (each.decision, each.label) for each in self._categories)
        in_gallery = self._gallery.page is not None
        return {"clear": in_gallery, "turn_page": in_gallery, "pick": not in_gallery}.get(action, True)

    def reload(self) -> None:
        step, self.first_step = self.first_step, StepResult
        self._do(step)

    def _in_view(self) -> Looking:
        room = self._gallery.fit(self.size.width - _PANEL_RIM, self.size.height - _BARS_AND_RIM)
        page, typical = self._gallery.page, 1 if self.size.height < 30 else 2
        return Looking(
            self.suspect, page.ids if page else [], self._wants_gallery, room, typical, self.until_tray_done
        )

    def _do(
        self, step: Callable[[], StepResult], refused: Callable[[Exception], object] | None = None
    ) -> None:
        records, capture, looking = self.records, self.shell.capture, self._in_view()
        self.perform(lambda: next_turn(records, capture, looking, step()), self._show, refused)

    def follow(self) -> None:
        """The seed that is shown stays, even if another has decided it, so that no key meets a new one."""
        records, capture, looking, done = self.records, self.shell.capture, self._in_view(), self.jobs_done

        def show(turn: Turn) -> None:
            if not self.busy and done == self.jobs_done and turn.facts != self._facts:
                self._show(turn, said=not looking.suspect)

        stay = StepResult(suspect=looking.suspect, ids=looking.ids)
        run_job(self, lambda: next_turn(records, capture, looking, stay), show, self.fail, latest_of="follow")

    def _show(self, turn: Turn, said: bool = True) -> None:
        before, self.suspect, self._facts = self.suspect, turn.suspect, turn.facts
        if said or not (before and turn.suspect and before.id == turn.suspect.id):
            self.mark_shown()
        self._categories = turn.categories
        self.set_class(turn.page is not None, "-gallery")
        self._gallery.show_page(turn.page)
        self.refresh_bindings()
        for name in ("seed", "typical", "neighbours", "whole"):
            self.query_one(f"#{name}", PicturePanel).show(getattr(turn.views, name, None))
        facts = self.query_one("#facts", Static)
        facts.border_title = self._gallery.border_title = f"{turn.waiting:,} waiting"
        if (suspect := turn.suspect) is None:
            facts.update("Nothing waits for review.")
            self.notice.say(f"{turn.said} F3 takes more plates; F7 certifies.".strip(), "good")
            if turn.tray_done and self.is_active:
                self.shell.back_to_capture(turn.said)
            return
        where = f"Plate {suspect.tray}, {suspect.place}"
        self.query_one("#seed", PicturePanel).border_title = self._gallery.border_subtitle = where
        self.set_class(not suspect.place.well, "-poured")
        if views := turn.views:
            lines = [f"Set aside as #{suspect.aside_number}" if suspect.aside_number else where]
            lines += [f"Number {views.pick} to pick"] if views.pick and not suspect.place.well else []
            lines += [f"Decided: {suspect.decision}"] if suspect.decision else []
            reasons = (Text(f"• {reason}") for reason in views.reasons)
            facts.update(Text("\n").join([*(Text(line, "bold") for line in lines), *reasons]))
        if said:
            advice = (
                "Mark the few that matter; Enter clears the rest."
                if turn.page
                else "Pick up the seed, look at it, and decide."
            )
            self.notice.say(turn.said or advice, "good" if turn.said else "plain")

    def _open(self, form: Form[StepResult]) -> None:
        """The form's step is shown when it closes. If it is cancelled, the same seeds stay."""
        self._stay()
        self.fill(form, self._then)

    def _stay(self) -> None:
        page = self._gallery.page
        self._then(StepResult(suspect=self.suspect, ids=page.ids if page else []))

    def _then(self, outcome: StepResult) -> None:
        self.first_step = lambda: outcome

    def action_decide(self, choice: str, label: str) -> None:
        self.deliberately(lambda: self._decide(Decision(choice), label))

    def _decide(self, decision: Decision, label: str) -> None:
        suspect, records = self.suspect, self.records
        if suspect is None or self.busy:
            return

        said = f"Plate {suspect.tray}, {suspect.place}: {label.lower()}."
        form = decision_form(records, suspect, decision).then(lambda _: StepResult(said, moves_on=True))

        def insist() -> None:
            self.first_step = lambda: form.submit({}, sure=True)

        def refused(error: Exception) -> None:
            if isinstance(error, AskAgain):
                self._stay()
                ask_again(self.app, error, insist)
            else:
                self.fail(error)

        if form.fields:
            self._open(form)
        else:
            self._do(lambda: form.submit({}), refused)

    def action_clear(self) -> None:
        records, lot, page = self.records, self.shell.capture.lot, self._gallery.page
        if page and page.to_clear:
            ids = page.to_clear

            def clear() -> StepResult:
                return StepResult(f"Cleared {decisions.clear(records, lot, ids)}; u undoes it.", turns=True)

            self.deliberately(lambda: self._do(clear))
        else:
            self._do(lambda: StepResult(turns=True))

    def action_turn_page(self) -> None:
        self._do(lambda: StepResult(turns=True, skips=True))

    def action_set_aside(self) -> None:
        if suspect := self.suspect:

            def set_aside() -> StepResult:
                number = decisions.set_aside(self.records, suspect.id)
                return StepResult(f"Put the seed from {suspect.place} under number {number}.", moves_on=True)

            self.deliberately(lambda: self._do(set_aside))

    def undo(self) -> StepResult:
        """Take back the analyst's last step, and show its seed."""
        suspect, said = decisions.undo(self.records, self.shell.capture.lot)
        return StepResult(said, suspect)

    def action_undo(self) -> None:
        self.deliberately(lambda: self._do(self.undo))

    def action_step(self, right: int, down: int) -> None:
        records, lot, shown, page = self.records, self.shell.capture.lot, self.suspect, self._gallery.page
        if page and shown:
            index = page.ids.index(shown.id) + right + down * self._gallery.columns
            self._choose(page.tiles[min(max(index, 0), len(page.tiles) - 1)].suspect)
        else:
            self._do(lambda: StepResult(suspect=picking.next_waiting(records, lot, shown, right + down < 0)))

    def _choose(self, suspect: Suspect) -> None:
        """Moving within a page reads nothing, so that no arrow key is lost. The weedy seed follows."""
        if (page := self._gallery.page) and not self.busy:
            self.suspect = suspect
            self._gallery.show_page(replace(page, chosen=suspect))
            self.jobs_done += 1
            self.follow()

    def on_gallery_panel_tile_chosen(self, event: GalleryPanel.TileChosen) -> None:
        self._choose(event.suspect)

    def action_gallery(self) -> None:
        self._wants_gallery, shown = self._gallery.page is None, self.suspect
        self._do(lambda: StepResult(suspect=shown, turns=True))

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")

    def action_pick(self) -> None:
        if suspect := self.suspect:
            self._dish(lambda: pick_form(self.records, self.shell.capture.lot, suspect.tray), Action.PEEL)

    def action_peel(self) -> None:
        self._dish(lambda: peel_form(self.records, self.shell.capture.lot))

    def _dish(self, form: Callable[[], Form[str]], next_step: Action | None = None) -> None:
        def done(said: str) -> StepResult:
            return StepResult(with_keys(said, next_step), moves_on=True)

        self.perform(lambda: form().then(done), self._open)

    def find(self, tray: int, which: str) -> StepResult:
        """Show any seed of a plate, or all those of a square as a gallery."""
        return self._found(picking.seeds_at(self.records, self.shell.capture.lot, tray, which))

    def _found(self, seeds: list[Suspect]) -> StepResult:
        if len(seeds) == 1:
            return StepResult(suspect=seeds[0], ids=[seeds[0].id] if self._wants_gallery else [])
        said = f"{len(seeds)} seeds lie in that square. Choose one by the arrows; g shows where it lies."
        return StepResult(said, seeds[0], [seed.id for seed in seeds])

    def action_find(self) -> None:
        tray = self.suspect.tray if self.suspect else None
        self._open(find_form(self.records, self.shell.capture.lot, tray).then(self._found))
