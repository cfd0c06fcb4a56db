"""The samples of a field recipe. `extras` is None for training, and a model's own for scoring it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from field_module.data.annotated import annotated_samples, teaching_pairs
from field_module.data.known_leaves import KnownLeaf, pack_leaves, thumbnail
from field_module.data.masks import MaskedPictures, has_masks
from field_module.recipes import Method
from field_module.segmentation.learnt import has_networks
from station.core.arrays import Array, Frame
from station.core.batch import OnProgress, no_progress, refuse
from station.core.errors import DataError, PictureError
from station.core.kernels import Kernels
from station.core.learning.folders import measure_folder
from station.core.learning.samples import Samples
from station.core.overlay import shrink
from station.core.pictures import OnProblem, Picture

# Of a photo's largest plant. Smaller ones weigh next to nothing in a fit, but would take most of its time.
_LEAST_VOTER, _LEAST_SECOND_VOTER = 0.03, 0.2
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
    learnt = dict(extras or {})
    if has_masks(folder):
        data = MaskedPictures(folder, on_problem)
        if extras is None:
            learnt["mask_classes"] = np.array(data.classes)
            if method.ours and (pairs := teaching_pairs(data, on_progress)):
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

    def voters(view: Callable[[Frame], Frame], least_share: float, report: OnProblem) -> Samples:
        def plants(picture: Picture) -> Kernels:
            frame = view(picture.frame)
            found = method.objects(frame, learnt)
            areas = found.geometry["area"]
            return method.kernels(frame, found.take(areas >= least_share * areas.max(initial=0)))

        options = None if has_networks(learnt) else (method.find.__name__, view.__name__, least_share)
        return measure_folder(
            folder,
            plants,
            feature_set=features,
            options=options,
            voting=True,
            on_problem=report,
            on_progress=on_progress,
        )

    samples = voters(np.asarray, _LEAST_VOTER if extras is None else 0, on_problem)
    if extras is None and method.ours:
        with suppress(DataError):  # Plants of a few pixels may all vanish when seen from further away.
            return _with_second_views(samples, voters(_rescaled, _LEAST_SECOND_VOTER, lambda _: None))
    return samples


def _rescaled(frame: Frame) -> Frame:
    """A small photo from two to three times as near, or a large one from as far. The photo itself sets which."""
    zoom = 2 + int(frame[::16, ::16].sum()) % 11 / 10
    if frame.shape[0] * frame.shape[1] > _SMALL_PHOTO_PIXELS:
        return shrink(frame, 1 / zoom)
    return np.asarray(cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))


def _with_second_views(first: Samples, second: Samples) -> Samples:
    """A model that saw one scale takes near grass for broadleaf. The second view gets a third of the votes."""
    assert first.pictures is not None and first.votes is not None
    assert second.pictures is not None and second.votes is not None
    totals, others = (np.bincount(s.pictures, s.votes, len(first.picture_digests)) for s in (first, second))  # type: ignore[arg-type]
    second = replace(second, votes=second.votes * totals[second.pictures] / others[second.pictures] / 2)
    second = second.take(totals[second.pictures] > 0)
    joined = ("features", "labels", "groups", "pictures", "votes")
    return replace(
        first, **{name: np.concatenate((getattr(first, name), getattr(second, name))) for name in joined}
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
