"""What the benchmarks of lots and records share."""

import os
import subprocess
import sys
import time
from pathlib import Path

# A child starts out with its parent's peak memory, so a small process stands between the two.
_LAUNCHER = """
import resource, subprocess, sys
command = [sys.executable, "-c", "from station.cli.app import main; main()", *sys.argv[1:]]
subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def run_command(home: Path, *arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of a `seedstation` command, start-up included."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, arguments)],
        env=os.environ | {"SEEDSTATION_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stdout) / 1e6


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def show(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<62}{figure:>12}   {target and 'target: '}{target}", flush=True)
