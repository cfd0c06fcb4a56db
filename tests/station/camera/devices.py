"""Stand-ins for hardware. None of them touches the network or a real port."""

import os
import select
import threading
from pathlib import Path

import pytest


def virtual_producer():
    genicam = pytest.importorskip("genicam")
    pytest.importorskip("harvesters")
    return Path(genicam.__file__).with_name("viky.cti")


class Controller:
    """Plays a light controller on a pty. `answer` turns a command into its reply."""

    def __init__(self, answer):
        pty = pytest.importorskip("pty")
        self._ours, self._theirs = pty.openpty()
        self.port = os.ttyname(self._theirs)
        self.answer = answer
        self.heard = []
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while self._plugged:
            if select.select([self._ours], [], [], 0.01)[0]:
                command = os.read(self._ours, 64)
                self.heard.append(command)
                os.write(self._ours, self.answer(command))

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            os.close(self._ours)
            os.close(self._theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()
