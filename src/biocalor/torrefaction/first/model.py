"""Severity drives mass loss, and mass loss drives the product. Intervals are symmetric on each output's scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.learning.inputs import column
from biocalor.learning.intervals import LEVEL, Interval
from biocalor.torrefaction.feed import Feed
from biocalor.torrefaction.first.chemistry import product
from biocalor.torrefaction.first.severity import LATENTS, TERMS, from_scale, linearise, severity_of, terms
from biocalor.torrefaction.mixed_model import Limit, SeverityModel
from biocalor.torrefaction.own_runs import at_least, latent_covariances, to_scale
from biocalor.torrefaction.quantities import OUTPUTS, Runs

CHANCES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, LEVEL, 0.95, 0.98)
"""The levels at which the sizes of errors on unseen studies are kept."""
NORMAL_SIZES = np.array([0.0, 0.126, 0.253, 0.385, 0.524, 0.674, 0.842, 1.036, 1.282, 1.44, 1.645, 1.96, 2.326])
"""The same sizes for a standard normal error."""
CASES = ("yield unknown", "yield measured")
REACTOR_SHARE = 0.6
"""The part of a correction that carries over to an unrelated feed in the same reactor."""


@dataclass(frozen=True)
class Forecast:
    """A block of predictions before calibration. The first three fields are OUTPUTS by rows.

    ``variances`` are those that the latents give the scaled outputs in a new reactor, and ``doubt_left`` is the share
    of them that own runs leave.
    """

    values: Array
    variances: Array
    doubt_left: Array
    feed: Feed
    latents: Array
    weighed: Mask

    def feed_variances(self, runs: Runs, errors: Runs) -> Array:
        """What independent errors in the feed's values add to the variances of the scaled outputs."""
        total = np.zeros_like(self.values)
        loss = (1 - self.values[0] / 100) / self.feed.organic
        for name, deviation in errors.items():
            if not (deviation > 0).any():
                continue
            moved = Feed.of({**runs, name: column(runs, name) + np.nan_to_num(deviation)})
            outputs = product(moved, loss, self.latents.T[1:])
            for variance, output, values in zip(total, OUTPUTS, self.values, strict=True):
                variance += (to_scale(output, outputs[output]) - to_scale(output, values)) ** 2
        return total


