"""What training and the study share: the forests' options, and tables of scores."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.learning.metrics import scores
from biocalor.messages import Caution
from biocalor.options import Hint, option
from biocalor.torrefaction.forest.procedure import LEAST_ROWS, Outliers, Recipe
from biocalor.torrefaction.forest.validation import (
    ForestTrial,
)
from biocalor.torrefaction.quantities import TARGETS, Runs, measured
from biocalor.torrefaction.reading import Measured

Group = Annotated[
    str | None,
    Hint(
        "The column of studies or reactors, held out whole for scoring. By default study, or else each feed.",
        "Hold out together",
    ),
]
Preset = Annotated[
    Literal["paper"] | None,
    Hint("paper takes the forests' settings and features from its Tables 1 and 4, without tuning.", "Forest settings"),
]
OutlierRule = Annotated[
    Outliers, Hint("Whose outliers leave the forests' training rows: the target's, all columns', or none.")
]
Seed = Annotated[int, Hint("Seeds the forests and their random splits.")]
Pairs = dict[str, dict[str, tuple[Array, Array]]]
SCORE_COLUMNS = {"target": str, "model": str, "scored_on": str, "rows": int, "r2": float, "rmse": float, "mae": float}


@dataclass(frozen=True)
class Checks:
    """For each target, named pairs of measured and predicted values, and the importance of each feature."""

    how: str
    pairs: Pairs
    importances: dict[str, dict[str, float]] = field(default_factory=dict)


def recipe_of(preset: str | None, outliers: Outliers, seed: int) -> Recipe:
    if not 0 <= seed < 2**31:
        raise InputError(f"{option('seed')} takes 0 to 2147483647.")
    return Recipe(preset == "paper", outliers, seed)


def score_table(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=SCORE_COLUMNS).with_columns(pl.col(pl.Float64).fill_nan(None).round(5))


def score_row(target: str, model: str, scored_on: str, figures: dict[str, Any]) -> dict[str, Any]:
    kept = {name: figures.get(name) for name in ("rows", "r2", "rmse", "mae")}
    return {"target": target, "model": model, "scored_on": scored_on, **kept}


def forest_scores(runs: Runs, target: str, trial: ForestTrial) -> list[dict[str, Any]]:
    """The full and the reduced forest on the training rows, out of bag, on the test rows and on unseen groups."""
    actual, rows = measured(runs, target), []
    for name, unseen in zip(("full", "reduced"), trial.unseen, strict=True):
        predicted = getattr(trial.fit, name).predict(runs)
        parts = {
            "training": scores(actual[trial.fit.rows], predicted[trial.fit.rows]),
            "out of bag": {"rows": len(trial.fit.rows), "r2": trial.fit.out_of_bag[name]},
            "random test": scores(actual[trial.test], predicted[trial.test]),
            "unseen groups": scores(actual, unseen),
        }
        rows += [score_row(target, f"{name} forest", part, figures) for part, figures in parts.items()]
    return rows


def forest_targets(data: Measured) -> list[str]:
    """The targets that enough runs have; the messages name the others."""
    targets = [name for name in TARGETS if np.isfinite(measured(data.runs, name)).sum() >= LEAST_ROWS]
    if not targets:
        raise InputError(
            f"{data.name} has no target in {LEAST_ROWS} usable runs or more, which a forest needs. The targets are "
            "mass_yield, product_hhv, product_nitrogen and the product's fuel ratio, H/C and O/C. "
            "A few runs can correct the default model instead, which is what training does by default."
        )
    if others := [name for name in TARGETS if name not in targets]:
        data.messages.append(
            Caution(f"Fewer than {LEAST_ROWS} runs have {', '.join(others)}, so there is no forest for that.")
        )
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


def forest_checks(runs: Runs, trials: dict[str, ForestTrial]) -> Checks:
    pairs = {}
    for target, trial in trials.items():
        actual, predicted = measured(runs, target), trial.fit.reduced.predict(runs)
        parts: dict[str, Indices] = {"Training": trial.fit.rows, "Random test": trial.test}
        pairs[target] = {"Unseen groups": (actual, trial.unseen[1])}
        pairs[target] |= {name: (actual[rows], predicted[rows]) for name, rows in parts.items()}
    how = "The reduced forests: on their training rows, on the random 20%, and with each run's group left out."
    return Checks(how, pairs, {target: trial.fit.importances for target, trial in trials.items()})
