"""The bench page in Chromium, on a lot of 20,000 real seeds with 400 suspects, of which 3 are weedy.

Its other pages are then timed among 3,000 such lots.
"""

import statistics
import tempfile
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.common.commands import show
from benchmarks.common.paddy_plates import shrunk
from benchmarks.common.yardstick import DATA
from benchmarks.lab._bench_lot import copy_lot, poured_lot
from station.camera.simulated import cut_seeds
from station.inspection.lots.register import get_lot
from station.inspection.records.store import open_records
from station.inspection.review import decisions
from tests.browsers import MONITOR, TABLET, chromium, served

LOT = "L20000"
LOOK_MS = 550
MANY_LOTS = 3000
# From a key or a touch until the condition holds and the frame that shows it has been drawn.
TIMER = """condition => { window.taken = new Promise((resolve) => {
  let start = Infinity;
  const note = (event) => { start = Math.min(start, event.timeStamp); };
  for (const kind of ["keydown", "click"]) addEventListener(kind, note, { once: true, capture: true });
  new MutationObserver((_, observer) => {
    if (!document.querySelector(condition)) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now() - start));
  }).observe(document.body, { subtree: true, childList: true, attributes: true });
}); }"""

# From the start of a navigation until the page is whole, and the frame that shows it has been drawn.
ARRIVAL = """window.arrived = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!document.querySelector(location.pathname.endsWith("gallery") ? "#tiles[data-shown]"
    : location.pathname.includes("plates") ? "#plate[data-shown]" : "footer")) return;
  observer.disconnect();
  requestAnimationFrame(() => resolve(performance.now()));
}).observe(document, { subtree: true, childList: true, attributes: true }));"""
PAGES = (
    *(
        "/",
        "/?page=40",
        "/lots",
        "/lots?search=grower+7",
        f"/lots/{LOT}",
        f"/lots/{LOT}/plates/9",
        "/new-lot",
    ),
    *(f"/lots/{LOT}/edit", "/start", "/checks", "/teach", "/office", "/office/trail", "/people"),
)


def real_lot(records):
    """The seeds of one variety are used over and over. Three of another, darkened, stand in as weedy."""
    own, other = (
        [shrunk(each, 0.385) for each in cut_seeds(DATA / "paddy/test" / name, on_problem=print)]
        for name in ("BC-15", "TH3-5")
    )
    supply = cycle(own)
    plates = [list(islice(supply, 1000)) for _ in range(20)]
    for number, seed in zip((1, 8, 15), other, strict=False):
        plates[number][0] = replace(
            seed, pixels=(seed.pixels * (0.8, 0.62, 0.55)).astype("uint8"), weedy=True
        )
    return poured_lot(records, LOT, plates, simulated=False)


def timed(page, condition, action):
    """Give the ms that passed, and the ms of processor time that the server and the browser took together."""
    programs = [each for each in psutil.Process().children(recursive=True) if "node" not in each.name()]

    def used_ms():
        return 1000 * sum(sum(each.cpu_times()[:2]) for each in programs if each.is_running())

    page.evaluate(TIMER, condition)
    before = used_ms()
    action()
    return page.evaluate("window.taken"), used_ms() - before


def show_times(what, times, target=""):
    passed, used = (statistics.median(column) for column in zip(*times, strict=True))
    show(f"{what} ({used:.0f} ms of processor time)", f"{passed:.0f} ms", target)


def review(page, weedy_ids, touch):
    """Give the actions taken, the ms that each page and decision took, and the tiles on a full page."""
    actions, pages, decided = 0, [], []
    size = page.locator(".tile").count()
    while ids := page.eval_on_selector_all(".tile", "tiles => tiles.map((tile) => Number(tile.dataset.id))"):
        page.wait_for_timeout(LOOK_MS)
        for seed_id in weedy_ids.intersection(ids):
            tile = f".tile[data-id='{seed_id}']"
            (page.tap if touch else page.click)(tile)
            page.wait_for_timeout(LOOK_MS)
            press = (lambda: page.tap("#decisions .weedy")) if touch else lambda: page.keyboard.press("w")
            decided.append(timed(page, f"{tile}.find", press))
            page.wait_for_timeout(LOOK_MS)
            actions += 2
        press = (lambda: page.tap("#clear")) if touch else lambda: page.keyboard.press("Enter")
        pages.append(timed(page, f"#tiles[data-shown]:not(:has([data-id='{ids[0]}']))", press))
        actions += 1
    return actions, pages[:-1], decided, size


def arrival_ms(page, action):
    with page.expect_event("load"):
        action()
    return page.evaluate("window.arrived")


def time_pages(folder):
    print(f"\nAmong {MANY_LOTS:,} open lots, at 1920 × 1080: the first visit, and the median of five more")
    with served(folder) as address, chromium() as browser:
        page, origin = browser.new_page(**MONITOR), address.partition("/?")[0]
        page.add_init_script(ARRIVAL)
        page.goto(address)
        for path in PAGES:
            first, *later = (arrival_ms(page, partial(page.goto, origin + path)) for _ in range(6))
            show(path, f"{first:.0f} and {statistics.median(later):.0f} ms", "under 300 ms")


def main():
    with tempfile.TemporaryDirectory() as folder, open_records(Path(folder)) as records:
        weedy = {
            decisions.find_seed(records, LOT, tray, str(number)).id for tray, number in real_lot(records)
        }
        for name, device in (("1920 × 1080, mouse and keys", MONITOR), ("1180 × 820, touch", TABLET)):
            with served(folder) as address, chromium() as browser:
                lot = get_lot(records, LOT)
                print(f"\n{name}: {lot.seeds:,} seeds, {lot.waiting} suspects")
                page = browser.new_page(**device)
                page.add_init_script(ARRIVAL)
                page.goto(address.replace("/?", f"/lots/{LOT}?"))
                page.wait_for_timeout(3 * LOOK_MS)
                opened = arrival_ms(page, partial(page.click, "#go-gallery"))
                actions, pages, decided, size = review(page, weedy, device is TABLET)
                lot = get_lot(records, LOT)
                show(f"The first page of {size}", f"{opened:.0f} ms", "under 300 ms")
                show_times("Clearing, and the next page", pages)
                show_times("A decision", decided, "under 100 ms")
                show(
                    f"Actions to leave {lot.waiting} waiting and {lot.confirmed} weedy",
                    str(actions),
                    "under 25",
                )
                page.close()
                while decisions.undo(records, LOT).seed:
                    pass
        copy_lot(records, LOT, MANY_LOTS - 1)
        time_pages(folder)


if __name__ == "__main__":
    main()
