"""Fitting the default model to many studies, and sizing its intervals on studies left out.

The constants come from a robust regression, in which a study counts less than in proportion to its size, since its
runs share their faults. How feeds and reactors scatter around that is a nonlinear mixed model, fitted by linearising
and expectation-maximisation (Lindstrom & Bates 1990).
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import column, take
from biocalor.learning.intervals import LEVEL
from biocalor.learning.parallel import parallel_map
from biocalor.torrefaction.default.chemistry import CONSTANTS, LATENTS, product
from biocalor.torrefaction.default.model import CASES, STEP, ChangeModel
from biocalor.torrefaction.default.severity import CONDITION_TERMS, TERMS, condition_terms
from biocalor.torrefaction.domain import widened
from biocalor.torrefaction.feed import Feed, comparable
from biocalor.torrefaction.own_runs import (
    DAMPING,
    OBSERVED,
    Likelihood,
    Noise,
    latent_covariances,
    observations,
    to_scale,
    typicality,
)
from biocalor.torrefaction.pearson import correlations
from biocalor.torrefaction.quantities import ANALYSIS, OUTPUTS, Runs, unmeasured

STEPS = 20
FOLDS = 10
LEAST_ERRORS = 20
HOTTEST = 350.0
"""°C up to which intervals are sized. Hotter runs, of slow pyrolysis, only shape the curves."""
FLAT_SHARES = (0.0, 0.5, 1.0)
"""How much of a reach in an unknown reactor may ignore the deviation. With own runs that measured worse."""

FEED_CONSTANTS = ("ash", "fuel_type", "char_volatiles")
"""Few studies can show these, so they are shrunk toward zero."""
SHRINKAGE = 500.0
"""Their prior precision. It is strong because the regression counts a study's runs and analyses as independent."""
FIRST_SCATTER = (0.4, 0.15, 0.05, 0.1)
"""A first guess of each latent's deviation between feeds: in level, by temperature, by time and for each bend."""
FIRST_NOISE = dict(zip(OBSERVED, [0.08, 0.03, 0.03, 0.05, 0.08, 0.1, 0.1, 0.015, 0.02, 0.015], strict=True))
FEED_TAIL = 5.0
"""Degrees of freedom of the scatter between feeds, so that a few odd studies do not set it."""
PRIOR_FEEDS = 5
"""How many feeds the first guess is worth."""
REACTOR_SHARE = 0.25
"""The part of a latent's variance in level that all feeds of a reactor share; chosen by cross-validation."""


def fit_severity(runs: Runs, studies: Indices) -> ChangeModel:
    """The model of ``runs``, with intervals from its errors on whole studies that were left out in turn."""
    parts = splits(group_folds(studies, FOLDS))
    folds = parallel_map(partial(_held_out_errors, runs, studies), parts, "Checking on unseen studies")
    errors = [
        np.dstack([block for fold in folds for kind, block in fold if kind == case]) for case in range(len(CASES))
    ]
    # A study's errors go together, so the finite-sample margin of conformal prediction counts studies and not runs.
    tail = max(1 - (1 + LEVEL) / 2 * (1 + 1 / len(np.unique(studies))), (1 - LEVEL) / 4)
    sizes = [
        [
            [_reach(way * block[0], block[1:], tail, FLAT_SHARES if "new" in case else (0.0,)) for way in (-1, 1)]
            for block in blocks
        ]
        for case, blocks in zip(CASES, errors, strict=True)
    ]
    together = _copula(errors[0][:, 0] / np.maximum(errors[0][:, 1], 1e-9))
    return replace(fit_uncalibrated(runs, studies), sizes=np.array(sizes), error_correlations=together)


def fit_uncalibrated(runs: Runs, studies: Indices) -> ChangeModel:
    """The constants and the scatter, with intervals of one deviation."""
    size = len(TERMS) * len(LATENTS)
    model = ChangeModel(
        constants=fit_constants(runs, studies),
        coefficients=np.zeros((len(TERMS), len(LATENTS))),
        covariance=np.eye(size),
        noise=Noise(np.eye(len(LATENTS)) * 0.1**2, np.square(list(FIRST_NOISE.values()))),
        sizes=np.tile([1.0, 0.0], (len(CASES), len(OUTPUTS), 2, 1)),
        error_correlations=np.eye(len(OUTPUTS)),
        ranges=widened({}, runs),
    )
    shape, scatter, noise = _fit_scatter(model, runs, list(feeds(runs, studies)))
    coefficients = np.pad(shape, [(0, len(TERMS) - len(shape)), (0, 0)])
    return replace(model, coefficients=coefficients, covariance=_with_feed_terms(scatter), noise=noise)


