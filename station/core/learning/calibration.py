"""Turning a classifier's outputs into probabilities, and probabilities into thresholds."""

import math

import numpy as np
from scipy.optimize import minimize

from station.core.arrays import Array, Floats, Ints
from station.core.runners import calibrated, softmax

# Trees and neighbours say 0 where they mean "seldom". The floor that explains held-out samples best is kept.
_FLOORS = (1e-9, 1e-4, 2e-2)


def fit_calibration(outputs: Floats, codes: Ints, weights: Floats) -> dict[str, Array]:
    """One slope on the logarithms and an offset for each class, as `runners.calibrated` takes them.

    The targets stop short of 0 and 1 as in Platt (1999), so that few samples cannot give certainty.
    """
    count = outputs.shape[1]
    doubt = 1 / (np.bincount(codes, minlength=count)[codes, None] + 2)
    targets = np.where(codes[:, None] == np.arange(count), 1 - doubt, doubt / (count - 1))
    weights = weights[:, None] / weights.sum()

    def fitted(floor: float) -> tuple[float, dict[str, Array]]:
        logs = np.log(outputs + floor)
        logs -= logs.mean(axis=1, keepdims=True)
        spread = logs.std() + 1e-6

        def loss(values: Floats) -> tuple[float, Floats]:
            found = softmax(values[0] / spread * logs + values[1:])
            errors = weights * (found - targets)
            # The offsets are held back a little, which matters only where samples are few.
            held = values[1:] / len(codes)
            gradient = np.array([(errors * logs).sum() / spread, *(errors.sum(axis=0) + held)])
            return held @ values[1:] / 2 - (weights * targets * np.log(found + 1e-300)).sum(), gradient

        bounds = [(0.05, 100), *[(None, None)] * count]
        best = minimize(loss, np.eye(count + 1)[0], jac=True, method="L-BFGS-B", bounds=bounds)
        return best.fun, {
            "floor": np.array(floor),
            "slope": np.array(best.x[0] / spread),
            "offsets": best.x[1:],
        }

    return min(map(fitted, _FLOORS), key=lambda trial: trial[0])[1]


def cross_calibrated(outputs: Floats, codes: Ints, weights: Floats, folds: Ints) -> Floats:
    """Each fold's probabilities under a calibration that was fitted on the other folds."""
    found = np.empty_like(outputs)
    for fold in np.unique(folds):
        rest = folds != fold
        totals = np.bincount(codes[rest], weights[rest])
        calibration = fit_calibration(outputs[rest], codes[rest], weights[rest] / totals[codes[rest]])
        found[~rest] = calibrated(calibration, outputs[~rest])
    return found


def threshold_for(suspicions: Floats, sensitivity: float) -> float:
    """The highest threshold that a new suspect like these held-out ones reaches with this chance.

    A new one falls below the k-th lowest of n with chance k / (n + 1). With too few for any k, the lowest is
    scaled down by the shortfall.
    """
    rank = (len(suspicions) + 1) * (1 - sensitivity) + 1e-9
    ordered = np.sort(suspicions)
    return float(ordered[min(math.floor(rank), len(ordered)) - 1] if rank >= 1 else ordered[0] * rank)
