"""``torrefaction train``: a model file from a table of measured runs."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Unpack, get_args

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions
from biocalor.learning.inputs import count
from biocalor.learning.metrics import scores
from biocalor.learning.model_file import ModelSource
from biocalor.tables.read import TableSource
from biocalor.torrefaction.fitting import fit_severity
from biocalor.torrefaction.models import open_model, severity_model
from biocalor.torrefaction.paper import LEAST_ROWS, Outliers, Recipe
from biocalor.torrefaction.quantities import OUTPUTS, TARGETS, Runs, measured, unmeasured
from biocalor.torrefaction.reading import Measured, read_feeds, read_measured, read_own_runs
from biocalor.torrefaction.validation import (
    ForestTrial,
    corrected_by_other_runs,
    final_forests,
    forest_scores,
    score_row,
    severity_on_unseen_groups,
    try_forests,
)
from biocalor.workflow import Result, Workflow

Method = Literal["adapt", "forest", "severity"]
LEAST_GROUPS = 8
"""A severity model fitted afresh learns the scatter between reactors from its groups."""
SCORE_COLUMNS = {"target": str, "model": str, "scored_on": str, "rows": int, "r2": float, "rmse": float, "mae": float}


@dataclass(frozen=True)
class Training:
    """For each target, named pairs of measured and predicted values, and the importance of each feature."""

    how_checked: str
    pairs: dict[str, dict[str, tuple[Array, Array]]]
    importances: dict[str, dict[str, float]] = field(default_factory=dict)


@Workflow
def train(
    table: TableSource,
    *,
    method: Method = "adapt",
    model: ModelSource | None = None,
    feeds: TableSource | None = None,
    group: str | None = None,
    preset: Literal["paper"] | None = None,
    outliers: Outliers = "target",
    seed: int = 0,
    **reading: Unpack[FuelOptions],
) -> Result:
    """Fit a model to measured runs and give its scores; ``train.run(...).model`` is the model file.

    ``adapt`` corrects ``model`` (by default the bundled one) for the user's reactor, from one run or more. ``forest``
    is paper 2's method, and ``preset="paper"`` takes its Tables 1 and 4 instead of tuning and selecting. ``severity``
    fits the default model afresh to many studies. ``group`` names the column of studies. ``feeds`` holds the feeds'
    analyses, by sample name, for runs to adapt with that have none.
    """
    if method not in get_args(Method):
        raise InputError(f'There is no method "{method}". Choose from {", ".join(get_args(Method))}.')
    recipe = recipe_of(preset, outliers, seed)
    if method != "forest" and (preset or outliers != "target"):
        raise InputError("--preset and --outliers belong to paper 2's method. Add --method forest.")
    if method == "adapt":
        return _adapt(table, feeds, model, reading)
    if model is not None or feeds is not None:
        raise InputError(f"--model and --feeds serve to adapt a model, and --method {method} starts afresh.")
    data = read_measured(table, reading, group)
    data.messages.append(data.grouping)
    return _forests(data, recipe) if method == "forest" else _severity(data)


def recipe_of(preset: str | None, outliers: Outliers, seed: int) -> Recipe:
    if preset not in (None, "paper") or outliers not in get_args(Outliers) or not 0 <= seed < 2**31:
        raise InputError("--preset takes paper; --outliers takes target, all or none; --seed takes 0 to 2147483647.")
    return Recipe(preset == "paper", outliers, seed)


def score_table(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=SCORE_COLUMNS).with_columns(pl.col(pl.Float64).fill_nan(None).round(5))


def _adapt(table: TableSource, feeds: TableSource | None, source: ModelSource | None, reading: FuelOptions) -> Result:
    file = open_model(source)[1]
    before = severity_model(file, "Adapting")
    data = read_measured(table, reading, None) if feeds is None else read_own_runs(table, read_feeds(feeds, reading))
    runs, name, messages = data.runs, data.name, data.messages
    predictions = {"before": {output: x.value for output, x in before.predict(unmeasured(runs)).items()}}
    if count(runs) > 1:
        predictions["adapted"] = corrected_by_other_runs(before, runs)
    pairs = {
        output: {label: (measured(runs, output), values[output]) for label, values in predictions.items()}
        for output in OUTPUTS
        if np.isfinite(measured(runs, output) + predictions["before"][output]).any()
    }
    frame = _pair_scores(pairs, "runs left out")
    details = {
        "description": "The torrefaction severity model, corrected for one reactor.",
        "validation": frame.to_dicts(),
        "provenance": {"own runs": f"{count(runs)} from {name}", "adapted from": file.provenance},
    }
    adapted = replace(before.with_runs(runs), details=details).to_file()
    how = "Each run is predicted without itself." if count(runs) > 1 else "One run leaves none to check the result on."
    messages.append(f"Corrected for {count(runs)} own run{'s' * (count(runs) > 1)}. {how}")
    provenance = {"table": name, "adapted from": file.name, "model checksum": adapted.checksum}
    return Result("torrefaction train", frame, messages, provenance, model=adapted, details=Training(how, pairs))


def _pair_scores(pairs: dict[str, dict[str, tuple[Array, Array]]], scored_on: str) -> pl.DataFrame:
    rows = [(output, label, scores(*pair)) for output, series in pairs.items() for label, pair in series.items()]
    return score_table([score_row(output, label, scored_on, figures) for output, label, figures in rows])


def _severity(data: Measured) -> Result:
    if (groups := len(np.unique(data.groups))) < LEAST_GROUPS:
        raise InputError(
            f"{data.name} has {groups} group{'s' * (groups > 1)} of runs, and fitting afresh takes {LEAST_GROUPS} "
            "studies or more. For one plant's runs, leave out --method."
        )
    lacking = [name for name in TARGETS if np.isfinite(measured(data.runs, name)).sum() < LEAST_ROWS]
    if lacking:
        raise InputError(
            f"{data.name} has fewer than {LEAST_ROWS} runs with the product's {', '.join(lacking)}, so a model of the "
            "whole product cannot be fitted afresh. Leave out --method to adapt the bundled one."
        )
    unseen = severity_on_unseen_groups(data.runs, data.groups)
    pairs = {output: {"severity": (measured(data.runs, output), unseen[output])} for output in OUTPUTS}
    frame = _pair_scores(pairs, "unseen groups")
    details = {
        "description": "Torrefaction: severity drives mass loss, and mass loss drives the product.",
        "validation": frame.drop("model").to_dicts(),
        "provenance": data.provenance,
    }
    model = replace(fit_severity(data.runs, data.groups), details=details).to_file()
    training = Training("Each run is predicted without its group.", pairs)
    provenance = {**data.provenance, "model checksum": model.checksum}
    return Result("torrefaction train", frame, data.messages, provenance, model=model, details=training)


def _forests(data: Measured, recipe: Recipe) -> Result:
    trials = try_forests(data.runs, forest_targets(data), data.groups, recipe)
    frame = score_table([row for target, trial in trials.items() for row in forest_scores(data.runs, target, trial)])
    frame = frame.filter(model="reduced forest")
    settings = settings_table(trials)
    details = {
        "description": "Paper 2's random forests with feature reduction.",
        "validation": frame.drop("model").to_dicts(),
        "provenance": {**data.provenance, "recipe": asdict(recipe), "settings": settings.to_dicts()},
    }
    model = replace(final_forests(data.runs, trials, recipe), details=details).to_file()
    return Result(
        "torrefaction train",
        frame,
        [*data.messages, "The saved forests are refitted to all runs; their intervals are from unseen groups."],
        {**data.provenance, "model checksum": model.checksum},
        {"Settings and selected features": settings},
        model=model,
        details=forest_training(data.runs, trials),
    )


def forest_targets(data: Measured) -> list[str]:
    """The targets that enough runs have; the messages name the others."""
    targets = [name for name in TARGETS if np.isfinite(measured(data.runs, name)).sum() >= LEAST_ROWS]
    if not targets:
        raise InputError(
            f"{data.name} has no target in {LEAST_ROWS} usable runs or more, which a forest needs. The targets are "
            "mass_yield, product_hhv, product_nitrogen and the product's fuel ratio, H/C and O/C. "
            "A few runs can correct the default model instead: torrefaction train without --method."
        )
    if others := [name for name in TARGETS if name not in targets]:
        data.messages.append(f"Fewer than {LEAST_ROWS} runs have {', '.join(others)}, so there is no forest for that.")
    return targets


def settings_table(trials: dict[str, ForestTrial]) -> pl.DataFrame:
    rows = []
    for target, trial in trials.items():
        fit = trial.fit
        kept = sum(fit.importances.get(name, 0) for name in fit.reduced.features)
        rows.append(
            {"target": target, "n_estimators": fit.settings.trees, "max_depth": fit.settings.depth}
            | {"max_features": fit.settings.features, "outliers_removed": fit.outliers}
            | {"selected": ", ".join(fit.reduced.features), "importance_kept": round(kept, 3)}
        )
    return pl.DataFrame(rows)


def forest_training(runs: Runs, trials: dict[str, ForestTrial]) -> Training:
    pairs = {}
    for target, trial in trials.items():
        actual, predicted = measured(runs, target), trial.fit.reduced.predict(runs)
        parts: dict[str, Indices] = {"Training": trial.fit.rows, "Random test": trial.test}
        pairs[target] = {"Unseen groups": (actual, trial.unseen[1])}
        pairs[target] |= {name: (actual[rows], predicted[rows]) for name, rows in parts.items()}
    how = "The reduced forests: on their training rows, on the random 20%, and with each run's group left out."
    return Training(how, pairs, {target: trial.fit.importances for target, trial in trials.items()})
