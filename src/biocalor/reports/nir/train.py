"""The report of ``nir train``."""

import numpy as np
import polars as pl

from biocalor.jobs.nir.explain import explain
from biocalor.jobs.nir.train import Calibrated
from biocalor.learning.metrics import rmse
from biocalor.nir.calibration.fitting import Trained
from biocalor.nir.calibration.statistics import calibration_scores
from biocalor.nir.regression.tuning import Tuned
from biocalor.reports.figures import COLOURS, Figure, figure, line, parity, points
from biocalor.reports.nir._figures import errors, unmatched
from biocalor.reports.nir.explain import sections_of
from biocalor.reports.page import Section

HEADINGS = {"rmse": "RMSECV", "bias": "bias", "sep": "SEP", "slope": "slope", "rpd": "RPD", "rer": "RER", "r2": "R²"}


def report(result: Calibrated) -> list[Section]:
    explained, sections = explain.run(result.model), []
    for trained in result.trained:
        name = trained.target.name
        sections += _added(result, name) + _target(trained, result.names[name]) + sections_of(explained, name)
    return sections + unmatched(result)


def _added(result: Calibrated, target: str) -> list[Section]:
    if (
        "added samples" not in result.tables
        or (rows := result.tables["added samples"].filter(target=pl.lit(target))).is_empty()
    ):
        return []
    series = {f"{model} model": (rows["reference"].to_numpy(), rows[model].to_numpy()) for model in ("new", "old")}
    text = " and ".join(f"{rmse(predicted - known):.4g} for the {name}" for name, (known, predicted) in series.items())
    plot = parity(series, "Added samples", names=rows["sample"])
    return [
        Section(f"Old against new {target}", f"The error on the added samples, unseen by either, is {text}.", [plot])
    ]


def _target(trained: Trained, names: pl.Series) -> list[Section]:
    target, reference = trained.target, trained.reference
    series = {"this model": trained.predicted}
    if not trained.is_plain_pls:
        series["best plain PLS"] = trained.plain_predicted
    scores = [
        {"model": name} | {HEADINGS[key]: value for key, value in calibration_scores(reference, predicted).items()}
        for name, predicted in series.items()
    ]
    pairs = {name: (reference, predicted) for name, predicted in reversed(series.items())}
    agreement = parity(pairs, "Held-out predictions", names=names)
    for trace, colour in zip(agreement["data"][-2::-1], (COLOURS[0], "#b4bcb7"), strict=False):
        trace["marker"]["color"] = colour
    usual = target.margins(target.margins.levels, target.margins.usual)
    widths = "usually " + " to ".join(f"±{width:.3g}" for width in usual)
    members = pl.DataFrame([{"member": member.description, "weight": member.weight} for member in target.members])
    return [
        Section(
            f"Calibration of {target.name}",
            f"{trained.verdict} The whole search was repeated in each of {target.validation['folds']} folds, and these "
            f"figures and the 90% interval ({widths}) come from the samples that each fold left out.",
            [agreement, errors(reference, trained.predicted, names, trained.suspect)],
            pl.DataFrame(scores),
        ),
        _suspects(trained, names),
        Section(
            f"What predicts {target.name}",
            f"The model is {target.method}. The best plain PLS is {trained.found.plain.predictor.description}.",
            [_tuning(trained.found.plain)],
            members,
        ),
    ]


def _suspects(trained: Trained, names: pl.Series) -> Section:
    title = f"Suspect references of {trained.target.name}"
    if not trained.suspect.any():
        return Section(title, "No sample's error stands out from the others'.")
    rows = pl.DataFrame({"sample": names, "reference": trained.reference, "predicted": trained.predicted})
    rows = rows.filter(trained.suspect).group_by("sample", "reference", maintain_order=True).mean()
    rows = rows.with_columns(error=pl.col("predicted") - pl.col("reference")).sort(-pl.col("error").abs())
    text = (
        "These errors are over three standard deviations of the other samples'. Check the reference value and the "
        "sample's name. They are still in the figures, though the default model gives gross ones little weight."
    )
    return Section(title, text, table=rows)


def _tuning(tuned: Tuned) -> Figure:
    count = int(tuned.setting["components"])
    tried = np.arange(1, len(tuned.rmsecv) + 1) if len(tuned.rmsecv) > 1 else [count]
    traces = [line(tried, tuned.rmsecv, mode="lines+markers"), points([count], [tuned.error], marker={"size": 12})]
    return figure(traces, "Choosing the components of plain PLS", "Components", "Error while tuning", showlegend=False)
