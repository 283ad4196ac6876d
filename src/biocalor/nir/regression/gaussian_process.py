"""Gaussian process regression that learns which bands of the spectrum matter.

The covariance is a line plus a Gaussian kernel, both on weighted features. The weights and the noise maximise the
posterior of the marginal likelihood (automatic relevance determination; Rasmussen & Williams 2006, chapter 5).
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import Bounds, minimize

from biocalor.arrays import Array, Indices
from biocalor.nir.pretreatment.recipes import bin_means
from biocalor.nir.pretreatment.steps import Step
from biocalor.nir.regression.predictor import Predictor, gaussian_kernel
from biocalor.nir.regression.tuning import CalibrationSet

MAX_CENTRES = 1000
"""With more rows than this the kernel is spanned by a subset of them, so that time grows in step with the rows."""

# All of these were chosen by cross-validation within the training parts of the public sets.
MAX_FEATURES = 160
_TUNING_SAMPLES, _EVALUATIONS = 100, 8
"""Processes are averaged, and there a short tuning of each on its own draw of samples does as well as a full one."""
_BANDS = {10: 3.0, 40: 2.0}
"""Broad and narrow bands: their number, and the prior deviation of their log weights."""
_EVENING = 0.45
"""Features are first divided by their variance to this power."""
# Logarithms of the line's share, the kernel's sharpness and the noise.
_START, _PRIOR_MEAN, _PRIOR_SPREAD = np.array([[-1.0, -2, -5], [0, -2, -6], [3, 2.5, 5]])
_BOUNDS = [(-10, 5), (-9, 3), (-19, 5)]


@dataclass(frozen=True)
class Process:
    """``held_out`` predicts each row without its group, and ``doubt`` is in proportion to the deviation of that."""

    predictor: Predictor
    held_out: Array
    doubt: Array


@lru_cache(maxsize=8)
def _band_patterns(features: int) -> Array:
    """Overlapping bumps (feature, band), whose mix is the features' log weights."""
    patterns = []
    for count, spread in _BANDS.items():
        bumps = np.exp(-0.5 * ((np.linspace(0, count - 1, features)[:, None] - np.arange(count)) / 0.6) ** 2)
        patterns.append(spread * bumps / np.linalg.norm(bumps, axis=1, keepdims=True))
    return np.hstack(patterns)


def _evening(centred: Array) -> tuple[Array, Array]:
    """Factors that partly even out the columns' variances, and the pattern that lets the fit do more or less of it."""
    variance = (centred**2).mean(axis=0)
    varies = variance > 1e-14 * variance.max()
    logarithm = np.log(np.where(varies, variance, 1))
    logarithm = (logarithm - logarithm[varies].mean()) * varies
    return np.exp(-_EVENING * logarithm) * varies, 0.8 * logarithm


def negative_log_posterior(parameters: Array, values: Array, target: Array, patterns: Array) -> tuple[float, Array]:
    """What the tuning minimises, and its gradient. The overall scale of the covariance is solved for."""
    rows = len(target)
    line, sharpness, noise = np.exp(parameters[:3])
    squares = np.einsum("ij,ij->j", values, values) / rows
    weights = _weights(parameters, squares, patterns)
    weighted = values * np.sqrt(weights)
    gram = weighted @ weighted.T
    half_squares = np.diag(gram) / 2
    exponents = gram - half_squares
    exponents -= half_squares[:, None]
    exponents *= sharpness
    kernel = np.exp(exponents)
    covariance = line * gram
    covariance += kernel
    covariance += 1
    covariance.flat[:: rows + 1] += noise
    factor = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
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
    by_weight -= by_weight.sum() * weights * squares
    by_scales = [line * np.vdot(by_covariance, gram), np.vdot(by_exponent, exponents), noise * np.trace(by_covariance)]

    surprise = np.concatenate([(parameters[:3] - _PRIOR_MEAN) / _PRIOR_SPREAD, parameters[3:]])
    by_prior = np.concatenate([surprise[:3] / _PRIOR_SPREAD, surprise[3:]])
    value = rows * np.log(misfit / rows) + log_determinant + surprise @ surprise
    return value / 2, np.concatenate([by_scales, by_weight @ patterns]) / 2 + by_prior


