"""Draw the manual's pictures from simulated data: `python -m docs.make_pictures [NAME...]`.

It needs the extra `test`, Chromium, and the font DejaVu Sans Mono.
"""

import asyncio
import io
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageDraw, ImageFont

from benchmarks.lab._bench_lot import poured_lot
from fixtures.simulator.brown_rice import broken, dehull
from fixtures.simulator.pouring import pour
from fixtures.simulator.scene import Optics, Placed, Scene, render
from fixtures.simulator.seeds import draw_seed, with_awn
from station.core import measure
from station.core.overlays import draw_overlay
from station.core.segmentation.finder import look, zoom_for
from station.core.segmentation.networks import CHANCES
from station.inspection.demo import prepare_demo
from station.inspection.demo_lots import run_demo
from station.inspection.demo_workstation import demo_workstation
from station.inspection.records.store import open_records
from station.inspection.review import decisions
from station.inspection.workstation import Workstation
from station.web.addresses import lot_address
from tests import mats
from tests.browsers import MAY_CLEAR, MONITOR, chromium, served
from tests.station.tui.pilots import operating

FOLDER = Path(__file__).with_name("pictures")
LOT = "L2041"
INK, GREY, PALE, BLUE, RED, LIGHT = "#1d2530", "#68727e", "#dfe3e8", "#0a62c9", "#c8102e", "#fff3bf"
CELL_PX = (9, 18)


def write(pen, place, text, anchor="lm", colour=INK, size=21):
    font = ImageFont.truetype(str(files("font_source_sans_pro") / "files/SourceSansPro-Regular.ttf"), size)
    pen.text(place, text, colour, font, anchor)


def point_out(pen, target, place, text, colour=INK):
    """Write a label at `place`, with a line to what it names."""
    pen.line((target, place), colour, 1)
    to_right = place[0] > target[0]
    write(pen, (place[0] + (8 if to_right else -8), place[1]), text, "lm" if to_right else "rm", colour)


def rig():
    picture = Image.new("RGB", (1060, 550), "white")
    pen = ImageDraw.Draw(picture)
    for side in (-1, 1):
        pen.polygon([(470 + 190 * side, 230), (470 - 130 * side, 420), (470 + 130 * side, 420)], LIGHT)
    for side in (-1, 1):
        pen.line((470, 170, 470 + 140 * side, 420), BLUE, 1)
        pen.circle((470 + 190 * side, 230), 22, "#ffd43b", INK, 2)
    for box in ((200, 500, 700, 520), (210, 40, 228, 500), (228, 70, 425, 86)):
        pen.rectangle(box, GREY)
    pen.rounded_rectangle((425, 35, 515, 120), 8, INK)
    pen.rectangle((445, 120, 495, 170), GREY, INK, 2)
    pen.rectangle((310, 450, 630, 500), "#ffd43b", INK, 2)
    pen.rectangle((330, 420, 610, 446), PALE, INK, 2)
    for x in range(366, 600, 52):
        pen.ellipse((x - 18, 414, x + 18, 430), "#96502c" if x == 522 else "#c49c4e", INK)
    point_out(pen, (515, 75), (730, 75), "Camera, looking straight down")
    point_out(pen, (495, 145), (730, 145), "Lens, with focus ring and iris")
    point_out(pen, (682, 230), (730, 230), "Front light, for colour")
    point_out(pen, (610, 430), (730, 400), "Holder, with a seed in each well")
    point_out(pen, (630, 475), (730, 475), "Back light, for outlines")
    point_out(pen, (210, 300), (140, 300), "Stand")
    return picture


