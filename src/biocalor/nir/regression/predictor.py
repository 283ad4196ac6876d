"""The one form that every fitted regression takes: pretreatment steps, a line, and a sum of Gaussian bumps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.pretreatment.steps import Step, fused


def squared_distances(rows: Array, others: Array) -> Array:
    distances = rows @ others.T
    distances *= -2
    distances += np.vecdot(rows, rows)[:, None]
    distances += np.vecdot(others, others)
    return np.maximum(distances, 0, out=distances)


def gaussian_kernel(rows: Array, others: Array) -> Array:
    """``exp(-distance² / 2)`` between each of ``rows`` and each of ``others``."""
    distances = squared_distances(rows, others)
    distances *= -0.5
    return np.exp(distances, out=distances)


class Pretreated:
    """Spectra after any chain of steps. Chains that begin with the same steps share that work."""

    def __init__(self, values: Array) -> None:
        self._known: dict[tuple[Step, ...], Array] = {(): values}

    def after(self, steps: tuple[Step, ...]) -> Array:
        if steps not in self._known:
            self._known[steps] = steps[-1](self.after(steps[:-1]))
        return self._known[steps]


@dataclass(frozen=True, eq=False)
class Predictor:
    """``intercept + x @ coefficients + duals @ exp(-|x - centres|² / 2)``, where x is a spectrum after ``steps``.

    ``weight`` is its share in a combination.
    """

    description: str
    steps: tuple[Step, ...]
    intercept: float
    coefficients: Array = field(repr=False)
    centres: Array = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    duals: Array = field(default_factory=lambda: np.empty(0), repr=False)
    weight: float = 1.0
    squared: bool = False
    """Whether that sum is the square root of the prediction."""

    @cached_property
    def _half_squares(self) -> Array:
        return np.vecdot(self.centres, self.centres) / 2

    def predict(self, spectra: Pretreated) -> Array:
        features = spectra.after(self.steps)
        predicted = features @ self.coefficients + self.intercept
        if len(self.duals):
            exponents = features @ self.centres.T
            exponents -= self._half_squares
            exponents -= np.vecdot(features, features)[:, None] / 2
            predicted += np.exp(exponents, out=exponents) @ self.duals
        return self.linked(predicted)

    def streamlined(self, points: int) -> "Predictor":
        """The same with fewer passes over a spectrum of so many ``points``."""
        head, tail = fused(self.steps, points)
        if tail is None:
            return self
        if len(self.duals):
            return replace(self, steps=(*head, tail))
        weights, starts = tail.arrays["weights"], tail.arrays["starts"]
        places, size = starts[:, None] + np.arange(weights.shape[1]), len(head[-1].wavelengths) if head else points
        coefficients = np.bincount(places.ravel(), (weights * self.coefficients[:, None]).ravel(), size).astype(float)
        intercept = self.intercept + float(tail.arrays["offset"] @ self.coefficients)
        return replace(self, steps=head, coefficients=coefficients, intercept=intercept)

    def linked(self, sums: Array) -> Array:
        return np.maximum(sums, 0) ** 2 if self.squared else sums


def combined(members: Sequence[Predictor], spectra: Pretreated) -> tuple[Array, Array]:
    """The members' weighted mean, and their disagreement: the standard deviation about it."""
    weights, each = np.array([one.weight for one in members]), np.array([one.predict(spectra) for one in members])
    mean = weights @ each
    return mean, np.sqrt(np.abs(weights) @ (each - mean) ** 2)


def describe(method: str, steps: Iterable[Step]) -> str:
    return f"{method} on {','.join(step.text for step in steps) or 'the plain spectra'}"
