"""Cross-validation that never splits a group."""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from station.core.arrays import Array, Bools, Floats, Ints
from station.core.errors import DataError
from station.core.learning.classifiers import Classifier
from station.core.learning.samples import Samples
from station.core.runners import scaled

FOLDS = 5
_REACH = 5.0  # Standard deviations at which a feature is clipped.
_worker = threading.local()

Result = TypeVar("Result")
Settings = Mapping[str, Any]


class FitError(DataError):
    """This classifier cannot be fitted to these samples, though another may be."""


def deal(samples: Samples, count: int = FOLDS) -> tuple[Ints, list[str]]:
    """Each sample's fold, and the classes with too few groups, which had to be dealt one by one."""
    groups = np.unique(samples.groups, return_inverse=True)[1]
    classes, codes, sizes = np.unique(samples.labels, return_inverse=True, return_counts=True)
    random = np.random.default_rng(0)
    fold_of, split = np.full(groups.max() + 1, -1), []
    folds = np.empty(len(samples), np.int64)
    for code in sizes.argsort(kind="stable"):
        rows = np.flatnonzero(codes == code)
        members = np.bincount(groups[rows], minlength=len(fold_of))
        filled = np.bincount(fold_of[fold_of >= 0], members[fold_of >= 0], minlength=count)
        waiting = random.permutation(np.flatnonzero((members > 0) & (fold_of < 0)))
        for group in waiting[np.argsort(-members[waiting], kind="stable")]:
            fold_of[group] = filled.argmin()
            filled[fold_of[group]] += members[group]
        folds[rows] = fold_of[groups[rows]]
        if len(rows) - filled.max() < max(2, len(rows) / 10):
            folds[rows] = random.permutation(len(rows)) % count
            split.append(str(classes[code]))
    return folds, sorted(split)


def set_aside(samples: Samples) -> Bools:
    """About a third of the groups, which no choice may see, so that they can score it."""
    return np.asarray(deal(samples, 3)[0] == 0)


def fit_scaling(samples: Samples, classifier: Classifier) -> dict[str, Array]:
    """The arrays of `runners.scaled`. What changes as an object turns is left out."""
    columns = [
        index
        for index, column in enumerate(samples.columns)
        if (not column.turns_with_object if classifier.columns is None else column.stem in classifier.columns)
    ]
    if not columns:
        raise FitError(f"None of the {samples.feature_set} features suits this classifier. Choose another.")
    table = samples.features[:, columns]
    # A few wild samples must not set the scale of all the others.
    tame = table.clip(*np.quantile(table, (0.002, 0.998), axis=0))
    centre, spread = tame.mean(axis=0), tame.std(axis=0)
    varies = spread > 1e-9 * np.abs(centre)
    factor = np.divide(1, spread, out=np.zeros(len(columns)), where=varies)
    if not varies.any():
        raise FitError(
            "All the samples have the same features. Check that the pictures are not copies of one."
        )
    if classifier.raw:
        centre, factor = np.zeros_like(centre), np.ones_like(factor)
    reach = np.array(np.inf if classifier.raw else _REACH)
    return {"columns": np.array(columns), "centre": centre, "factor": factor, "reach": reach}


@dataclass(frozen=True)
class Fitted:
    scaling: dict[str, Array]
    estimator: Any
    classes: list[str]

    def probabilities(self, features: Floats, classes: Sequence[str]) -> Floats:
        """Uncalibrated, with 0 for a class that the fit did not see."""
        found = np.zeros((len(features), len(classes)))
        seen = [classes.index(name) for name in self.classes]
        found[:, seen] = self.estimator.predict_proba(scaled(self.scaling, features))
        return found


def fit(samples: Samples, classifier: Classifier, settings: Settings) -> Fitted:
    scaling, estimator = fit_scaling(samples, classifier), classifier.make(**settings)
    offered = {"sample_weight": samples.weights(), "groups": samples.groups}
    wanted = {name: value for name, value in offered.items() if has_fit_parameter(estimator, name)}
    try:
        estimator.fit(
            scaled(scaling, samples.features), np.unique(samples.labels, return_inverse=True)[1], **wanted
        )
    except ValueError as error:
        raise FitError(
            f"The {classifier.family} classifier cannot be fitted to these samples ({str(error).rstrip('.')}). "
            "Add samples to the smallest class, or choose another classifier."
        ) from error
    return Fitted(scaling, estimator, samples.classes)


def fold_probabilities(
    samples: Samples, left_out: Bools, classifier: Classifier, settings: Settings
) -> Floats:
    fitted = fit(samples.take(~left_out), classifier, settings)
    return fitted.probabilities(samples.features[left_out], samples.classes)


def held_out_probabilities(
    samples: Samples,
    folds: Ints,
    classifier: Classifier,
    settings: Settings,
    on_fold: Callable[[], None] = lambda: None,
) -> Floats:
    """Each sample's uncalibrated probabilities, from a fit that saw nothing of its fold."""
    left_out = [folds == fold for fold in np.unique(folds)]
    found = np.empty((len(samples), len(samples.classes)))
    jobs = [(samples, rows, classifier, settings) for rows in left_out]
    for rows, probabilities in zip(left_out, side_by_side(fold_probabilities, jobs), strict=True):
        found[rows] = probabilities
        on_fold()
    return found


def side_by_side(work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> Iterator[Result]:
    """`work(*job)` for each job, in order: on this machine's cores, or on joblib's configured cluster."""
    if len(jobs) == 1 or getattr(_worker, "busy", False):
        return (work(*job) for job in jobs)
    parallel = Parallel(-1, prefer="threads", return_as="generator")
    return iter(parallel(delayed(_as_worker)(work, job) for job in jobs))


def _as_worker(work: Callable[..., Result], job: tuple[Any, ...]) -> Result:
    """The other workers fill the cores already, so this one's work is not shared out again."""
    _worker.busy = True
    try:
        return work(*job)
    finally:
        _worker.busy = False


@contextmanager
def fitting() -> Iterator[None]:
    """Fits run side by side, so each keeps to one core. One that stops early is judged by its score."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
