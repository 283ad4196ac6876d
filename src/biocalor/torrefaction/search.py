"""The conditions at which feeds just meet a specification, how sure that is, and what would make it surer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.inputs import count, take
from biocalor.learning.intervals import LEVEL
from biocalor.torrefaction.feed import gaps
from biocalor.torrefaction.mixed_model import Limit, SeverityModel, blocks
from biocalor.torrefaction.quantities import OUTPUTS, TEMPERATURE_RANGE, Runs

TIMES = (10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0)
USUAL_TIME = 30.0
SPACING = 2.5
"""°C between the points at which the model is asked. Straight lines between them miss by under ``SLACK``."""
SLACK = 0.03
BEYOND = 50.0
"""°C past the model's data to which the range of an answer may reach, though not the answer."""
DRAWS = 2000
CANDIDATES = 9
"""Trial runs that are weighed against each other, at evenly spaced chances that the answer lies below them."""


def calls_for_roasting(limit: Limit) -> bool:
    """Whether roasting helps to meet a limit. The others bound it."""
    return limit.least != (limit.output in ("mass_yield", "o_c", "h_c")) and limit.output != "ash"


def over(feeds: Runs, temperatures: Array, times: Array) -> dict[str, Array]:
    """Each feed at many conditions, flattened. ``temperatures`` and ``times`` broadcast to feeds by conditions."""
    _, temperatures, times = np.broadcast_arrays(np.empty((count(feeds), 1)), temperatures, times)
    repeated = {name: values.repeat(temperatures.shape[1]) for name, values in feeds.items()}
    return repeated | {"temperature": temperatures.ravel(), "time": times.ravel()}


def estimates(model: SeverityModel, feeds: Runs, temperatures: Array, times: Array) -> dict[str, Array]:
    """The best estimate of each output, as feeds by conditions."""
    runs = over(feeds, temperatures, times)
    parts = [model.values(take(runs, rows)) for rows in blocks(runs)]
    return {
        name: (np.concatenate([part[name] for part in parts]) + gaps(runs, name)).reshape(count(feeds), -1)
        for name in OUTPUTS
    }


def span(model: SeverityModel) -> tuple[float, float]:
    """The temperatures of the model's data, from where torrefaction starts unless own runs were milder."""
    mildest = model.reactor.conditions[:, 0].min(initial=TEMPERATURE_RANGE[0])
    return float(mildest), max(model.ranges.get("temperature", TEMPERATURE_RANGE)[1], mildest + SPACING)


def crossing(temperatures: Array, curves: Array) -> Array:
    """For each row of ``curves``, the first of ``temperatures`` at which it reaches zero, interpolated; or NaN."""
    rows, first = np.arange(len(curves)), (curves >= 0).argmax(1)
    before = np.maximum(first - 1, 0)
    above, below = curves[rows, first], curves[rows, before]
    back = np.divide(above, above - below, out=np.zeros(len(rows)), where=first > 0)
    return np.where(above >= 0, temperatures[first] - back * (temperatures[first] - temperatures[before]), np.nan)


@dataclass(frozen=True)
class Curves:
    """Feeds by ``Search.temperatures``, each feed at its own time."""

    outputs: dict[str, Array]
    chances: Array
    """Of meeting each limit, on a first axis."""
    chance: Array
    """Of meeting them all."""


@dataclass(frozen=True)
class Answers:
    """One entry for each feed; temperatures are NaN where there is none."""

    time: Array
    temperature: Array
    met: Mask
    """Where it is false, the temperature is the likeliest to do or, if none is likely, misses the limits least."""
    low: Array
    high: Array
    """The range in which the temperature that just meets the limits lies, with a chance of LEVEL."""
    best: Array
    cautious: Array
    trial: Array
    curves: Curves


