"""Fitting a model, and scoring it on samples that it was not fitted on."""

from dataclasses import replace
from datetime import date
from itertools import count
from typing import Any

import numpy as np

from station.core.arrays import Floats
from station.core.errors import DataError, ModelError
from station.core.kernels import KNOWS_PIECES
from station.core.learning.calibration import calibrate, cross_calibrated, threshold_for
from station.core.learning.choosing import ClassifierChoice, choose, require_enough_to_choose
from station.core.learning.evaluation import score_probabilities, with_screening
from station.core.learning.export import export_parts
from station.core.learning.folds import Fitted, fit, fitting, grouped_folds, held_out_outputs, holdout_rows
from station.core.learning.samples import Samples
from station.core.learning.trainers import SEED_TRAINER, Trainer
from station.core.models.file import pack_arrays
from station.core.models.manifest import LIBRARY_ONLY, Manifest
from station.core.models.model import Model
from station.core.models.oddness import LEAST_SEEDS
from station.core.models.recipes import BEST, Recipe
from station.core.models.runners import calibrated
from station.core.models.scores import CULTIVATED, WEEDY
from station.core.models.screening.seed_library import SeedLibrary
from station.core.models.weedy_rice import WEEDY_RICE
from station.core.progress import OnProgress, no_progress

SENSITIVITY = 0.95
LEAST_SAMPLES = 3
MOST_CLASSES = 200
_CHECKED_ROWS = 2000
# A class of mixed photos, such as "foreign", holds unlike things, which no plane parts from the rest.
# An SVM's time grows with the square of the samples.
_MIXED_CLASSIFIER, _MOST_MIXED = "svm-medium", 5000


def require_learnable(samples: Samples) -> None:
    """Refuse samples with too few or too many classes, or too few of one."""
    classes, counts = np.unique(samples.labels, return_counts=True)
    if len(classes) < 2:
        raise DataError(
            f"Every sample is {classes[0]}. A model needs at least two classes: add another. "
            "Weedy seeds alone will do as pictures, if they are named as weedy and get the extended features."
        )
    if len(classes) > MOST_CLASSES:
        raise DataError(f"There are {len(classes):,} classes; the limit is {MOST_CLASSES}. Check the labels.")
    if counts.min() < LEAST_SAMPLES:
        rare = classes[counts.argmin()]
        raise DataError(f"Class {rare} has {counts.min()} of the {LEAST_SAMPLES} samples needed. Add more.")


def train(
    samples: Samples,
    *,
    trainer: Trainer = SEED_TRAINER,
    classifier: str | None = None,
    tune: bool = False,
    sensitivity: float = SENSITIVITY,
    on_progress: OnProgress = no_progress,
) -> Model:
    """Fit on all the samples. Calibration, thresholds and scores come from cross-validation by group.

    Where a classifier or its settings are chosen, a third of the groups take no part, and alone are scored.
    """
    if KNOWS_PIECES in samples.extras and len(samples) <= _MOST_MIXED:
        classifier = classifier or _MIXED_CLASSIFIER
    recipe, table = trainer.recipe, trainer.classifiers
    name = trainer.classifier_named(classifier, samples.feature_set)
    library = samples.library
    if library:
        library = replace(library, facts=library.facts.model_copy(update={"sensitivity": sensitivity}))
        if samples.classes == [WEEDY]:
            return _library_model(recipe, samples, library)
    require_learnable(samples)
    folds, split = grouped_folds(samples)
    candidates = (
        {key: entry for key, entry in table.items() if entry.tried_by_best}
        if name == BEST
        else {name: table[name]}
    )
    chooses = name == BEST or tune or table[name].search is not None
    with fitting():
        choice, scored = ClassifierChoice(name), samples.unseen
        if chooses:
            require_enough_to_choose(samples)
            scored = holdout_rows(samples) if scored.all() else scored
            choice = choose(samples.take(~scored), candidates, tune, on_progress)
        chosen, done, steps = table[choice.name], count(), len(set(folds.tolist())) + 1

        def step() -> None:
            on_progress("Fitting", next(done), steps)

        step()
        outputs = held_out_outputs(samples, folds, chosen, choice.settings, step)
        fitted = fit(samples, chosen, choice.settings)
        calibration = calibrate(samples, outputs)
        held_out = cross_calibrated(samples, outputs, folds)[scored]
        unknown = (
            recipe.unknown.fit(samples.features, samples.columns, samples.kinds()[0], folds)
            if recipe.unknown
            else {}
        )
    runner, parts = export_parts(chosen.export(fitted.estimator), len(fitted.scaling["columns"]))
    arrays = {
        "scaling": fitted.scaling,
        "calibration": calibration,
        "unknown": unknown,
        "extras": samples.extras,
    }
    for folder, named in arrays.items():
        parts |= pack_arrays(folder, named)

    thresholds = _thresholds(
        samples.take(samples.unseen),
        calibrated(calibration, outputs[samples.unseen]),
        sensitivity,
        recipe.name == WEEDY_RICE.name,
    )
    scores = score_probabilities(samples.classes, samples.take(scored), held_out)
    manifest = Manifest(
        recipe=recipe.name,
        classifier=choice.name,
        settings=dict(choice.settings),
        runner=runner,
        inputs=tuple(np.array(samples.names)[fitted.scaling["columns"]].tolist()),
        classes=tuple(samples.classes),
        sensitivity=sensitivity,
        scores=with_screening(
            scores, samples.labels[scored], held_out, np.ones(len(held_out), bool), **thresholds
        ),
        held_out=_method(steps - 1, split, not scored.all()),
        **thresholds,
        **_about(samples),
    )
    model = _checked_model(recipe, manifest, parts, fitted, calibration, samples.features)
    step()
    return model.with_library(library) if library else model


