"""Principal components."""

import numpy as np

from biocalor.arrays import Array

NEGLIGIBLE = 1e-14
"""Variance below this share of the whole is rounding error."""


def leading_eigenvectors(symmetric: Array, count: int, total: float | None = None) -> tuple[Array, Array]:
    """Up to ``count`` eigenvalues, largest first and none negligible, and their vectors as rows."""
    from scipy.linalg import eigh

    size = len(symmetric)
    values, vectors = eigh(symmetric, subset_by_index=(max(size - count, 0), size - 1), check_finite=False)
    kept = np.flatnonzero(values > max(NEGLIGIBLE * (total or np.trace(symmetric)), 1e-28))[::-1]
    vectors = vectors.T[kept]
    signs = np.sign(vectors[np.arange(len(kept)), np.abs(vectors).argmax(axis=1)])
    return values[kept], vectors * signs[:, None]


def principal_axes(centred: Array, count: int, total: float | None = None) -> Array:
    """The leading right singular vectors as rows; fewer than ``count`` where the rank is lower."""
    if len(centred) >= centred.shape[1]:
        return leading_eigenvectors(centred.T @ centred, count, total)[1]
    values, vectors = leading_eigenvectors(centred @ centred.T, count, total)
    return (vectors / np.sqrt(values)[:, None]) @ centred
