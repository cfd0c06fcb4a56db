"""The operator's screen, and the rig's two chores from the command line."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated

import typer

from station.cli.lot_options import (
    Person,
    Reason,
    Sure,
    Text,
    asking_again,
    mass_given,
    records_for,
    records_to_read,
    text_option,
)
from station.common.compiling_ahead import is_due
from station.common.launching import launch
from station.common.start import STATION_REHEARSAL
from station.console.output import say, show_notices, stderr

if TYPE_CHECKING:
    from station.inspection.demo import DemoLab
    from station.inspection.rig.calibration_steps import CalibrationSteps
    from station.inspection.workstation import Workstation
    from station.tui.app import StationApp
    from station.web.serving import BenchServer

app = typer.Typer()


def open_screen() -> None:
    """Open the operator's screen, as `seedstation` does with no command."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        say("The operator's screen needs a terminal. `seedstation --help` lists the commands.")
        raise typer.Exit(2)
    from station.inspection.workstation import Workstation

    with records_to_read() as records:
        _run(Workstation(records))


def open_demo(demo: "DemoLab") -> None:
    """Open the operator's screen on the demo's lab."""
    from station.inspection.demo_workstation import demo_workstation

    _run(demo_workstation(demo), demo.lot)


def _run(station: "Workstation", lot: str | None = None) -> None:
    from station.tui.app import StationApp

    # After an install another process is compiling, and there is a rig to set up before the first plate.
    if not is_due(STATION_REHEARSAL):
        with stderr.status("Starting."):
            station.warm_up()
    servers, starting = ExitStack(), threading.Lock()

    @cache
    def bench() -> "BenchServer":
        from station.web.serving import BenchServer

        server = servers.enter_context(
            closing(BenchServer(station.records.acting_as(station.records.person)))
        )
        server.start()
        return server

    def open_bench() -> str:
        from station.web.addresses import lot_address

        with starting:
            gate = bench().gate
        launch(gate.single_address(lot_address(screen.lot, "/gallery") if screen.lot else "/"))
        return gate.address

    screen: StationApp = StationApp(station, lot, open_bench)

    def leave(*_: object) -> None:
        # The lights first: with its terminal gone, the screen may not end cleanly.
        station.close()
        screen.exit()

    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), leave)
    with closing(station), servers:
        _show(screen)
    if screen.return_code:
        raise typer.Exit(1)


def _show(screen: "StationApp") -> None:
    """Run the screen. Should a job have to compile, the screen says so, and quitting does not wait for it."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from station.core.compute.cores import start_worker

    async def run() -> None:
        closed = threading.Event()
        jobs = ThreadPoolExecutor(initializer=start_worker, initargs=(False, closed))
        asyncio.get_running_loop().set_default_executor(jobs)
        try:
            await screen.run_async()
        finally:
            closed.set()

    show_notices(lambda text: screen.notify(text, timeout=30, markup=False))
    try:
        asyncio.run(run())
    finally:
        show_notices(say)


@contextmanager
def _steps_taken(person: str | None, needs_calibration: bool) -> Iterator["CalibrationSteps"]:
    from station.inspection.rig.calibration_steps import CalibrationSteps, require_calibration
    from station.inspection.workstation import Workstation

    with records_for(person) as records, closing(Workstation(records)) as station:
        station.connect()
        if needs_calibration:
            require_calibration(station.rig)
        steps = CalibrationSteps(records, station.rig)
        for instruction in steps.instructions:
            typer.prompt(f"{instruction} Then press Enter", "", show_default=False, err=True)
            steps.take(say)
        yield steps


@app.command(epilog="Example: seedstation calibrate")
def calibrate(person: Person = None) -> None:
    """Measure the rig's scale, flat field and white balance."""
    with _steps_taken(person, needs_calibration=False) as steps:
        say(f"Calibrated {steps.calibrate().summary}.")


@app.command(epilog="Example: seedstation check --balance-g 500.02")
def check(
    balance_g: Annotated[
        str, typer.Option("--balance-g", metavar="G", help="The check weight, or `balance` to read it.")
    ],
    mat: Annotated[
        bool, typer.Option("--mat", help="Check only the balance, as lots on the printed mat need.")
    ] = False,
    sure: Sure = False,
    typed_as: Annotated[
        Text, text_option("G", "Correct the check whose reading was mistyped as this.", "--typed-as")
    ] = None,
    day: Annotated[str, text_option("DATE", "The day of that check; else today.", "--day")] = "",
    reason: Reason = "",
    person: Person = None,
) -> None:
    """Do the daily check of scale, colour, focus and the balance, or correct a mistyped reading."""
    from station.inspection.forms.checks import correction_form
    from station.inspection.rig.balance_check import check_balance, meant_reading
    from station.inspection.rig.calibration import CalibrationError

    if typed_as is not None:
        entered = {"grams": balance_g, "typed_g": typed_as, "day": day, "reason": reason}
        with records_for(person) as records:
            say(asking_again(partial(correction_form(records).submit, entered), sure))
        return
    if day or reason:
        raise typer.BadParameter("--day and --reason are for a correction, which needs --typed-as too.")
    if mat:
        with records_for(person) as records:
            say(asking_again(partial(check_balance, records, mass_given(balance_g)), sure))
        return
    with records_to_read() as records:
        try:
            weighed_g = asking_again(partial(meant_reading, records, mass_given(balance_g)), sure)
        except CalibrationError as error:
            raise typer.BadParameter(str(error), param_hint="--balance-g") from error
    with _steps_taken(person, needs_calibration=True) as steps:
        result = steps.check(weighed_g)
    say("Today's check is passed." if result.passed else "\n".join(["The check failed.", *result.faults]))
    raise typer.Exit(0 if result.passed else 1)
