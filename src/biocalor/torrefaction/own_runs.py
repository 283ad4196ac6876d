"""What measured runs say about a reactor's coefficients: the step that fitting and correcting for own runs share.

A run's latents are its terms times the coefficients. A measurement misses them for two reasons. Each run strays in its
latents, which moves all its outputs together, and each analysis has a heavy-tailed error of its own, so one wrong
figure moves little.
"""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.torrefaction.feed import comparable
from biocalor.torrefaction.quantities import YIELDS, Runs

SECOND_BEST = {"volatile_matter": "fuel_ratio", "carbon": "o_c"}
"""Measurements that count only in a run that lacks the ratio, which would count them twice."""
OBSERVED = ("mass_yield", "o_c", "h_c", "fuel_ratio", "nitrogen", "sulfur", "ash", "hhv_dry", *SECOND_BEST)
TAIL = 3.0
"""Degrees of freedom of the analyses' errors, chosen by cross-validation."""
DAMPING = 0.7
"""The part of each Gauss-Newton step that is taken; whole steps can oscillate."""

CAPPED = (*YIELDS, "volatile_matter")
CEILING = 105.0
"""Errors in the CAPPED outputs shrink as they near 100%, so their scale is a logit; the others' is a logarithm."""
OFFSETS = {"o_c": 0.3, "nitrogen": 0.3, "sulfur": 0.1, "ash": 0.5, "oxygen": 15.0, "fuel_ratio": 0.02, "h_c": 0.001}
"""Added before taking the logarithm, since a lab's error does not shrink to nothing with the value."""


def to_scale(name: str, values: Array) -> Array:
    """An output on the scale where its errors are about even and symmetric."""
    if name in CAPPED:
        values = np.clip(values, 0.01, 100)
        return np.log(values / (CEILING - values))
    return np.log(np.maximum(values + OFFSETS.get(name, 0), 1e-9))


def observations(runs: Runs) -> Array:
    """Rows by OBSERVED, on their scales."""
    values = {name: comparable(runs, name) for name in OBSERVED}
    for name, ratio in SECOND_BEST.items():
        values[name] = np.where(np.isnan(values[ratio]), values[name], np.nan)
    return np.column_stack([to_scale(name, values[name]) for name in OBSERVED])


@dataclass(frozen=True)
class Noise:
    """The covariance of one run's latents, and the squared scale of the error in each of OBSERVED."""

    run: Array
    analysis: Array


class Likelihood:
    """The observations as a linear Gaussian model around ``latents``; ``weights`` discount the outlying ones.

    ``misses`` are the scaled observations less what those latents give, and ``slopes`` are rows by OBSERVED by latents.
    """

    def __init__(
        self, terms: Array, latents: Array, misses: Array, slopes: Array, noise: Noise, weights: Array
    ) -> None:
        self.known = np.isfinite(misses)
        self.terms, self.noise = terms, noise
        self.slopes = slopes * self.known[:, :, None]
        self.targets = np.where(self.known, misses, 0) + np.matvec(self.slopes, latents)
        self.variances = noise.analysis / weights
        scatter = self.slopes @ noise.run @ self.slopes.mT + self.variances[:, :, None] * np.eye(len(OBSERVED))
        self.precision = np.linalg.inv(scatter)
        self.pull = self.slopes.mT @ self.precision

    def normal_equations(self, rows: slice = slice(None)) -> tuple[Array, Array]:
        """The information in ``rows`` about the flattened coefficients: a matrix and a right-hand side."""
        terms, pull = self.terms[rows], self.pull[rows]
        count, latents = terms.shape[1], pull.shape[1]
        pairs = (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), -1)
        matrix = pairs.T @ (pull @ self.slopes[rows]).reshape(len(terms), -1)
        matrix = matrix.reshape(count, count, latents, latents).transpose(0, 2, 1, 3).reshape(count * latents, -1)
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


def latent_covariances(terms: Array, covariance: Array) -> Array:
    """Each row's covariance of the latents, from that of the flattened coefficients."""
    count, latents = terms.shape[1], len(covariance) // terms.shape[1]
    blocks = covariance.reshape(count, latents, count, latents).transpose(0, 2, 1, 3).reshape(count**2, -1)
    used = np.flatnonzero(blocks.any(1))  # without own runs, few pairs of terms go together
    first, second = np.divmod(used, count)
    return ((terms.T[first] * terms.T[second]).T @ blocks[used]).reshape(len(terms), latents, latents)


def typicality(departure: Array, doubt: Array, tightness: Array, before: float, tail: float) -> float:
    """The factor on the prior's precision for a reactor that departs so far from the mean: below 1 for an odd one.

    The distance is counted in the dimensions that the reactor's runs can show, and ``tail`` is degrees of freedom.
    """
    seen = len(departure) - before * (doubt * tightness).sum()
    return float((tail + seen) / (tail + departure @ tightness @ departure))


def at_least(coefficients: Array, covariance: Array, sums: Array, floors: Array) -> Array:
    """The likeliest flattened coefficients, moved so that each weighted sum of them in turn reaches its floor."""
    for weights, floor in zip(sums, floors, strict=True):
        if (lacking := floor - weights @ coefficients) > 0:
            along = covariance @ weights
            coefficients = coefficients + along * (lacking / (weights @ along))
    return coefficients
