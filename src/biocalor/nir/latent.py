"""Principal components and partial least squares, with every component count from one fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices

_NEGLIGIBLE = 1e-14
"""Variance below this share of the whole is rounding error."""


def leading_eigenvectors(symmetric: Array, count: int, total: float | None = None) -> tuple[Array, Array]:
    """Up to ``count`` eigenvalues, largest first and none negligible, and their vectors as rows."""
    from scipy.linalg import eigh

    size = len(symmetric)
    values, vectors = eigh(symmetric, subset_by_index=(max(size - count, 0), size - 1), check_finite=False)
    kept = np.flatnonzero(values > max(_NEGLIGIBLE * (total or np.trace(symmetric)), 1e-28))[::-1]
    vectors = vectors.T[kept]
    signs = np.sign(vectors[np.arange(len(kept)), np.abs(vectors).argmax(axis=1)])
    return values[kept], vectors * signs[:, None]


def principal_axes(centred: Array, count: int, total: float | None = None) -> Array:
    """The leading right singular vectors as rows; fewer than ``count`` where the rank is lower."""
    if len(centred) >= centred.shape[1]:
        return leading_eigenvectors(centred.T @ centred, count, total)[1]
    values, vectors = leading_eigenvectors(centred @ centred.T, count, total)
    return (vectors / np.sqrt(values)[:, None]) @ centred


def kernel_pls(
    multiply: Callable[[Array], Array], target: Array, training: Array, components: int, *, duals: bool = False
) -> tuple[Array, Array]:
    """Kernel PLS (Rosipal & Trejo 2001) for a batch of problems at once, such as the folds of a cross-validation.

    ``training`` (problem, row) is 1 for the rows that a problem is fitted to, and 0 for those that it only predicts.
    ``multiply`` takes one vector per problem through that problem's kernel matrix, which need not be centred.
    Returns, each as (problem, components used, row), the predictions and, if asked, the dual coefficients.
    """
    problems, rows = training.shape
    share = training / training.sum(axis=1, keepdims=True)
    mean = (share @ target)[:, None]
    residual = (target - mean) * training
    scores = np.empty((problems, components, rows))
    directions = np.empty((problems, components, rows if duals else 0))
    slopes = np.empty((problems, components, 1))
    smallest = 1e-24 * np.vecdot(residual, residual)
    for done in range(components):
        residual -= training * np.vecdot(residual, share)[:, None]  # rounding must not bring the kernel's mean back
        score = multiply(residual)
        score -= np.vecdot(score, share)[:, None]
        if done == 0:
            gain = _NEGLIGIBLE**2 * np.vecdot(score * training, score) / np.maximum(smallest * 1e24, 1e-300)
        overlap = np.matvec(scores[:, :done], score * training)
        score -= np.vecmat(overlap, scores[:, :done])
        fitted = score * training
        size, left = np.vecdot(fitted, score), np.vecdot(residual, residual)
        unit = np.where((size > gain * left) & (left > smallest), size, np.inf)[:, None] ** -0.5
        if duals:
            directions[:, done] = (residual - np.vecmat(overlap, directions[:, :done])) * unit
        np.multiply(score, unit, out=scores[:, done])
        slopes[:, done] = slope = np.vecdot(fitted, residual)[:, None] * unit
        residual -= fitted * (slope * unit)
    running = np.tri(components) * slopes.transpose(0, 2, 1)
    return running @ scores + mean[:, None], running @ directions


def pls_predictions(values: Array, target: Array, training: Array, components: int) -> Array:
    """Linear PLS for each row of ``training``, as in ``kernel_pls``."""
    centred = values - values.mean(axis=0)
    rows, points = centred.shape
    products = len(training) * components
    if rows * (points / 4 + products) < 2 * points * products:  # the Gram matrix pays for itself
        gram = (centred @ centred.T).T  # the same matrix, in the order that BLAS multiplies a fifth faster
        return kernel_pls(lambda vectors: vectors @ gram, target, training, components)[0]
    return kernel_pls(lambda vectors: (vectors @ centred) @ centred.T, target, training, components)[0]


def pls_cross_validation(values: Array, target: Array, folds: Indices, components: int) -> Array:
    """Each row's prediction (components used, row) by centred PLS fitted to the other folds. Folds count from 0."""
    training = (folds != np.arange(folds.max() + 1)[:, None]).astype(float)
    return pls_predictions(values, target, training, components)[folds, :, np.arange(len(folds))].T


@dataclass(frozen=True)
class LatentModel:
    """A centred linear model through uncorrelated scores. Arrays have a row per component."""

    centre: Array
    rotations: Array
    """Scores are ``(values - centre) @ rotations.T``; over the training rows each has a sum of squares of 1."""
    loadings: Array
    weights: Array
    slopes: Array
    mean: float

    @property
    def coefficients(self) -> Array:
        return self.slopes @ self.rotations

    @property
    def intercept(self) -> float:
        return float(self.mean - self.centre @ self.coefficients)

    @property
    def vip(self) -> Array:
        """Variable importance in projection; its squares average 1."""
        explained = self.slopes**2
        return np.sqrt(len(self.centre) * (explained @ self.weights**2) / (explained.sum() or 1))


def fit_pls(values: Array, target: Array, components: int) -> LatentModel:
    """PLS with one response. It stops early when the spectra or the target are used up."""
    centred = values - (centre := values.mean(axis=0))
    residual = target - target.mean()
    components = min(components, *values.shape)
    rotations, loadings, weights = np.zeros((3, components, len(centre)))
    slopes = np.zeros(components)
    smallest = _NEGLIGIBLE * np.linalg.norm(centred) * np.linalg.norm(residual)
    done = 0
    while done < components and (size := np.linalg.norm(weight := residual @ centred)) > smallest:
        weights[done] = weight = weight / size
        rotation = weight - (loadings[:done] @ weight) @ rotations[:done]
        score = centred @ rotation
        length = np.linalg.norm(score)
        rotations[done], score = rotation / length, score / length
        loadings[done], slopes[done] = score @ centred, score @ residual
        residual = residual - slopes[done] * score
        done += 1
    return LatentModel(centre, rotations[:done], loadings[:done], weights[:done], slopes[:done], float(target.mean()))


def fit_pcr(values: Array, target: Array, components: int) -> LatentModel:
    """Regression on the leading principal components."""
    centred = values - (centre := values.mean(axis=0))
    axes = principal_axes(centred, components)
    scores = centred @ axes.T
    lengths = np.linalg.norm(scores, axis=0)
    slopes = (target - target.mean()) @ scores / lengths
    return LatentModel(centre, axes / lengths[:, None], axes * lengths[:, None], axes, slopes, float(target.mean()))
