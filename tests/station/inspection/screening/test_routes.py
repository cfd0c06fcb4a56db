"""The same files in the same order give the same queue, by every route."""

import math
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from db import queries
from db.tables import Kernel, Tray
from fixtures.simulator.scene import render
from station.core import measure
from station.core.learning.samples import Samples
from station.core.learning.training import train
from station.inspection.capture import LotCapture
from station.inspection.lots.register import find_lot, open_lot
from station.inspection.records.store import change_lab
from station.inspection.review import decisions
from station.inspection.screening.folders import screen_files
from station.inspection.screening.inbox import Inbox
from station.inspection.screening.intake import Intake
from station.inspection.screening.rescreening import screen_again
from station.inspection.workstation import Workstation
from tests import lab
from tests.factors import brown_rice
from tests.planting import Planted, plant
from tests.station.core.models.screening.plates import PX_PER_MM, library_model, plate


@cache
def variety_model():
    seeds = lab.known_seeds(1000)
    return train(replace(seeds, labels=np.where(seeds.labels == "weedy", "Black", "Straw")))


MODELS = {
    "ranking": None,
    "dehulled": None,
    "fixed": lab.model,
    "variety": variety_model,
    "library": library_model,
}


def by_command(records, model, files):
    screen_files(Intake(records, "L", model), files)


def by_a_command_for_each(records, model, files):
    for file in files:
        by_command(records, model, [file])


def by_page(records, model, files):
    inbox = Inbox(model)
    for file in files:
        inbox.take(records, "L", file, "image.png")


def by_terminal(records, model, files):
    with closing(Workstation(records)) as station:
        station.change(camera={"driver": "folder", "path": str(files[0].parent)}, poured=True)
        station.connect()
        station.adopt(model)
        capture = LotCapture(station, "L")
        for _ in files:
            capture.take()
            # What an analyst finds along the way must change nothing either.
            for turn, suspect in enumerate(capture.waiting()):
                decisions.decide(records, suspect.id, "cultivated" if turn else "weedy")


def by_rescreening(records, model, files):
    by_command(records, None, files)
    screen_again(records, "L", model)


def by_a_model_halfway(records, model, files):
    by_command(records, None, files[:1])
    by_command(records, model, files)


def queue_by(route, model, frames, **details):
    with tempfile.TemporaryDirectory() as folder, lab.open_lab(Path(folder, "home")) as records:
        files = [Path(folder, f"lot/{number:02}.png") for number in range(len(frames))]
        for file, frame in zip(files, frames, strict=True):
            write_scan(file, frame)
        change_lab(records, spot_check_share=0.05)
        open_lot(records, "L", mass_g=500, **details)
        route(records, model, files)
        with records.db.read() as session:
            rows = queries.select_kernels(find_lot(session, "L"), Tray.number, Kernel.number, Kernel.review)
            return [tuple(row) for row in session.execute(rows.where(Kernel.review.is_not(None)))]


def write_scan(file, frame):
    """The page takes no scale but a file's own."""
    about = PngInfo()
    about.add_text("Software", "VueScan")
    about.add_text("Seedstation-Simulated", "yes")
    file.parent.mkdir(exist_ok=True)
    Image.fromarray(frame).save(file, dpi=(25.4 * PX_PER_MM,) * 2, pnginfo=about, compress_level=0)


@pytest.mark.parametrize("screen", MODELS)
@settings(max_examples=2)
@given(st.lists(st.tuples(st.sampled_from([6, 15, 40]), st.integers(0, 2)), min_size=2, max_size=5))
@example([(15, 1), (15, 0), (6, 1), (40, 2), (15, 1)])
def test_each_route_gives_the_same_queue(screen, plates):
    model = MODELS[screen] and MODELS[screen]()
    frames = [
        render(brown_rice(n, brown=good, red=weedy))
        if screen == "dehulled"
        else plate(n, stubby=weedy, Jasmine=good)
        for n, (good, weedy) in enumerate(plates)
    ]
    routes = [
        by_a_command_for_each,
        by_page,
        by_terminal,
        *([by_rescreening, by_a_model_halfway] if model else []),
    ]

    first, *others = (
        queue_by(each, model, frames, dehulled=screen == "dehulled") for each in (by_command, *routes)
    )

    assert dict(zip(routes, others, strict=True)) == dict.fromkeys(routes, first)
    assert first or not any(weedy for _, weedy in plates)


def test_a_doubt_outlasts_the_rankings_flag_when_a_model_takes_its_place(records):
    # The seed at the rim is the oddest of its plate, and the model was taught that such seeds are good.
    frame, place = plant(Planted((180, 143, 72), 0.85, 1.25, place="against a rim"))
    good = measure(frame)
    weedy = lab.known_seeds(1000).take(lab.known_seeds(1000).labels == "weedy")
    table = np.concatenate([*[good.features] * 3, weedy.features])
    labels = np.array(["cultivated"] * 3 * len(good) + ["weedy"] * len(weedy))
    model = train(
        Samples(table, labels, np.arange(len(table)).astype(str), "rgb", good.columns, simulated=True)
    )
    open_lot(records, "L", mass_g=500)
    lab.store(Intake(records, "L"), frame)

    def reason():
        with records.db.read() as session:
            kernels = session.scalars(queries.select_kernels(find_lot(session, "L"), Kernel))
            return min(kernels, key=lambda each: math.dist((each.x, each.y), place)).review

    assert reason() == "flag"
    screen_again(records, "L", model)
    assert reason() == "rim"
