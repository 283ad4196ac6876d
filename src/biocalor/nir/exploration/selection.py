"""Choosing the samples that are most worth analysing."""

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.nir.exploration.scores import ROWS_AT_ONCE
from biocalor.nir.regression.methods import kernel_scaling
from biocalor.nir.regression.predictor import gaussian_kernel, squared_distances

_GAMMA, _NOISE = 0.1, 0.003
"""Typical of the processes that the default calibration fits to the public sets."""


def kennard_stone(values: Array, count: int) -> Indices:
    """The two rows farthest apart, then each time the row farthest from all those chosen (Kennard & Stone 1969).

    >>> kennard_stone(np.array([[0.0], [1], [4], [10], [8]]), 4).tolist()
    [0, 3, 2, 4]
    """
    values = values - values.mean(axis=0)
    blocks = range(0, len(values), ROWS_AT_ONCE)
    reach = np.concatenate([squared_distances(values[at : at + ROWS_AT_ONCE], values).max(axis=1) for at in blocks])
    chosen = [int(np.argmax(reach >= reach.max() * (1 - 1e-12)))]
    squares, nearest = np.vecdot(values, values), np.full(len(values), np.inf)
    while len(chosen) < min(count, len(values)):
        nearest = np.minimum(nearest, squares + squares[chosen[-1]] - 2 * (values @ values[chosen[-1]]))
        nearest[chosen[-1]] = -np.inf
        chosen.append(int(nearest.argmax()))
    return np.array(chosen[:count], dtype=np.intp)


def most_informative(known: Array, candidates: Array, count: int) -> tuple[Indices, Array]:
    """The candidates whose references would most reduce the doubt about all of them, and the share left after each.

    The doubt is the summed variance of a Gaussian process that has the ``known`` rows already. So a typical member of
    a large new cluster comes before a lone oddity (greedy A-optimal design; Cohn 1996).
    """
    both = np.vstack([known, candidates])
    both = kernel_scaling(both, _GAMMA)(both)
    covariance, first = gaussian_kernel(both, both) + both @ both.T, len(known)
    explained = np.linalg.solve(covariance[:first, :first] + _NOISE * np.eye(first), covariance[:first, first:])
    doubt = covariance[first:, first:] - covariance[first:, :first] @ explained
    whole, chosen, left = np.trace(doubt), list[int](), []
    for _ in range(min(count, len(candidates))):
        gains = np.vecdot(doubt, doubt) / (np.diag(doubt) + _NOISE)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        doubt -= np.outer(doubt[best], doubt[best] / (doubt[best, best] + _NOISE))
        left.append(np.trace(doubt) / whole)
    return np.array(chosen, dtype=np.intp), np.array(left)
