"""Held-out predictions of several regressions and pretreatments, each tuned inside every fold."""

from functools import partial

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import splits
from biocalor.learning.parallel import parallel_map
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.regression.methods import METHODS
from biocalor.nir.regression.predictor import Pretreated
from biocalor.nir.regression.tuning import CalibrationSet, grid_for, tune

INNER_FOLDS = 5


def nested_predictions(
    target: str, data: CalibrationSet, recipes: dict[str, Recipe], methods: list[str], folds: Indices
) -> dict[tuple[str, str], Array]:
    """By the labels of method and pretreatment."""
    cells = [(label, split) for label in recipes for split in splits(folds)]
    tasks = [(recipes[label], *split) for label, split in cells]
    runs = parallel_map(
        partial(_tuned_predictions, data, methods), tasks, f"Comparing models of {target}", threads=False
    )
    predictions = {(METHODS[name].label, label): np.empty(len(folds)) for name in methods for label in recipes}
    for (label, (_, held_out)), run in zip(cells, runs, strict=True):
        for name, predicted in run.items():
            predictions[METHODS[name].label, label][held_out] = predicted
    return predictions


def _tuned_predictions(
    data: CalibrationSet, methods: list[str], task: tuple[Recipe, Indices, Indices]
) -> dict[str, Array]:
    recipe, training, held_out = task
    part, new = data.take(training), Pretreated(data.values[held_out])
    tuned = tune(part, recipe, {name: grid_for(name, part) for name in methods}, INNER_FOLDS)
    return {name: one.predictor.predict(new) for name, one in tuned.items()}