@dataclass(frozen=True)
class Search:
    """With ``wanted`` the answer meets the limits with that chance, and else it is the best estimate."""

    model: SeverityModel
    limits: Sequence[Limit]
    wanted: float | None = None

    @cached_property
    def way(self) -> int:
        """1 where the mildest conditions are sought, and -1 where no limit calls for roasting, so the hardest are."""
        return 1 if any(map(calls_for_roasting, self.limits)) else -1

    @cached_property
    def leading(self) -> list[int]:
        """The places of the limits that the search must reach."""
        return [at for at, limit in enumerate(self.limits) if self.way < 0 or calls_for_roasting(limit)]

    @cached_property
    def temperatures(self) -> Array:
        """In the order of the search."""
        low, high = span(self.model)
        known = np.linspace(low, high, int(np.ceil((high - low) / SPACING)) + 1)
        beyond = np.linspace(0, BEYOND, 6)[1:]
        return np.concatenate([low - beyond[::-1], known, high + beyond])[:: self.way]

    @cached_property
    def allowed(self) -> Mask:
        low, high = span(self.model)
        return (low <= self.temperatures) & (self.temperatures <= high)

    def answers(self, feeds: Runs, errors: Runs, times: Array, *, other_times: bool) -> Answers:
        """At each feed's time; with ``other_times``, at the nearest that meets the limits if its own does not."""
        curves = self.curves(feeds, errors, times)
        best, grid = self._first(curves, None), self.temperatures
        cautious = self._refined(feeds, errors, times, self._first(curves, self.wanted or LEVEL))
        temperature = cautious if self.wanted else best
        if other_times and (unmet := np.flatnonzero(np.isnan(temperature))).size:
            rows, tried = unmet.repeat(len(TIMES)), np.tile(TIMES, len(unmet))
            found = self._first(self.curves(take(feeds, rows), take(errors, rows), tried), self.wanted)
            distance = np.where(np.isnan(found), np.inf, np.abs(np.log(tried / times[rows]))).reshape(len(unmet), -1)
            times = times.copy()
            times[unmet] = np.where(np.isfinite(distance.min(1)), np.take(TIMES, distance.argmin(1)), times[unmet])
            return self.answers(feeds, errors, times, other_times=False)
        met, chance = np.isfinite(temperature), np.where(self.allowed, curves.chance, 0)
        margins = np.min([limit.margin(curves.outputs[limit.output]) / limit.value for limit in self.limits], 0)
        nearness = np.where(chance.max(1, keepdims=True) >= 0.5, chance, margins)
        temperature = np.where(met, temperature, grid[self.allowed][nearness[:, self.allowed].argmax(1)])
        reached = _rising(self.together(curves.chances, self.leading))
        levels = [(1 - LEVEL) / 2, (1 + LEVEL) / 2, *(np.arange(CANDIDATES) + 0.5) / CANDIDATES]
        quantiles = np.column_stack([crossing(grid, _logit(reached) - _logit(level)) for level in levels])
        quantiles = np.nan_to_num(quantiles, nan=grid[-1])
        nearest = np.abs(grid - temperature[:, None]).argmin(1)
        binding = np.take(self.leading, curves.chances[self.leading][:, np.arange(len(met)), nearest].argmin(0))
        trial = self._trial(feeds, times, np.clip(quantiles[:, 2:], *span(self.model)), binding)
        low, high = np.sort(quantiles[:, :2], axis=1).T
        low, high = np.floor(2 * low) / 2, np.ceil(2 * high) / 2
        return Answers(times, temperature, met, low, high, best, cautious, trial, curves)

    def curves(self, feeds: Runs, errors: Runs, times: Array) -> Curves:
        chances = self.chances(feeds, errors, self.temperatures, times[:, None])
        outputs = estimates(self.model, feeds, self.temperatures, times[:, None])
        return Curves(outputs, chances, self.together(chances))

    def chances(self, feeds: Runs, errors: Runs, temperatures: Array, times: Array) -> Array:
        """Limits by feeds by conditions."""
        runs = over(feeds, temperatures, times)
        deviations = {name: values.repeat(count(runs) // len(values)) for name, values in errors.items()}
        parts = [self.model.chances(take(runs, rows), take(deviations, rows), self.limits) for rows in blocks(runs)]
        return np.hstack(parts).reshape(len(self.limits), count(feeds), -1)

    def together(self, chances: Array, places: Sequence[int] | None = None) -> Array:
        """The chance of meeting all limits at once, or those at ``places``, from the chance of each."""
        first, *others = range(len(self.limits)) if places is None else places
        if not others:
            return chances[first]
        passed = (chances * DRAWS + 0.5).astype(np.intp)
        met = self._luckiest[first][passed[first]]
        for at in others:
            met &= self._luckiest[at][passed[at]]
        return np.minimum(np.bitwise_count(met).sum(-1) / DRAWS, chances[[first, *others]].min(0))

    @cached_property
    def _luckiest(self) -> list[NDArray[np.uint8]]:
        """For each limit and each number n, the n draws of the outputs' errors that favour it most, as bits."""
        normal = np.random.default_rng(0).standard_normal((len(OUTPUTS), DRAWS))
        errors = np.linalg.cholesky(self.model.error_correlations) @ normal
        ranks = [limit.margin(-errors[OUTPUTS.index(limit.output)]).argsort().argsort() for limit in self.limits]
        return [np.packbits(rank < np.arange(DRAWS + 1)[:, None], axis=1) for rank in ranks]

    def _first(self, curves: Curves, chance: float | None) -> Array:
        """The first allowed half degree that meets the limits with ``chance``, or without one by the best estimate."""
        grid = self.temperatures[self.allowed]
        if chance:
            margins = (_logit(curves.chance) - _logit(chance))[None]
        else:
            margins = np.array([limit.margin(curves.outputs[limit.output]) for limit in self.limits])
        margins = margins[:, :, self.allowed]
        fine = np.arange(np.ceil(2 * grid.min()), np.floor(2 * grid.max()) + 1)[:: self.way] / 2
        # Each half degree is tested a little short of itself, to be on the safe side.
        places = np.interp(self.way * fine - SLACK, self.way * grid, np.arange(len(grid)))
        lower = np.minimum(places.astype(np.intp), len(grid) - 2)
        meets = (margins[..., lower] + (places - lower) * np.diff(margins)[..., lower]).min(0) >= 0
        return np.where(meets.any(1), fine[meets.argmax(1)], np.nan)

    def _refined(self, feeds: Runs, errors: Runs, times: Array, rough: Array) -> Array:
        """The first half degree near ``rough`` that truly has the chance, whose curve has corners."""
        steps = self.way * np.arange(-SPACING, SPACING + 0.25, 0.5)
        near = np.clip(np.nan_to_num(rough)[:, None] + steps, *span(self.model))
        meets = self.together(self.chances(feeds, errors, near, times[:, None])) >= (self.wanted or LEVEL)
        return np.where(meets.any(1) & np.isfinite(rough), near[np.arange(len(near)), meets.argmax(1)], np.nan)

    def _trial(self, feeds: Runs, times: Array, candidates: Array, binding: Indices) -> Array:
        """The candidate whose measurement would take most off the variance of the binding output at all of them."""
        runs, reactor, shape = over(feeds, candidates, times[:, None]), self.model.reactor, (*candidates.shape, -1)
        terms, names = self.model.terms(runs), [limit.output for limit in self.limits]
        slopes = self.model.linearised(runs, terms @ reactor.coefficients, names)[1]
        slopes = slopes[np.arange(len(terms)), binding.repeat(CANDIDATES)]
        loadings = (terms[:, :, None] * slopes[:, None, :]).reshape(len(terms), -1)
        covariances = (loadings @ reactor.covariance).reshape(shape) @ loadings.reshape(shape).mT
        variances = np.diagonal(covariances, axis1=1, axis2=2) + 1e-18
        noise = np.vecdot(slopes @ self.model.noise.run, slopes).reshape(candidates.shape)
        explained = (covariances**2 / variances[:, :, None]).sum(1) / (variances + noise)
        return candidates[np.arange(len(candidates)), explained.argmax(1)].round()

    def equally_severe(self, feeds: Runs, mass_yield: Array) -> Array:
        """Feeds by TIMES: the temperature that gives each feed's ``mass_yield``, or NaN outside the model's data."""
        low, high = span(self.model)
        grid = np.linspace(low, high, int((high - low) / 10) + 2)
        yields = estimates(self.model, feeds, np.tile(grid, len(TIMES)), np.repeat(TIMES, len(grid)))["mass_yield"]
        lost = (mass_yield[:, None] - yields).reshape(-1, len(grid))
        found = np.where(lost[:, 0] > 1e-6, np.nan, crossing(grid, lost + 1e-6))
        return np.round(2 * found).reshape(len(yields), -1) / 2


def _rising(chances: Array) -> Array:
    """Each row made to rise, outward from where it first passes one half: what fails at one severity fails below it."""
    middle = np.minimum(chances, 0.5).argmax(1)[:, None]
    after = np.arange(chances.shape[1]) >= middle
    downward = np.minimum.accumulate(np.where(after, 1, chances)[:, ::-1], axis=1)[:, ::-1]
    return np.where(after, np.maximum.accumulate(np.where(after, chances, 0), axis=1), downward)


def _logit(chance: Array | float) -> Array:
    bounded = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))
