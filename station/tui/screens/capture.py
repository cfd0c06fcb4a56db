"""Take the plates of a lot: one key each, or none."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer

from db.codes import Place, Verdict
from station.inspection.capture import CaptureState, LiveView, LotCapture, StoredTray, TrayNotDone
from station.inspection.forms.lots import details_form, portion_form, void_form
from station.inspection.lots.outlook import describe_trouble
from station.inspection.lots.voiding import needs_reason
from station.inspection.screening.admission import RepeatedTray
from station.tui.dialogs.question import QuestionScreen
from station.tui.jobs import if_given, run_job
from station.tui.screens.page import Page
from station.tui.widgets.lot_counts import LotCounts
from station.tui.widgets.notice import Notice, Tone
from station.tui.widgets.picture import PicturePanel, has_graphics
from station.tui.widgets.top_bar import TopBar
from station.tui.widgets.view import View, tray_view
from station.tui.widgets.well_map import WellMap


class CapturePage(Page):
    POURED_KEYS = "p"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "take", "Take"),
        Binding("v", "void", "Void"),
        Binding("t", "automatic", "Auto"),
        Binding("p", "poured", "Poured"),
        Binding("u", "undo", "Undo"),
        Binding("d", "details", "Details"),
        Binding("w", "weigh", "Weigh"),
        Binding("k", "count_repeat", "Count anyway", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._lot: str | None = None
        self._state: CaptureState | None = None
        self._empty_wells: dict[int, tuple[int, ...]] = {}
        self._showing_tray = False
        # What has just happened, such as a seed being set aside. It stays until the next plate is taken.
        self.news = ""

    @property
    def capture(self) -> LotCapture:
        """Give the open lot's capture."""
        return self.shell.capture

    @property
    def _mode(self) -> str:
        return "automatic" if self.station.settings.auto_capture else "Space takes a plate"

    def compose(self) -> ComposeResult:
        yield TopBar("capture")
        with Horizontal():
            yield PicturePanel("Live", "tray")
            with Vertical(classes="side"):
                yield WellMap(classes="panel")
                yield LotCounts(classes="panel")
                yield PicturePanel("Live", "live")
        yield Notice()
        yield Footer()

    def on_mount(self) -> None:
        self.watch_camera(lambda: self.capture.glance(), self._glanced)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_wells)

    def reload(self) -> None:
        if self._lot != self.capture.lot:
            self._lot, self._state, self._empty_wells, self._showing_tray = self.capture.lot, None, {}, False
            self.query_one("#tray", PicturePanel).show(None, "Live")
            self.news = ""
        run_job(self, self.capture.state, self._show, self.fail, latest_of="state")

    def follow(self) -> None:
        done = self.jobs_done

        def show(state: CaptureState) -> None:
            old = self._state
            same = old and (old.status.summary, old.suspects) == (state.status.summary, state.suspects)
            if not (same or self.busy) and done == self.jobs_done:
                self._show(state)

        run_job(self, self.capture.state, show, self.fail, latest_of="follow")

    def _show(self, state: CaptureState) -> None:
        self._state = state
        self._show_wells()
        self.query_one(LotCounts).show(state, self.station.files_refused)
        self.query_one("#tray", PicturePanel).border_subtitle = self._mode
        if self.shell.fault:
            self.notice.say(f"{self.shell.fault} Press F9 to reconnect.", "error")
        else:
            step, tone = self._next_step(state)
            self.notice.say(f"{self.news} {step}".strip(), "good" if self.news and tone == "plain" else tone)

    def _show_wells(self) -> None:
        if (state := self._state) and self.station.has_rig:
            holder = None if state.tray and state.tray.mat else self.station.holder
            unknown = range(1, holder.wells + 1) if holder and not state.tray else ()
            empty = self._empty_wells.get(state.tray.number, ()) if state.tray else unknown
            self.query_one(WellMap).show(holder, state.suspects, empty, self.size.height >= 36)

    def _next_step(self, state: CaptureState) -> tuple[str, Tone]:
        lot, waiting = state.status.lot, state.waiting
        if lot.report_number:
            return f"This lot is closed by report {lot.report_number}. F7 shows it.", "plain"
        if lot.mass_g is None:
            return "Weigh the sample, and press d to enter its mass.", "warning"
        if waiting:
            places = ", ".join(dict.fromkeys(each.place.square for each in waiting[:8])) + (
                "…" if len(waiting) > 8 else ""
            )
            clumps = ", ".join(each.place for each in waiting if each.seeds > 1)
            spread = f" Or spread the seeds at {clumps}, void with v and take it again." if clumps else ""
            return f"Look at {places}: Space reviews.{spread}", "warning"
        if state.status.verdict is Verdict.FAIL:
            return (
                "The lot has more weedy seeds than allowed. F7 certifies; Space takes another plate.",
                "warning",
            )
        if lot.progress >= 1:
            after = "F4 reviews the seeds set aside" if lot.waiting else "F7 certifies it"
            return f"The sample should be used up. {after}; Space takes any seeds that are left.", "good"
        how = (
            "; Space takes one that lies there already"
            if self.station.settings.auto_capture
            else " and press Space"
        )
        return f"Lay the {'next' if lot.trays else 'first'} plate{how}.", "plain"

    def _glanced(self, glance: LiveView) -> None:
        if glance.view is not None:
            self.query_one("#live", PicturePanel).show_live(glance.view)
            if glance.changed or not self._showing_tray:
                self._showing_tray = False
                self.query_one("#tray", PicturePanel).show_live(glance.view, "Live")
        else:
            self.query_one(
                "#tray", PicturePanel
            ).border_subtitle = f"{glance.files_waiting:,} new in the folder; {self._mode}"
        if glance.due:
            self._store(lambda: self.capture.take_by_itself(self.ask))

    def action_take(self) -> None:
        if not self.shell.connected:
            self.shell.action_reconnect()
        elif not self.busy:
            self.notice.say("Taking the plate…")
            self._store(lambda: self.capture.take(self.ask))

    def _store(self, take: Callable[[], StoredTray | None]) -> None:
        capture = self.capture

        def job() -> tuple[StoredTray, View, CaptureState] | None:
            if (taken := take()) is None:
                return None
            kernels, state = taken.kernels, capture.state()
            assert kernels.frame is not None
            labels = [""] * len(kernels)
            for pick, seed in enumerate(state.suspects, 1):
                labels[seed.number - 1] = f"!{seed.place.well}" if seed.place.well else str(pick)
            return taken, tray_view(kernels.frame, kernels, labels, has_graphics()), state

        def stored(result: tuple[StoredTray, View, CaptureState] | None) -> None:
            if result and capture is self.capture:
                self._stored(*result)

        self.perform(job, stored)

    def _stored(self, taken: StoredTray, view: View, state: CaptureState) -> None:
        tray, holder = taken.tray, taken.kernels.tray
        self._empty_wells = {tray.number: holder.empty_wells if holder else ()}
        self._showing_tray = True
        self.shell.note_activity()  # Automatic capture needs no key.
        self.query_one("#tray", PicturePanel).show(view, f"Plate {tray.number}")
        trouble = describe_trouble(state.status.lot)
        self.news = " ".join(
            [f"Plate {tray.number} stored: {tray.seeds:,} seeds.", *tray.notes, trouble]
        ).strip()
        self._show(state)
        if state.waiting:
            self.app.bell()

    def fail(self, error: Exception) -> None:
        before = self.notice.text
        if isinstance(error, TrayNotDone):
            self.shell.review(until_tray_done=True)
        elif isinstance(error, RepeatedTray) and self.capture.has_repeat:
            self.notice.say(f"{error} If they are other seeds, press k to count them.", "error")
        else:
            super().fail(error)
        if self.notice.text != before:
            self.app.bell()
            if self._state:
                self.query_one(LotCounts).show(self._state, self.station.files_refused)

    def action_count_repeat(self) -> None:
        if self.capture.has_repeat:
            question = QuestionScreen(
                "Count it anyway?", "Seeds counted twice falsify the result.", {"y": "Count"}
            )
            self.app.push_screen(question, if_given(lambda _: self._store(self.capture.count_repeat)))

    def action_void(self) -> None:
        tray = self._state.tray if self._state else None
        if tray is None or self.busy:
            self.notice.say("There is no plate to void.", "warning")
            return

        def voided(said: str) -> None:
            self._showing_tray, self.news = False, said
            self.query_one("#tray", PicturePanel).show(None, "Live")
            self.reload()

        form = void_form(tray, lambda reason: self.capture.void(tray.number, reason))
        (self.fill if needs_reason(tray) else self.confirm)(form, voided)

    def action_automatic(self) -> None:
        automatic = not self.station.settings.auto_capture
        run_job(self, lambda: self.station.change(auto_capture=automatic), lambda _: self.reload())

    def action_poured(self) -> None:
        poured = not self.station.settings.poured
        seeds = "poured loose on the ground" if poured else "in the holder"
        text = f"From now on, seeds lie {seeds}. A model is validated for each way apart."

        def change(_: str) -> None:
            self.perform(lambda: self.station.change(poured=poured), lambda _: self.shell.action_reconnect())

        self.app.push_screen(QuestionScreen("Change over?", text, {"y": "Change"}), if_given(change))

    def action_details(self) -> None:
        run_job(self, lambda: details_form(self.records, self.capture.lot), self.fill, latest_of="form")

    def action_weigh(self) -> None:
        def weighed(said: str) -> None:
            self.news = said
            self.reload()

        run_job(
            self,
            lambda: portion_form(self.records, self.capture.lot),
            partial(self.fill, then=weighed),
            latest_of="form",
        )

    def action_undo(self) -> None:
        self.shell.review(until_tray_done=True, undo=True)

    def on_well_map_picked(self, event: WellMap.Picked) -> None:
        if self._state and self._state.tray:
            self.shell.review(until_tray_done=True, seed=(self._state.tray.number, Place.of_well(event.well)))
