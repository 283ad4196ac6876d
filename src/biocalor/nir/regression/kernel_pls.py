"""Kernel PLS, which with a linear kernel also cross-validates PLS in all folds at once."""

from collections.abc import Callable

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.nir.pca import NEGLIGIBLE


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
            gain = NEGLIGIBLE**2 * np.vecdot(score * training, score) / np.maximum(smallest * 1e24, 1e-300)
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


def dual_pls(kernel: Array, target: Array, components: int) -> tuple[Array, float, int]:
    """Kernel PLS's coefficient for each training row, its intercept, and the components that the rows support."""
    every = kernel_pls(lambda vectors: vectors @ kernel, target, np.ones((1, len(target))), components, duals=True)
    duals, used = every[1][0, -1], int(np.diff(every[1][0], axis=0, prepend=0).any(axis=1).sum())
    return duals, float(target.mean() - kernel.mean(axis=0) @ duals), used
