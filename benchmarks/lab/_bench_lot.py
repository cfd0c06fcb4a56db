"""A poured lot for the bench page, in which the oddest seeds of each plate are the suspects."""

import math

import numpy as np
from sqlalchemy import inspect, select

from db import queries
from db.tables import Kernel, Lot, Tray
from fixtures.simulator.pouring import pour
from fixtures.simulator.scene import render
from station.inspection.lots.register import find_lot, get_lot, open_lot
from station.inspection.screening.examining import Offer
from station.inspection.screening.intake import Intake

SUSPECTS_A_PLATE = 20


def poured_lot(records, lot, plates, simulated):
    """Store a plate for each list of cut-outs, and give (tray, object) of each seed that is weedy."""
    seeds = sum(map(len, plates))
    details = {"variety": "Jasmine", "customer": "Delta Mill", "seed_class": "certified"}
    open_lot(records, lot, mass_g=seeds / 40, tsw_g=25, **details)
    intake, weedy = Intake(records, lot, mm_per_px=0.1), []
    for number, cutouts in enumerate(plates):
        scene = pour(np.random.default_rng([seeds, number]), cutouts, 0.15)
        tray = intake.take_plate(intake.examiner.examine(Offer(render(scene), simulated)), allow_repeat=True)
        places = [(seed.x_px, seed.y_px) for seed in scene.seeds if seed.cutout.weedy]
        with records.db.write() as session:
            kernels = session.scalars(select(Kernel).filter_by(tray_id=tray.id)).all()
            known = [min(kernels, key=lambda each: math.dist((each.x, each.y), place)) for place in places]
            oddest = sorted(kernels, key=lambda each: (each not in known, -(each.oddness or 0)))
            for rank, kernel in enumerate(oddest):
                kernel.flagged, kernel.doubt, kernel.drawn_for = rank < SUSPECTS_A_PLATE, None, None
            queries.recount(session, find_lot(session, lot), session.get_one(Tray, tray.id))
        weedy += [(tray.number, kernel.number) for kernel in known]
    return weedy


def copy_lot(records, lot, copies):
    """Add open lots with this one's counts and details, and with no plates."""
    original = get_lot(records, lot)
    counts = {key: getattr(original, key) for key in inspect(Lot).columns.keys() if key != "id"}  # noqa: SIM118
    with records.db.write() as session:
        for n in range(copies):
            own = {"name": f"L{n}", "key": f"l{n}", "grower": f"Grower {n % 12}", "confirmed": n % 4}
            session.add(Lot(**counts | own | {"report_number": None}))
