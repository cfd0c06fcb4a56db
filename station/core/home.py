"""Where records, pictures and settings live."""

import os
from pathlib import Path

from platformdirs import user_data_path


def station_home() -> Path:
    """`SEEDSTATION_HOME`, or the platform's user data folder. It may not exist yet."""
    chosen = os.environ.get("SEEDSTATION_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("seedstation", appauthor=False)
