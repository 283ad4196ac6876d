"""``torrefaction study``: paper 2's whole analysis of a table of runs, with scores on unseen groups beside its own."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.fuel.reading import FuelOptions
from biocalor.jobs.definition import slow_job
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction._scores import (
    Checks,
    Group,
    OutlierRule,
    Preset,
    Seed,
    forest_checks,
    forest_scores,
    forest_targets,
    recipe_of,
    score_table,
    settings_table,
)
from biocalor.learning.inputs import column, take
from biocalor.learning.metrics import scores
from biocalor.tables.read import TableSource
from biocalor.torrefaction.default.validation import LEAST_GROUPS, severity_on_unseen_groups
from biocalor.torrefaction.forest.procedure import beyond_fences, present, screen
from biocalor.torrefaction.forest.validation import (
    ForestTrial,
    on_random_splits,
    try_forests,
)
from biocalor.torrefaction.pearson import correlations
from biocalor.torrefaction.quantities import Runs, measured, quantity
from biocalor.torrefaction.reading import read_measured

RANDOM_SPLITS = 5
GRID_POINTS = 50


@dataclass(eq=False, repr=False, kw_only=True)
class Study(Result):
    """``columns`` holds the features, then each target as ``target NAME``; ``correlations`` is in that order."""

    columns: dict[str, Array]
    correlations: Array
    checks: Checks
    dependence: dict[str, dict[str, tuple[Array, Array]]]
    """For each target and selected feature, a grid and the mean prediction on it."""
    interactions: dict[str, tuple[dict[str, Array], Array]]
    """For each target, the grids of its two most important features and the mean prediction on them."""


@slow_job
def study(
    table: TableSource,
    *,
    group: Group = None,
    preset: Preset = None,
    outliers: OutlierRule = "target",
    seed: Seed = 0,
    **reading: Unpack[FuelOptions],
) -> Result:
    """Paper 2's whole analysis of a table of runs; the report has its figures.

    Parameters
    ----------
    table
        Runs: the feed's analysis, temperature, time, and mass_yield or product_ columns.
    """
    recipe = recipe_of(preset, outliers, seed)
    data = read_measured(table, reading, group)
    runs, targets = data.runs, forest_targets(data)
    trials = try_forests(runs, targets, data.groups, recipe)
    severity = severity_on_unseen_groups(runs, data.groups) if len(np.unique(data.groups)) >= LEAST_GROUPS else {}
    columns = {name: runs[name] for name in present(runs)} | {f"target {x}": measured(runs, x) for x in targets}
    pearson, checks = correlations(np.column_stack(list(columns.values()))), forest_checks(runs, trials)
    dependence = {target: _curves(runs, trial) for target, trial in trials.items()}
    random = on_random_splits(runs, targets, recipe, RANDOM_SPLITS)
    tables = {
        "Random splits beside unseen groups": _comparison(runs, trials, random, severity),
        "Statistics": _statistics(columns),
        "Correlations": pl.DataFrame({"quantity": list(columns), **dict(zip(columns, pearson, strict=True))}),
        "Settings and selected features": settings_table(trials),
        "Feature importance": pl.DataFrame(
            [{"target": target, **shares} for target, shares in checks.importances.items()]
        ),
        "Partial dependence": pl.concat(
            pl.DataFrame({"target": target, "feature": name, "value": grid, "mean_prediction": values})
            for target, curves in dependence.items()
            for name, (grid, values) in curves.items()
        ),
    }
    messages = [*data.messages, data.grouping] + [
        f"Over all runs, {name} follows {kept} (r = {r:.2f}), so screening drops it where training rows agree."
        for name, (kept, r) in screen(runs)[1].items()
        if not recipe.preset
    ]
    frame = score_table([row for target, trial in trials.items() for row in forest_scores(runs, target, trial)])
    tables = {name: part.with_columns(pl.col(pl.Float64).fill_nan(None).round(5)) for name, part in tables.items()}
    return Study(
        frame,
        messages,
        data.provenance,
        tables=tables,
        columns=columns,
        correlations=pearson,
        checks=checks,
        dependence=dependence,
        interactions={
            target: _interaction(runs, trial) for target, trial in trials.items() if len(_grids(runs, trial)) > 1
        },
    )


def _statistics(columns: dict[str, Array]) -> pl.DataFrame:
    rows = []
    for name, values in columns.items():
        known = values[np.isfinite(values)]
        rows.append(
            {"quantity": name, "unit": quantity(name.removeprefix("target ")).unit, "count": len(known)}
            | {"min": known.min(), "max": known.max(), "mean": known.mean(), "median": np.median(known)}
            | {"std": known.std(ddof=1), "outliers": int(beyond_fences(known[:, None]).sum())}
        )
    return pl.DataFrame(rows)


def _comparison(
    runs: Runs, trials: dict[str, ForestTrial], random: dict[str, Array], severity: dict[str, Array]
) -> pl.DataFrame:
    rows = []
    for target, trial in trials.items():
        r2 = random[target]
        row = {"target": target, "random_r2": np.median(r2), "random_r2_worst": r2.min(), "random_r2_best": r2.max()}
        unseen = {"unseen": trial.unseen[1]} | ({"severity_unseen": severity[target]} if severity else {})
        for name, predicted in unseen.items():
            figures = scores(measured(runs, target), predicted)
            row |= {f"{name}_r2": figures["r2"], f"{name}_mae": figures["mae"]}
        rows.append(row)
    return pl.DataFrame(rows)


def _grids(runs: Runs, trial: ForestTrial) -> dict[str, Array]:
    """The reduced forest's features, the most important first, each from its 5th to its 95th percentile."""
    ranked = sorted(trial.fit.reduced.features, key=lambda name: -trial.fit.importances.get(name, 0))
    ends = {name: np.nanpercentile(runs[name], [5, 95]) for name in ranked if np.isfinite(column(runs, name)).any()}
    return {name: np.linspace(low, high, GRID_POINTS) for name, (low, high) in ends.items()}


def _curves(runs: Runs, trial: ForestTrial) -> dict[str, tuple[Array, Array]]:
    rows, forest = take(runs, trial.fit.rows), trial.fit.reduced
    return {name: (grid, forest.partial_dependence(rows, {name: grid})) for name, grid in _grids(runs, trial).items()}


def _interaction(runs: Runs, trial: ForestTrial) -> tuple[dict[str, Array], Array]:
    grids = dict(list(_grids(runs, trial).items())[:2])
    return grids, trial.fit.reduced.partial_dependence(take(runs, trial.fit.rows), grids)
