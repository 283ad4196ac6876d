"""Telling species, or any classes, apart from PCA or kernel PCA scores, judged on held-out samples."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.parallel import parallel_map
from biocalor.nir.exploration.scores import kernel_pca_scores, pca_scores
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.regression.predictor import squared_distances
from biocalor.nir.regression.tuning import CalibrationSet
from biocalor.nir.spectra import group_means

SCORES = ("PCA", "kernel PCA")
GAMMAS = (0.01, 0.1, 1.0)
MAX_TUNING_ROWS = 300
MAX_CLASSES = 50


@dataclass(frozen=True)
class Discrimination:
    """``confusion`` has, for each kind of scores, counts of spectra (true class, predicted class)."""

    column: str
    classes: list[str]
    components: int
    confusion: dict[str, Array]

    def accuracy(self, kind: str) -> float:
        return float(np.trace(self.confusion[kind]) / self.confusion[kind].sum())

    def table(self, kind: str) -> pl.DataFrame:
        counts = {
            f"as {name}": row.astype(np.int64) for name, row in zip(self.classes, self.confusion[kind].T, strict=True)
        }
        return pl.DataFrame({"class": self.classes, **counts})


def discriminate(data: CalibrationSet, recipe: Recipe, column: str, classes: list[str]) -> Discrimination:
    """Linear discriminant analysis of the scores. The target of ``data`` is each row's place in ``classes``."""
    samples = len(np.unique(data.samples))
    components = int(np.clip((samples - len(classes)) // 2, 2, max(10, len(classes))))
    folds = splits(group_folds(data.groups, 20 if samples <= 100 else 5))
    runs = parallel_map(partial(_classify, data, recipe, components), folds, f"Discriminating {column}")
    confusion = {kind: np.zeros((len(classes), len(classes))) for kind in SCORES}
    for (_, held_out), run in zip(folds, runs, strict=True):
        for kind, predicted in run.items():
            np.add.at(confusion[kind], (data.target[held_out].astype(np.intp), predicted), 1)
    return Discrimination(column, classes, components, confusion)


def _classify(
    data: CalibrationSet, recipe: Recipe, components: int, split: tuple[Indices, Indices]
) -> dict[str, Indices]:
    training, held_out = split
    steps, fitted = recipe.fit(data.wavelengths, data.values[training])
    rows = np.vstack([fitted, apply_steps(steps, data.values[held_out])])
    present, labels = np.unique(data.target[training].astype(np.intp), return_inverse=True)
    gamma = _best_gamma(fitted, labels, data.samples[training], components)
    scores = pca_scores(fitted, rows, components), kernel_pca_scores(fitted, rows, components, gamma)
    return {kind: present[nearest_class(labels, one.values)] for kind, one in zip(SCORES, scores, strict=True)}


def _best_gamma(values: Array, labels: Indices, samples: Indices, components: int) -> float:
    """The kernel's gamma that misclassifies fewest held-out samples of these; of equals, the most nearly linear."""
    some = np.random.default_rng(0).permutation(len(values))[:MAX_TUNING_ROWS]
    wrong = np.zeros(len(GAMMAS))
    for training, held_out in splits(group_folds(samples[some], 5)) if np.ptp(samples[some]) else []:
        fitted, rows = some[training], some[np.concatenate([training, held_out])]
        present, known = np.unique(labels[fitted], return_inverse=True)
        for place, gamma in enumerate(GAMMAS):
            scores = kernel_pca_scores(values[fitted], values[rows], components, gamma).values
            wrong[place] += (present[nearest_class(known, scores)] != labels[some[held_out]]).sum()
    return GAMMAS[wrong.argmin()]


def nearest_class(labels: Indices, scores: Array) -> Indices:
    """LDA with equal priors. The first rows of ``scores`` have ``labels``, and the rest are classified."""
    known, new = scores[: len(labels)], scores[len(labels) :]
    means = group_means(known, labels)
    within = known - means[labels]
    covariance = within.T @ within + np.diag(1e-3 * (known**2).sum(axis=0))  # a class may have one spectrum
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    return squared_distances(new @ whitening, means @ whitening).argmin(axis=1)
