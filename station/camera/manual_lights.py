"""Lights that a person switches, or that belong to a scanner."""

from station.camera.contract import Lights


class ManualLights(Lights):
    name = "Manual lights"
    switchable = False

    def open(self) -> None:
        """There is nothing to connect."""

    def close(self) -> None:
        """The operator turns them off."""

    def switch(self, front_percent: int, back_percent: int) -> None:
        """The operator switches them; the brightness of each frame shows whether that was done."""
