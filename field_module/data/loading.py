"""The samples of a field recipe. `extras` is None for training, and a model's own for scoring it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from field_module.data.annotated import annotated_samples, teaching_pairs
from field_module.data.known_leaves import KnownLeaf, pack_leaves, thumbnail
from field_module.data.masks import MaskedPictures, has_masks
from field_module.recipes import Method
from field_module.segmentation.learnt import has_networks
from field_module.segmentation.teaching import fit_networks, relit
from station.core.arrays import Array, Frame
from station.core.batch import OnProgress, no_progress, refuse
from station.core.errors import DataError, PictureError
from station.core.kernels import Kernels
from station.core.learning.folders import measure_folder
from station.core.learning.samples import Samples
from station.core.objects import Objects
from station.core.overlay import shrink
from station.core.pictures import OnProblem, Picture

# Of a photo's largest plant. A photo is labelled for its main plants; the seedlings may be anything.
_LEAST_TAUGHT = 0.3
_SMALL_PHOTO_PIXELS = 300_000


def plant_samples(
    folder: Path,
    method: Method,
    *,
    features: str,
    extras: Mapping[str, Array] | None = None,
    on_problem: OnProblem = refuse,
    on_progress: OnProgress = no_progress,
) -> Samples:
    """With masks, each annotated plant is scored. With class folders, each photo is, its plants voting."""
    learnt, teaching = dict(extras or {}), extras is None and method.ours

    def find(frame: Frame) -> Objects:
        return method.objects(frame, learnt)

    def voters(view: Callable[[Frame], Frame], report: OnProblem) -> Samples:
        def plants(picture: Picture) -> Kernels:
            frame = view(picture.frame)
            found = find(frame)
            areas = found.geometry["area"]
            return method.kernels(frame, found.take(areas >= teaching * _LEAST_TAUGHT * areas.max(initial=0)))

        options = None if has_networks(learnt) else (method.find.__name__, view.__name__, teaching)
        return measure_folder(
            folder,
            plants,
            feature_set=features,
            options=options,
            voting=True,
            on_problem=report,
            on_progress=on_progress,
        )

    if has_masks(folder):
        data = MaskedPictures(folder, on_problem)
        if extras is None:
            learnt["mask_classes"] = np.array(data.classes)
        if teaching and (pairs := teaching_pairs(data, on_progress)):
            learnt |= fit_networks(pairs, on_progress)
        samples = annotated_samples(
            data, find, (features, method.features), teaching, on_problem, on_progress
        )
        return replace(samples, extras=learnt)
    samples = voters(np.asarray, on_problem)
    if teaching:
        with suppress(DataError):  # Plants of a few pixels may all vanish when seen from further away.
            return _with_unscored(samples, voters(_rescaled, lambda _: None))
    return samples


def _rescaled(frame: Frame) -> Frame:
    """A small photo from two to three times as near, or a large one from as far, and in other light.

    A model that saw only one scale takes near grass for broadleaf.
    """
    rng = np.random.default_rng(int(frame[::16, ::16].sum()))
    zoom = rng.uniform(2, 3)
    frame = relit(frame, rng) if frame.ndim == 3 else frame
    if frame.shape[0] * frame.shape[1] > _SMALL_PHOTO_PIXELS:
        return shrink(frame, 1 / zoom)
    return np.asarray(cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))


def _with_unscored(scored: Samples, more: Samples) -> Samples:
    assert more.pictures is not None
    more = replace(more, pictures=-1 - more.pictures)
    joined: dict[str, Any] = {
        name: np.concatenate((getattr(scored, name), getattr(more, name)))
        for name in ("features", "labels", "groups", "pictures", "votes")
    }
    return replace(scored, **joined)


def leaf_samples(
    folder: Path,
    method: Method,
    *,
    features: str,
    extras: Mapping[str, Array] | None = None,
    on_problem: OnProblem = refuse,
    on_progress: OnProgress = no_progress,
) -> Samples:
    """Each leaf of each picture."""
    known: list[KnownLeaf] = []

    def leaves(picture: Picture) -> Kernels:
        kernels = method.kernels(picture.frame, method.objects(picture.frame, {}))
        if not len(kernels):
            raise PictureError("no leaf was found. Lay it on a plain ground of another colour.")
        if extras is None:
            name = picture.path.relative_to(folder).as_posix()
            for index, row in enumerate(kernels.features):
                known.append(KnownLeaf(name, row, thumbnail(picture.frame, kernels.objects, index)))
        return kernels

    samples = measure_folder(
        folder, leaves, feature_set=features, on_problem=on_problem, on_progress=on_progress
    )
    if extras is not None:
        return samples
    usable = np.array([not column.turns_with_object for column in samples.columns])
    return replace(samples, extras=pack_leaves(sorted(known, key=lambda leaf: leaf.name), usable))