def fit_constants(runs: Runs, studies: Indices, without: Collection[str] = ()) -> Array:
    """CONSTANTS, by Gauss-Newton steps on a smoothed absolute error. Those named in ``without`` stay zero."""
    feed, scaled, latents = Feed.of(runs), observations(runs).T, np.zeros((len(LATENTS), 1, 1))
    known = np.isfinite(scaled)
    known[OBSERVED.index("ash")] = False  # many published runs break its balance
    _, codes, counts = np.unique(studies, return_inverse=True, return_counts=True)
    importance = known * counts[codes] ** -0.5 / np.mean(counts[codes] ** -0.5)
    ridge = np.array([1e12 if name in without else SHRINKAGE if name in FEED_CONSTANTS else 0.5 for name in CONSTANTS])
    constants = np.array([float(name == "temperature") for name in CONSTANTS])
    for _ in range(STEPS):
        nudged = constants[:, None] + STEP * np.eye(len(CONSTANTS), len(CONSTANTS) + 1, 1)
        outputs = product(dict(zip(CONSTANTS, nudged[:, :, None], strict=True)), feed, runs, latents)
        expected = np.stack([to_scale(name, outputs[name]) for name in OBSERVED], axis=1)
        misses = np.where(known, scaled - expected[0], 0)
        typical = (np.abs(misses).sum(1, keepdims=True) + 0.1) / (known.sum(1, keepdims=True) + 1)
        weights = (importance / typical / np.hypot(misses, 0.3 * typical)).ravel()
        slopes = (expected[1:] - expected[0]).reshape(len(CONSTANTS), -1) / STEP
        step = np.linalg.solve(
            slopes * weights @ slopes.T + np.diag(ridge + 3), slopes @ (weights * misses.ravel()) - ridge * constants
        )
        constants = constants + step / max(1, np.abs(step).max() / 0.6)
    return constants


def _fit_scatter(model: ChangeModel, runs: Runs, groups: list[Indices]) -> tuple[Array, Array, Noise]:
    """The mean and covariance over ``groups`` of the coefficients of CONDITION_TERMS, and the noise within them.

    Only the severity's shape has a mean: one feed's runs show it more sharply than a regression across studies.
    """
    runs = take(runs, np.concatenate(groups))
    members = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, groups)]))]
    terms, scaled, shape = condition_terms(runs), observations(runs), (len(CONDITION_TERMS), len(LATENTS))
    first = np.diag(np.repeat([*FIRST_SCATTER[:3], *FIRST_SCATTER[3:] * (shape[0] - 3)], shape[1]) ** 2)
    scatter, noise, weights, latents = first, model.noise, np.ones_like(scaled), np.zeros((len(terms), shape[1]))
    typical, mean, free = np.ones(len(members)), np.zeros(len(first)), np.zeros(shape)
    free[1:, LATENTS.index("severity")] = 1
    for _ in range(STEPS):
        expected, slopes = model.linearised(runs, latents, OBSERVED)
        likelihood = Likelihood(terms, latents, scaled - expected, slopes, noise, weights)
        best, covariances = np.empty_like(latents), np.empty((len(terms), shape[1], shape[1]))
        tightness, moments = np.linalg.inv(scatter), PRIOR_FEEDS * first
        shift = -PRIOR_FEEDS * mean
        for at, rows in enumerate(members):
            matrix, right = likelihood.normal_equations(rows)
            doubt = np.linalg.inv(matrix + typical[at] * tightness).astype(float)
            own = doubt @ (right - matrix @ mean)
            best[rows], covariances[rows] = (
                terms[rows] @ (mean + own).reshape(shape),
                latent_covariances(terms[rows], doubt),
            )
            typical[at] = typicality(own, doubt, tightness, typical[at], FEED_TAIL)
            moments += typical[at] * (np.outer(own, own) + doubt)
            shift += typical[at] * own
        mean = mean + free.ravel() * shift / (typical.sum() + PRIOR_FEEDS)
        weights, noise = likelihood.reweigh(best, covariances)
        latents += DAMPING * (best - latents)
        scatter = _structured(moments / (len(members) + PRIOR_FEEDS))
    return mean.reshape(shape), scatter, noise


