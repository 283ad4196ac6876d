"""Gaussian process regression that learns which bands, or which principal components, matter.

The covariance is a line plus a Gaussian kernel, both on weighted features. The weights and the noise maximise the
posterior of the marginal likelihood (automatic relevance determination; Rasmussen & Williams 2006, chapter 5).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from biocalor.arrays import Array, Indices
from biocalor.nir.pca import principal_axes
from biocalor.nir.pretreatment.recipes import bin_means
from biocalor.nir.pretreatment.steps import Step, linear_map
from biocalor.nir.regression.predictor import Predictor, gaussian_kernel

MAX_FEATURES = 240
MAX_TUNING_SAMPLES = 300
MAX_CENTRES = 1000
"""With more rows than this the kernel is spanned by a subset of them, so that time grows in step with the rows."""

# These sizes, the priors and the patterns' scales were chosen by cross-validation on the public sets.
_BANDS, _COMPONENTS, _WEIGHTED_COMPONENTS = 24, 60, 20
# Logarithms of the line's share, the kernel's sharpness and the noise: prior mean, prior deviation and bounds.
_PRIOR_MEAN, _PRIOR_SPREAD = np.array([-2.0, -3.0, -7.0]), np.array([3.0, 2.5, 5.0])
_BOUNDS = [(-10, 5), (-9, 3), (-19, 5)]


@dataclass(frozen=True)
class Features:
    """Centred features, the steps that make them, and the patterns (feature, pattern) that their log weights mix."""

    name: str
    steps: tuple[Step, ...]
    values: Array
    patterns: Array


def feature_sets(wavelengths: Array, values: Array) -> list[Features]:
    """Binned spectra with a weight per band, and principal components with a weight each. None if nothing varies."""
    binning = bin_means("bins", wavelengths, np.arange(0, len(wavelengths), -(-len(wavelengths) // MAX_FEATURES)))
    binned = binning(values)
    centre = binned.mean(axis=0)
    axes = principal_axes(binned - centre, _COMPONENTS)
    if not len(axes):
        return []

    evening, tilt = _evening(binned, 0.25)
    bands = Step("scale", "scaling", binning.wavelengths, {"centre": centre, "factor": evening})
    bumps = np.exp(-0.5 * ((np.linspace(0, _BANDS - 1, len(centre))[:, None] - np.arange(_BANDS)) / 0.6) ** 2)
    band_patterns = np.column_stack([tilt, 2.0 * bumps / np.linalg.norm(bumps, axis=1, keepdims=True)])

    evening, tilt = _evening(binned @ axes.T, 0.15)
    axes = axes * evening[:, None]
    components = linear_map("components", np.arange(1.0, len(axes) + 1), axes, offset=-axes @ centre)
    component_patterns = np.column_stack([tilt, 1.2 * np.eye(len(axes))[:, :_WEIGHTED_COMPONENTS]])
    return [
        Features("bands", (binning, bands), bands(binned), band_patterns),
        Features("components", (binning, components), components(binned), component_patterns),
    ]


def _evening(values: Array, power: float) -> tuple[Array, Array]:
    """Factors that partly even out the columns' variances, and the pattern that lets the fit do more or less of it."""
    variance = values.var(axis=0)
    varies = variance > 1e-14 * variance.max()
    logarithm = np.log(np.where(varies, variance, 1))
    logarithm = (logarithm - logarithm[varies].mean()) * varies
    return np.exp(-power * logarithm) * varies, 0.4 * logarithm


def negative_log_posterior(parameters: Array, values: Array, target: Array, patterns: Array) -> tuple[float, Array]:
    """What the tuning minimises, and its gradient. The overall scale of the covariance is solved for."""
    rows = len(target)
    line, sharpness, noise = np.exp(parameters[:3])
    weighted = values * np.sqrt(_weights(parameters, values, patterns))
    gram = weighted @ weighted.T
    half_squares = np.diag(gram) / 2
    exponents = (gram - half_squares - half_squares[:, None]) * sharpness
    kernel = np.exp(exponents)
    covariance = kernel + line * gram + 1
    covariance.flat[:: rows + 1] += noise
    factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = inverse + inverse.T
    inverse.flat[:: rows + 1] /= 2
    duals = inverse @ target
    misfit = target @ duals

    by_covariance = inverse - np.outer(duals, duals * (rows / misfit))
    by_exponent = by_covariance * kernel
    by_gram = line * by_covariance + sharpness * by_exponent
    by_gram.flat[:: rows + 1] -= sharpness * by_exponent.sum(axis=1)
    by_weight = np.einsum("ij,ij->j", by_gram @ weighted, weighted)
    by_weight -= by_weight.sum() * (weighted**2).mean(axis=0)
    by_scales = [line * np.vdot(by_covariance, gram), np.vdot(by_exponent, exponents), noise * np.trace(by_covariance)]

    surprise = np.concatenate([(parameters[:3] - _PRIOR_MEAN) / _PRIOR_SPREAD, parameters[3:]])
    by_prior = np.concatenate([surprise[:3] / _PRIOR_SPREAD, surprise[3:]])
    value = rows * np.log(misfit / rows) + log_determinant + surprise @ surprise
    return value / 2, np.concatenate([by_scales, by_weight @ patterns]) / 2 + by_prior


