"""The default model: the change from the feed, with the doubt in a run's latents carried through to every output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.learning.inputs import column, take
from biocalor.learning.intervals import NORMAL_90, Interval
from biocalor.torrefaction.default.chemistry import CONSTANTS, LATENTS, product, usual_run
from biocalor.torrefaction.default.intervals import NEEDED, chance_within, possible, short_of_run, widened_by_feed
from biocalor.torrefaction.default.severity import CONDITION_TERMS, DEGREES, TERMS, condition_terms, mass_loss, terms
from biocalor.torrefaction.feed import Feed, logistic, unchanged
from biocalor.torrefaction.mixed_model import Limit, SeverityModel
from biocalor.torrefaction.own_runs import OFFSETS, at_least, latent_covariances, to_scale
from biocalor.torrefaction.quantities import OUTPUTS, Runs

CASES = ("new reactor", "new reactor, yield measured", "own runs", "own runs, yield measured")
STEP = 1e-5
DOUBT_LEFT = (0.2, 0.5, 1.0)
"""``Forecast.doubt_left`` at an own run, typically at that feed's other runs, and where own runs say nothing. At the
first, errors are a repeat's and normal; at the others they have the sizes of CASES."""
UNLIKE_FEED = 0.4
"""The part of the variance removed by own runs that returns for an unlike feed; chosen by cross-validation."""
ROASTED = 6.0
"""Percent of mass lost, over which the errors that do not follow the deviation build up; chosen by cross-validation."""
MINOR = ("ash", "nitrogen", "sulfur")
"""These differ a hundredfold between feeds, and their errors with them."""
WEIGHABLE = (0.003, 0.85)
"""The losses of organic matter between which a weighing tells the severity."""


@dataclass(frozen=True)
class Forecast:
    """A block of predictions before calibration."""

    values: dict[str, Array]
    deviations: dict[str, Array]
    """The standard deviations that the latents give the outputs."""
    doubt_left: dict[str, Array]
    """Each deviation as a share of what it would be without own runs."""
    latents: Array
    weighed_loss: Array

    @property
    def weighed(self) -> Mask:
        return np.isfinite(self.weighed_loss)

    def scales(self, name: str) -> Array:
        """What an interval's reach is in proportion to: the deviation, and whether the feed is roasted at all.

        The worst misses are reactors far hotter than stated and faulty analyses, at any severity but the mildest.
        """
        roasted = -np.expm1(-(((100 - self.values["mass_yield"]) / ROASTED) ** 2))
        return np.array(
            [self.deviations[name], roasted * (self.values[name] + OFFSETS[name]) if name in MINOR else roasted]
        )


