"""Scoring a saved model on labelled samples."""

import numpy as np

from station.core.errors import DataError
from station.core.learning.dataset import Samples, class_key
from station.core.model import Model
from station.core.scores import Scores, score_answers


def score_model(model: Model, samples: Samples) -> Scores:
    model.require_fit(samples.names, samples.length_unit, samples.simulated)
    known = {class_key(name): name for name in model.classes}
    if strangers := sorted({name for name in samples.labels.tolist() if class_key(name) not in known}):
        raise DataError(
            f"The model has no class {', '.join(strangers)}. Its classes are: {', '.join(model.classes)}."
        )
    truth = np.array([known[class_key(name)] for name in samples.labels])
    answers = np.array(model.classes)[model.probabilities(samples.features).argmax(axis=1)]
    return score_answers(model.classes, truth, answers)
