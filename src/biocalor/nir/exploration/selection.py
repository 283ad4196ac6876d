"""Choosing the samples that are most worth analysing."""

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.nir.exploration.scores import ROWS_AT_ONCE
from biocalor.nir.regression.predictor import squared_distances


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
