import gc
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from sqlalchemy import create_engine, event

from tests.clocks import move_to_noon

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"

move_to_noon()
if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers fill the cores already, and the libraries' idle threads would spin on them.
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
# The libraries hold a million objects, which Python would walk again and again.
gc.set_threshold(50_000)
# No command that a test starts may leave a process behind.
os.environ["SEEDSTATION_COMPILE_AHEAD"] = "0"

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, so that a seeded test would
# get other examples in another order of tests.
providers._get_local_constants = lambda: providers._local_constants


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # Or they would be walked several times more as the process ends.


@pytest.fixture(scope="session", autouse=True)
def quick_records():
    """Compile each SQL statement once, and do not wait for the disk. Other processes still do as users' do.

    SQLAlchemy keeps compiled SQL for each engine and dialect, and every test and command opens its own.
    Syncing guards only against a power cut, which no test can bring about.
    """
    with create_engine("sqlite://").connect() as first:
        dialect, statements = first.dialect, {}

    def quick_engine(url, **options):
        engine = create_engine(url, **options)
        if engine.name == "sqlite":
            engine.dialect = dialect
            engine.update_execution_options(compiled_cache=statements)
            event.listen(engine, "checkout", lambda sqlite, *_: sqlite.execute("PRAGMA synchronous = OFF"))
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("db.database.create_engine", quick_engine)
        patch.setattr(os, "fsync", os.fstat)  # It still refuses a closed file.
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the real records."""
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the public pictures in ../shared/data are absent")
    return SHARED / "data"


def _command(name, package):
    @pytest.fixture(name=name)
    def command(monkeypatch, capsys):
        """Run the command in this process, through the same entry point as the installed script."""

        def run(*arguments):
            monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
            capsys.readouterr()
            with pytest.raises(SystemExit) as stop:
                import_module(f"{package}.cli.app").main()
            return subprocess.CompletedProcess(sys.argv, stop.value.code or 0, *capsys.readouterr())

        return run

    return command


seedstation, seedfield = _command("seedstation", "station"), _command("seedfield", "field_module")