def _library_model(recipe: Recipe, samples: Samples, library: SeedLibrary) -> Model:
    """With no cultivated seeds there is no fixed classifier to fit. The lots supply the other class."""
    if len(samples) < LEAST_SEEDS:
        raise DataError(f"There are {len(samples)} weedy seeds, and a library needs {LEAST_SEEDS}. Add more.")
    facts = library.facts
    columns = recipe.feature_sets[facts.feature_set].columns
    manifest = Manifest(
        recipe=recipe.name,
        classifier="lot screen",
        runner=LIBRARY_ONLY,
        inputs=facts.feature_names,
        classes=(CULTIVATED, WEEDY),
        sensitivity=facts.sensitivity,
        scores=None,
        held_out="library seeds held out of each lot's fit",
        library=facts,
        **_about(replace(samples, feature_set=facts.feature_set, columns=columns)),
    )
    return Model(recipe, manifest, pack_arrays("library", library.arrays()))


def _about(samples: Samples) -> dict[str, Any]:
    copied = ("feature_set", "length_unit", "weedy_from", "simulated", "source", "note", "picture_digests")
    return {name: getattr(samples, name) for name in copied} | {
        "feature_names": samples.names,
        "feature_units": [column.unit(samples.length_unit) for column in samples.columns],
        "fitted_on": samples.counts(),
        "fitted_date": date.today(),
        "groups": len(set(samples.groups.tolist())),
    }


def _thresholds(samples: Samples, held_out: Floats, sensitivity: float, of_varieties: bool) -> dict[str, Any]:
    """Never so high that a seed which is labelled as a suspect goes unflagged."""
    column = dict(zip(samples.classes, held_out.T, strict=True))
    if WEEDY in column:
        threshold = threshold_for(column[WEEDY][samples.labels == WEEDY], sensitivity)
        return {"threshold": min(threshold, 1 / len(column)), "off_type_thresholds": {}}
    off_types = {
        name: min(threshold_for(1 - column[name][samples.labels != name], sensitivity), 0.5)
        for name in column
        if of_varieties
    }
    return {"threshold": 0.5, "off_type_thresholds": off_types}


def _method(folds: int, split: list[str], held_back: bool) -> str:
    method = f"{folds}-fold cross-validation by group"
    if held_back:
        method += ", on the groups that took no part in the choice or in fitting a network"
    if split:
        method += f"; this flatters {', '.join(split)}, whose samples are nearly all of one group"
    return method


def _checked_model(
    recipe: Recipe,
    manifest: Manifest,
    parts: dict[str, bytes],
    fitted: Fitted,
    calibration: dict[str, Any],
    features: Floats,
) -> Model:
    """Exporters have faults, so what is saved must give the fitted estimator's probabilities."""
    rows = features[:: len(features) // _CHECKED_ROWS + 1]
    expected = calibrated(calibration, fitted.outputs(rows))
    try:
        model = Model(recipe, manifest, parts)
        if not np.allclose(model.probabilities(rows), expected, rtol=0, atol=1e-3):
            raise ValueError("it does not give the fitted one's probabilities")
    except ValueError as error:
        raise ModelError(
            f"The exported {manifest.classifier} model is not saved, as {error}. Choose another classifier."
        ) from error
    return model
