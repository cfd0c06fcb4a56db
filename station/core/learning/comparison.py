"""Classifiers against groups of features, each chosen on some samples and scored on others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import auc, roc_curve

from station.core.arrays import Array, Floats
from station.core.batch import OnProgress, no_progress
from station.core.errors import DataError
from station.core.learning.choosing import choose, require_enough_to_choose
from station.core.learning.classifiers import Classifier
from station.core.learning.folds import FitError, deal, fit, fitting, set_aside
from station.core.learning.samples import Samples
from station.core.learning.scores import ballots, score_probabilities
from station.core.learning.training import require_learnable
from station.core.runners import calibrated
from station.core.scores import WEEDY, Scores

_FOLDS = 3
_ROC_POINTS = np.linspace(0, 1, 101) ** 2  # Closest together where a screen works.

Load = Callable[[str], Samples]
"""The samples with the feature set of this name."""


@dataclass(frozen=True)
class Study:
    """One table of the comparison."""

    title: str
    samples: Samples
    rows: Mapping[str, Sequence[str]]
    """For each row's label, the classifiers of which it shows the best."""


class Row(BaseModel):
    label: str
    classifier: str
    settings: dict[str, Any] = {}
    error: float | None = None
    """In cross-validation, by which it was chosen."""
    scores: Scores | None = None
    failure: str = ""
    roc: list[tuple[float, float]] = []
    """Of `weedy`, or else the mean of each class against the rest."""
    auc: float | None = None
    rounds: tuple[float, ...] = ()


class Table(BaseModel):
    title: str
    feature_set: str
    features: int
    rows: list[Row]
    best: int | None
    """The row that cross-validated best."""


class Comparison(BaseModel):
    source: str
    simulated: bool
    samples: dict[str, int]
    method: str
    tables: list[Table]
    best: int | None
    """The table whose best row cross-validated best."""


def compare(
    studies: Sequence[Study],
    classifiers: Mapping[str, Classifier],
    tune: bool = False,
    on_progress: OnProgress = no_progress,
) -> Comparison:
    """With `tune`, every row is searched. Without, only the best row of all is, in a row of its own."""
    for study in studies:
        require_learnable(study.samples)
        require_enough_to_choose(study.samples)
    done, total = 0, sum(len(study.rows) for study in studies) + (not tune)

    def row(study: Study, label: str, names: Sequence[str], tuned: bool) -> Row:
        nonlocal done

        def report(*_: object) -> None:
            on_progress(f"{study.title}: {label}", done, total)

        report()
        found = _row(label, study.samples, {name: classifiers[name] for name in names}, tuned, report)
        done += 1
        return found

    with fitting():
        rows = [[row(study, label, names, tune) for label, names in study.rows.items()] for study in studies]
        leader = _lowest(
            [min((each.error for each in found if each.error is not None), default=None) for found in rows]
        )
        if leader is None:
            raise DataError(rows[0][0].failure)
        first = rows[leader][_lowest([each.error for each in rows[leader]]) or 0]
        if not tune and classifiers[first.classifier].space and not classifiers[first.classifier].search:
            rows[leader].append(row(studies[leader], f"{first.label}, tuned", [first.classifier], True))

    samples = studies[0].samples
    split = deal(samples, 3)[1]
    classes, counts = np.unique(samples.labels, return_counts=True)
    return Comparison(
        source=samples.source,
        simulated=any(study.samples.simulated for study in studies),
        samples=dict(zip(classes.tolist(), counts.tolist(), strict=True)),
        method=(
            f"Each row was chosen by {_FOLDS}-fold cross-validation on two thirds of the groups, fitted on those, "
            f"and scored on the other third ({set_aside(samples).sum():,} samples)."
            + f" This flatters {', '.join(split)}, whose samples are nearly all of one group."
            * bool(split)
        ),
        tables=[
            Table(
                title=study.title,
                feature_set=study.samples.feature_set,
                features=len(study.samples.columns),
                rows=found,
                best=_lowest([each.error for each in found]),
            )
            for study, found in zip(studies, rows, strict=True)
        ],
        best=leader,
    )


def _lowest(errors: Sequence[float | None]) -> int | None:
    return min(
        ((error, index) for index, error in enumerate(errors) if error is not None), default=(0, None)
    )[1]


def _row(
    label: str, samples: Samples, candidates: Mapping[str, Classifier], tune: bool, report: OnProgress
) -> Row:
    aside = set_aside(samples)
    choosing, scored = samples.take(~aside), samples.take(aside)
    try:
        choice = choose(choosing, candidates, tune, report, _FOLDS)
        fitted = fit(choosing, candidates[choice.name], choice.settings)
    except FitError as error:
        return Row(label=label, classifier="", failure=str(error))
    found = calibrated(choice.calibration, fitted.probabilities(scored.features, samples.classes))
    truth, voted, _ = ballots(scored, found, np.ones(len(scored), bool))
    caught = _roc(samples.classes, truth, voted)
    return Row(
        label=label,
        classifier=choice.name,
        settings=dict(choice.settings),
        error=choice.error,
        scores=score_probabilities(samples.classes, scored, found),
        roc=[] if caught is None else list(zip(_ROC_POINTS.tolist(), caught[0].tolist(), strict=True)),
        auc=None if caught is None else caught[1],
        rounds=choice.rounds,
    )


def _roc(classes: Sequence[str], truth: Array, probabilities: Floats) -> tuple[Floats, float] | None:
    """The share caught at each of the shares of false alarms in `_ROC_POINTS`, and the area under the curve."""
    curves = [
        roc_curve(members, probabilities[:, classes.index(name)])[:2]
        for name in ([WEEDY] if WEEDY in classes else classes)
        if 0 < (members := truth == name).sum() < len(truth)
    ]
    if not curves:
        return None
    caught = np.mean([np.interp(_ROC_POINTS, *curve) for curve in curves], axis=0)
    return caught, float(np.mean([auc(*curve) for curve in curves]))


def families(classifiers: Mapping[str, Classifier]) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for name, classifier in classifiers.items():
        rows.setdefault(classifier.family, []).append(name)
    return rows


def studies_by_group(samples: Samples, rows: Mapping[str, Sequence[str]]) -> list[Study]:
    """A study for each group of the features, such as shape or colour, and one for all together."""
    groups = list(dict.fromkeys(column.group for column in samples.columns))

    def of_group(group: str) -> Study:
        return Study(
            f"{samples.feature_set}, {group}", samples.keep(lambda column: column.group == group), rows
        )

    return [
        *map(of_group, groups if len(groups) > 1 else []),
        Study(f"{samples.feature_set}, all", samples, rows),
    ]
