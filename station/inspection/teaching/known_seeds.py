"""Labelled sets of known seeds, from the rig or the mat, and the model that is fitted to one."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fixtures.holders import Holder
from fixtures.simulator.pouring import simulate_pour
from fixtures.simulator.scene import Scene
from fixtures.simulator.trays import simulate_tray
from fixtures.toml_files import load_toml, save_toml
from station.camera.simulated import SimulatedCamera
from station.common.files import is_reserved_name
from station.core.arrays import Frame
from station.core.errors import DataError, PictureError
from station.core.io.batch import refuse
from station.core.io.pictures import OnProblem, Picture, require_mat, write_picture
from station.core.kernels import Kernels
from station.core.measuring import measure
from station.core.models.model import Model
from station.core.models.scores import CULTIVATED, UNKNOWN, WEEDY, class_key
from station.core.progress import OnProgress, no_progress
from station.core.segmentation.holder import HolderShape
from station.inspection.records import crops
from station.inspection.records.store import Records, note
from station.inspection.rig.imaging import origin_of, setup_on
from station.inspection.rig.instrument import Exposure, say_nothing
from station.inspection.rig.teaching_setup import TEACHING_FOLDER, TeachingSetup
from station.inspection.screening.likeness import Likeness, same_seeds
from station.inspection.workstation import Workstation

_TRAY_FILE = re.compile(r"tray-(\d+)-(\d+)-seeds\.png")
_SET_NAME = re.compile(r"\w([\w -]{0,38}\w)?")


class SeedClass(NamedTuple):
    """A variety, or a kind of weedy seed."""

    name: str
    weedy: bool


ANY_CULTIVATED, ANY_WEEDY = SeedClass(CULTIVATED, False), SeedClass(WEEDY, True)


class KnownFolder(NamedTuple):
    """Known seeds on disk, as class folders or an export of labels, and how they were photographed."""

    path: Path
    weedy: Sequence[str] = ()
    holder: HolderShape | None = None
    mm_per_px: float | None = None
    scanned: bool = False


@dataclass(frozen=True)
class TeachingChoices:
    """These are `train`'s options, where None is its default."""

    features: str | None = None
    classifier: str | None = None
    tune: bool = False
    sensitivity: float = 0.95
    note: str = ""
    folder: KnownFolder | None = None
    """Seeds to fit to in place of the set's."""


USUAL_CHOICES = TeachingChoices()


def _require_folder_name(name: str) -> None:
    if not _SET_NAME.fullmatch(name) or is_reserved_name(name):
        raise DataError(f"'{name}' cannot name a folder. Use up to 40 letters, digits, spaces or hyphens.")


@dataclass(frozen=True)
class TaughtTray:
    label: str
    frame: Frame
    kernels: Kernels


def list_sets(records: Records) -> list[str]:
    """Name the sets of known seeds, with the one used last first."""
    setups = (records.home / TEACHING_FOLDER).glob("[!.]*.toml")
    return [path.stem for path in sorted(setups, key=lambda path: -path.stat().st_mtime)]


@cache
def _recent(folder: Path) -> deque[tuple[Path, Likeness]]:
    """Give the place that keeps a set's latest plates, whoever adds to it."""
    return deque(maxlen=30)


