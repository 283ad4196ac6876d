"""``torrefaction train``: a model file from a table of measured runs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions
from biocalor.jobs.definition import training
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction._products import misfits
from biocalor.jobs.torrefaction._scores import (
    Checks,
    Group,
    OutlierRule,
    Pairs,
    Preset,
    Seed,
    forest_checks,
    forest_scores,
    forest_targets,
    recipe_of,
    score_row,
    score_table,
    settings_table,
)
from biocalor.learning.inputs import count
from biocalor.learning.metrics import scores
from biocalor.learning.model_file import ModelSource
from biocalor.messages import Caution, Finding, counted
from biocalor.options import Hint, option, setting, within
from biocalor.tables.read import TableSource
from biocalor.torrefaction.default.fitting import fit_severity
from biocalor.torrefaction.default.validation import LEAST_GROUPS, corrected_by_other_runs, severity_on_unseen_groups
from biocalor.torrefaction.forest.procedure import LEAST_ROWS, Recipe
from biocalor.torrefaction.forest.validation import (
    final_forests,
    try_forests,
)
from biocalor.torrefaction.models import TorrefactionModel, open_model, severity_model
from biocalor.torrefaction.quantities import OUTPUTS, TARGETS, measured, unmeasured
from biocalor.torrefaction.reading import Measured, overridden, read_feeds, read_measured, read_own_runs

Method = Literal["adapt", "forest", "severity"]


@dataclass(eq=False, repr=False, kw_only=True)
class Trained(Result):
    checks: Checks


@training
def train(
    table: TableSource,
    *,
    method: Method = "adapt",
    model: TorrefactionModel = None,
    feeds: TableSource | None = None,
    group: Group = None,
    preset: Preset = None,
    outliers: OutlierRule = "target",
    seed: Seed = 0,
    feeds_reading: Annotated[FuelOptions | None, Hint(flags=("--feeds",), group="Reading the feeds")] = None,
    **reading: Unpack[FuelOptions],
) -> Result:
    """Fit a model to measured runs.

    Parameters
    ----------
    table
        Runs: the feed's analysis, temperature, time, and mass_yield or product_ columns.
    method
        adapt corrects the default model for your reactor, from one run or more. forest is paper 2's method. severity
        fits the default model afresh to many studies.
    model
        The model to adapt, if not the default one.
    feeds
        The feeds' analyses by sample name, for runs to adapt with that have none.
    """
    recipe = recipe_of(preset, outliers, seed)
    if method != "forest" and (preset or outliers != "target"):
        raise InputError(
            f"{option('preset')} and {option('outliers')} belong to paper 2's method: {setting(method='forest')}."
        )
    if method == "adapt":
        return _adapt(model, _own_runs(table, feeds, reading, feeds_reading))
    if model is not None or feeds is not None:
        raise InputError(f"{option('model')} and {option('feeds')} serve to adapt a model, and {method} starts afresh.")
    data = read_measured(table, reading, group)
    data.messages.append(data.grouping)
    return _forests(data, recipe) if method == "forest" else _severity(data)


def _own_runs(
    table: TableSource, feeds: TableSource | None, reading: FuelOptions, of_feeds: FuelOptions | None
) -> Measured:
    if feeds is None:
        return read_measured(table, reading, None, f", or {setting(feeds=...)}")
    with within("feeds_reading", FuelOptions.__annotations__):
        analyses = read_feeds(feeds, overridden(reading, of_feeds))
    # A sheet is that of the feeds, unless they have one of their own.
    sheet = reading.get("sheet") if (of_feeds or {}).get("sheet") else None
    return read_own_runs(table, analyses, reading, {"sheet": sheet})


def _adapt(source: ModelSource | None, data: Measured) -> Result:
    file = open_model(source)[1]
    before = severity_model(file, "Adapting")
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
    corrected = before.with_runs(runs)
    adapted = replace(corrected, details=details).to_file()
    messages += misfits(corrected, runs)
    how = "Each run is predicted without itself." if count(runs) > 1 else "One run leaves none to check the result on."
    messages.append(Finding(f"Corrected for {counted(count(runs), 'own run')}. {how}"))
    messages += _worse(
        pairs, "adapted", {output: series["before"][1] for output, series in pairs.items()}, "the model that it adapts"
    )
    provenance = {"table": name, "adapted from": file.name, "model checksum": adapted.checksum}
    return Trained(frame, messages, provenance, fitted=adapted, checks=Checks(how, pairs))


def _worse(pairs: Pairs, label: str, others: Mapping[str, Array], other: str) -> list[str]:
    """A caution if, on runs that it did not see, the new model errs more than another."""
    ratios = []
    for output in pairs.keys() & TARGETS:
        if label in pairs[output]:
            (actual, ours), theirs = pairs[output][label], others[output]
            if (both := np.isfinite(actual + ours + theirs)).any():
                ratios.append((np.abs(ours - actual)[both].sum() + 1e-9) / (np.abs(theirs - actual)[both].sum() + 1e-9))
    ratio = np.exp(np.log(ratios).mean()) if ratios else 1
    return [Caution(f"On runs left out, this model errs {ratio - 1:.0%} more than {other}.")] if ratio > 1.1 else []


def _worse_than_default(data: Measured, pairs: Pairs, label: str) -> list[str]:
    default = severity_model().predict(unmeasured(data.runs))
    others = {output: default[output].value for output in pairs}
    return _worse(pairs, label, others, "the default model")


def _pair_scores(pairs: Pairs, scored_on: str) -> pl.DataFrame:
    rows = [(output, label, scores(*pair)) for output, series in pairs.items() for label, pair in series.items()]
    return score_table([score_row(output, label, scored_on, figures) for output, label, figures in rows])


def _severity(data: Measured) -> Result:
    if (groups := len(np.unique(data.groups))) < LEAST_GROUPS:
        raise InputError(
            f"{data.name} has {counted(groups, 'group')} of runs, and fitting afresh takes {LEAST_GROUPS} "
            f"studies or more. For one plant's runs, leave out {option('method')}."
        )
    lacking = [name for name in TARGETS if np.isfinite(measured(data.runs, name)).sum() < LEAST_ROWS]
    if lacking:
        raise InputError(
            f"{data.name} has fewer than {LEAST_ROWS} runs with the product's {', '.join(lacking)}, so a model of the "
            f"whole product cannot be fitted afresh. Leave out {option('method')} to adapt the bundled one."
        )
    unseen = severity_on_unseen_groups(data.runs, data.groups)
    pairs = {output: {"severity": (measured(data.runs, output), unseen[output])} for output in OUTPUTS}
    frame = _pair_scores(pairs, "unseen groups")
    details = {
        "description": "Torrefaction: the change from the feed, driven by the severity of the run.",
        "validation": frame.drop("model").to_dicts(),
        "provenance": data.provenance,
    }
    model = replace(fit_severity(data.runs, data.groups), details=details).to_file()
    checks = Checks("Each run is predicted without its group.", pairs)
    provenance = {**data.provenance, "model checksum": model.checksum}
    return Trained(
        frame, [*data.messages, *_worse_than_default(data, pairs, "severity")], provenance, fitted=model, checks=checks
    )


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
    checks = forest_checks(data.runs, trials)
    return Trained(
        frame,
        [
            *data.messages,
            *_worse_than_default(data, checks.pairs, "Unseen groups"),
            "The saved forests are refitted to all runs; their intervals are from unseen groups.",
        ],
        {**data.provenance, "model checksum": model.checksum},
        tables={"Settings and selected features": settings},
        fitted=model,
        checks=checks,
    )
