"""The Philippine factors for the small lab's sample, and little plates of brown rice."""

from functools import cache

import numpy as np

from fixtures.schemes import load_scheme
from fixtures.simulator.brown_rice import broken, dehull
from fixtures.simulator.scene import Placed, Scene, render
from fixtures.simulator.seeds import draw_seed
from fixtures.toml_files import save_toml
from station.core.home import station_home
from station.core.io.pictures import write_picture
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.records.store import change_lab, open_records
from station.inspection.reporting.issuing import write_report
from tests import lab, mats


def add_five(records, confirmed=True):
    """Give the lab the scheme `five`."""
    real = load_scheme("philippines")
    small = [
        each.model_copy(update={"mass_g": lab.FULL_G}) if each.is_count else each for each in real.factors
    ]
    save_toml(records.home / "schemes/five.toml", real.model_copy(update={"factors": tuple(small)}))
    if confirmed:
        confirm_scheme(records, "five")


def report_text(records, lot):
    return lab.pdf_text(write_report(records, lot))


@cache
def brown_rice(number, brown=40, red=0, streaked=0, hulls=0, pieces=0):
    """A plate's scene. Its red, streaked, unhulled and broken red kernels come first, in reading order."""
    rng = np.random.default_rng([number, brown, red])

    def kernel(red_share):
        return dehull(draw_seed(rng, False, lab.PX_PER_MM), rng, red_share)

    cutouts = [kernel(1) for _ in range(red)] + [kernel(0.3) for _ in range(streaked)]
    cutouts += [draw_seed(rng, False, lab.PX_PER_MM) for _ in range(hulls)]
    cutouts += [broken(kernel(1), 0.6) for _ in range(pieces)] + [kernel(0) for _ in range(brown)]
    places = [(70 + 105 * (n % 8) + rng.uniform(-8, 8), 50 + 80 * (n // 8)) for n in range(len(cutouts))]
    seeds = tuple(
        Placed(cutout, x, y, rng.uniform(-25, 25)) for cutout, (x, y) in zip(cutouts, places, strict=True)
    )
    return Scene(seeds, size_px=(880, 700), px_per_mm=lab.PX_PER_MM)


def write_plate(path, number, **kernels):
    write_picture(path, render(brown_rice(number, **kernels)), True)
    return path


PLATE_G = 1.2


def _on_blue_mat(path, number, **kernels):
    scene = brown_rice(number, **kernels)
    sheet = mats.laid(scene.seeds, blue=True, px_per_mm=lab.PX_PER_MM)
    write_picture(path, mats.photograph(sheet, mats.Phone(size_px=(2200, 1650))), True)


def known_kernels(folder):
    _on_blue_mat(folder / "red.png", 50, brown=0, red=10)
    _on_blue_mat(folder / "white.png", 51, brown=56)


def dehulled_plate(path):
    """It has a red kernel and a grain in its hull."""
    _on_blue_mat(path, 1, brown=46, red=1, hulls=1)


def dehulled_plates(folder):
    """One plate, which is a full sample by the lab's limits."""
    dehulled_plate(folder / "1.png")
    real = load_scheme("philippines")
    small = real.factors[0].model_copy(update={"mass_g": PLATE_G})
    save_toml(station_home() / "schemes/philippines.toml", real.model_copy(update={"factors": (small,)}))
    with open_records() as records:
        confirm_scheme(records, "philippines")
        change_lab(records, spot_check_share=0)
