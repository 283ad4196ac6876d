"""Principal component scores, their kernel form, and the outliers that they show."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import group_folds
from biocalor.nir.calibration.domain import Domain, fit_domain
from biocalor.nir.pca import leading_eigenvectors, principal_axes
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.regression.methods import kernel_scaling
from biocalor.nir.regression.pls import fit_pcr
from biocalor.nir.regression.predictor import gaussian_kernel

MAX_OUTLIER_COMPONENTS = 10
MAX_KERNEL_FIT_ROWS = 1500
ROWS_AT_ONCE = 1000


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
    blocks = np.array_split(rows, -(-len(rows) // ROWS_AT_ONCE))
    scores = np.vstack([centred(gaussian_kernel(scaling(block), scaled)) @ projection for block in blocks])
    return Scores(scores, variances / np.trace(kernel))


def outlier_ratios(
    wavelengths: Array, values: Array, recipe: Recipe, samples: Indices, explained: Array
) -> tuple[Array, Array]:
    """T² and Q over their limits, each from a PCA without the spectrum's sample, so that it cannot hide itself."""
    count = max(min(int((np.cumsum(explained) < 0.99).sum()) + 1, MAX_OUTLIER_COMPONENTS, (samples.max() + 1) // 4), 1)

    def pca_domain(rows: Indices) -> Domain:
        rows = rows[~gross[rows]] if (~gross[rows]).sum() > 2 else rows
        steps, treated = recipe.fit(wavelengths, values[rows])
        return Domain.of(steps, fit_pcr(treated, np.zeros(len(rows)), count), len(rows))

    def ratios() -> tuple[Array, Array]:
        domain, t2, q = fit_domain(pca_domain, values, group_folds(samples, 10))
        return t2 / domain.t2_limit, q / domain.q_limit

    gross = np.zeros(len(values), dtype=bool)
    first = ratios()
    gross = np.maximum(*first) > 3  # these bend the PCA by which the others are judged, so judge again without them
    return ratios() if gross.any() else first
