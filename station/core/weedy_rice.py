"""The station's recipe: seeds on a plain ground, after Ruslan et al. (2022)."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from station.core.arrays import Array
from station.core.features import FEATURE_SETS
from station.core.features.columns import Column
from station.core.kernels import Kernels
from station.core.measuring import measure
from station.core.recipes import Recipe
from station.core.unknown import UnknownRule

if TYPE_CHECKING:
    from station.core.learning.samples import Samples


def _measure(frame: Array, *, extras: object, **options: Any) -> Kernels:
    return measure(frame, **options)


def _load_samples(folder: Path, *, extras: object, **options: Any) -> "Samples":
    from station.core.learning.dataset import load_samples

    return load_samples(folder, **options)


def _is_steady(column: Column) -> bool:
    return column.group != "texture"


WEEDY_RICE = Recipe(
    name="weedy-rice",
    subject="seeds",
    feature_sets=FEATURE_SETS,
    measure=_measure,
    load_samples=_load_samples,
    unknown=UnknownRule(share=0.01, margin=1.5, judges=_is_steady),
)