class TeachingSet:
    """`folder` has a sub-folder of plate pictures for each class, as training takes them."""

    def __init__(self, records: Records, name: str) -> None:
        _require_folder_name(name)
        self._records, self.name = records, name
        self.folder = records.home / TEACHING_FOLDER / name
        self._setup_file = self.folder.with_suffix(".toml")

    @property
    def setup(self) -> TeachingSetup | None:
        """Read how the set's pictures were taken, if it has any."""
        return load_toml(self._setup_file, TeachingSetup) if self._trays() else None

    def counts(self) -> dict[str, tuple[int, int]]:
        """Count the plates and seeds of each class that has any."""
        seeds: dict[str, list[int]] = {}
        for _, count, path in self._trays():
            seeds.setdefault(path.parent.name, []).append(count)
        return {label: (len(seeds[label]), sum(seeds[label])) for label in sorted(seeds, key=class_key)}

    def weedy_classes(self) -> list[str]:
        """Name the classes that have plates and are weedy."""
        named = self.setup.weedy if self.setup else ()
        return [label for label in self.counts() if label in (WEEDY, *named)]

    def seed_class(self, name: str, weedy: bool) -> SeedClass:
        """Check a class's name, and give it as the set spells it."""
        known = {class_key(label): label for label in (CULTIVATED, WEEDY, *self.counts())}
        label = known.get(class_key(name), name.strip())
        _require_folder_name(label)
        if class_key(label) == UNKNOWN:
            raise DataError(f"'{UNKNOWN}' is the label for what fits no class. Choose another name.")
        if class_key(label) in known and weedy != (label in (WEEDY, *self.weedy_classes())):
            raise DataError(f"{label} is a {CULTIVATED if weedy else WEEDY} class. Choose another name.")
        return SeedClass(label, weedy)

    def capture(
        self, station: Workstation, seed_class: SeedClass, ask: Callable[[str], object] = say_nothing
    ) -> TaughtTray:
        """Add the plate under the camera, all of whose seeds are known to be of one class."""
        self._records.require()
        rig, (label, weedy) = station.rig, self.seed_class(*seed_class)
        with station.taking():
            exposure = self._expose(station, weedy, ask)
            holder = None if exposure.mat else station.holder
            frame, simulated = exposure.pixels, exposure.raw.simulated
            kernels = rig.examine(
                exposure,
                lambda: measure(frame, features="mono", holder=holder, outline_frame=exposure.outline),
                dark_hulls=weedy,
            )
            setup = TeachingSetup(
                shots=rig.preset.shots,
                holder=holder,
                mm_per_px=exposure.scale and exposure.scale.mm_per_px,
                colour=frame.ndim == 3,
                simulated=simulated,
                origin=origin_of(
                    setup_on(exposure.mat, rig.setup), None if rig.camera.live else exposure.raw.path
                ),
                weedy=(label,) if weedy else (),
            )
            return self._add(TaughtTray(label, frame, kernels), setup, exposure.outline)

    def add_photo(self, photo: Picture, seed_class: SeedClass) -> TaughtTray:
        """Add a photo of the mat, all of whose seeds are known to be of one class."""
        self._records.require()
        (label, weedy), frame = self.seed_class(*seed_class), require_mat(photo).frame
        setup = TeachingSetup(
            shots=(),
            mm_per_px=photo.scale and photo.scale.mm_per_px,
            colour=frame.ndim == 3,
            simulated=photo.simulated,
            origin=origin_of(setup_on(photo.mat, {}), photo.path),
            weedy=(label,) if weedy else (),
        )
        return self._add(TaughtTray(label, frame, measure(frame, features="mono")), setup)

    def remove_last(self) -> str:
        """Take the last plate out of the set, and return its class."""
        self._records.require()
        trays = self._trays()
        if not trays:
            raise DataError(f"The set '{self.name}' has no plate to take out.")
        path = trays[-1][2]
        path.unlink()
        path.with_suffix(".outline.png").unlink(missing_ok=True)
        return path.parent.name

    def fit(
        self,
        choices: TeachingChoices = USUAL_CHOICES,
        on_progress: OnProgress = no_progress,
        on_problem: OnProblem = refuse,
    ) -> Model:
        """Fit a model to the set, or to the folder that is chosen, as `train` would."""
        self._records.require()
        on_progress("Loading", 0, 1)
        from station.core.learning.data.folders import is_mono
        from station.core.learning.data.request import SampleRequest
        from station.core.learning.data.seeds import load_samples
        from station.core.learning.training import train
        from station.core.models.weedy_rice import WEEDY_RICE

        known = choices.folder or self._as_folder()
        request = SampleRequest(
            "mono" if is_mono(known.path) else WEEDY_RICE.features_named(choices.features),
            weedy=known.weedy,
            holder=known.holder,
            mm_per_px=known.mm_per_px,
            scanned=known.scanned,
            note=choices.note,
            on_problem=on_problem,
            on_progress=on_progress,
        )
        model = train(
            load_samples(known.path, request),
            classifier=choices.classifier,
            tune=choices.tune,
            sensitivity=choices.sensitivity,
            on_progress=on_progress,
        )
        source = str(known.path) if choices.folder else self.name
        note(self._records, "taught model", set=source, sha256=model.manifest.sha256)
        return model

    def _as_folder(self) -> KnownFolder:
        setup = self.setup
        if setup is None or min(trays for trays, _ in self.counts().values()) < 2:
            raise DataError(
                "A model needs at least two plates of each class, to score it on one it has not seen."
            )
        return KnownFolder(self.folder, self.weedy_classes(), setup.holder, setup.mm_per_px)

    def _trays(self) -> list[tuple[int, int, Path]]:
        """List the number, seeds and file of each plate, in order."""
        matches = ((_TRAY_FILE.fullmatch(path.name), path) for path in self.folder.glob("*/tray-*.png"))
        return sorted((int(match[1]), int(match[2]), path) for match, path in matches if match)

    def _expose(self, station: Workstation, weedy: bool, ask: Callable[[str], object]) -> Exposure:
        rig, camera = station.rig, station.rig.camera
        if not isinstance(camera, SimulatedCamera):
            station.lay_next_tray()
            station.tray_used = True
            return rig.expose(ask)
        with rig.lock, camera.showing(_known_seeds(station.holder, weedy)):
            return rig.expose(ask)

    def _add(self, tray: TaughtTray, setup: TeachingSetup, outline: Frame | None = None) -> TaughtTray:
        label, kernels = tray.label, tray.kernels
        if not kernels.readable.any():
            raise PictureError("No whole seed is in the picture, so nothing was added. Check the plate.")
        first = self.setup or setup
        if difference := first.difference(setup):
            raise DataError(f"The set '{self.name}' was taken with another {difference}. Start a new set.")
        colours = crops.pack_crops(tray.frame, kernels)[1]
        likeness = Likeness(
            np.column_stack((kernels.centroids, kernels.lengths_px, kernels.widths_px, colours))
        )
        for path, earlier in _recent(self.folder):
            if len(earlier) == len(likeness) and path.exists() and same_seeds(likeness, earlier):
                raise DataError(
                    f"These seeds are in the set already, as {path.parent.name}. Lay the next plate."
                )
        weedy = tuple(dict.fromkeys((*self.weedy_classes(), *setup.weedy)))
        save_toml(self._setup_file, first.model_copy(update={"weedy": weedy}))
        number = 1 + max((number for number, _, _ in self._trays()), default=0)
        path = self.folder / label / f"tray-{number:04}-{kernels.readable.sum()}-seeds.png"
        for frame, target in ((outline, path.with_suffix(".outline.png")), (tray.frame, path)):
            if frame is not None:
                write_picture(target, frame, setup.simulated)
        _recent(self.folder).append((path, likeness))
        return tray


def _known_seeds(holder: Holder | None, weedy: bool) -> Scene:
    seed = int(np.random.default_rng().integers(2**32))
    if holder is None:
        return simulate_pour(seed, 150, weedy=150 if weedy else 0)
    return simulate_tray(seed, range(1, holder.wells + 1) if weedy else (), holder=holder)
