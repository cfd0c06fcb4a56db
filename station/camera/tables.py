"""The settings files' loader, for the field unit, which reaches `fixtures` only through its camera."""

from fixtures.errors import FixtureError
from fixtures.presets import CameraSettings
from fixtures.toml_files import Table, load_toml, save_toml

__all__ = ["CameraSettings", "FixtureError", "Table", "load_toml", "save_toml"]
