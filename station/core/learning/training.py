"""Fitting a model, and scoring it on samples that it was not fitted on."""

from datetime import date
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from skl2onnx.common.data_types import DoubleTensorType
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from station.core.arrays import Array
from station.core.batch import OnProgress, no_progress
from station.core.errors import DataError, ModelError
from station.core.learning.dataset import Samples
from station.core.manifest import Manifest
from station.core.model import Model
from station.core.scores import score_answers

_FOLDS = 5
_LEAST_SAMPLES = 3


def logistic_regression() -> Any:
    """Classes are weighted alike, so that a rare one is not given up for the sake of accuracy."""
    return make_pipeline(
        StandardScaler(), LogisticRegression(C=10, class_weight="balanced", solver="newton-cholesky")
    )


def train(samples: Samples, *, on_progress: OnProgress = no_progress) -> Model:
    classes, counts = np.unique(samples.labels, return_counts=True)
    if len(classes) < 2:
        raise DataError(f"Every sample is {classes[0]}. A model needs at least two classes.")
    if counts.min() < _LEAST_SAMPLES:
        rare = classes[counts.argmin()]
        raise DataError(f"Class {rare} has {counts.min()} of the {_LEAST_SAMPLES} samples needed. Add more.")
    inputs = [index for index, column in enumerate(samples.columns) if not column.turns_with_object]
    table = samples.features[:, inputs]

    folds, held_out = _folds(samples)
    answers = np.empty_like(samples.labels)
    for done, (fitted, left_out) in enumerate(folds):
        on_progress("Fitting", done, len(folds) + 1)
        answers[left_out] = (
            logistic_regression().fit(table[fitted], samples.labels[fitted]).predict(table[left_out])
        )
    on_progress("Fitting", len(folds), len(folds) + 1)
    estimator = logistic_regression().fit(table, samples.labels)

    manifest = Manifest.model_validate(
        {
            "recipe": "weedy-rice",
            "classifier": "logistic",
            "feature_set": samples.feature_set,
            "feature_names": samples.names,
            "feature_units": [column.unit(samples.length_unit) for column in samples.columns],
            "length_unit": samples.length_unit,
            "inputs": [samples.names[index] for index in inputs],
            "classes": classes.tolist(),
            "weedy_from": samples.weedy_from,
            "simulated": samples.simulated,
            "fitted_on": dict(zip(classes.tolist(), counts.tolist(), strict=True)),
            "fitted_date": date.today(),
            "scores": score_answers(classes.tolist(), samples.labels, answers),
            "held_out": held_out,
            "picture_digests": samples.picture_digests,
        }
    )
    shape = [("features", DoubleTensorType([None, len(inputs)]))]
    model = Model(
        manifest, to_onnx(estimator, initial_types=shape, options={"zipmap": False}).SerializeToString()
    )
    if not np.allclose(model.probabilities(samples.features), estimator.predict_proba(table), atol=1e-5):
        raise ModelError(
            "The exported model does not give the fitted one's probabilities, so it is not saved."
        )
    return model


def _folds(samples: Samples) -> tuple[list[tuple[Array, Array]], str]:
    members = [samples.labels == name for name in np.unique(samples.labels)]
    groups = min(len(set(samples.groups[member])) for member in members)
    if groups > 1:
        splitter = StratifiedGroupKFold(min(_FOLDS, groups), shuffle=True, random_state=0)
        method = f"{splitter.n_splits}-fold cross-validation by group"
        return list(splitter.split(samples.features, samples.labels, samples.groups)), method
    splitter = StratifiedKFold(
        min(_FOLDS, *(member.sum() for member in members)), shuffle=True, random_state=0
    )
    method = (
        f"{splitter.n_splits}-fold cross-validation by sample, which flatters: a class has only one group"
    )
    return list(splitter.split(samples.features, samples.labels)), method