@dataclass(frozen=True, kw_only=True)
class ChangeModel(SeverityModel):
    """``constants`` holds CONSTANTS. The coefficients give the latents.

    For each of CASES and OUTPUTS, ``sizes`` holds the interval's reach down and up, by ``Forecast.scales``.
    """

    constants: Array
    sizes: Array

    KIND: ClassVar = "torrefaction-change"
    LAYOUT: ClassVar = {"constants": CONSTANTS, "terms": TERMS, "latents": LATENTS, "cases": CASES}
    SHAPES: ClassVar = {"constants": (len(CONSTANTS),), "sizes": (len(CASES), len(OUTPUTS), 2, 2)}
    TAIL: ClassVar = 30.0
    MOST_RUNS: ClassVar = 20.0

    def __post_init__(self) -> None:
        if self.sizes.min() < 0:
            raise ValueError("an interval's size is negative")

    @cached_property
    def named(self) -> Mapping[str, Array]:
        return dict(zip(CONSTANTS, self.constants, strict=True))

    def terms(self, runs: Runs) -> Array:
        return terms(Feed.of(runs), runs)

    def linearised(self, runs: Runs, latents: Array, names: Sequence[str]) -> tuple[Array, Array]:
        outputs = product(self.named, Feed.of(runs), runs, _nudged(latents))
        scaled = np.stack([to_scale(name, outputs[name]) for name in names])
        return scaled[:, 0].T, (scaled[:, 1:] - scaled[:, :1]).transpose(2, 0, 1) / STEP

    def rising(self, coefficients: Array, covariance: Array) -> Array:
        """Own runs may take up to four fifths off the rise in severity, and never let char grow with temperature."""
        temperature = np.arange(150.0, 451, 10)
        at, hotter = (
            condition_terms({"temperature": x, "time": np.ones(len(x))}) for x in (temperature, temperature + 1)
        )
        sums = np.zeros((len(at) + 2, *self.coefficients.shape))
        severity, char = LATENTS.index("severity"), LATENTS.index("char")
        sums[:-2, : len(CONDITION_TERMS), severity] = DEGREES * (hotter - at)
        sums[-2, TERMS.index("time"), severity] = sums[-1, TERMS.index("temperature"), char] = 1
        floors = -0.8 * np.array([*[self.named["temperature"]] * len(at), self.named["time"], 0])
        for _ in range(3):
            coefficients = at_least(coefficients, covariance, sums.reshape(len(sums), -1), floors)
        return coefficients

    def values(self, runs: Runs) -> dict[str, Array]:
        feed = Feed.of(runs)
        return product(self.named, feed, runs, (terms(feed, runs) @ self.reactor.coefficients).T)

    def forecast(self, runs: Runs, names: Sequence[str] = OUTPUTS) -> Forecast:
        feed = Feed.of(runs)
        run_terms = terms(feed, runs)
        latents = run_terms @ self.reactor.coefficients
        reactors = [self.reactor.covariance, self.covariance] if self.plant else [self.covariance]
        covariances = [latent_covariances(run_terms, covariance) + self.noise.run for covariance in reactors]
        if self.plant:
            regained = UNLIKE_FEED * (1 - self.plant.likeness(feed))
            covariances[0] += regained[:, None, None] * (covariances[1] - covariances[0])
        loss = np.clip((1 - column(runs, "mass_yield") / 100) / feed.organic, 0, 0.999)
        if (weighed := np.isfinite(loss)).any():
            rows, before = take(runs, weighed), latents[weighed]
            for part in reversed(covariances):
                latents[weighed], part[weighed] = self._given_loss(rows, before, part[weighed], loss[weighed])
        outputs = product(self.named, feed, runs, _nudged(latents), loss)
        slopes = np.stack([outputs[name][1:] - outputs[name][0] for name in names]).transpose(2, 0, 1).copy()
        deviations = [np.sqrt(np.abs(np.vecdot(slopes @ part, slopes))).T / STEP + 1e-12 for part in covariances]
        return Forecast(
            {name: outputs[name][0] for name in names},
            dict(zip(names, deviations[0], strict=True)),
            dict(zip(names, deviations[0] / deviations[-1], strict=True)),
            latents,
            loss,
        )

    def _given_loss(self, runs: Runs, latents: Array, covariances: Array, loss: Array) -> tuple[Array, Array]:
        """The latents and their covariances once the mass loss is known: an iterated Kalman step on its logarithm."""
        usual = np.column_stack(usual_run(self.named, Feed.of(runs), runs))
        target, moved = np.log(np.clip(loss, *WEIGHABLE)), np.zeros_like(latents)
        for _ in range(6):
            logits = usual + (latents + moved)[:, :2]
            slopes = 1 - logistic(logits)
            along = np.matvec(covariances[:, :, :2], slopes)
            gain = along / np.vecdot(along[:, :2], slopes)[:, None]
            moved = gain * (target - np.log(mass_loss(*logits.T)) + np.vecdot(slopes, moved[:, :2]))[:, None]
        return latents + moved, covariances - gain[:, :, None] * along[:, None, :]

    def intervals(self, runs: Runs, errors: Runs, names: Sequence[str] = OUTPUTS) -> dict[str, Interval]:
        names = list(dict.fromkeys([*NEEDED, *names]))
        forecast, feed = self.forecast(runs, names), Feed.of(runs)
        found = {name: self._sized(forecast, name) for name in names}
        if self.plant:
            rows, harder = self._next_own_runs(runs, ~forecast.weighed)
            at_run, raw = self.forecast(harder, names), unchanged(Feed.of(harder))
            for name in names:
                short_of_run(name, found[name], rows, self._sized(at_run, name), raw[name])
        found = possible(feed, found)
        squares = dict.fromkeys(names, np.zeros(1))
        for name, deviation in errors.items():
            if (deviation > 0).any():
                other = {**runs, name: column(runs, name) + np.nan_to_num(deviation)}
                moved = product(self.named, Feed.of(other), other, forecast.latents.T, forecast.weighed_loss)
                squares = {x: total + (moved[x] - found[x].value) ** 2 for x, total in squares.items()}
        return {name: widened_by_feed(name, found[name], squares[name]) for name in names} if errors else found

    def _sized(self, forecast: Forecast, name: str) -> Interval:
        """An output's interval before any bound. Own runs never widen it."""
        sizes, case = self.sizes[:, OUTPUTS.index(name)].transpose(1, 2, 0), forecast.weighed.astype(np.intp)
        value, (deviation, roasted), left = forecast.values[name], forecast.scales(name), forecast.doubt_left[name]
        reach = sizes[:, 0, case] * deviation / left + sizes[:, 1, case] * roasted
        if self.plant:
            at_run, near, far = (np.interp(left, DOUBT_LEFT, anchor) for anchor in np.eye(3))
            own = deviation * (at_run * NORMAL_90 + near * sizes[:, 0, 2 + case])
            reach = np.minimum(own + far * left * reach, reach)
        return Interval(value, value - reach[0], value + reach[1])

    def _next_own_runs(self, runs: Runs, among: Mask) -> tuple[Mask, Runs]:
        """The rows that are milder than an own run, and their feeds at the conditions of the mildest such run."""
        slopes = np.array([self.named["temperature"], self.named["time"]])
        own = dict(zip(("temperature", "time"), self.reactor.conditions.T, strict=True))
        theirs, ours = (condition_terms(conditions)[:, 1:3] @ slopes for conditions in (own, runs))
        order = theirs.argsort()
        places = np.searchsorted(theirs[order], ours, side="right")
        rows = among & (places < len(order))
        return rows, take(runs, rows) | take(own, order[places[rows]])

    def chances(self, runs: Runs, errors: Runs, limits: Sequence[Limit]) -> Array:
        intervals = self.intervals(runs, errors, [limit.output for limit in limits])
        return np.array([chance_within(limit, intervals[limit.output]) for limit in limits])


def _nudged(latents: Array) -> Array:
    """LATENTS by variants by rows: first as they are, then each in turn a step further."""
    return latents.T[:, None] + STEP * np.eye(len(LATENTS), len(LATENTS) + 1, 1)[:, :, None]
