"""The samples of a field recipe. `extras` is None for training, and a model's own for scoring it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from field_module.data.annotated import annotated_samples, teaching_pairs
from field_module.data.known_leaves import KnownLeaf, pack_leaves, thumbnail
from field_module.data.masks import MaskedPictures, has_masks
from field_module.recipes import Method
from field_module.segmentation.learnt import has_networks
from station.core.arrays import Array
from station.core.batch import OnProgress, no_progress, refuse
from station.core.errors import PictureError
from station.core.kernels import Kernels
from station.core.learning.folders import measure_folder
from station.core.learning.samples import Samples
from station.core.pictures import OnProblem, Picture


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
    learnt = dict(extras or {})
    if has_masks(folder):
        data = MaskedPictures(folder, on_problem)
        if extras is None:
            learnt["mask_classes"] = np.array(data.classes)
            if method.learns_pixels and (pairs := teaching_pairs(data, on_progress)):
                from field_module.segmentation.teaching import fit_networks

                learnt |= fit_networks(pairs, on_progress)
        samples = annotated_samples(
            data,
            lambda frame: method.objects(frame, learnt),
            (features, method.features),
            on_problem,
            on_progress,
        )
        return replace(samples, extras=learnt)

    def plants(picture: Picture) -> Kernels:
        return method.kernels(picture.frame, method.objects(picture.frame, learnt))

    return measure_folder(
        folder,
        plants,
        feature_set=features,
        options=None if has_networks(learnt) else method.find.__name__,
        voting=True,
        on_problem=on_problem,
        on_progress=on_progress,
    )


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
