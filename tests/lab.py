"""A small lab for tests: little pictures of twelve seeds, a model for them, and lots that can pass."""

import io
import os
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

from db.database import Database
from db.location import SQLITE_FILE, use_database
from db.values import Imaging, Reading
from fixtures.schemes import Scheme
from fixtures.simulator.scene import Placed, Scene, render
from fixtures.simulator.seeds import draw_seed
from fixtures.toml_files import save_toml
from station.core import measure
from station.core.io.pictures import Picture, write_picture
from station.core.learning.samples import Samples
from station.core.learning.training import train
from station.inspection.certification.known_pictures import join_known, measure_known
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.validation import record_validation
from station.inspection.lots.register import open_lot
from station.inspection.records.store import change_lab, open_records
from station.inspection.review import decisions
from station.inspection.rig.checks import record_check
from station.inspection.screening.examining import Examiner, Offer
from station.inspection.screening.intake import Intake
from station.inspection.screening.screens.choosing import screen_of

SEEDS = 12
PX_PER_MM = 8
SCALE = ("--mm-per-px", 1 / PX_PER_MM)
# Three pictures of twelve seeds at 25 g a thousand.
FULL_G = 0.9
SMALL = Scheme(
    title="Small", version="1", mass_g=FULL_G, source="a test", limits={"basic": 0, "certified": 2}
)
DETAILS = {
    "mass_g": FULL_G,
    "tsw_g": 25,
    "scheme": "small",
    "seed_class": "certified",
    "variety": "Jasmine",
    "grower": "North",
    "customer": "Mill",
    "contact": "1 Mill Road",
    "received_on": date(2026, 3, 1),
}
BOTH_DATABASES = pytest.mark.parametrize("records", ["sqlite", "postgresql"], indirect=True)


def _plain_seed(rng, weedy):
    """A weedy seed has a dark hull, so that tests know which are flagged."""
    while True:
        seed = draw_seed(rng, weedy, PX_PER_MM)
        if not weedy or seed.pixels[seed.mask > 200, 1].mean() < 100:
            return seed


@cache
def scene(number, weedy=0):
    """The first `weedy` seeds, in reading order, are weedy."""
    rng = np.random.default_rng([number, weedy])
    seeds = [
        Placed(_plain_seed(rng, n < weedy), 90 + 150 * (n % 3), 40 + 110 * (n // 3)) for n in range(SEEDS)
    ]
    return Scene(tuple(seeds), size_px=(480, 410), px_per_mm=PX_PER_MM)


@cache
def frame(number, weedy=0, noise=0):
    return render(scene(number, weedy), noise_seed=noise)


def write_frames(folder, numbers, weedy=0, simulated=True):
    for number in numbers:
        write_picture(folder / f"{number}.png", frame(number, weedy), simulated)
    return folder


@cache
def known_seeds(first):
    measured = [measure(frame(first + n, SEEDS * (n % 2))) for n in range(12)]
    labels = np.repeat(["cultivated", "weedy"] * 6, SEEDS)
    groups = np.repeat([str(n) for n in range(12)], SEEDS)
    table = np.concatenate([each.features for each in measured])
    return Samples(table, labels, groups, "rgb", measured[0].columns, simulated=True)


@cache
def model():
    return train(known_seeds(1000))


def measured_known(model, frames, classes, mm_per_px=None, holder=None):
    examiner = Examiner(screen_of(model), holder, mm_per_px)
    pictures = [Picture(each, Path("known.png"), True) for each in frames]
    return join_known([measure_known(examiner, each, Imaging()) for each in pictures], classes)


@cache
def validation_seeds(hidden=0):
    """72 seeds of each class. `hidden` cultivated ones are called weedy, so the model misses those."""
    if hidden:
        known = validation_seeds()
        labels = known.samples.labels.copy()
        labels[np.flatnonzero(labels == "cultivated")[:hidden]] = "weedy"
        return replace(known, samples=replace(known.samples, labels=labels, subclasses=labels))
    frames = [frame(2000 + n, SEEDS * (n % 2)) for n in range(12)]
    return measured_known(model(), frames, ["cultivated", "weedy"] * 6, 1 / PX_PER_MM)


def mislabelled_seeds():
    known = validation_seeds()
    return replace(known, samples=replace(known.samples, labels=np.roll(known.samples.labels, SEEDS)))


@contextmanager
def postgres_url():
    """An empty schema of its own on the test server."""
    server = os.environ.get("SEEDSTATION_TEST_POSTGRES")
    if not server:
        pytest.skip("SEEDSTATION_TEST_POSTGRES is not set; .ci/postgres.sh starts a server")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{server}?options=-csearch_path%3D{schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@cache
def _empty_database():
    """Running the migrations takes longer than many a test."""
    with tempfile.TemporaryDirectory() as folder:
        Database(Path(folder, SQLITE_FILE)).close()
        return Path(folder, SQLITE_FILE).read_bytes()


def open_lab(home, url=""):
    """Records with a named lab and the small scheme, but nothing confirmed, checked or validated."""
    if url:
        use_database(home, url)
    elif not home.exists():
        home.mkdir(parents=True)
        (home / SQLITE_FILE).write_bytes(_empty_database())
    records = open_records(home, "Ana")
    save_toml(home / "schemes" / "small.toml", SMALL)
    change_lab(records, name="Seed Lab", address="2 Field Road", spot_check_share=0)
    return records


def check(records, good=True):
    return record_check(records, [Reading("Scale", 10, 10, 0.1)], 500 if good else 503, simulated=True)


def validate(records, known=None, mode="bulk"):
    known = replace(known or validation_seeds(), mode=mode)
    return record_validation(records, screen_of(model()), known, "known seeds")


def get_ready(records):
    confirm_scheme(records, "small")
    check(records)
    validate(records)


def examined(intake, picture, simulated=True, **offered):
    return intake.examiner.examine(Offer(picture, simulated, **offered))


def store(intake, picture, allow_repeat=False, **offered):
    return intake.take_plate(examined(intake, picture, **offered), allow_repeat)


def take(records, lot, number, weedy=0, **options):
    intake = Intake(records, lot, model(), mm_per_px=1 / PX_PER_MM)
    return store(intake, frame(number, weedy), **options)


def review_truly(records, lot, weedy_on_first_tray=0):
    for suspect in decisions.queue(records, lot):
        weedy = suspect.tray == 1 and suspect.number <= weedy_on_first_tray
        decisions.decide(records, suspect.id, "weedy" if weedy else "cultivated")


def finished_lot(records, lot="L1", weedy=0, **details):
    """A full sample, screened and reviewed, with `weedy` confirmed seeds."""
    # No two lots share a picture.
    first = 10 * (open_lot(records, lot, **DETAILS | details).id - 1)
    for number in range(3):
        take(records, lot, first + number, weedy * (number == 0))
    review_truly(records, lot, weedy)
    return lot


def pdf_pages(pdf):
    reader = PdfReader(io.BytesIO(pdf) if isinstance(pdf, bytes) else pdf)
    return [" ".join(page.extract_text().split()) for page in reader.pages]


def pdf_text(pdf):
    return " ".join(pdf_pages(pdf))


@pytest.fixture
def records(home, request):
    if getattr(request, "param", "sqlite") == "sqlite":
        with open_lab(home) as opened:
            yield opened
    else:
        with postgres_url() as url, open_lab(home, url) as opened:
            yield opened


@pytest.fixture
def ready(records):
    """Records in which a finished lot passes."""
    get_ready(records)
    return records
