"""Labelled samples from a folder with a sub-folder for each class."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from station.core.arrays import Array, Floats
from station.core.batch import OnProgress, map_pictures, no_progress, refuse
from station.core.errors import DataError, PictureError
from station.core.features import feature_set
from station.core.features.columns import Column
from station.core.measuring import measure
from station.core.pictures import OnProblem, Picture, find_pictures
from station.core.scores import CULTIVATED, UNKNOWN, WEEDY
from station.core.segmentation.holder import HolderShape


@dataclass(frozen=True)
class Samples:
    features: Floats
    labels: Array
    groups: Array
    """Samples of one group (a photo, a tray, a lot) are never split across folds."""
    feature_set: str
    columns: tuple[Column, ...]
    length_unit: str = "px"
    simulated: bool = False
    weedy_from: tuple[str, ...] = ()
    picture_digests: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name(self.length_unit) for column in self.columns)


def class_key(name: str) -> str:
    """Names that differ only by case, outer spaces or the encoding of accents are one class."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def picture_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def load_samples(
    folder: Path,
    *,
    features: str = "rgb",
    weedy: Sequence[str] = (),
    holder: HolderShape | None = None,
    mm_per_px: float | None = None,
    on_problem: OnProblem = refuse,
    on_progress: OnProgress = no_progress,
) -> Samples:
    """Every whole seed in every picture. `weedy` folds the classes into `weedy` and `cultivated`."""
    columns = feature_set(features).columns
    places = _labelled_pictures(Path(folder), on_problem)
    label_of = name_classes((name for name, _ in places.values()), weedy)

    def sample(picture: Picture) -> tuple[Floats, bool, str]:
        kernels = measure(picture.frame, features=features, holder=holder, mm_per_px=mm_per_px)
        if not kernels.readable.any():
            raise PictureError("no whole seed was found. Look at it with `measure --pictures`.")
        return kernels.features[kernels.readable], picture.simulated, picture_digest(picture.path)

    measured = dict(map_pictures(sample, list(places), on_problem, on_progress))
    if not measured:
        raise DataError(f"{folder} holds no picture that can be used.")
    tables, simulated, digests = zip(*measured.values(), strict=True)
    counts = [len(table) for table in tables]
    return Samples(
        features=np.concatenate(tables),
        labels=np.repeat([label_of[places[path][0]] for path in measured], counts),
        groups=np.repeat([places[path][1] for path in measured], counts),
        feature_set=features,
        columns=columns,
        length_unit="px" if mm_per_px is None else "mm",
        simulated=any(simulated),
        weedy_from=tuple(weedy),
        picture_digests=digests,
    )


def name_classes(names: Iterable[str], weedy: Sequence[str] = ()) -> dict[str, str]:
    """The label for each name as it was found."""
    found = sorted(set(names))
    spellings = {WEEDY: WEEDY, CULTIVATED: CULTIVATED}
    for name in found:
        spellings.setdefault(class_key(name), unicodedata.normalize("NFC", name).strip())
    if UNKNOWN in spellings and not weedy:
        raise DataError(f"A class may not be called {UNKNOWN!r}: that is the label for what fits no class.")
    weedy_keys = {WEEDY, *map(class_key, weedy)}
    if weedy:
        return {name: WEEDY if class_key(name) in weedy_keys else CULTIVATED for name in found}
    return {name: spellings[class_key(name)] for name in found}


def require_classes(folder: Path, wanted: Sequence[str]) -> None:
    """A mistyped `--weedy` name would teach the model that weedy seeds are cultivated."""
    names = sorted(path.name for path in folder.iterdir() if path.is_dir())
    if missing := [name for name in wanted if class_key(name) not in map(class_key, names)]:
        raise DataError(f"{folder} has no class {', '.join(missing)}. Its classes are: {', '.join(names)}.")


def _labelled_pictures(folder: Path, on_problem: OnProblem) -> dict[Path, tuple[str, str]]:
    """The class and group of each picture. A picture in no group folder is a group of its own."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Give one with a sub-folder of pictures for each class.")
    places = {}
    for path in find_pictures([folder], on_problem):
        parts = path.relative_to(folder).parts
        if len(parts) == 1:
            on_problem(DataError(f"{path}: it has no class. Move it into the sub-folder of its class."))
        else:
            places[path] = (parts[0], parts[1] if len(parts) > 2 else "/".join(parts))
    return places
