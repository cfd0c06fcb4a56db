"""A lot's verdict, what is left to do, and its report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, VerticalScroll
from textual.widgets import Footer, Static

from db.codes import Verdict
from station.common.errors import StationError
from station.inspection.actions import Action
from station.inspection.certification.factor_results import describe_coverage, describe_results, weedy_result
from station.inspection.certification.verdict import LotStatus, lot_status
from station.inspection.forms import checks, lots, review
from station.inspection.forms.form import Done
from station.inspection.forms.validation import validation_form
from station.inspection.lots.details import DETAILS, shown
from station.inspection.lots.history import list_reports
from station.inspection.lots.outlook import describe_catch
from station.inspection.records.standing import IssuedReport
from station.inspection.reporting.issuing import write_report
from station.inspection.reporting.printing import print_pdf
from station.inspection.reporting.sizes import describe_sizes
from station.inspection.screening.rescreening import screen_again
from station.inspection.steps import check_for, offered
from station.tui.dialogs.form import progress_in_dialog
from station.tui.dialogs.question import QuestionScreen
from station.tui.jobs import run_job
from station.tui.keys import with_keys
from station.tui.screens.page import Page
from station.tui.widgets.notice import Notice
from station.tui.widgets.top_bar import TopBar

_VERDICT_BANNERS = {Verdict.PASS: "✓ PASS", Verdict.FAIL: "✗ FAIL", Verdict.NONE: "NO VERDICT"}
# A key shows while the lot is open to the step that it stands for.
_KEYS_STEPS = {
    "screen_again": Action.SCREEN_AGAIN,
    "variety": Action.CONFIRM_VARIETY,
    "weigh": Action.WEIGH_FRACTIONS,
    "peel": Action.PEEL,
    "finish": Action.FINISH,
    "withdraw": Action.WITHDRAW,
    **dict.fromkeys(("amend", "print"), Action.AMEND),
    **dict.fromkeys(("issue", "details", "limits", "validate", "check", "correct"), Action.EDIT_LOT),
}


def _pairs(rows: list[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(style="dim", max_width=25)
    table.add_column(overflow="fold")
    for label, value in rows:
        table.add_row(Text(label), Text(value))
    return table


def _headline(status: LotStatus) -> Text:
    lot, bound = status.lot, status.bound_per_kg
    allowed = "" if status.allowed is None else f", {status.allowed:,} allowed"
    found = f"{lot.confirmed:,} confirmed{allowed}"
    if [each for each in status.factors if each.tested] != [weedy_result(lot, status.factors)]:
        found = ", ".join(describe_results(lot, status.factors))
    name = f"{lot.name} (SIMULATED)" if lot.simulated else lot.name
    counts = f"{lot.seeds:,} seeds, {lot.flagged:,} flagged, {lot.waiting:,} to review"
    return Text.assemble(
        (f"{name}: {found}\n", "bold"),
        counts,
        ""
        if bound is None
        else f"\nAt most {bound:,.1f} per kg (95% bound, sensitivity {status.sensitivity:.1%})",
    )


def _steps(status: LotStatus) -> Text | Table:
    if number := status.lot.report_number:
        return Text(
            f"Report {number} is issued, and the lot is frozen.\n\n"
            "r opens it, p prints it, a amends it, t withdraws it."
        )
    if not status.todo:
        return Text("Nothing. Press i to sign and issue the report.")
    return _pairs(
        [(f"{number}.", with_keys(str(step), step.action)) for number, step in enumerate(status.steps, 1)]
    )


class CertifyScreen(Page):
    CSS_PATH = "certify.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "issue", "Issue"),
        Binding("a", "amend", "Amend"),
        Binding("t", "withdraw", "Withdraw"),
        Binding("r", "report", "Report"),
        Binding("p", "print", "Print"),
        Binding("d", "details", "Details"),
        Binding("l", "limits", "Limits"),
        Binding("v", "validate", "Validate"),
        Binding("g", "screen_again", "Screen again"),
        Binding("y", "variety", "Variety"),
        Binding("k", "check", "Check"),
        Binding("e", "peel", "Peel"),
        Binding("w", "weigh", "Purity"),
        Binding("u", "finish", "Used up"),
        Binding("m", "mat", "Mat", show=False),
        Binding("x", "correct", "Correct"),
        Binding("escape", "app.pop_screen", "Back", show=False),
    ]

    def __init__(self, lot: str) -> None:
        super().__init__()
        self.lot = lot
        self.status: LotStatus | None = None

    def compose(self) -> ComposeResult:
        yield TopBar("certify")
        with Horizontal(id="banner"):
            yield Static(id="stamp")
            yield Static(id="headline")
        with Container(id="panels"):
            for name, title in (("steps", "Left to do"), ("details", "Lot")):
                with VerticalScroll(classes="panel") as panel:
                    panel.border_title = title
                    yield Static(id=name)
        yield Notice()
        yield Footer(compact=True, show_command_palette=False)

    def follow(self) -> None:
        self.reload()

    def reload(self) -> None:
        def read() -> tuple[LotStatus, Text, list[IssuedReport], list[tuple[str, str]]]:
            status = lot_status(self.records, self.lot)
            return (
                status,
                _headline(status),
                list_reports(self.records, self.lot),
                describe_sizes(self.records, status.lot),
            )

        run_job(self, read, lambda found: self._show(*found), self.notice.fail, latest_of="status")

    def _show(
        self, status: LotStatus, headline: Text, reports: list[IssuedReport], sizes: list[tuple[str, str]]
    ) -> None:
        self.status = status
        stamp = self.query_one("#stamp", Static)
        stamp.update(_VERDICT_BANNERS[status.verdict])
        stamp.set_classes(f"-{status.verdict}")
        self.query_one("#headline", Static).update(headline)
        self.query_one("#steps", Static).update(_steps(status))
        issued = [(each.number, each.about) for each in reversed(reports)]
        details = [(label, shown(getattr(status.lot, key))) for key, label in DETAILS.items()]
        if status.verdict is not Verdict.NONE:
            issued.insert(0, ("Verdict", describe_coverage(status.factors)))
        self.query_one("#details", Static).update(
            _pairs(
                [
                    row
                    for row in (*issued, ("Screen catches", describe_catch(status.lot)), *details, *sizes)
                    if row[1]
                ]
            )
        )
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _KEYS_STEPS or bool(self.status and _KEYS_STEPS[action] in offered(self.status))

    def _work(self, doing: str, job: Callable[[], Any], then: Callable[[Any], object]) -> None:
        self.notice.say(doing)
        run_job(self, job, then, self.notice.fail)

    def action_details(self) -> None:
        self.fill(lots.details_form(self.records, self.lot))

    def action_check(self) -> None:
        assert self.status
        calibrated = bool(self.station.has_rig and self.station.rig.calibration)
        if check_for(self.status.lot, calibrated) is Action.CHECK_BALANCE:
            form = checks.balance_form(self.records)
            self.fill(replace(form, text=f"{form.text} A rig has its own, under F6."), self.tell)
        else:
            self.shell.action_daily_check()

    def action_limits(self) -> None:
        self.confirm(lots.limits_form(self.records, self.lot), self.tell)

    def action_validate(self) -> None:
        assert self.status
        lot, progress = self.status.lot, progress_in_dialog(self.app)
        self.perform(
            lambda: validation_form(self.station, lot, progress), lambda form: self.fill(form, self.tell)
        )

    def action_screen_again(self) -> None:
        def job() -> int:
            self.station.load_model()
            if self.station.model is None:
                raise StationError("The station has no model yet. Teach or load one (F5).")
            return screen_again(self.records, self.lot, self.station.model)

        self._work(
            "Screening the stored pictures…",
            job,
            lambda count: self.tell(f"Pictures screened again: {count:,}. F4 reviews the new suspects."),
        )

    def action_peel(self) -> None:
        self.fill(review.peel_form(self.records, self.lot), self.tell)

    def action_mat(self) -> None:
        self.fill(checks.mat_form(self.records), self.tell)

    def action_variety(self) -> None:
        self.fill(lots.variety_form(self.records, self.lot), self.tell)

    def action_weigh(self) -> None:
        self.fill(lots.purity_form(self.records, self.lot), self.tell)

    def action_finish(self) -> None:
        form = lots.finish_form(self.records, self.lot)
        (self.fill if form.fields else self.confirm)(form, self.tell)

    def action_issue(self) -> None:
        def with_file(said: str) -> str:
            return f"{said} Wrote {write_report(self.records, self.lot)}"

        self.fill(lots.issue_form(self.records, self.lot).then(with_file), self.tell)

    def action_amend(self) -> None:
        self.fill(lots.amend_form(self.records, self.lot), self.tell)

    def action_withdraw(self) -> None:
        self.fill(lots.withdraw_form(self.records, self.lot), self.tell)

    def action_correct(self) -> None:
        def answered(key: str | None) -> None:
            if key == "b":
                self.fill(checks.correction_form(self.records), self.tell)
            elif key:
                form = {"s": review.seed_form, "t": lots.void_many_form, "f": lots.waive_form}[key]
                self.fill(form(self.records, self.lot), self.tell)

        text = (
            "Decide a seed anew, flagged or not; take plates out of the counts; go on without a file; "
            "or correct a mistyped check of the balance."
        )
        self.app.push_screen(
            QuestionScreen(
                "Correct the lot",
                text,
                {"s": "Seed", "t": "Void", "f": "File", "b": "Balance"},
            ),
            answered,
        )

    def action_report(self) -> None:
        self._work(
            "Writing the PDF…",
            lambda: write_report(self.records, self.lot),
            lambda path: self.tell(Done(f"Wrote {path}", document=path)),
        )

    def action_print(self) -> None:
        self._work(
            "Printing…",
            lambda: print_pdf(self.records, write_report(self.records, self.lot)),
            lambda _: self.tell("Sent to the printer."),
        )
