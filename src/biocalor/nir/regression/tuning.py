"""Choosing a regression's settings by grouped cross-validation, with the pretreatment refitted in every fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.folds import group_folds, splits
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import Step, apply_steps
from biocalor.nir.regression.kernel_pls import pls_cross_validation
from biocalor.nir.regression.methods import METHODS, Grid, settings
from biocalor.nir.regression.predictor import Predictor, describe
from biocalor.nir.spectra import renumbered

MAX_KERNEL_TUNING_ROWS = 1500


@dataclass(frozen=True)
class CalibrationSet:
    """Spectra with one target. ``samples`` numbers each row's physical sample; ``groups`` are held out whole."""

    wavelengths: Array
    values: Array
    target: Array
    samples: Indices
    groups: Indices

    def take(self, rows: Indices | Mask) -> "CalibrationSet":
        return CalibrationSet(
            self.wavelengths, self.values[rows], self.target[rows], self.samples[rows], self.groups[rows]
        )

    def in_own_order(self) -> tuple["CalibrationSet", Indices]:
        """The set sorted and numbered by its content, so that no result depends on the order or names of the rows."""
        order = np.lexsort([self.values[:, 0], self.values.mean(axis=1), self.target])
        ordered = self.take(order)
        return replace(ordered, samples=renumbered(ordered.samples), groups=renumbered(ordered.groups)), order

    def pretreated(self, recipe: Recipe) -> tuple[tuple[Step, ...], "CalibrationSet"]:
        steps, values = recipe.fit(self.wavelengths, self.values, self.target)
        return steps, replace(self, wavelengths=steps[-1].wavelengths if steps else self.wavelengths, values=values)

    @property
    def tuning_groups(self) -> Indices:
        """The groups, unless they are too few to tune on; then the samples."""
        return self.groups if len(np.unique(self.groups)) >= 3 else self.samples

    def folds(self, count: int = 10) -> Indices:
        groups = self.tuning_groups
        return group_folds(groups if np.ptp(groups) else np.arange(len(groups)), count)


@dataclass(frozen=True)
class Tuned:
    """A recipe fitted with its best setting. ``rmsecv`` has the error of every setting that was tried."""

    recipe: Recipe
    setting: dict[str, float]
    predictor: Predictor
    rmsecv: Array

    @property
    def error(self) -> float:
        return float(self.rmsecv.min())


def cross_validate(data: CalibrationSet, recipe: Recipe, grids: Mapping[str, Grid], folds: Indices) -> dict[str, Array]:
    """For each method in ``grids``, the prediction (setting, row) of each row by the other folds."""
    fixed, learning = recipe.split()
    data = data.pretreated(fixed)[1]
    predictions = {}
    if "pls" in grids and all(name == "center" for name, _ in learning.steps):  # PLS centres each fold by itself
        counts = np.array(grids["pls"]["components"], dtype=np.intp)
        predictions["pls"] = pls_cross_validation(data.values, data.target, folds, counts.max())[counts - 1]
    by_fold = {name: np.empty((len(settings(grids[name])), len(folds))) for name in grids if name not in predictions}
    for training, held_out in splits(folds) if by_fold else []:
        steps, part = data.take(training).pretreated(learning)
        new = apply_steps(steps, data.values[held_out])
        for name, predicted in by_fold.items():
            predicted[:, held_out] = METHODS[name].held_out(part.values, part.target, new, **grids[name])
    return predictions | by_fold


def grid_for(method: str, data: CalibrationSet, fixed: Mapping[str, float | None] | None = None) -> Grid:
    """The method's grid, with ``fixed`` settings in place and no more components than the samples can support."""
    grid = dict(METHODS[method].grid)
    if "components" in grid:
        grid["components"] = grid["components"][: max(len(np.unique(data.samples)) - 3, 1)]
    return grid | {name: [value] for name, value in (fixed or {}).items() if value is not None and name in grid}


def tune(data: CalibrationSet, recipe: Recipe, grids: Mapping[str, Grid], folds: int = 10) -> dict[str, Tuned]:
    """Each method in ``grids``, fitted to all of ``data`` with the setting that cross-validates best."""
    fixed, learning = recipe.split()
    first_steps, data = data.pretreated(fixed)
    trial = data
    if any("gamma" in grid for grid in grids.values()):
        chosen = np.random.default_rng(0).permutation(len(data.target))[:MAX_KERNEL_TUNING_ROWS]
        trial = data.take(np.sort(chosen))
    predictions = cross_validate(trial, learning, grids, trial.folds(folds))
    last_steps, data = data.pretreated(learning)
    steps, tuned = first_steps + last_steps, {}
    for name, grid in grids.items():
        rmsecv = np.linalg.norm(predictions[name] - trial.target, axis=1) / np.sqrt(len(trial.target))
        setting = settings(grid)[int(np.argmax(rmsecv <= rmsecv.min() * (1 + 1e-9)))]
        fitted = METHODS[name].fit(data.values, data.target, **setting)
        tuned[name] = Tuned(recipe, setting, after_steps(steps, fitted), rmsecv)
    return tuned


def after_steps(steps: tuple[Step, ...], predictor: Predictor) -> Predictor:
    """``predictor``, fitted to pretreated spectra, as one that takes them untreated."""
    return replace(predictor, description=describe(predictor.description, steps), steps=steps + predictor.steps)
