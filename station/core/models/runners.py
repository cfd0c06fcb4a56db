"""From a table of features to probabilities, with NumPy and ONNX Runtime alone."""

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np

from station.core.arrays import Array, Floats
from station.core.compute.networks import open_session

Arrays = Mapping[str, Array]
Runner = Callable[[Arrays, Floats], Floats]
"""Takes a classifier's named arrays and a table; gives a column of probabilities for each class."""

ONNX = "onnx"
_BLOCK_CELLS = 2**21  # Distances worked on at once.


def softmax(scores: Floats) -> Floats:
    """Turn each row of scores (samples × classes) into shares that sum to 1."""
    # NumPy reduces a long first axis far faster than a short last one.
    powers = np.array(scores.T, float, order="C")
    powers -= powers.max(axis=0)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return powers.T


def scaled(arrays: Arrays, features: Floats) -> Floats:
    """Return the columns that the classifier reads, standardised and with wild values clipped."""
    table = features.take(arrays["columns"], axis=1)
    table -= arrays["centre"]
    table *= arrays["factor"]
    reach = float(arrays["reach"])
    return np.asarray(table.clip(-reach, reach, out=table))


def calibrated(arrays: Arrays, outputs: Floats) -> Floats:
    """Turn the classifier's outputs (samples × kinds) into probabilities (samples × classes)."""
    logits = arrays["slope"] * np.log(outputs + arrays["floor"]) + arrays["offsets"]
    return np.minimum(softmax(logits) @ arrays["classes"], 1)


def open_graph(graph: bytes) -> Callable[[Floats], Floats]:
    """Open an ONNX classifier. Raises ValueError if it cannot be run from its own bytes alone."""
    session = open_session(graph)
    (given,) = session.get_inputs()
    name, number = given.name, np.float32 if given.type == "tensor(float)" else np.float64

    def run(table: Floats) -> Floats:
        found = session.run(["probabilities"], {name: np.ascontiguousarray(table, number)})[0]
        return np.asarray(np.maximum(found, 0), float)

    return run


@cache
def _thread_pools(with_scipy: bool) -> Any:
    """Finding them takes longer than a small fit. SciPy brings a BLAS of its own, once it is loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep products of matrices to one thread, as BLAS's idle ones spin on the cores that measuring needs."""
    limit: AbstractContextManager[object] = _thread_pools("scipy.linalg" in sys.modules).limit(limits=1)
    return limit


def on_one_thread(runner: Runner, arrays: Arrays, table: Floats) -> Floats:
    """Run a classifier under `one_blas_thread`."""
    with one_blas_thread():
        return runner(arrays, table)


def _in_blocks(work: Callable[[Floats], Floats], table: Floats, cells_a_row: int) -> Floats:
    step = max(1, _BLOCK_CELLS // cells_a_row)
    return np.concatenate([work(table[start : start + step]) for start in range(0, len(table), step)])


def _squared_distances(rows: Array, known: Array, known_squared: Array) -> Any:
    squares = rows @ known.T
    squares *= -2
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += known_squared
    return np.maximum(squares, 0, out=squares)


def class_scores(decisions: Floats, sides: Array) -> Floats:
    """Return each class's worst margin (samples × classes) in the two-way decisions that it is a side of.

    `sides` is classes × decisions, and holds +1, −1 or 0.
    """
    return np.array([(decisions[:, side != 0] * side[side != 0]).min(axis=1) for side in sides]).T


def run_linear(arrays: Arrays, table: Floats) -> Floats:
    """Run a saved linear classifier, giving samples × classes. `slopes` is features × classes."""
    return softmax(table @ arrays["slopes"] + arrays["levels"])


def run_svm(arrays: Arrays, table: Floats) -> Floats:
    """Run a saved SVM, giving samples × classes. Degree 0 stands for the Gaussian kernel."""
    vectors, gamma, degree = arrays["vectors"], float(arrays["gamma"]), int(arrays["degree"])

    def decisions(rows: Floats) -> Floats:
        if degree:
            kernel = (gamma * (rows @ vectors.T) + 1) ** degree
        else:
            kernel = np.exp(-gamma * _squared_distances(rows, vectors, arrays["squared_lengths"]))
        return np.asarray(kernel @ arrays["weights"] + arrays["intercepts"])

    return softmax(
        class_scores(_in_blocks(decisions, table @ arrays["projection"], len(vectors)), arrays["sides"])
    )


def run_neighbours(arrays: Arrays, table: Floats) -> Floats:
    """Run saved nearest neighbours, giving samples × classes.

    `power` is Minkowski's, or 0 for the cosine distance. A vote weighs 1 / distance ** `decay`.
    """
    known, power, count = arrays["known"], int(arrays["power"]), int(arrays["count"])
    if power == 0:
        table, known = (rows / (np.linalg.norm(rows, axis=1)[:, None] + 1e-12) for rows in (table, known))

    def votes(rows: Floats) -> Floats:
        if power in (0, 2):
            distances = _squared_distances(rows, known, np.einsum("ij,ij->i", known, known))
        else:
            gaps = np.abs(rows.astype(np.float32)[:, None] - known.astype(np.float32))
            distances = gaps.sum(axis=2) if power == 1 else np.einsum("ijk,ijk,ijk->ij", gaps, gaps, gaps)
        nearest = distances.argpartition(count - 1, axis=1)[:, :count]
        lengths = np.take_along_axis(distances, nearest, axis=1).astype(float) ** (1 / (power or 1))
        weights = (lengths + 1e-3) ** -float(arrays["decay"])
        return np.asarray(np.einsum("ij,ijk->ik", weights, arrays["ballots"][nearest]))

    totals = _in_blocks(votes, table, len(known) if power in (0, 2) else known.size // 4 + 1)
    return np.asarray(totals / totals.sum(axis=1, keepdims=True))


def run_kernel_bayes(arrays: Arrays, table: Floats) -> Floats:
    """Run a saved kernel naive Bayes, giving samples × classes.

    `log_densities` is features × grid × classes, the grid running evenly from −`reach` to `reach`.
    """
    densities, reach = arrays["log_densities"], float(arrays["reach"])
    last = densities.shape[1] - 1
    places = (table.clip(-reach, reach) + reach) * (last / (2 * reach))
    below = np.minimum(places.astype(int), last - 1)
    scores = np.zeros((len(table), densities.shape[2]))
    for density, index, part in zip(densities, below.T, (places - below).T, strict=True):
        scores += density[index] + part[:, None] * (density[index + 1] - density[index])
    return softmax(scores)


RUNNERS: dict[str, Runner] = {
    "linear": run_linear,
    "svm": run_svm,
    "neighbours": run_neighbours,
    "kernel-bayes": run_kernel_bayes,
}
