"""A real Chromium, and `seedstation serve` in a process of its own."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MONITOR = {"viewport": {"width": 1920, "height": 1080}}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
TABLET = {"viewport": {"width": 1180, "height": 820}, "has_touch": True, "is_mobile": True}
PHONE = TABLET | {"viewport": {"width": 320, "height": 568}}
PHONE_ON_ITS_SIDE = TABLET | {"viewport": {"width": 844, "height": 340}}
# The page does not clear a page or decide a seed that has only just come up.
MAY_CLEAR = "body:not([aria-busy], [data-held]) #clear[data-looked]"
MAY_DECIDE = "body:not([aria-busy], [data-held]) aside[data-looked] #seed[data-shown]"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@contextmanager
def served(home, *options, port=0):
    """Give the printed address. The server is killed, not stopped."""
    program = "from station.cli.app import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", program, "serve", "--no-browser", "--port", *map(str, (port, *options))],
        env=os.environ | {"SEEDSTATION_HOME": str(home)},
        cwd=Path(__file__).parents[1],
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()
