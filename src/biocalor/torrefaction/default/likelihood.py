"""What measured runs say about the coefficients: the step that fitting and correcting for own runs share.

A measurement misses the response for two reasons. Each run strays in its latents, which moves all its outputs together,
and each analysis has a heavy-tailed error of its own, so one wrong figure moves little.
"""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.torrefaction.default.chemistry import Feed, gaps
from biocalor.torrefaction.default.severity import LATENTS, TERMS, linearise, terms, to_scale
from biocalor.torrefaction.quantities import Runs, measured

OBSERVED = ("mass_yield", "o_c", "h_c", "fuel_ratio", "nitrogen", "sulfur", "ash", "hhv_dry")
SECOND_BEST = {"volatile_matter": "fuel_ratio", "carbon": "o_c"}
"""Measurements that count only in a run that lacks the ratio, which would count them twice."""
ALL_OBSERVED = (*OBSERVED, *SECOND_BEST)

SHAPE = (len(TERMS), len(LATENTS))
SIZE = SHAPE[0] * SHAPE[1]
TAIL = 3.0
"""Degrees of freedom of the analyses' errors."""
STUDY_TAIL = 5.0
"""Degrees of freedom of the scatter between reactors."""
DAMPING = 0.7


@dataclass(frozen=True)
class Noise:
    """The covariance of one run's latents, and the squared scale of the error in each of ALL_OBSERVED."""

    run: Array
    analysis: Array


@dataclass(frozen=True)
class Observations:
    """Runs made ready for fitting. ``scaled`` is rows by ALL_OBSERVED."""

    feed: Feed
    temperature: Array
    terms: Array
    scaled: Array

    @classmethod
    def of(cls, runs: Runs) -> "Observations":
        values = {name: comparable(runs, name) for name in ALL_OBSERVED}
        for name, ratio in SECOND_BEST.items():
            values[name] = np.where(np.isnan(values[ratio]), values[name], np.nan)
        feed = Feed.of(runs)
        scaled = np.column_stack([to_scale(name, values[name]) for name in ALL_OBSERVED])
        return cls(feed, runs["temperature"], terms(feed, runs), scaled)


def comparable(runs: Runs, name: str) -> Array:
    """An output's measurements, in the runs whose feed has what it takes to predict that output."""
    return measured(runs, name) + gaps(runs, name)


class Evidence:
    """The observations as a linear Gaussian model around ``latents``; ``weights`` discount the outlying ones."""

    def __init__(self, observations: Observations, latents: Array, noise: Noise, weights: Array) -> None:
        values, slopes = linearise(observations.feed, observations.temperature, latents, ALL_OBSERVED)
        expected = np.column_stack([to_scale(name, row) for name, row in zip(ALL_OBSERVED, values, strict=True)])
        self.known = np.isfinite(observations.scaled)
        self.terms, self.noise = observations.terms, noise
        self.slopes = slopes * self.known[:, :, None]
        self.targets = np.where(self.known, observations.scaled - expected, 0) + np.matvec(self.slopes, latents)
        self.variances = noise.analysis / weights
        scatter = self.slopes @ noise.run @ self.slopes.mT + self.variances[:, :, None] * np.eye(len(ALL_OBSERVED))
        self.precision = np.linalg.inv(scatter)
        self.pull = self.slopes.mT @ self.precision

    def normal_equations(self, rows: slice = slice(None)) -> tuple[Array, Array]:
        """The information in ``rows`` about the flattened coefficients: a matrix and a right-hand side."""
        terms, pull = self.terms[rows], self.pull[rows]
        matrix = _pairs(terms).T @ (pull @ self.slopes[rows]).reshape(len(terms), -1)
        matrix = matrix.reshape(SHAPE[0], SHAPE[0], SHAPE[1], SHAPE[1]).transpose(0, 2, 1, 3).reshape(SIZE, SIZE)
        return matrix, (terms.T @ np.matvec(pull, self.targets[rows])).ravel()

    def reweigh(self, latents: Array, covariances: Array) -> tuple[Array, Noise]:
        """New weights and noise, from the latents' posterior: one step of expectation-maximisation."""
        whitened = np.matvec(self.precision, self.targets - np.matvec(self.slopes, latents))
        left = self.precision - self.pull.mT @ covariances @ self.pull
        squares = self.variances + self.variances**2 * (whitened**2 - np.diagonal(left, axis1=1, axis2=2))
        weights = (TAIL + 1) / (TAIL + squares / self.noise.analysis)
        analysis = ((weights * squares * self.known).sum(0) + self.noise.analysis) / (self.known.sum(0) + 1)
        strays = np.vecmat(whitened, self.slopes)
        surprise = (strays.T @ strays - (self.slopes.mT @ left @ self.slopes).sum(0)) / len(latents)
        run = self.noise.run + self.noise.run @ surprise @ self.noise.run
        return weights, Noise((run + run.T) / 2, analysis)


def _pairs(terms: Array) -> Array:
    return (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), SHAPE[0] ** 2)


def latent_covariances(terms: Array, covariance: Array) -> Array:
    """Each row's covariance of the latents, from that of the flattened coefficients."""
    blocks = covariance.reshape(*SHAPE, *SHAPE).transpose(0, 2, 1, 3).reshape(SHAPE[0] ** 2, -1)
    return (_pairs(terms) @ blocks).reshape(len(terms), SHAPE[1], SHAPE[1])


def rising_with_severity(coefficients: Array, covariance: Array) -> Array:
    """The likeliest flattened coefficients under which mass loss still rises with temperature and with time."""
    places = np.array([TERMS.index("temperature"), TERMS.index("time")]) * SHAPE[1]
    least = np.array([0.2, 0.03])
    for place, floor in zip(places, least, strict=True):
        coefficients = coefficients + covariance[place] / covariance[place, place] * max(floor - coefficients[place], 0)
    coefficients[places] = np.maximum(coefficients[places], least)
    return coefficients


def typicality(departures: Array, doubts: Array, tightness: Array, before: Array | float) -> Array:
    """The factor on the prior's precision for reactors that depart so far from the mean: below 1 for an odd one.

    The distance is counted in the dimensions that the reactor's runs can show.
    """
    seen = SIZE - before * (doubts * tightness).sum((-2, -1))
    return (STUDY_TAIL + seen) / (STUDY_TAIL + np.vecdot(departures @ tightness, departures))


def update(coefficients: Array, covariance: Array, noise: Noise, runs: Runs) -> tuple[Array, Array]:
    """One reactor's coefficients and their covariance, after its measured ``runs``."""
    observations = Observations.of(runs)
    tightness, typical = np.linalg.inv(covariance).astype(float), 1.0
    current, weights = coefficients.ravel(), np.ones_like(observations.scaled)
    for _ in range(15):
        evidence = Evidence(observations, observations.terms @ current.reshape(SHAPE), noise, weights)
        matrix, right = evidence.normal_equations()
        covariance = np.linalg.inv(matrix + typical * tightness).astype(float)
        best = rising_with_severity(covariance @ (right + typical * tightness @ coefficients.ravel()), covariance)
        typical = min(1.0, typicality(best - coefficients.ravel(), covariance, tightness, typical).item())
        weights, _ = evidence.reweigh(
            observations.terms @ best.reshape(SHAPE), latent_covariances(observations.terms, covariance)
        )
        current = current + DAMPING * (best - current)
    return current.reshape(SHAPE), (covariance + covariance.T) / 2
