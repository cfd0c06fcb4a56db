"""Kernel ridge regression of each weedy cluster against the lot, which follows what no bell curve does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from station.core.arrays import Array
from station.core.models.runners import one_blas_thread

_MOST_OF_LOT, _MOST_OF_CLUSTER, _MOST_OF_CLUSTERS = 900, 500, 2000  # The time grows with their cube.
_GAMMA = 1.5  # Of the Gaussian kernel, over the total variance of the known seeds.
_PENALTY = 0.01


@dataclass(frozen=True)
class KernelRidge:
    centre: Array
    projection: Array
    seeds: Array
    """The fitted seeds, centred and projected."""
    weights: Array
    """Fitted seeds × clusters."""

    @classmethod
    def fit(cls, clusters: Sequence[Array], lot: Array, projection: Array) -> "KernelRidge":
        """Fit to the seeds (each seeds × features) of the clusters and the lot, whitened by `projection`."""
        from scipy.linalg import cho_factor, cho_solve  # Unlike NumPy's solvers, they keep single precision.

        most = min(_MOST_OF_CLUSTER, _MOST_OF_CLUSTERS // len(clusters))
        parts = [lot[:_MOST_OF_LOT], *(each[:: len(each) // (most + 1) + 1] for each in clusters)]
        table, owners = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
        centre = table.mean(axis=0)
        seeds = (table - centre) @ projection
        scale = np.float32(np.sqrt(_GAMMA / (seeds.var(axis=0).sum() + 1e-6)))
        seeds *= scale
        own, weights = np.flatnonzero(owners == 0), np.zeros((len(table), len(clusters)), np.float32)
        with one_blas_thread():
            # The lot's block is the same for every cluster, so it is factored once and eliminated.
            of_lot = cho_factor(_penalised(seeds[own]), overwrite_a=True, check_finite=False)
            alone = cho_solve(of_lot, np.full(len(own), -1, np.float32), check_finite=False)
            weights[own] = alone[:, None]
            for column in np.unique(owners[len(own) :]) - 1:
                rows = owners == column + 1
                across = _kernel(seeds[own], seeds[rows])
                through_lot = cho_solve(of_lot, across, check_finite=False)
                solved = np.linalg.solve(_penalised(seeds[rows]) - across.T @ through_lot, 1 - alone @ across)
                weights[rows, column], weights[own, column] = solved, alone - through_lot @ solved
        return cls(centre, projection * scale, seeds, weights)

    def votes(self, places: Array) -> Array:
        """Return seeds × clusters: about 1 for a seed of that cluster, and −1 for one of the lot."""
        return np.asarray(_kernel((places - self.centre) @ self.projection, self.seeds) @ self.weights)


def _kernel(first: Array, second: Array) -> Array:
    exponents = first @ second.T
    exponents *= 2
    exponents -= np.einsum("ij,ij->i", first, first)[:, None]
    exponents -= np.einsum("ij,ij->i", second, second)
    return np.asarray(np.exp(exponents, out=exponents))


def _penalised(seeds: Array) -> Array:
    matrix = _kernel(seeds, seeds)
    matrix[np.diag_indices(len(seeds))] += _PENALTY
    return matrix
