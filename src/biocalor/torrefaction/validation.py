"""Fitting each method to a table of runs, with its scores on runs that it did not see."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import count, take
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import scores
from biocalor.learning.parallel import parallel_map
from biocalor.progress import track
from biocalor.torrefaction.domain import widened
from biocalor.torrefaction.fitting import fit_response
from biocalor.torrefaction.forest import ForestModel
from biocalor.torrefaction.paper import (
    FOLDS,
    Recipe,
    TargetFit,
    fit_forest,
    fit_target,
    inliers,
    on_unseen_groups,
    paper_split,
    try_out,
)
from biocalor.torrefaction.quantities import OUTPUTS, Runs, measured, unmeasured
from biocalor.torrefaction.severity import SeverityModel

FORESTS = ("full", "reduced")
OWN_RUN_FOLDS = 10


@dataclass(frozen=True)
class ForestTrial:
    """Paper 2's procedure for one target. ``unseen`` is FORESTS by runs, each predicted without its group."""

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


def forest_scores(runs: Runs, target: str, trial: ForestTrial) -> list[dict[str, Any]]:
    """The full and the reduced forest on the training rows, out of bag, on the test rows and on unseen groups."""
    actual, rows = measured(runs, target), []
    for name, unseen in zip(FORESTS, trial.unseen, strict=True):
        predicted = getattr(trial.fit, name).predict(runs)
        parts = {
            "training": scores(actual[trial.fit.rows], predicted[trial.fit.rows]),
            "out of bag": {"rows": len(trial.fit.rows), "r2": trial.fit.out_of_bag[name]},
            "random test": scores(actual[trial.test], predicted[trial.test]),
            "unseen groups": scores(actual, unseen),
        }
        rows += [score_row(target, f"{name} forest", part, figures) for part, figures in parts.items()]
    return rows


def score_row(target: str, model: str, scored_on: str, figures: dict[str, Any]) -> dict[str, Any]:
    kept = {name: figures.get(name) for name in ("rows", "r2", "rmse", "mae")}
    return {"target": target, "model": model, "scored_on": scored_on, **kept}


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


def severity_on_unseen_groups(runs: Runs, groups: Indices) -> dict[str, Array]:
    """Each output of the severity model, fitted afresh without the run's group."""
    parts = splits(group_folds(groups, FOLDS))
    return _pooled(parts, parallel_map(partial(_afresh, runs, groups), parts, "Checking the severity model"))


def corrected_by_other_runs(model: SeverityModel, runs: Runs) -> dict[str, Array]:
    """Each output of ``model``, corrected with own runs other than the one predicted. It takes two runs or more."""
    parts = splits(group_folds(np.arange(count(runs)), OWN_RUN_FOLDS))
    return _pooled(parts, [_values(model.with_runs(take(runs, shown)), take(runs, held)) for shown, held in parts])


def _afresh(runs: Runs, groups: Indices, part: tuple[Indices, Indices]) -> Array:
    training, held = part
    return _values(fit_response(take(runs, training), groups[training]), take(runs, held))


def _values(model: SeverityModel, runs: Runs) -> Array:
    return np.stack([estimate.value for estimate in model.predict(unmeasured(runs)).values()])


def _pooled(parts: list[tuple[Indices, Indices]], values: list[Array]) -> dict[str, Array]:
    order = np.concatenate([held for _, held in parts]).argsort()
    return dict(zip(OUTPUTS, np.hstack(values)[:, order], strict=True))
