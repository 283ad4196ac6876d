"""Partial least squares and principal component regression, with every component count from one fit."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.pca import NEGLIGIBLE, principal_axes


@dataclass(frozen=True)
class LatentModel:
    """A centred linear model through uncorrelated scores. Arrays have a row per component."""

    centre: Array
    rotations: Array
    """Scores are ``(values - centre) @ rotations.T``; over the training rows each has a sum of squares of 1."""
    loadings: Array
    weights: Array
    slopes: Array
    mean: float

    @property
    def coefficients(self) -> Array:
        return self.slopes @ self.rotations

    @property
    def intercept(self) -> float:
        return float(self.mean - self.centre @ self.coefficients)

    @property
    def vip(self) -> Array:
        """Variable importance in projection; its squares average 1."""
        explained = self.slopes**2
        return np.sqrt(len(self.centre) * (explained @ self.weights**2) / (explained.sum() or 1))


def fit_pls(values: Array, target: Array, components: int) -> LatentModel:
    """PLS with one response. It stops early when the spectra or the target are used up."""
    centred = values - (centre := values.mean(axis=0))
    residual = target - target.mean()
    components = min(components, *values.shape)
    rotations, loadings, weights = np.zeros((3, components, len(centre)))
    slopes = np.zeros(components)
    smallest = NEGLIGIBLE * np.linalg.norm(centred) * np.linalg.norm(residual)
    done = 0
    while done < components and (size := np.linalg.norm(weight := residual @ centred)) > smallest:
        weights[done] = weight = weight / size
        rotation = weight - (loadings[:done] @ weight) @ rotations[:done]
        score = centred @ rotation
        length = np.linalg.norm(score)
        rotations[done], score = rotation / length, score / length
        loadings[done], slopes[done] = score @ centred, score @ residual
        residual = residual - slopes[done] * score
        done += 1
    return LatentModel(centre, rotations[:done], loadings[:done], weights[:done], slopes[:done], float(target.mean()))


def fit_pcr(values: Array, target: Array, components: int) -> LatentModel:
    """Regression on the leading principal components."""
    centred = values - (centre := values.mean(axis=0))
    axes = principal_axes(centred, components)
    scores = centred @ axes.T
    lengths = np.linalg.norm(scores, axis=0)
    slopes = (target - target.mean()) @ scores / lengths
    return LatentModel(centre, axes / lengths[:, None], axes * lengths[:, None], axes, slopes, float(target.mean()))
