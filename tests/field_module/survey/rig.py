"""What the survey's tests share: a model that needs no training, small passes, and stand-ins for devices."""

import csv
import os
import select
import struct
import threading
import time
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from field_module.segmentation.green import find_green_plants
from field_module.survey.options import SurveyOptions
from field_module.survey.plants.field_watch import FieldWatch
from field_module.survey.recognition.trained import TrainedRecogniser
from field_module.survey.running import Survey
from field_module.survey.settings import UnitSettings
from field_module.survey.simulation.drawing import PX_PER_M, PlantCutout, draw_soil
from field_module.survey.simulation.passes import Bed, Drive, Planted, SimulatedPass, sow
from field_module.survey.sources.contract import Capture, FrameSource

SIZE_PX = (320, 240)
COLOURS = {
    "crop": (30, 130, 50),
    "grass": (100, 170, 50),
    "broadleaf": (65, 150, 50),
    "unknown": (150, 230, 50),
}

field_is_known = patch.object(FieldWatch, "wants_plants", False)
"""A decorator for a test of a handful of plants, which then stand for the middle of a pass."""


class ByColour(TrainedRecogniser):
    """Real segmentation. The class is read off the plant's red, so the truth is never in doubt."""

    classes, context_px = ("broadleaf", "crop", "grass"), 0

    def __init__(self, simulated=False, roles=None, *, roles_stored=True, chance=0.98, **extras):
        self.manifest = SimpleNamespace(scores=None, recipe="weed-type", simulated=simulated, sha256="0" * 64)
        self.core, self.summary = SimpleNamespace(extras=extras), "by colour"
        self.roles = roles or {name: name for name in self.classes}
        self.roles_stored, self.spray_threshold = roles_stored, 0.9
        self.classified, self.chance = 0, chance
        super().__init__(self)

    def find_regions(self, frame, quick):
        return find_green_plants(frame)

    def classify(self, frame, plants, simulated=False):
        self.classified += len(plants)
        reds = [np.median(frame[plants.window(i)][plants.mask(i)][:, 0]) for i in range(len(plants))]
        labels = np.array([min(COLOURS, key=lambda name: abs(COLOURS[name][0] - red)) for red in reds])
        chances = np.where(labels[:, None] == self.classes, self.chance, (1 - self.chance) / 2)
        return SimpleNamespace(labels=labels, probabilities=chances, oddness=0.3 + (labels == "unknown"))


