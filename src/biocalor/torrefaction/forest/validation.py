"""Fitting the forests to a table of runs, with their scores on runs that it did not see."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.inputs import count, take
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import scores
from biocalor.progress import track
from biocalor.torrefaction.domain import widened
from biocalor.torrefaction.forest.model import ForestModel
from biocalor.torrefaction.forest.procedure import (
    Recipe,
    TargetFit,
    fit_forest,
    fit_target,
    inliers,
    on_unseen_groups,
    paper_split,
    try_out,
)
from biocalor.torrefaction.quantities import Runs, measured


@dataclass(frozen=True)
class ForestTrial:
    """Paper 2's procedure for one target. ``unseen`` is (full, reduced) by runs, each predicted without its group."""

    fit: TargetFit
    test: Indices
    unseen: Array


def try_forests(runs: Runs, targets: list[str], groups: Indices, recipe: Recipe) -> dict[str, ForestTrial]:
    unseen = on_unseen_groups(runs, targets, groups, recipe)
    trials = {}
    for target in track(targets, "Fitting forests", len(targets)):
        training, test = paper_split(runs, target, recipe.seed)
        trials[target] = ForestTrial(fit_target(runs, target, training, recipe), test, unseen[target])
    return trials


def final_forests(runs: Runs, trials: dict[str, ForestTrial], recipe: Recipe) -> ForestModel:
    """The reduced forests refitted to all runs, with intervals from their errors on unseen groups."""
    forests, half_widths = {}, {}
    for target, trial in trials.items():
        rows = take(runs, inliers(runs, target, np.arange(count(runs)), recipe.outliers))
        forests[target], _ = fit_forest(rows, target, trial.fit.reduced.features, trial.fit.settings, recipe.seed)
        half_widths[target] = half_width(trial.unseen[1] - measured(runs, target))
    return ForestModel(forests, half_widths, widened({}, runs))


def on_random_splits(runs: Runs, targets: list[str], recipe: Recipe, repeats: int) -> dict[str, Array]:
    """The reduced forest's test R² on each of ``repeats`` random 80/20 splits."""
    trials = [(target, *paper_split(runs, target, recipe.seed + n)) for target in targets for n in range(repeats)]
    predictions = try_out(runs, trials, recipe, "Checking forests on random splits")
    r2 = [scores(measured(runs, trial[0]), both[1])["r2"] for trial, both in zip(trials, predictions, strict=True)]
    return dict(zip(targets, np.array(r2, dtype=float).reshape(len(targets), repeats), strict=True))
