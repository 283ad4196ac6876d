"""Paper 2's procedure: screen, split, remove outliers, scale, tune, rank the features, select and refit."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.folds import group_folds, random_split, splits
from biocalor.learning.inputs import column, count, take
from biocalor.learning.parallel import parallel_map
from biocalor.learning.trees import Forest
from biocalor.torrefaction.forest.model import FEATURES, TargetForest, matrix
from biocalor.torrefaction.forest.tuning import Grid, Settings, cross_validate, grow
from biocalor.torrefaction.pearson import correlations
from biocalor.torrefaction.quantities import Runs, measured

Outliers = Literal["target", "all", "none"]

TABLE_1 = {
    "fuel_ratio": Settings(174, 16, 0.353),
    "h_c": Settings(112, 29, 0.313),
    "o_c": Settings(174, 27, 0.232),
    "hhv_dry": Settings(141, 46, 0.353),
    "nitrogen": Settings(97, 41, 0.596),
    "mass_yield": Settings(150, None, 0.353),  # not in the paper
}
TABLE_4 = {
    "fuel_ratio": ("volatile_matter", "fixed_carbon", "temperature", "time"),
    "h_c": ("fixed_carbon", "carbon", "hydrogen", "temperature", "time"),
    "o_c": ("volatile_matter", "fixed_carbon", "carbon", "oxygen", "temperature"),
    "hhv_dry": ("volatile_matter", "carbon", "hydrogen", "temperature", "time"),
    "nitrogen": ("volatile_matter", "fixed_carbon", "nitrogen", "temperature"),
}
STRONG_CORRELATION = 0.7
KEPT_IMPORTANCE = 0.8
TRAINING_SHARE = 0.8
FOLDS = 10
LEAST_ROWS = 15


@dataclass(frozen=True)
class Recipe:
    """``preset`` takes the settings and features from Tables 1 and 4 instead of tuning and selecting."""

    preset: bool = False
    outliers: Outliers = "target"
    seed: int = 0
    grid: Grid = field(default_factory=Grid)


@dataclass(frozen=True)
class TargetFit:
    """One target's forests on all features that pass screening (``full``) and on the selected ones (``reduced``)."""

    settings: Settings
    full: TargetForest
    reduced: TargetForest
    importances: dict[str, float]
    out_of_bag: dict[str, float | None]
    rows: Indices
    """The training rows that were no outliers."""
    outliers: int


def present(runs: Runs) -> tuple[str, ...]:
    """The features that vary in ``runs``."""
    known = {name: (values := column(runs, name))[np.isfinite(values)] for name in FEATURES}
    return tuple(name for name, values in known.items() if len(values) and np.ptp(values) > 0)


def screen(runs: Runs) -> tuple[tuple[str, ...], dict[str, tuple[str, float]]]:
    """The features to use, and for each one dropped the kept feature that it is correlated with and their r."""
    names = present(runs)
    r = correlations(matrix(runs, names)) if names else np.empty((0, 0))
    kept: list[int] = []
    dropped = {}
    for place, name in enumerate(names):
        twins = [other for other in kept if abs(r[place, other]) > STRONG_CORRELATION]
        if twins and name != "time":
            dropped[name] = (names[twins[0]], float(r[place, twins[0]]))
        else:
            kept.append(place)
    return tuple(names[place] for place in kept), dropped


def beyond_fences(columns: Array) -> Mask:
    """The rows with a value over 1.5 interquartile ranges outside its column's quartiles.

    >>> beyond_fences(np.array([[1.0], [2.0], [3.0], [4.0], [9.0], [np.nan]])).tolist()
    [False, False, False, False, True, False]
    """
    columns = columns[:, np.isfinite(columns).any(0)]
    lower, upper = np.nanpercentile(columns, [25, 75], axis=0)
    reach = np.where(upper > lower, 1.5 * (upper - lower), np.inf)
    return ((columns < lower - reach) | (columns > upper + reach)).any(1)


def select(importances: dict[str, float]) -> tuple[str, ...]:
    """The most important features whose shares come nearest to 80% together.

    >>> select({"a": 0.1, "b": 0.5, "c": 0.28, "d": 0.12})
    ('b', 'c')
    """
    ranked = sorted(importances, key=lambda name: -importances[name])
    totals = np.cumsum([importances[name] for name in ranked])
    return tuple(ranked[: np.abs(totals - KEPT_IMPORTANCE).argmin() + 1])