def _weights(parameters: Array, squares: Array, patterns: Array) -> Array:
    logarithm = patterns @ parameters[3:]
    weights = np.exp(np.maximum(logarithm - logarithm.max(), -100))
    return weights / (weights @ squares)


def fit_process(data: CalibrationSet, seed: int, *, root: bool = False, rough: bool = False) -> Process | None:
    """A process of the target, or of its square ``root``; a ``rough`` one is tuned less. None if nothing varies."""
    points, target = len(data.wavelengths), np.sqrt(data.target) if root else data.target
    binning = bin_means("bins", data.wavelengths, np.arange(0, points, -(-points // MAX_FEATURES)))
    features = binning(data.values)
    features -= (centre := features.mean(axis=0))
    shuffled = np.random.default_rng(seed).permutation(len(target))
    # Replicates share one reference value, which the likelihood would take for an absence of noise: tune on one each.
    tuning = shuffled[np.sort(np.unique(data.samples[shuffled], return_index=True)[1])][:_TUNING_SAMPLES]
    if np.ptp(known := target[tuning]) == 0 or np.abs(features[tuning]).max() <= 1e-12 * np.abs(centre).max():
        return None
    evening, tilt = _evening(features)
    values, patterns = features[tuning] * evening, np.column_stack([tilt, _band_patterns(len(centre))])
    parameters = minimize(
        negative_log_posterior,
        np.concatenate([_START, np.zeros(patterns.shape[1])]),
        (values, (known - known.mean()) / known.std(), patterns),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(*np.array([*_BOUNDS, *repeat((-np.inf, np.inf), patterns.shape[1])]).T),
        options={"maxfun": _EVALUATIONS // 2 if rough else _EVALUATIONS, "ftol": 1e-4},
    ).x
    line, sharpness, noise = np.exp(parameters[:3])
    factor = evening * np.sqrt(_weights(parameters, (values**2).mean(axis=0), patterns) * sharpness)
    weighted = features * factor

    candidates = weighted[shuffled[:MAX_CENTRES]]
    lower, pivots, rank, _ = lapack.dpstrf(gaussian_kernel(candidates, candidates), tol=max(noise, 1e-11), lower=1)
    centres, lower = candidates[pivots[:rank] - 1], lower[:rank, :rank]
    bumps = solve_triangular(lower, gaussian_kernel(centres, weighted), lower=True, check_finite=False)
    slope = np.sqrt(line / sharpness)
    design = np.vstack([bumps, slope * weighted.T, np.ones(len(target))])
    solution, errors, leverage = _ridge(design, target - target.mean(), data.tuning_groups, noise)
    predictor = Predictor(
        "Gaussian process of the square root" if root else "Gaussian process",
        (binning, Step("scale", "weights", binning.wavelengths, {"centre": centre, "factor": factor})),
        float(target.mean() + solution[-1]),
        slope * solution[rank:-1],
        centres,
        solve_triangular(lower, solution[:rank], lower=True, trans="T", check_finite=False),
        squared=root,
    )
    return Process(predictor, predictor.linked(target + errors), np.maximum(1 - leverage, 1e-12) ** -0.5)


def _ridge(design: Array, target: Array, groups: Indices, penalty: float) -> tuple[Array, Array, Array]:
    """Ridge regression on ``design`` (feature, row): its solution, the leave-group-out errors and the leverages."""
    normal = design @ design.T
    normal.flat[:: len(normal) + 1] += max(penalty, 1e-13 * np.trace(normal))
    lower = cholesky(normal.T, lower=True, overwrite_a=True, check_finite=False)
    solution = cho_solve((lower, True), design @ target, check_finite=False)
    whitened = solve_triangular(lower, design, lower=True, check_finite=False).T
    errors = solution @ design - target
    order = np.argsort(groups, kind="stable")
    _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        rows = order[firsts[sizes == size, None] + np.arange(size)]
        block, residual = whitened[rows], errors[rows][..., None]
        if size <= len(lower):
            errors[rows] = np.linalg.solve(np.eye(size) - block @ block.mT, residual)[..., 0]
        else:  # the same by Woodbury's identity, for a group with more rows than there are features
            change = np.linalg.solve(np.eye(len(lower)) - block.mT @ block, block.mT @ residual)
            errors[rows] += (block @ change)[..., 0]
    return solution, errors, np.vecdot(whitened, whitened)
