"""People at the page in a real Chromium, whose server answers late."""

import pytest
from playwright.sync_api import expect

from station.inspection.lots.register import open_lot
from station.inspection.records.store import change_lab
from station.inspection.review import decisions, gallery, picking
from tests import lab
from tests.browsers import CHROMIUM, LAPTOP, MAY_CLEAR, MAY_DECIDE, chromium
from tests.clocks import PATIENCE_S
from tests.station.web.servers import Line, serving

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running


@pytest.fixture
def line():
    return Line()


@pytest.fixture
def arrive(browser, ready, line):
    """Give a function that opens an address. No page may fail, or ask another server for anything."""
    with serving(ready, line, model=lab.model()) as server:
        people = []

        def opened(path="/", device=LAPTOP):
            people.append(Analyst(browser, server.gate.single_address(path), device))
            return people[-1]

        yield opened
        for each in people:
            each.leave()


class Analyst:
    """One works by keys alone, or by touch alone."""

    def __init__(self, browser, address, device=LAPTOP):
        self.page, self.touch, self.faults = browser.new_page(**device), "has_touch" in device, []
        self.page.set_default_timeout(1000 * PATIENCE_S)
        self.origin = "/".join(address.split("/")[:3])
        self.page.on("pageerror", self.faults.append)
        self.page.on(
            "request", lambda asked: asked.url.startswith((self.origin, "data:")) or self.faults.append(asked)
        )
        self.page.goto(address)

    def go(self, path):
        self.page.goto(self.origin + path)

    def see(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def wait(self, selector):
        self.page.wait_for_selector(selector, state="attached")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def do(self, key, selector):
        self.wait("body:not([data-held])")
        self.page.tap(selector) if self.touch else self.press(key)

    def open(self, key, selector):
        with self.page.expect_event("load"):
            self.do(key, selector)

    def follow(self, name, within="main"):
        link = self.page.locator(within).get_by_role("link", name=name).first
        with self.page.expect_event("load"):
            link.tap() if self.touch else link.press("Enter")

    def decide(self, key):
        self.wait(MAY_DECIDE)
        self.do(key, f"#decisions [data-key={key}]")

    def clear(self):
        self.wait(MAY_CLEAR)
        self.do("Enter", "#clear")

    def choose(self, seed, number, within="#tiles"):
        self.wait(MAY_DECIDE)
        self.page.tap(f"{within} [data-id='{seed.id}']") if self.touch else self.page.keyboard.type(
            str(number)
        )
        self.wait(f"#seed[data-shown='{seed.id}']")

    def fill(self, **texts):
        for name, text in texts.items():
            self.page.fill(f"form [name={name}]", text)
        button = self.page.locator("form[method=post] .main")
        button.tap() if self.touch else button.press("Enter")

    def answer(self, **texts):
        with self.page.expect_event("load"):
            self.fill(**texts)

    def tiles(self):
        self.wait("body:not([data-held]) #tiles[data-shown]")
        return self.page.eval_on_selector_all(
            ".tile", "tiles => tiles.map((tile) => Number(tile.dataset.id))"
        )

    def send(self, *paths, button="#send"):
        self.page.set_input_files(f"{button} input", paths)

    def leave(self):
        self.page.close()
        assert self.faults == []


def poured_lot(records, name="L1", plates=3, **details):
    """Plates on which every seed goes to review, in picking order. The first seed is weedy."""
    change_lab(records, spot_check_share=1)
    first = 10 * open_lot(records, name, **lab.DETAILS | details).id
    for number in range(plates):
        lab.take(records, name, first + number, weedy=number == 0)
    return picking.read_seeds(records, name, gallery.browse(records, name, gallery.Browsing()).ids)


def decisions_in(records, lot="L1"):
    return {seed.id: seed.decision for seed in decisions.queue(records, lot, decided=True) if seed.decision}