def fit_forest(
    runs: Runs, target: str, features: tuple[str, ...], settings: Settings, seed: int, *, out_of_bag: bool = False
) -> tuple[TargetForest, Any]:
    """A forest on z-scores of runs that all have the target, as saved and as scikit-learn fitted it."""
    scaled, means, deviations = _z_scores(runs, target, features)
    fitted = grow(scaled[:, :-1], scaled[:, -1], settings, seed, out_of_bag=out_of_bag)
    return TargetForest(features, means, deviations, Forest.from_sklearn(fitted)), fitted


def _z_scores(runs: Runs, target: str, features: tuple[str, ...]) -> tuple[Array, Array, Array]:
    columns = np.column_stack([matrix(runs, features), measured(runs, target)])
    filled = np.where(np.isnan(columns).all(0), 0, columns)
    means, deviations = np.nanmean(filled, 0), np.nanstd(filled, 0)
    deviations[deviations < 1e-12] = 1
    return (columns - means) / deviations, means, deviations


def inliers(runs: Runs, target: str, rows: Indices, outliers: Outliers) -> Indices:
    """Those of ``rows`` that have the target and lie within the fences that they themselves set."""
    rows = rows[np.isfinite(measured(runs, target)[rows])]
    if outliers == "none":
        return rows
    columns = [measured(runs, target), *(column(runs, name) for name in FEATURES if outliers == "all")]
    within = rows[~beyond_fences(np.column_stack(columns)[rows])]
    return within if len(within) > 1 else rows


def fit_target(runs: Runs, target: str, training: Indices, recipe: Recipe, *, thorough: bool = True) -> TargetFit:
    """The procedure on the ``training`` rows alone.

    Unless ``thorough``, the settings are those of Table 1 and there is no out-of-bag score.
    """
    rows = inliers(runs, target, training, recipe.outliers)
    chosen = take(runs, rows)
    features = tuple(name for name in present(chosen) if name != "ash") if recipe.preset else screen(chosen)[0]
    features = features or ("temperature",)
    settings = TABLE_1[target]
    if thorough and not recipe.preset:
        scaled = _z_scores(chosen, target, features)[0]
        folds = splits(group_folds(np.arange(len(rows)), FOLDS, seed=recipe.seed))
        settings = recipe.grid.best(cross_validate(scaled[:, :-1], scaled[:, -1], folds, recipe.grid, recipe.seed))
    full, fitted = fit_forest(chosen, target, features, settings, recipe.seed, out_of_bag=thorough)
    importances = dict(zip(features, fitted.feature_importances_.tolist(), strict=True))
    selected = TABLE_4.get(target, features) if recipe.preset else select(importances)
    reduced, refitted = fit_forest(chosen, target, selected, settings, recipe.seed, out_of_bag=thorough)
    out_of_bag = {"full": getattr(fitted, "oob_score_", None), "reduced": getattr(refitted, "oob_score_", None)}
    outliers = int(np.isfinite(measured(runs, target)[training]).sum()) - len(rows)
    return TargetFit(settings, full, reduced, importances, out_of_bag, rows, outliers)


def paper_split(runs: Runs, target: str, seed: int) -> tuple[Indices, Indices]:
    """The runs that have the target, split 80/20 at random."""
    rows = np.flatnonzero(np.isfinite(measured(runs, target)))
    training, test = random_split(len(rows), round(TRAINING_SHARE * len(rows)), seed=seed)
    return rows[training], rows[test]


Trial = tuple[str, Indices, Indices]
"""A target, the rows to train on and the rows to predict."""


def try_out(runs: Runs, trials: list[Trial], recipe: Recipe, description: str) -> list[Array]:
    """For each trial, the full and the reduced forest's predictions of every run; NaN but for the rows asked for."""
    return parallel_map(partial(_try_out, runs, recipe), trials, description, threads=False)


def _try_out(runs: Runs, recipe: Recipe, trial: Trial) -> Array:
    target, training, held = trial
    fit = fit_target(runs, target, training, recipe, thorough=False)
    predictions = np.full((2, count(runs)), np.nan)
    predictions[:, held] = [forest.predict(take(runs, held)) for forest in (fit.full, fit.reduced)]
    return predictions


def on_unseen_groups(runs: Runs, targets: list[str], groups: Indices, recipe: Recipe) -> dict[str, Array]:
    """Each target's predictions, full and reduced by runs, from forests that did not see the run's group."""
    trials: list[Trial] = []
    for target in targets:
        rows = np.flatnonzero(np.isfinite(measured(runs, target)))
        own = groups[rows] if len(np.unique(groups[rows])) > 1 else rows
        trials += [(target, rows[training], rows[held]) for training, held in splits(group_folds(own, FOLDS))]
    results = try_out(runs, trials, recipe, "Checking forests on unseen groups")
    return {
        target: np.fmax.reduce([result for trial, result in zip(trials, results, strict=True) if trial[0] == target])
        for target in targets
    }
