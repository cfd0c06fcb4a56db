"""The headless demo's lots: in trays and poured, on all five factors, dehulled, and as a control."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from db.codes import Decision
from db.values import Imaging
from fixtures.holders import load_holder
from fixtures.schemes import load_scheme
from fixtures.simulator.brown_rice import broken, dehull
from fixtures.simulator.impurities import draw_other_variety, draw_stone, draw_weed_seed
from fixtures.simulator.pouring import PACKED_COVER, POURED_PX_PER_MM, pack, simulate_pour
from fixtures.simulator.scene import Scene, render
from fixtures.simulator.seeds import Cutout, draw_seed
from fixtures.simulator.trays import lay_trays
from fixtures.toml_files import save_toml
from station.camera.simulated import SimulatedCamera
from station.core.io.pictures import Picture
from station.core.models.model import Model
from station.core.models.scores import CULTIVATED, WEEDY
from station.core.progress import OnProgress, no_progress
from station.inspection.certification.known_pictures import join_known, measure_known
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.validation import record_validation
from station.inspection.demo import LOT_SEEDS, TSW_G, DemoLab, draw_lot, register_lot, teach_poured
from station.inspection.lots.purity import purity_seeds, record_purity
from station.inspection.office.controls import register_control
from station.inspection.office.qa_report import write_batch_report
from station.inspection.office.selection import Selection
from station.inspection.records.store import Records
from station.inspection.reporting.issuing import issue_report, write_report
from station.inspection.review import decisions, dishes
from station.inspection.screening.examining import Examiner, Offer
from station.inspection.screening.intake import Intake
from station.inspection.screening.screens.dehulled import DehulledTest

_SETUP = {"camera": "Simulator", "preset": "both", "calibration": "Scale from the holder in each picture"}
_POURED_SETUP = _SETUP | {"calibration": "The simulator's own scale"}
_POURED_SEEDS = 1000
# The sample for all five factors is two plates of this many seeds, and that for purity is the first of them.
_PLATE_SEEDS = 500
_PLATE_G = _PLATE_SEEDS * TSW_G / 1000
_FRACTIONS_G = {
    Decision.CULTIVATED: 12.36,
    Decision.OTHER_CROP: 0,
    Decision.WEED_SEED: 0.0031,
    Decision.INERT: 0.1342,
}
_WEED = "Echinochloa crus-galli"


def _category(scene: Scene, suspect: decisions.Suspect) -> Decision:
    """Tell what the simulated object nearest to a suspect's place is. Its name may be its category."""
    x, y = suspect.centroid
    cutout = min(scene.seeds, key=lambda seed: (seed.x_px - x) ** 2 + (seed.y_px - y) ** 2).cutout
    if cutout.weedy:
        return Decision.WEEDY
    return next((each for each in Decision if each == cutout.name), Decision.CULTIVATED)


def _certify(intake: Intake, scenes: Sequence[Scene], on_progress: OnProgress, peel: bool = False) -> Path:
    """Screen, review as an analyst who is never wrong would, and issue. `peel` picks the last plate."""
    records, lot = intake.records, intake.lot.name

    def review(tray: int) -> None:
        picked = []
        for suspect in decisions.queue(records, lot, tray):
            category = _category(scenes[suspect.tray - 1], suspect)
            if peel and tray == len(scenes) and suspect.seeds <= 1 and category in (WEEDY, CULTIVATED):
                picked.append(category)
            else:
                decisions.decide(
                    records,
                    suspect.id,
                    category,
                    species=_WEED if category is Decision.WEED_SEED else "",
                    sure=True,
                )
        if picked:
            counts = {each: picked.count(each) for each in dishes.peel_categories(intake.lot)}
            dishes.record_peel(
                records, lot, dishes.pick(records, lot).number, dishes.Peel(counts, "Peeled by hand")
            )

    with SimulatedCamera(scenes) as camera:
        for done in range(len(scenes)):
            on_progress(f"Screening {lot}", done, len(scenes))
            review(intake.take_plate(intake.examiner.examine(Offer(camera.grab().pixels, True))).number)
            camera.next_tray()
    if purity_seeds(intake.lot):
        record_purity(records, lot, _PLATE_G, _FRACTIONS_G)
    issue_report(records, lot, "Demo signatory", without_verdict=True)
    return write_report(records, lot)


def _poured(records: Records, lot: str, model: Model | None) -> Intake:
    return Intake(records, lot, model, mm_per_px=1 / POURED_PX_PER_MM, setup=_POURED_SETUP)


def _seeds(rng: np.random.Generator, count: int, weedy: bool = False) -> list[Cutout]:
    return [draw_seed(rng, weedy, POURED_PX_PER_MM) for _ in range(count)]


def _plate(rng: np.random.Generator, cutouts: Sequence[Cutout]) -> Scene:
    return pack(rng, [cutouts[index] for index in rng.permutation(len(cutouts))])


