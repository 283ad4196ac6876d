"""Views of spectra that need no reference values: principal components, their kernel form, and sample selection."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.nir.latent import leading_eigenvectors, principal_axes
from biocalor.nir.methods import kernel_scaling
from biocalor.nir.predictor import gaussian_kernel, squared_distances

MAX_KERNEL_FIT_ROWS = 1500
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Scores:
    """Scores (row, component) of the rows asked for, and each component's share of the fitted rows' variance."""

    values: Array
    explained: Array


def pca_scores(fitted: Array, rows: Array, count: int) -> Scores:
    centred = fitted - (centre := fitted.mean(axis=0))
    axes = principal_axes(centred, count)
    return Scores((rows - centre) @ axes.T, ((centred @ axes.T) ** 2).sum(axis=0) / np.vdot(centred, centred))


def kernel_pca_scores(fitted: Array, rows: Array, count: int, gamma: float = 1.0) -> Scores:
    """Kernel PCA with the Gaussian kernel of kernel PLS. Past 1,500 rows, a random 1,500 span the components."""
    fitted = fitted[np.sort(np.random.default_rng(0).permutation(len(fitted))[:MAX_KERNEL_FIT_ROWS])]
    scaled = (scaling := kernel_scaling(fitted, gamma))(fitted)
    kernel = gaussian_kernel(scaled, scaled)
    means = kernel.mean(axis=0)

    def centred(block: Array) -> Array:
        block = block - means
        return block - block.mean(axis=1, keepdims=True)

    variances, vectors = leading_eigenvectors(kernel := centred(kernel), count, total=len(kernel))
    projection = vectors.T / np.sqrt(variances)
    blocks = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
    scores = np.vstack([centred(gaussian_kernel(scaling(block), scaled)) @ projection for block in blocks])
    return Scores(scores, variances / np.trace(kernel))


def kennard_stone(values: Array, count: int) -> Indices:
    """The two rows farthest apart, then each time the row farthest from all those chosen (Kennard & Stone 1969).

    >>> kennard_stone(np.array([[0.0], [1], [4], [10], [8]]), 4).tolist()
    [0, 3, 2, 4]
    """
    values = values - values.mean(axis=0)
    blocks = range(0, len(values), _ROWS_AT_ONCE)
    reach = np.concatenate([squared_distances(values[at : at + _ROWS_AT_ONCE], values).max(axis=1) for at in blocks])
    chosen = [int(np.argmax(reach >= reach.max() * (1 - 1e-12)))]
    squares, nearest = np.vecdot(values, values), np.full(len(values), np.inf)
    while len(chosen) < min(count, len(values)):
        nearest = np.minimum(nearest, squares + squares[chosen[-1]] - 2 * (values @ values[chosen[-1]]))
        nearest[chosen[-1]] = -np.inf
        chosen.append(int(nearest.argmax()))
    return np.array(chosen[:count], dtype=np.intp)
