"""The temperatures and times at which one feed meets a specification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.torrefaction.default.chemistry import gaps
from biocalor.torrefaction.default.model import CHANCES, SeverityModel
from biocalor.torrefaction.default.severity import to_scale
from biocalor.torrefaction.quantities import LABELS, OUTPUTS, TEMPERATURE_RANGE, Runs

TEMPERATURES = np.linspace(*TEMPERATURE_RANGE, 201)
TIMES = (10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0)
USUAL_TIME = 30.0
AS_SEVERE = 3.0
"""Points of energy yield within which conditions count as equally severe."""
AS_GOOD = 0.25
"""Points of energy yield within which the time nearest the usual one is preferred."""
DRAWS = 2000


class Limit(NamedTuple):
    """An output must be at least, or at most, ``value``."""

    output: str
    value: float
    least: bool

    def __str__(self) -> str:
        words, unit = LABELS[self.output]
        return f"{words} at {'least' if self.least else 'most'} {self.value:g}{unit if unit in '%' else ' ' + unit}"


@dataclass(frozen=True)
class Surface:
    """One feed's outputs, and its chance of meeting the limits, as ``times`` by TEMPERATURES."""

    times: Array
    outputs: Mapping[str, Array]
    chance: Array
    """Of meeting all limits at once."""
    chances: Array
    """Of meeting each limit."""

    def curve(self, wanted: float) -> list[tuple[int, int]]:
        """The equally severe places: each time's best energy yield with the chance, if it is near the best of all."""
        energy = np.where(self.chance >= wanted, self.outputs["energy_yield"], -np.inf)
        return [(time, int(row.argmax())) for time, row in enumerate(energy) if row.max() > energy.max() - AS_SEVERE]

    def best(self, wanted: float) -> tuple[int, int]:
        """The best place on the curve or, if there is none, the place most likely to meet the limits."""
        energy = self.outputs["energy_yield"]
        if curve := self.curve(wanted):
            good = [place for place in curve if energy[place] >= max(energy[other] for other in curve) - AS_GOOD]
            return min(good, key=lambda place: abs(np.log(self.times[place[0]] / USUAL_TIME)))
        time, temperature = np.divmod((self.chance + self.chances.min(0) / DRAWS).argmax(), len(TEMPERATURES))
        return int(time), int(temperature)

    def front(self, points: int = 25) -> tuple[Indices, Indices]:
        """Some of the places that no other beats in both heating value and energy yield, mildest first."""
        hhv, energy = self.outputs["hhv_dry"].ravel(), self.outputs["energy_yield"].ravel()
        order = np.argsort(-energy, kind="stable")
        front = order[hhv[order] >= np.maximum.accumulate(hhv[order])]
        if not len(front):
            return front, front
        steps = np.searchsorted(hhv[front], np.linspace(hhv[front[0]], hhv[front[-1]], points))
        return np.divmod(front[np.unique(steps)], len(TEMPERATURES))


@dataclass(frozen=True)
class Search:
    model: SeverityModel
    limits: Sequence[Limit] = ()
    times: Sequence[float] = TIMES

    @cached_property
    def _luck(self) -> Array:
        """Limits by draws: evenly spread chances, ordered as the outputs' errors go together.

        A limit is met in a draw if its own chance is above the draw's, so one limit's chance comes out exact.
        """
        places = [OUTPUTS.index(limit.output) for limit in self.limits]
        normal = np.random.default_rng(0).standard_normal((len(OUTPUTS), DRAWS))
        errors = (np.linalg.cholesky(self.model.error_correlations) @ normal)[places]
        errors *= np.array([-1 if limit.least else 1 for limit in self.limits])[:, None]
        return (errors.argsort(1).argsort(1) + 0.5) / DRAWS

    def surface(self, feed: Mapping[str, float], errors: Mapping[str, float] | None = None) -> Surface:
        """``feed`` is one dry analysis, and ``errors`` holds the standard deviations of its values."""
        time, temperature = np.meshgrid(self.times, TEMPERATURES, indexing="ij")
        runs = {**_repeated(feed, time.size), "temperature": temperature.ravel(), "time": time.ravel()}
        forecast = self.model.forecast(runs)
        outputs = {
            name: (values + gaps(runs, name)).reshape(time.shape)
            for name, values in zip(OUTPUTS, forecast.values, strict=True)
        }
        chances, met = np.ones((len(self.limits), time.size)), np.ones((time.size, DRAWS), dtype=bool)
        if self.limits:
            feed_variances = forecast.feed_variances(runs, _repeated(errors or {}, time.size))
            widths = self.model.half_widths(forecast, feed_variances, CHANCES)
            for limit, chance, luck in zip(self.limits, chances, self._luck, strict=True):
                at = OUTPUTS.index(limit.output)
                excess = to_scale(limit.output, forecast.values[at]) - to_scale(limit.output, np.array(limit.value))
                chance[:] = _chance_within(excess if limit.least else -excess, widths[:, at])
                met &= luck < chance[:, None]
        together = np.minimum(np.bitwise_count(np.packbits(met, axis=1)).sum(1) / DRAWS, chances.min(0, initial=1))
        return Surface(time[:, 0], outputs, together.reshape(time.shape), chances.reshape(-1, *time.shape))


def _repeated(values: Mapping[str, float], rows: int) -> Runs:
    return {name: np.full(rows, value) for name, value in values.items()}


def _chance_within(margin: Array, widths: Array) -> Array:
    """The chance that a symmetric error is below ``margin``, from its sizes at CHANCES, with exponential tails."""
    widths = np.maximum.accumulate(widths)
    beyond = np.log1p(-np.array(CHANCES))
    rows = np.arange(len(margin))
    step = np.clip((widths <= np.abs(margin)).sum(0) - 1, 0, len(CHANCES) - 2)
    along = (np.abs(margin) - widths[step, rows]) / np.maximum(widths[step + 1, rows] - widths[step, rows], 1e-3)
    tail = np.exp(np.maximum(beyond[step] + along * np.diff(beyond)[step], -700)) / 2
    return np.where(margin >= 0, 1 - tail, tail)