def disc(label, radius_m=0.03):
    radius = round(radius_m * PX_PER_M)
    y, x = np.mgrid[-radius - 4 : radius + 5, -radius - 4 : radius + 5]
    pixels = np.empty((*x.shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = COLOURS[label], 255 * (np.hypot(x, y) <= radius)
    return PlantCutout(pixels, label)


def unit_with(**tables):
    usual = {"camera": {"height_m": 1.0, "view_deg": 60}, "nozzles": {"lanes": 8, "boom_behind_m": 0.8}}
    return UnitSettings.model_validate(
        {name: usual.get(name, {}) | tables.get(name, {}) for name in usual | tables}
    )


@cache
def soil(seed=0):
    """Smooth enough for a small frame to sample it without noise."""
    return cv2.blur(draw_soil(np.random.default_rng(seed)), (3, 3))


def field(drive=None, unit=None, fps=15, labels=("grass", "broadleaf"), crop=True, plants=None):
    driven = SimulatedPass(drive or Drive(5, stop_s=(2, 2.6)), unit or unit_with(), soil(), SIZE_PX, fps)
    rng = np.random.default_rng(1)
    length_m = driven.length_m - driven.unit.nozzles.boom_behind_m - 0.2
    if plants is None:
        row = (lambda: disc("crop", 0.045)) if crop else None
        driven.plants = sow(rng, Bed(length_m, 0.95, 0.04), row, lambda _: disc(rng.choice(labels)))
    else:
        driven.plants = [Planted(cutout, place) for cutout, place in plants]
    return driven


class Frames(FrameSource):
    """Frames from memory. `each` may be a function that gives them anew."""

    name = "frames"

    def __init__(self, each, fps=15):
        self.each, self.fps = each, fps

    def captures(self, on_problem, stopped):
        for index, frame in enumerate(self.each() if callable(self.each) else self.each):
            if stopped():
                return
            yield Capture(index + 1, index / self.fps, frame)


def survey(folder, driven, model=None, frames=None, rate_hz=5.0, lost_s=(0, 0), gps=True, **options):
    log = folder.with_suffix(".nmea")
    driven.write_log(log, rate_hz, lost_s)
    source = Frames(driven.frames if frames is None else frames, driven.fps)
    return Survey(
        source, model or ByColour(), folder, driven.unit, str(log) if gps else None, SurveyOptions(**options)
    ).run()


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sentence(body):
    checksum = 0
    for byte in body.encode():
        checksum ^= byte
    return f"${body}*{checksum:02X}\r\n".encode()


class Wire:
    """A pty: the product opens `port`, and the test plays the device."""

    def __init__(self):
        pty, tty = pytest.importorskip("pty"), pytest.importorskip("tty")
        self.ours, self._theirs = pty.openpty()
        tty.setraw(self._theirs)
        self.port = os.ttyname(self._theirs)

    def send(self, content):
        while content:
            content = content[os.write(self.ours, content) :]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.ours)
        os.close(self._theirs)


def _crc(frame):
    """From the Modbus over serial line specification, section 6.2.2."""
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return struct.pack("<H", crc)


class RelayBoard(Wire):
    """Obeys functions 5 and 15. `deaf` neither obeys nor confirms; `unanswered` replies are lost.

    With `timed` it has the "flash on" of Waveshare's Modbus RTU Relay. With `strict` it refuses other coils.
    """

    def __init__(self, timed=False, strict=False):
        super().__init__()
        self.timed, self.strict, self.off_at, self.units = timed, strict or timed, {}, set()
        self.open, self.changes = set(), []
        self.deaf, self.unanswered, self.heard = False, 0, 0
        self._running, self._ignored = True, 0
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        unread = b""
        while self._running:
            self.open = self.open - {coil for coil, at in self.off_at.items() if at < time.monotonic()}
            if select.select([self.ours], [], [], 0.01)[0]:
                unread += os.read(self.ours, 256)
            while len(unread) >= 8 and len(unread) >= (size := 8 if unread[1] == 5 else 9 + unread[6]):
                frame, unread = unread[:size], unread[size:]
                self.heard += 1
                if self.deaf:
                    self._ignore()
                elif _crc(frame[:-2]) == frame[-2:]:
                    self._obey(frame)

    def _ignore(self):
        """Silence meets a command, its repeat and the first try to close. Noise fails the rest at once."""
        self._ignored += 1
        if self._ignored > 3:
            self.send(bytes(8))

    def _obey(self, frame):
        first, value = struct.unpack(">HH", frame[2:6])
        self.units.add(frame[0])
        self.off_at.pop(first % 0x200, None)
        if self.timed and 0x200 <= first < 0x208:
            first -= 0x200
            self.off_at[first] = time.monotonic() + value / 10
        elif self.strict and first >= 8:
            refusal = bytes([frame[0], 0x85, 2])
            self.send(refusal + _crc(refusal))
            return
        count, bits = (1, value > 0) if frame[1] == 5 else (value, int.from_bytes(frame[7:-2], "little"))
        coils = set(range(first, first + count))
        now = self.open - coils | {coil for coil in coils if bits >> coil - first & 1}
        if now != self.open:
            self.changes.append((time.monotonic(), now))
        self.open = now
        if self.unanswered:
            self.unanswered -= 1
        else:
            self.send(frame[:6] + _crc(frame[:6]))

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        super().__exit__()