def _add_five_factors(records: Records) -> None:
    real = load_scheme("philippines")
    factors = [
        each.model_copy(update={"mass_g": _PLATE_G * (2 if each.is_count else 1)}) for each in real.factors
    ]
    made_up = {
        "title": "Philippine factors, scaled down",
        "version": "1",
        "factors": tuple(factors),
    }
    made_up |= {"source": "The Philippine limits, in samples that are made smaller for the demo"}
    save_toml(records.home / "schemes" / "demo-five.toml", real.model_copy(update=made_up))
    confirm_scheme(records, "demo-five")


def _five_factor_lot(
    records: Records, model: Model, rng: np.random.Generator, on_progress: OnProgress
) -> Path:
    lot = register_lot(
        records, "DEMO-6 five factors", 2 * _PLATE_SEEDS, "Lake Farm", scheme="demo-five", factors="all"
    )
    impurities = [
        *(replace(broken(each, 0.35), name=Decision.BROKEN) for each in _seeds(rng, 3)),
        *(replace(dehull(each, rng), name=Decision.DEHULLED) for each in _seeds(rng, 2)),
        *(draw_stone(rng, POURED_PX_PER_MM) for _ in range(2)),
        draw_weed_seed(rng, POURED_PX_PER_MM),
    ]
    scenes = [
        _plate(
            rng,
            [
                *_seeds(rng, _PLATE_SEEDS - 2),
                *(draw_other_variety(rng, POURED_PX_PER_MM) for _ in range(2)),
                *more,
            ],
        )
        for more in (impurities, _seeds(rng, 1, weedy=True))
    ]
    return _certify(_poured(records, lot, model), scenes, on_progress, peel=True)


def _brown_rice(
    rng: np.random.Generator, brown: int, red_shares: Sequence[float] = (), in_hull: int = 0
) -> Scene:
    kernels = [dehull(each, rng, share) for share in [*[0.0] * brown, *red_shares] for each in _seeds(rng, 1)]
    return _plate(rng, [*kernels, *_seeds(rng, in_hull)])


def _dehulled_lots(records: Records, rng: np.random.Generator, on_progress: OnProgress) -> Path:
    """Validate the dehulled test, certify a control sample with it, and then a lot."""
    on_progress("Validating the dehulled test", 0, 1)
    examiner = Examiner(DehulledTest(), mm_per_px=1 / POURED_PX_PER_MM)
    measured = [
        measure_known(examiner, Picture(render(each), Path("known.png"), True), Imaging())
        for each in (_brown_rice(rng, 100), _brown_rice(rng, 0, [1] * 20))
    ]
    record_validation(records, examiner.screen, join_known(measured, [CULTIVATED, WEEDY]), "the simulator")
    control = register_lot(records, "DEMO-4", LOT_SEEDS, "Hill Farm", dehulled=True)
    register_control(records, control, {Decision.WEEDY: 5}, "Three whole red kernels, and two streaked")
    _certify(
        _poured(records, control, None), [_brown_rice(rng, LOT_SEEDS - 5, [1, 1, 1, 0.4, 0.4])], on_progress
    )
    lot = register_lot(
        records, "DEMO-5 dehulled", 2 * _PLATE_SEEDS, "Lake Farm", scheme="demo-five", dehulled=True
    )
    scenes = [_brown_rice(rng, _PLATE_SEEDS - 2, red, in_hull=2) for red in ([], [1])]
    return _certify(_poured(records, lot, None), scenes, on_progress)


def run_demo(demo: DemoLab, on_progress: OnProgress = no_progress) -> list[Path]:
    """Certify the demo's lots, and give the PDFs: the batch report first, and that on five factors last."""
    records, holder, rng = demo.records, load_holder(), np.random.default_rng(66)
    lots = {demo.lot: demo.seeds}
    if not demo.real_crops:
        lots[register_lot(records, "DEMO-2", LOT_SEEDS, "River Farm")] = draw_lot(rng, LOT_SEEDS, 7)
    reports = [
        _certify(
            Intake(records, lot, demo.model, holder, setup=_SETUP), list(lay_trays(seeds, 3)), on_progress
        )
        for lot, seeds in lots.items()
    ]
    if not demo.real_crops:
        model = teach_poured(records, on_progress)
        scenes = [simulate_pour(seed, _POURED_SEEDS, weedy=seed, cover=PACKED_COVER) for seed in (3, 4, 5)]
        lot = register_lot(records, "DEMO-3 poured", _POURED_SEEDS * len(scenes), "Hill Farm")
        reports.append(_certify(_poured(records, lot, model), scenes, on_progress))
        _add_five_factors(records)
        reports += [
            _dehulled_lots(records, rng, on_progress),
            _five_factor_lot(records, model, rng, on_progress),
        ]
    return [write_batch_report(records, Selection()), *reports]