def _weights(parameters: Array, values: Array, patterns: Array) -> Array:
    logarithm = patterns @ parameters[3:]
    weights = np.exp(np.maximum(logarithm - logarithm.max(), -100))
    return weights / (weights @ (values**2).mean(axis=0))


def fit_process(
    features: Features, target: Array, samples: Indices, groups: Indices, seed: int
) -> tuple[Predictor, Array] | None:
    """The fitted process, and each row's error with its group left out. None where there is nothing to fit."""
    shuffled = np.random.default_rng(seed).permutation(len(target))
    # Replicates share one reference value, which the likelihood would take for an absence of noise: tune on one each.
    tuning = shuffled[np.sort(np.unique(samples[shuffled], return_index=True)[1])][:MAX_TUNING_SAMPLES]
    values, known = features.values[tuning], target[tuning]
    if np.ptp(known) == 0 or not values.any():
        return None
    start = np.concatenate([[-2.0, -3.0, -6.0], np.zeros(features.patterns.shape[1])])
    parameters = minimize(
        negative_log_posterior,
        start,
        (values, (known - known.mean()) / known.std(), features.patterns),
        method="L-BFGS-B",
        jac=True,
        bounds=_BOUNDS + [(None, None)] * (len(start) - 3),
        options={"maxfun": 25, "ftol": 1e-4},
    ).x
    line, sharpness, noise = np.exp(parameters[:3])
    factor = np.sqrt(_weights(parameters, values, features.patterns) * sharpness)
    weighting = Step("scale", "weights", features.steps[-1].wavelengths, {"centre": 0 * factor, "factor": factor})
    weighted = features.values * factor

    candidates = weighted[shuffled[:MAX_CENTRES]]
    root, pivots, rank, _ = lapack.dpstrf(gaussian_kernel(candidates, candidates), tol=max(noise / 100, 1e-11), lower=1)
    centres, root = candidates[pivots[:rank] - 1], root[:rank, :rank]
    bumps = solve_triangular(root, gaussian_kernel(centres, weighted), lower=True, check_finite=False)
    slope = np.sqrt(line / sharpness)
    design = np.vstack([bumps, slope * weighted.T, np.ones(len(target))])
    penalties = noise * np.array([1] if len(np.unique(groups)) == len(target) else [0.3, 1, 3, 10])
    solution, errors = _ridge(design, target - target.mean(), groups, penalties)
    predictor = Predictor(
        f"Gaussian process over {features.name}",
        (*features.steps, weighting),
        float(target.mean() + solution[-1]),
        slope * solution[rank:-1],
        centres,
        solve_triangular(root, solution[:rank], lower=True, trans="T", check_finite=False),
    )
    return predictor, errors


def _ridge(design: Array, target: Array, groups: Indices, penalties: Array) -> tuple[Array, Array]:
    """Ridge regression on ``design`` (feature, row) with the penalty whose leave-group-out errors are least."""
    normal = design @ design.T
    order = np.argsort(groups, kind="stable")
    _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    same_size = [order[firsts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]
    fits = []
    for penalty in np.maximum(penalties, 1e-13 * np.trace(normal)):
        root = cholesky(normal + penalty * np.eye(len(normal)), lower=True, check_finite=False)
        solution = cho_solve((root, True), design @ target, check_finite=False)
        whitened = solve_triangular(root, design, lower=True, check_finite=False).T
        errors = solution @ design - target
        for rows in same_size:
            block, residual = whitened[rows], errors[rows][..., None]
            if rows.shape[1] <= len(normal):
                errors[rows] = np.linalg.solve(np.eye(rows.shape[1]) - block @ block.mT, residual)[..., 0]
            else:  # the same by Woodbury's identity, for a group with more rows than there are features
                change = np.linalg.solve(np.eye(len(normal)) - block.mT @ block, block.mT @ residual)
                errors[rows] += (block @ change)[..., 0]
        fits.append((solution, errors))
    return min(fits, key=lambda fit: fit[1] @ fit[1])
