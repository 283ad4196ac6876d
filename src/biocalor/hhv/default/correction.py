"""A correction of a model's values for one lab.

It is a Bayesian regression on the model's residuals with Student-t noise. Its parts (an offset, a slope on
the model's own value, and slopes on the inputs) each may be absent, small or large; the result is the average over
those cases, weighted by how well each explains the lab's results. With nothing to correct, it shrinks to nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from biocalor.arrays import Array
from biocalor.hhv.estimate import Remarks
from biocalor.learning.inputs import Inputs, column

UNITS = {"ash": 5.0, "fixed_carbon": 6.0, "carbon": 4.0, "hydrogen": 1.0, "nitrogen": 1.0, "sulfur": 0.5}
"""The analyses that a correction may use, and a step in each that is about equally telling."""
_SCATTER = {"ash": 0.5, "fixed_carbon": 2.0, "carbon": 1.0, "hydrogen": 0.3, "nitrogen": 0.2, "sulfur": 0.1}
"""About how far two labs' analyses of one fuel differ, in wt%."""
_MOST_ROWS = 2000  # more move a correction of ten numbers by under a tenth of the scatter

# For each part, its prior standard deviations in MJ/kg per step, and their chances; chosen by cross-validation.
_OFFSETS = {0.05: 0.15, 0.5: 0.2, 2.0: 0.65}
_SLOPES = {0.02: 0.6, 0.25: 0.4}
_INPUT_SLOPES = {0.02: 0.5, 0.15: 0.5}
_EXTRA_SLOPES = {0.01: 0.5, 0.8: 0.5}
_NOISES = {0.05: 0.03, 0.1: 0.07, 0.2: 0.15, 0.35: 0.25, 0.55: 0.25, 0.85: 0.15, 1.3: 0.07, 2.0: 0.03}
# Noisy elemental analyses make the model's value scatter: this share of it then gives way to dilution by ash alone.
_DISTRUST = {0.0: 0.55, 0.45: 0.15, 0.9: 0.3}
_TAIL = 6.0  # degrees of freedom


@dataclass(frozen=True)
class Correction:
    names: tuple[str, ...]
    """The inputs, which follow the model's own value in each array."""
    centre: Array
    step: Array
    low: Array
    high: Array
    slopes: Array
    offset: float

    def sloped(self, inputs: Inputs, value: Array) -> Array:
        """What the slopes add to ``value``, beside the offset. Inputs act only within the lab's samples."""
        terms = _terms(inputs, value, self.names)
        terms = np.where(np.isnan(terms), self.centre, terms)
        terms[:, 1:] = np.clip(terms[:, 1:], self.low[1:], self.high[1:])
        return ((terms - self.centre) / self.step) @ self.slopes

    def beyond(self, inputs: Inputs, value: Array) -> Array:
        """How far each row is outside the lab's samples: 1 is half their range and a good analysis's scatter more."""
        terms = _terms(inputs, value, self.names)
        reach = (self.high - self.low) / 2 + np.array([0.3, *(_SCATTER.get(name, np.inf) for name in self.names)])
        return np.nan_to_num(np.abs(terms - np.clip(terms, self.low, self.high)) / reach).max(axis=1)

    def missing_extras(self, inputs: Inputs) -> Remarks:
        return [
            (np.isnan(column(inputs, name)), f"The row has no {name}, so the correction for it is left out.")
            for name in self.names
            if name not in UNITS
        ]

    def stored(self) -> tuple[dict[str, Any], Array]:
        parts = np.array([self.centre, self.step, self.low, self.high, self.slopes])
        return {"names": list(self.names), "offset": float(self.offset)}, parts

    @classmethod
    def from_parts(cls, parameters: Mapping[str, Any], parts: Array) -> Self:
        names = tuple(map(str, parameters["names"]))
        centre, step, low, high, slopes = parts.reshape(5, len(names) + 1)
        return cls(names, centre, step, low, high, slopes, float(parameters["offset"]))


def _terms(inputs: Inputs, value: Array, names: tuple[str, ...]) -> Array:
    return np.column_stack([value, *(column(inputs, name) for name in names)])


def fit_correction(inputs: Inputs, value: Array, measured: Array, extras: tuple[str, ...] = ()) -> Correction:
    names = tuple(name for name in (*UNITS, *extras) if np.isfinite(column(inputs, name)).sum() > len(value) / 2)
    terms = _terms(inputs, value, names)
    centre = np.nanmedian(terms, axis=0)
    step = np.array([1.0, *(UNITS.get(name) or float(np.nanstd(inputs[name])) or 1.0 for name in names)])
    design = np.column_stack([np.ones(len(value)), np.nan_to_num((terms - centre) / step)])
    is_extra = np.array([name not in UNITS for name in names], dtype=bool)
    extra_slopes = _EXTRA_SLOPES if is_extra.any() else {0.0: 1.0}
    parts = _OFFSETS, _SLOPES, _INPUT_SLOPES, extra_slopes, _NOISES, _DISTRUST
    cases = np.array(list(product(*(part.items() for part in parts))))
    sizes, chances = cases[..., 0], cases[..., 1].prod(axis=1)
    prior = np.column_stack([sizes[:, :2], np.where(is_extra, sizes[:, 3:4], sizes[:, 2:3])])
    ash_alone = np.array([0, -1, *(-centre[0] / 100 * UNITS["ash"] if name == "ash" else 0 for name in names)])
    expected = sizes[:, 5:] * ash_alone
    some = slice(None, None, -(-len(value) // _MOST_ROWS))
    residuals = (measured - value)[some] - expected @ design[some].T
    coefficients, evidence = _student_regressions(design[some], residuals, prior, sizes[:, 4])
    coefficients += expected
    weights = chances * np.exp(evidence - evidence.max())
    offset, *slopes = weights @ coefficients / weights.sum()
    return Correction(names, centre, step, np.nanmin(terms, axis=0), np.nanmax(terms, axis=0), np.array(slopes), offset)


def _student_regressions(design: Array, target: Array, prior: Array, noise: Array) -> tuple[Array, Array]:
    """For each case (a row of ``target``), the posterior mean and a variational bound on the log evidence."""
    count = design.shape[1]
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    variance = noise[:, None] ** 2
    weight = np.ones((len(noise), len(design)))
    for _ in range(12):
        precision = (weight / variance @ products).reshape(-1, count, count) + np.eye(count) / prior[:, :, None] ** 2
        covariance = np.linalg.inv(precision)
        mean = np.einsum("cij,cj->ci", covariance, (weight / variance * target) @ design)
        misfit = ((target - mean @ design.T) ** 2 + covariance.reshape(len(noise), -1) @ products.T) / variance
        weight = (_TAIL + 1) / (_TAIL + misfit)
    fit = -(_TAIL + 1) / 2 * np.log1p(misfit / _TAIL).sum(axis=1) - len(design) * np.log(noise)
    spent = ((mean**2 + np.einsum("cii->ci", covariance)) / prior**2 + 2 * np.log(prior)).sum(axis=1)
    return mean, fit - 0.5 * (spent + np.linalg.slogdet(precision)[1])
