"""The table of commands. Each imports its heavy libraries when it runs, so `--help` is instant."""

import typer

from db.errors import RecordsError
from fixtures.errors import FixtureError
from reports.errors import ReportError
from station.cli import certify, demo, lots, models, office, review, seeds
from station.core.console.output import run
from station.core.errors import StationError

app = typer.Typer(
    help="Find weedy rice in seed lots.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (demo, seeds, models, lots, review, certify, office):
    app.add_typer(commands.app)


def main() -> None:
    run(app, StationError, FixtureError, RecordsError, ReportError)
