"""Fitting the severity model to many studies, and sizing its intervals on studies left out.

It is a nonlinear mixed model, fitted by linearising and expectation-maximisation (Lindstrom & Bates 1990). Studies
scatter with heavy tails, and a study counts less than in proportion to its size, since its runs share their faults.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import column, take
from biocalor.learning.intervals import half_width
from biocalor.learning.parallel import parallel_map
from biocalor.torrefaction.default.likelihood import (
    ALL_OBSERVED,
    DAMPING,
    SHAPE,
    SIZE,
    Evidence,
    Noise,
    Observations,
    comparable,
    latent_covariances,
    rising_with_severity,
    typicality,
)
from biocalor.torrefaction.default.model import CASES, CHANCES, SeverityModel
from biocalor.torrefaction.default.severity import to_scale
from biocalor.torrefaction.domain import widened
from biocalor.torrefaction.pearson import correlations
from biocalor.torrefaction.quantities import ANALYSIS, OUTPUTS, Runs, unmeasured

STEPS = 40
PRIOR_STUDIES = 3
"""How many studies the first guess of the scatter between them is worth."""
CALIBRATION_FOLDS = 10
LEAST_ERRORS = 10

FIRST_NOISE = dict(zip(ALL_OBSERVED, [0.08, 0.03, 0.03, 0.05, 0.08, 0.1, 0.1, 0.015, 0.02, 0.015], strict=True))
FIRST_SCATTER = np.diag(np.repeat([0.4, 0.15, 0.05, 0.05, 0.05, 0.05, 0.05], SHAPE[1]) ** 2)


def fit_severity(runs: Runs, studies: Indices) -> SeverityModel:
    """The model of ``runs``, with intervals from its errors on whole studies that were left out in turn."""
    parts = splits(group_folds(studies, CALIBRATION_FOLDS))
    folds = parallel_map(partial(_held_out_errors, runs, studies), parts, "Checking on unseen studies")
    # A study's errors go together, so the finite-sample margin of conformal prediction counts studies and not runs.
    levels = np.minimum(np.multiply(CHANCES, 1 + 1 / len(np.unique(studies))), np.add(CHANCES, 1) / 2)
    model = fit_response(runs, studies)
    floors, sizes, powers = (np.empty_like(array) for array in (model.floors, model.sizes, model.powers))
    for case in range(len(CASES)):
        new, own = (
            np.concatenate([block for fold in folds for *kind, block in fold if kind == [has_run, case]], axis=2)
            for has_run in (False, True)
        )
        for output in range(len(OUTPUTS)):
            at = case, output
            floors[at], sizes[at] = _sizes(new[0, output], new[1, output], levels)
            errors, variances, doubt_left = own[:, output]
            powers[at] = _narrowing(errors / np.sqrt(variances + floors[at]), doubt_left, sizes[at], levels)
    errors, variances, _ = np.concatenate([block for fold in folds for _, case, block in fold if case == 0], axis=2)
    together = _together(errors / np.sqrt(variances + floors[0, :, None]))
    return replace(model, floors=floors, sizes=sizes, powers=powers, error_correlations=together)


def fit_response(runs: Runs, studies: Indices) -> SeverityModel:
    """The coefficients and their scatter. The intervals of this model are not yet calibrated."""
    order = np.argsort(studies, kind="stable")
    observations = Observations.of(take(runs, order))
    counts = np.unique(studies, return_counts=True)[1]
    members = [slice(*ends) for ends in pairwise([0, *counts.cumsum()])]
    importance = counts**-0.5 / np.mean(counts**-0.5)
    prior_mean, prior_precision = _prior()

    def latents(of_studies: Array) -> Array:
        pairs = zip(members, of_studies, strict=True)
        return np.concatenate([observations.terms[rows] @ own.reshape(SHAPE) for rows, own in pairs])

    scatter, noise = FIRST_SCATTER, Noise(np.eye(SHAPE[1]) * 0.1**2, np.array(list(FIRST_NOISE.values())) ** 2)
    current = np.tile(prior_mean, (len(members), 1))
    weights, typical = np.ones_like(observations.scaled), np.ones(len(members))
    for _ in range(STEPS):
        evidence = Evidence(observations, latents(current), noise, weights)
        matrices, rights = map(np.array, zip(*map(evidence.normal_equations, members), strict=True))
        tightness = np.linalg.inv(scatter)
        doubts = np.linalg.inv(matrices + tightness * typical[:, None, None])
        unexplained = np.eye(SIZE) - matrices @ doubts
        doubt = np.linalg.inv(np.tensordot(importance, unexplained @ matrices, 1) + np.diag(prior_precision))
        mean = doubt @ (importance @ np.matvec(unexplained, rights) + prior_precision * prior_mean)
        departures = np.matvec(doubts, rights - matrices @ mean)
        current = current + DAMPING * (mean + departures - current)

        covariances = [latent_covariances(observations.terms[rows], x) for rows, x in zip(members, doubts, strict=True)]
        weights, noise = evidence.reweigh(latents(mean + departures), np.concatenate(covariances))
        typical = typicality(departures, doubts, tightness, typical)
        moments = np.tensordot(typical, departures[:, :, None] * departures[:, None, :] + doubts, 1)
        scatter = _related() * (moments + PRIOR_STUDIES * FIRST_SCATTER) / (len(members) + PRIOR_STUDIES)

    covariance = scatter + doubt
    return SeverityModel(
        rising_with_severity(mean, doubt).reshape(SHAPE),
        (covariance + covariance.T) / 2,
        noise,
        np.full((len(CASES), len(OUTPUTS)), 1e-6),
        np.zeros((len(CASES), len(OUTPUTS), len(CHANCES))),
        np.zeros((len(CASES), len(OUTPUTS), len(CHANCES))),
        np.eye(len(OUTPUTS)),
        widened({}, runs),
    )


def _prior() -> tuple[Array, Array]:
    """Loose on the level and the effect of temperature; tight on effects of the feed, which few studies can show."""
    mean, deviation = np.zeros(SHAPE), np.full(SHAPE, 0.05)
    mean[0], mean[1, 0], mean[2, 0] = [-0.5, -0.7, 0, -1, -0.5, -0.5, 0.5], 0.8, 0.2
    deviation[0], deviation[1], deviation[2, 0] = 2, 1, 1
    return mean.ravel(), 1 / np.square(deviation.ravel())


def _related() -> Array:
    """Which coefficients may scatter together: those of one term, and the constant with temperature."""
    related = np.eye(SHAPE[0])
    related[:2, :2] = 1
    return related.repeat(SHAPE[1], 0).repeat(SHAPE[1], 1)


def feeds(runs: Runs, studies: Indices) -> Iterator[Indices]:
    """The rows of each feed: those of one study that share an analysis."""
    keys = np.nan_to_num(np.column_stack([studies, *(column(runs, name) for name in ANALYSIS)]))
    codes = np.unique(keys, axis=0, return_inverse=True)[1]
    yield from np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def _held_out_errors(runs: Runs, studies: Indices, part: tuple[Indices, Indices]) -> list[tuple[bool, int, Array]]:
    """Blocks of scaled errors, variances and ``Forecast.doubt_left`` on held-out studies, each OUTPUTS by rows.

    Each comes with whether there was an own run, and its place in CASES. A feed's run at its middle temperature plays
    the own run for the others.
    """
    training, held = part
    model = fit_response(take(runs, training), studies[training])
    trials = [(model, held)]
    for rows in feeds(take(runs, held), studies[held]):
        by_heat = held[rows][np.argsort(runs["temperature"][held[rows]], kind="stable")]
        middle = len(by_heat) // 2
        trials.append((model.with_runs(take(runs, by_heat[[middle]])), np.delete(by_heat, middle)))
    blocks = []
    for trial, rows in trials:
        scored = take(runs, rows)
        actual = [to_scale(name, comparable(scored, name)) for name in OUTPUTS]
        for case, shown in enumerate([unmeasured(scored), scored]):
            forecast = trial.forecast(shown)
            errors = np.subtract(actual, list(map(to_scale, OUTPUTS, forecast.values)))
            block = np.stack([errors, forecast.variances, forecast.doubt_left])[:, :, forecast.weighed == case]
            blocks.append((trial.plant is not None, case, block))
    return blocks


def _sizes(errors: Array, variances: Array, levels: Array) -> tuple[float, Array]:
    """The floor of variance that makes the errors likeliest, and the sizes of the errors standardised with it."""
    known = np.isfinite(errors)
    errors, variances = errors[known], variances[known]
    if len(errors) < LEAST_ERRORS:
        return 0.01, -np.log1p(-levels)  # too few to tell: Laplace's tails around a wide floor
    floors = np.geomspace(1e-5, 0.3, 46)
    spreads = np.sqrt(variances + floors[:, None])
    misfit = np.log(spreads).mean(1) + np.log(np.abs(errors / spreads).mean(1) + 1e-12)  # Laplace's likelihood
    best = misfit.argmin()
    return float(floors[best]), np.array([0, *(half_width(errors / spreads[best], level) for level in levels[1:])])


def _narrowing(standardised: Array, doubt_left: Array, sizes: Array, levels: Array) -> Array:
    """For each level, the greatest power of ``doubt_left`` that may scale the size and still hold that many errors."""
    known = np.isfinite(standardised)
    if known.sum() < LEAST_ERRORS:
        return np.zeros(len(levels))
    powers = np.linspace(0, 1.5, 76)
    widths = sizes[:, None, None] * doubt_left[known] ** powers[:, None]
    held = (np.abs(standardised[known]) <= widths).mean(2)
    return (powers * (held >= levels[:, None])).max(1)


def _together(errors: Array) -> Array:
    """The correlations of a Gaussian copula for the outputs' errors, from their ranks."""
    ranks = np.where(np.isnan(errors), np.nan, errors.argsort(1).argsort(1))
    matrix = 2 * np.sin(np.pi / 6 * np.nan_to_num(correlations(ranks.T)))
    np.fill_diagonal(matrix, 1)
    values, vectors = np.linalg.eigh(matrix)  # pairs over different rows need not make a valid matrix
    matrix = vectors * np.maximum(values, 1e-3) @ vectors.T
    return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