def _structured(moments: Array) -> Array:
    """Latents scatter apart. Each one's level goes with its slope in temperature, and its bends are all alike."""
    variances = np.diag(moments).reshape(len(CONDITION_TERMS), -1).copy()
    variances[3:] = variances[3:].mean(0)
    variances[2:, LATENTS.index("char")] = 1e-8  # so that its slope alone decides whether the yield keeps falling
    scatter, level, slope = np.diag(variances.ravel()), *np.arange(2 * len(LATENTS)).reshape(2, -1)
    scatter[level, slope] = scatter[slope, level] = moments[level, slope]
    return scatter


def _with_feed_terms(scatter: Array) -> Array:
    """The covariance over all TERMS: of the level's variance that the slope leaves, part is the feed's own."""
    level, slope = np.arange(2 * len(LATENTS)).reshape(2, -1)
    of_feed = (1 - REACTOR_SHARE) * (scatter[level, level] - scatter[level, slope] ** 2 / scatter[slope, slope])
    covariance = np.diag(np.tile(of_feed, len(TERMS)))
    covariance[: len(scatter), : len(scatter)] = scatter
    covariance[level, level] -= of_feed
    return covariance


def feeds(runs: Runs, studies: Indices) -> Iterator[Indices]:
    """The rows of each feed: those of one study that share an analysis."""
    keys = np.nan_to_num(np.column_stack([studies, *(column(runs, name) for name in ANALYSIS)]))
    codes = np.unique(keys, axis=0, return_inverse=True)[1]
    yield from np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def _held_out_errors(runs: Runs, studies: Indices, part: tuple[Indices, Indices]) -> list[tuple[int, Array]]:
    """Blocks from held-out studies, each with its place in CASES: OUTPUTS by the error and its scales by rows.

    A feed's run at its middle temperature plays the own run for the others.
    """
    training, held = part[0], part[1][runs["temperature"][part[1]] <= HOTTEST]
    model = fit_uncalibrated(take(runs, training), studies[training])
    trials = [(model, held)] if len(held) else []
    for rows in feeds(take(runs, held), studies[held]) if len(held) else ():
        by_heat = held[rows][np.argsort(runs["temperature"][held[rows]], kind="stable")]
        if middle := len(by_heat) // 2:
            trials.append((model.with_runs(take(runs, by_heat[[middle]])), np.delete(by_heat, middle)))
    blocks = [(case, np.empty((len(OUTPUTS), 3, 0))) for case in range(len(CASES))]
    for trial, rows in trials:
        scored = take(runs, rows)
        for weighed, shown in enumerate([unmeasured(scored), scored]):
            forecast = trial.forecast(shown)
            block = [[comparable(scored, x) - forecast.values[x], *forecast.scales(x)] for x in OUTPUTS]
            blocks.append((weighed + (2 if trial.plant else 0), np.array(block)[:, :, forecast.weighed == weighed]))
    return blocks


def _reach(errors: Array, scales: Array, tail: float, flat_shares: Sequence[float]) -> Array:
    """The factors on the two ``scales`` whose sum the errors pass with chance ``tail``, at the best interval score."""
    known = np.isfinite(errors) & (scales > 1e-9).all(0)
    if known.sum() < LEAST_ERRORS:
        return np.array([3.0, 0.0])  # too few to tell, so wide
    errors, scales = errors[known], scales[:, known]
    mixes = np.array([[1 - share, share * np.median(scales[0] / scales[1])] for share in flat_shares])
    mixes *= np.maximum(np.quantile(errors / (mixes @ scales), 1 - tail, axis=1, keepdims=True), 0.5)
    reaches = mixes @ scales
    return mixes[(tail * reaches + np.maximum(errors - reaches, 0)).mean(1).argmin()]


def _copula(errors: Array) -> Array:
    """The correlations of a Gaussian copula for the outputs' errors, from their ranks."""
    ranks = np.where(np.isnan(errors), np.nan, errors.argsort(1).argsort(1))
    matrix = 2 * np.sin(np.pi / 6 * np.nan_to_num(correlations(ranks.T)))
    np.fill_diagonal(matrix, 1)
    values, vectors = np.linalg.eigh(matrix)  # pairs over different rows need not make a valid matrix
    matrix = vectors * np.maximum(values, 1e-3) @ vectors.T
    return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
