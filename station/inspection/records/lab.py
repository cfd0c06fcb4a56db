"""The lab's own details and rules, kept in `lab.toml`."""

import platform
from pathlib import Path
from typing import Literal

from pydantic import Field

from fixtures.toml_files import Table, load_toml

LAB_FILE = "lab.toml"


class LabSettings(Table):
    format: int = Field(default=1, ge=1, le=1)
    name: str = Field(default="", max_length=120)
    address: str = Field(default="", max_length=240)
    contact: str = Field(default="", max_length=160)
    # Where the tests are done, if not at the address.
    place: str = Field(default="", max_length=240)
    # A picture file, from the home folder.
    logo: str = ""
    paper: Literal["A4", "Letter"] = "A4"
    printer: str = ""
    # This station's name in the records; the computer's name if empty.
    station: str = ""
    scheme: str = "philippines"
    spot_check_share: float = Field(default=0.0, ge=0, le=1)
    min_sensitivity: float = Field(default=0.9, gt=0, le=1)
    # 59 of 59 is the least that shows a sensitivity of 95% with 95% confidence.
    min_validation_seeds: int = Field(default=59, ge=1)
    # The balance's make and serial or asset number, as reports name it.
    balance: str = Field(default="", max_length=120)
    # With a port, masses can be read from the balance. A baud of 0 and no framing are its maker's usual ones.
    balance_port: str = ""
    balance_protocol: Literal["mt-sics", "ohaus", "a&d"] = "mt-sics"
    balance_baud: int = Field(default=0, ge=0, le=1_000_000)
    balance_framing: str = Field(default="", pattern="^([78][NEO][12])?$")
    # The lab's own written procedure, if it has one.
    method_number: str = Field(default="", max_length=60)
    method_version: str = Field(default="", max_length=30)
    # The station says so when work has gone this long with no backup.
    backup_days: int = Field(default=7, ge=1, le=365)
    # With accounts, the screen and the bench page sign out a person who has done nothing for this long.
    idle_minutes: int = Field(default=15, ge=1, le=720)
    check_weight_g: float = Field(default=500.0, gt=0)
    check_weight_tolerance_g: float = Field(default=0.1, gt=0)

    @property
    def station_name(self) -> str:
        """Give this station's name in the records."""
        return self.station or platform.node() or "station"


def load_lab(home: Path) -> LabSettings:
    """Read a home's lab settings, or give the defaults if it has none."""
    return load_toml(home / LAB_FILE, LabSettings) if (home / LAB_FILE).exists() else LabSettings()
