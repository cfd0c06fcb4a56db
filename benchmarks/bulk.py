"""Poured seeds: counts, accuracy, speed, and the time and memory of large scans."""

import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks._lots import run_command, show
from benchmarks._yardstick import DATA, load_peers, median_ms
from fixtures.simulator.pouring import pour, shrunk
from fixtures.simulator.scene import Placed, Scene, render
from station.camera.simulated import cut_seeds
from station.core import measure
from station.core.learning.dataset import load_samples
from station.core.learning.training import train
from station.core.pictures import read_picture, write_picture

SCALE = 0.35  # A thousand seeds then cover a quarter of a 6 MP frame.


def known_counts():
    errors = []
    for path in sorted((DATA / "scatter").iterdir()):
        if count := re.search(r"-(\d+)$", path.stem):
            rows = len(measure(read_picture(path).frame))
            errors.append(abs(rows / int(count[1]) - 1))
            show(f"Rows for {path.name}", str(rows), count[1])
    show("Mean count error", f"{np.mean(errors):.2%}", "2% or less")


def singly(cutouts):
    """Each seed alone and level, as in a holder."""
    places = (Placed(cutout, 70 + 125 * (n % 24), 24 + 47 * (n // 24)) for n, cutout in enumerate(cutouts))
    return Scene(tuple(places))


def accuracy(model, scene):
    """Each seed takes the label of the kernel at its place. `unknown` is wrong."""
    kernels = model.measure(render(scene))
    places = np.array([(seed.x_px, seed.y_px) for seed in scene.seeds])
    nearest = np.linalg.norm(places[:, None] - kernels.centroids, axis=2).argmin(axis=1)
    truth = np.array([seed.cutout.name for seed in scene.seeds])
    right = model.predict(kernels).labels[nearest] == truth
    return len(kernels), np.mean([right[truth == name].mean() for name in set(truth)])


def poured_paddy(folder, peers):
    learning, testing = (
        [shrunk(cutout, SCALE) for cutout in cut_seeds(DATA / "paddy" / part, on_problem=print)]
        for part in ("train", "test")
    )
    for name in {cutout.name for cutout in learning}:
        seeds = [cutout for cutout in learning if cutout.name == name]
        for part in range(5):
            write_picture(folder / "level" / name / f"{part}.png", render(singly(seeds[part::5])))
    model = train(load_samples(folder / "level"))
    testing += testing[: 1000 - len(testing)]
    show("Balanced accuracy, the test seeds singly and level", f"{accuracy(model, singly(testing))[1]:.1%}")
    for seed in range(3):
        count, share = accuracy(model, pour(np.random.default_rng(seed), testing))
        show(f"Pour {seed + 1}: count of 1,000, half touching", str(count), "within 5")
        show(f"Pour {seed + 1}: balanced accuracy", f"{share:.1%}", "within 3 points")
    for name, touching_share, target in (("apart", 0, "8×"), ("half touching", 0.5, "3×")):
        frame = render(pour(np.random.default_rng(9), testing, touching_share))
        screen = partial(lambda frame: model.predict(model.measure(frame)), frame)
        ours, opencv = median_ms(screen, partial(peers.opencv_tray, frame), runs=11)
        show(f"1,000 seeds {name}: {ours:.0f} ms, against opencv_tray", f"{opencv / ours:.1f}×", target)


def large_scans(folder):
    """A4 at 1200 dpi is 9,921 × 14,031 pixels, and a seed on it 420 long."""
    cutouts = [
        shrunk(cutout, 1.85)
        for cutout, _ in zip(cut_seeds(DATA / "paddy/test", on_problem=print), range(100), strict=False)
    ]
    patch = render(pour(np.random.default_rng(0), cutouts, size_px=(3307, 3508)))
    for across, down in ((1, 1), (3, 1), (3, 4)):
        Image.fromarray(np.tile(patch, (down, across, 1))).save(folder / "scan.tif", dpi=(1200, 1200))
        seconds, megabytes = run_command(folder, "measure", folder / "scan.tif", "--scanned")
        size = f"{across * down * patch.size / 3e6:.0f} MP, {100 * across * down:,} seeds"
        show(f"`measure` on a scan of {size}: {seconds:.1f} s", f"{megabytes:.0f} MB", "under 2,000 MB")


def main():
    peers = load_peers()
    known_counts()
    with tempfile.TemporaryDirectory() as folder:
        poured_paddy(Path(folder), peers)
        large_scans(Path(folder))


if __name__ == "__main__":
    main()