def segmentation():
    rng = np.random.default_rng(3)
    seeds = [draw_seed(rng, index == 0, 10) for index in range(11)]
    seeds += [broken(draw_seed(rng, False, 10), 0.35)]
    poured = pour(rng, seeds, 0.5, (480, 290)).seeds
    awned = Placed(with_awn(draw_seed(rng, False, 10), 1.5, (150, 92, 52), 0.05), 170, 320, -4)
    scene = Scene((*poured, awned), size_px=(480, 360), px_per_mm=10)
    frame = render(scene, optics=Optics(falloff=0.3, tint=(1, 0.97, 0.9)))
    kernels = measure(frame)
    maps = look(frame, zoom_for(frame.shape, float(np.median(kernels.widths_px))))
    steps = {
        "The picture": frame,
        "The contrast with the ground": cv2.normalize(
            kernels.ground.contrast, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
        ),
        "The finder's things and cores": (100 * CHANCES[maps.thing] + 155 * CHANCES[maps.core]).astype(
            np.uint8
        ),
        "The outlines": draw_overlay(frame, kernels),
    }
    picture = Image.new("RGB", (980, 810), "white")
    for index, (title, step) in enumerate(steps.items()):
        x, y = 500 * (index % 2), 410 * (index // 2)
        picture.paste(Image.fromarray(step).resize((480, 360)), (x, y + 36))
        write(ImageDraw.Draw(picture), (x, y + 16), title)
    return picture


def features():
    px_per_mm, middle_y = 64, 200
    seed = with_awn(draw_seed(np.random.default_rng(5), False, px_per_mm), 0.3, (150, 92, 52), 0)
    frame = render(Scene((Placed(seed, 440, middle_y),), size_px=(1000, 430), px_per_mm=px_per_mm))
    kernels = measure(frame, features="extended", mm_per_px=1 / px_per_mm)
    value = dict(zip(kernels.names, kernels.features[0], strict=True))
    mask = np.zeros(frame.shape[:2], np.uint8)
    left, top, width, height = kernels.boxes[0]
    mask[top : top + height, left : left + width] = kernels.mask(0)
    frame[mask == 0] = 255
    picture = Image.fromarray(frame)
    pen = ImageDraw.Draw(picture)
    # The body is where the seed is at least a fifth of its greatest width.
    start, end = np.flatnonzero(mask.sum(axis=0) >= mask.sum(axis=0).max() / 5)[[0, -1]]
    for x in np.linspace(start, end, 41)[1::2].astype(int):
        for y in np.flatnonzero(mask[:, x])[[0, -1]]:
            pen.circle((x, y), 4, BLUE)
    for x in np.linspace(start, end, 8)[1:-1].astype(int):
        pen.line([(x, y) for y in np.flatnonzero(mask[:, x])[[0, -1]]], "white", 2)
    pen.line((start, middle_y, end, middle_y), INK, 1)
    bottom = top + height
    for line in ((start, bottom + 40, end, bottom + 40), (start - 25, top, start - 25, bottom)):
        pen.line(line, RED, 3)
    pen.line((end + 4, bottom + 40, left + width, bottom + 40), GREY, 3)
    write(pen, ((start + end) / 2, bottom + 62), f"Body length, {value['body_length_mm']:.1f} mm", "mm", RED)
    write(pen, (start - 35, middle_y - 12), "Width,", "rm", RED)
    write(pen, (start - 35, middle_y + 12), f"{value['body_width_mm']:.1f} mm", "rm", RED)
    write(pen, ((end + left + width) / 2, bottom + 62), "Awn", "mm", GREY)
    write(pen, (start, 40), "Shape: each flank's distance from the axis, at 20 places", colour=BLUE)
    write(
        pen,
        (start, 72),
        "Colour: the whole seed, and seven zones along it. Texture: the hull's ribs and specks.",
    )
    return picture.crop((0, 0, 1000, bottom + 95))


def mat():
    rng = np.random.default_rng(8)
    kernels = [dehull(draw_seed(rng, False, 10), rng, float(index < 3)) for index in range(600)]
    sheet = mats.laid(pour(rng, kernels, 0.1, (2400, 1600)).seeds, blue=True)
    phone = mats.Phone((1100, 825), tilt_deg=8, towards_deg=20, turn_deg=2, dimmest=0.85, blur_px=0.3)
    return Image.fromarray(mats.photograph(sheet, phone))


def store_lot(records):
    """Store four plates, decide all but two of their weedy seeds, and give those two."""
    rng = np.random.default_rng(4)
    plates = [[draw_seed(rng, index < weedy, 10) for index in range(500)] for weedy in (2, 0, 0, 2)]
    weedy = poured_lot(records, LOT, plates, simulated=True)
    seeds = [decisions.find_seed(records, LOT, tray, str(number)) for tray, number in weedy]
    for seed in seeds[3:]:
        decisions.decide(records, seed.id, "weedy")
    return seeds[:2]


def bench():
    with open_records() as records, served(records.home) as address, chromium() as browser:
        first, second = store_lot(records)
        page = browser.new_page(**MONITOR)
        origin = address.partition("/?")[0]
        page.request.get(address)
        page.request.post(f"{origin}/sign-in", form={"name": "Analyst"})
        page.goto(origin + lot_address(LOT, "/gallery"))
        page.wait_for_selector(MAY_CLEAR)
        page.click(f".tile[data-id='{first.id}']")
        page.keyboard.press("w")
        page.wait_for_selector(".tile.find")
        page.click(f".tile[data-id='{second.id}']")
        page.wait_for_selector(f"#seed[data-shown='{second.id}']")
        page.get_by_text("2 finds").wait_for()
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def start():
    with tempfile.TemporaryDirectory() as home, served(home) as address, chromium() as browser:
        page, origin = browser.new_page(viewport={"width": 1000, "height": 560}), address.partition("/?")[0]
        page.request.get(address)
        page.request.post(f"{origin}/sign-in", form={"name": "A. Name"})
        page.request.post(f"{origin}/start/lab", form={"name": "Seed Lab", "address": "2 Mill Road"})
        page.goto(origin, wait_until="load")
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


async def terminal(station, lot, *steps):
    """Press each (key, text that it brings up), and paint the screen's cells."""
    columns, rows = 140, 38
    async with operating(station, lot, (columns, rows)) as operator:
        for key, text in steps:
            await operator.press(key, see=text)
        await asyncio.sleep(3)
        lines = operator.app.screen._compositor.render_strips()
    wide, high = CELL_PX
    picture = Image.new("RGB", (columns * wide, rows * high))
    pen = ImageDraw.Draw(picture)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]
    for row, line in enumerate(lines):
        cells = [(letter, segment.style) for segment in line for letter in segment.text]
        for column, (letter, style) in enumerate(cells):
            x, y = column * wide, row * high
            ink, paper = (each.get_truecolor().hex if each else INK for each in (style.color, style.bgcolor))
            pen.rectangle((x, y, x + wide, y + high), paper)
            if letter == "▀":
                pen.rectangle((x, y, x + wide, y + high // 2 - 1), ink)
            else:
                pen.text((x, y), letter, ink, fonts[bool(style.bold)])
    return picture


def screen():
    demo = prepare_demo()
    with demo.records, closing(demo_workstation(demo)) as station:
        return asyncio.run(terminal(station, demo.lot, ("space", "Plate 1 stored")))


def review():
    with open_records(person="Analyst") as records, closing(Workstation(records)) as station:
        store_lot(records)
        station.change(camera={"driver": "simulator"}, poured=True)
        return asyncio.run(terminal(station, LOT, ("f4", "to pick"), ("g", "Enter clears the rest")))


def first_page(path, width_px):
    page = pypdfium2.PdfDocument(path.read_bytes())[0]
    return page.render(scale=width_px / page.get_width()).to_pil().convert("RGB")


def report():
    demo = prepare_demo()
    with demo.records:
        return first_page(run_demo(demo)[-1], 900)


def field_map():
    folder = Path(os.environ["SEEDSTATION_HOME"])
    program = "from field_module.cli.app import main; main()"
    subprocess.run([sys.executable, "-c", program, "demo", "-o", folder], check=True)
    return first_page(folder / "report.pdf", 1000).crop((50, 20, 950, 835))


PICTURES = {
    "rig.png": rig,
    "segmentation.jpg": segmentation,
    "features.png": features,
    "mat.jpg": mat,
    "bench.png": bench,
    "start.png": start,
    "screen.png": screen,
    "review.png": review,
    "report.png": report,
    "field-map.png": field_map,
}


def main(names):
    paths = {Path(name).stem: FOLDER / name for name in PICTURES}
    if unknown := set(names) - set(paths):
        sys.exit(f"There is no picture {', '.join(unknown)}. Choose from: {', '.join(paths)}.")
    for path in map(paths.get, names or paths):
        with tempfile.TemporaryDirectory() as home:
            os.environ |= {"SEEDSTATION_HOME": home, "SEEDSTATION_PICTURES": "blocks"}
            picture = PICTURES[path.name]()
        if path.suffix == ".png":
            picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
        picture.save(path, optimize=True, quality=80)
        print(f"{path.name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main(sys.argv[1:])