@dataclass(frozen=True, kw_only=True)
class FirstModel(SeverityModel):
    """For each of CASES and OUTPUTS, ``floors`` is the variance that the latents leave unexplained, and ``sizes`` holds
    the standardised error that is not exceeded with each of CHANCES. Own runs scale that size by the share of
    the doubt that they leave, raised to ``powers``.
    """

    floors: Array
    sizes: Array
    powers: Array

    KIND: ClassVar = "torrefaction-severity"
    LAYOUT: ClassVar = {"terms": TERMS, "latents": LATENTS, "cases": CASES, "chances": CHANCES}
    SHAPES: ClassVar = {
        "floors": (len(CASES), len(OUTPUTS)),
        **dict.fromkeys(["sizes", "powers"], (len(CASES), len(OUTPUTS), len(CHANCES))),
    }
    TAIL: ClassVar = 5.0

    def __post_init__(self) -> None:
        if self.floors.min() <= 0 or (np.diff(self.sizes) < 0).any():
            raise ValueError("a variance is not positive")

    def terms(self, runs: Runs) -> Array:
        return terms(Feed.of(runs), runs)

    def linearised(self, runs: Runs, latents: Array, names: Sequence[str]) -> tuple[Array, Array]:
        values, slopes = linearise(Feed.of(runs), runs["temperature"], latents, names)
        return np.column_stack(list(map(to_scale, names, values))), slopes

    def rising(self, coefficients: Array, covariance: Array) -> Array:
        places, least = np.array([TERMS.index("temperature"), TERMS.index("time")]) * len(LATENTS), [0.2, 0.03]
        coefficients = at_least(coefficients, covariance, np.eye(len(coefficients))[places], np.array(least))
        coefficients[places] = np.maximum(coefficients[places], least)
        return coefficients

    def intervals(self, runs: Runs, errors: Runs, names: Sequence[str] = OUTPUTS) -> dict[str, Interval]:
        forecast, found = self.forecast(runs), {}
        [widths] = self.half_widths(forecast, forecast.feed_variances(runs, errors))
        for name, values, width in zip(OUTPUTS, forecast.values, widths, strict=True):
            low, high = (from_scale(name, to_scale(name, values) + way * width) for way in (-1, 1))
            found[name] = Interval(values, np.minimum(low, values), np.maximum(high, values))
        return {name: found[name] for name in names}

    def chances(self, runs: Runs, errors: Runs, limits: Sequence[Limit]) -> Array:
        forecast, found = self.forecast(runs), []
        widths = self.half_widths(forecast, forecast.feed_variances(runs, errors), CHANCES)
        for limit in limits:
            at = OUTPUTS.index(limit.output)
            excess = to_scale(limit.output, forecast.values[at]) - to_scale(limit.output, np.array(limit.value))
            found.append(_chance_within(excess if limit.least else -excess, widths[:, at]))
        return np.array(found)

    def forecast(self, runs: Runs) -> Forecast:
        feed = Feed.of(runs)
        run_terms = terms(feed, runs)
        latents = run_terms @ self.coefficients
        covariances = [latent_covariances(run_terms, self.covariance) + self.noise.run]
        kinship = np.zeros(len(latents))
        if self.plant:
            kinship = REACTOR_SHARE + (1 - REACTOR_SHARE) * self.plant.likeness(feed)
            latents += kinship[:, None] * (run_terms @ self.plant.coefficients - latents)
            covariances.append(latent_covariances(run_terms, self.plant.covariance) + self.noise.run)
        known_loss = np.clip((1 - column(runs, "mass_yield") / 100) / feed.organic, 0, 0.999)
        weighed = np.isfinite(known_loss)
        for covariance in covariances:
            with_severity = covariance[weighed, 0]
            gain = with_severity / with_severity[:, :1]
            covariance[weighed] -= gain[:, :, None] * with_severity[:, None, :]
        latents[weighed] += gain * (severity_of(known_loss[weighed]) - latents[weighed, 0])[:, None]
        values, slopes = linearise(feed, runs["temperature"], latents, OUTPUTS, known_loss)
        variances = [np.abs(np.einsum("rok,rok->or", slopes @ covariance, slopes)) + 1e-9 for covariance in covariances]
        doubt_left = 1 - kinship**2 * np.maximum(1 - variances[-1] / variances[0], 0)
        return Forecast(values, variances[0], doubt_left, feed, latents, weighed)

    def half_widths(self, forecast: Forecast, feed_variances: Array, chances: Sequence[float] = (LEVEL,)) -> Array:
        """What the scaled outputs' errors stay within: ``chances`` (some of CHANCES) by OUTPUTS by rows."""
        places, cases = [CHANCES.index(chance) for chance in chances], forecast.weighed.astype(np.intp)
        sizes, powers = (table[:, :, places].T[:, :, cases] for table in (self.sizes, self.powers))
        squares = (sizes * forecast.doubt_left**powers) ** 2 * (forecast.variances + self.floors.T[:, cases])
        return np.sqrt(squares + NORMAL_SIZES[places, None, None] ** 2 * feed_variances)


def _chance_within(margin: Array, widths: Array) -> Array:
    """The chance that a symmetric error is below ``margin``, from its sizes at CHANCES, with exponential tails."""
    widths = np.maximum.accumulate(widths)
    beyond = np.log1p(-np.array(CHANCES))
    rows = np.arange(len(margin))
    step = np.clip((widths <= np.abs(margin)).sum(0) - 1, 0, len(CHANCES) - 2)
    along = (np.abs(margin) - widths[step, rows]) / np.maximum(widths[step + 1, rows] - widths[step, rows], 1e-3)
    tail = np.exp(np.maximum(beyond[step] + along * np.diff(beyond)[step], -700)) / 2
    return np.where(margin >= 0, 1 - tail, tail)
