"""Whether a spectrum is like the training set: Hotelling's T² within a latent model, and Q for what it leaves over."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import splits
from biocalor.nir.pretreatment.steps import Step
from biocalor.nir.regression.pls import LatentModel
from biocalor.nir.regression.predictor import Pretreated


@dataclass(frozen=True, eq=False)
class Domain:
    steps: tuple[Step, ...]
    centre: Array = field(repr=False)
    rotations: Array = field(repr=False)
    """(component, point), giving scores of unit variance; ``loadings`` rebuild a spectrum from them."""
    loadings: Array = field(repr=False)
    t2_limit: float = np.inf
    q_limit: float = np.inf

    @classmethod
    def of(cls, steps: tuple[Step, ...], model: LatentModel, rows: int) -> "Domain":
        unit = np.sqrt(max(rows - 1, 1))
        return cls(steps, model.centre, model.rotations * unit, model.loadings / unit)

    def distances(self, spectra: Pretreated) -> tuple[Array, Array]:
        """T² and Q of each spectrum."""
        residuals = spectra.after(self.steps) - self.centre
        scores = residuals @ self.rotations.T
        residuals -= scores @ self.loadings
        return np.vecdot(scores, scores), np.vecdot(residuals, residuals)

    def limited_by(self, t2: Array, q: Array) -> "Domain":
        """With limits from the distances of ordinary spectra that were not in its fit."""
        rounding = 1e-14 * np.vdot(self.loadings, self.loadings) + 1e-24
        floor = 2.0 * len(self.rotations) + 5  # near the 97.5% point of chi-square
        return replace(self, t2_limit=max(upper_limit(t2), floor), q_limit=max(upper_limit(q), float(rounding)))


def upper_limit(distances: Array) -> float:
    """About the 99% point, from the upper half of the logarithms, so that a few gross outliers do not widen it."""
    middle, upper = np.log(np.maximum(np.percentile(distances, [50, 84]), 1e-300))
    fitted = np.exp(middle + min((upper - middle) * 2.6 * (1 + 3 / len(distances)), 10))
    return float(min(fitted, 2 * distances.max()))  # clusters of distances would put the fitted point far too high


def fit_domain(fit: Callable[[Indices], Domain], values: Array, folds: Indices) -> tuple[Domain, Array, Array]:
    """The domain of all rows, and each row's T² and Q from the other folds. These set the limits.

    A spectrum that was in the fit has a far smaller Q than a new one, so limits from the fit itself flag good spectra.
    """
    t2, q = np.empty((2, len(values)))
    for training, held_out in splits(folds):
        t2[held_out], q[held_out] = fit(training).distances(Pretreated(values[held_out]))
    return fit(np.arange(len(values))).limited_by(t2, q), t2, q
