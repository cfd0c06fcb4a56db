"""Running a program as a user would, in a process of its own, and printing figures."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SEEDSTATION = ("-c", "from station.cli.app import main; main()")
SEEDFIELD = ("-c", "from field_module.cli.app import main; main()")

# A child starts out with its parent's peak memory, so a small process stands between the two.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Run(NamedTuple):
    seconds: float
    """Start-up included."""
    peak_mb: float
    lines: list[str]


def run_python(home: Path, *arguments: object, **variables: object) -> Run:
    environment = os.environ | {"SEEDSTATION_HOME": str(home)} | {k: str(v) for k, v in variables.items()}
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    *lines, peak_bytes = done.stdout.splitlines()
    return Run(seconds, int(peak_bytes) / 1e6, lines)


def run_command(home: Path, *arguments: object) -> Run:
    return run_python(home, *SEEDSTATION, *arguments)


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def show(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<62}{figure:>12}   {target and 'target: '}{target}", flush=True)
