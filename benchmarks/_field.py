"""Training field models as a user would, and scoring them."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks._yardstick import DATA
from field_module.models import load_field_model
from station.core.learning.scores import score_model

_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)
os.environ["SEEDSTATION_HOME"] = str(SCRATCH / "home")  # So that no cached feature shortens a training.


def trained(recipe, data, *options):
    """The model, and the seconds that the whole command took."""
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need the public data in {DATA}.")
    path, start = SCRATCH / "trained.model", time.perf_counter()
    command = [sys.executable, "-c", "from field_module.cli.app import main; main()"]
    done = subprocess.run(
        [*command, "train", recipe, data, "-o", path, *options], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    seconds = time.perf_counter() - start
    return load_field_model(path), seconds


def samples_for(model, folder):
    core = model.core
    return core.recipe.load_samples(folder, features=core.manifest.feature_set, extras=core.extras)


def scored(model, folder):
    return score_model(model.core, samples_for(model, folder))


def balanced(scores):
    low, high = scores.intervals["balanced_accuracy"]
    return f"{scores.balanced_accuracy:.2%} ({100 * low:.1f} to {100 * high:.1f}, n = {scores.samples})"
