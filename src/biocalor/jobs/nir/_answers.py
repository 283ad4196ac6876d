"""A value, an interval and a status for each spectrum, or for each sample."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.jobs.result import Result, predicted_columns
from biocalor.learning.intervals import Interval
from biocalor.messages import FAR_OUTSIDE
from biocalor.nir.calibration.model import Calibration
from biocalor.nir.calibration.target import Prediction, Target
from biocalor.nir.spectra import Spectra, name_codes
from biocalor.tables.notes import STATUSES, Notes
from biocalor.tables.table import Table


@dataclass(eq=False, repr=False, kw_only=True)
class Predicted(Result):
    calibration: Calibration
    spectra: Spectra
    predictions: dict[str, Prediction]
    """With a value for each row of the frame."""
    far: dict[str, Mask]
    """For each target, the rows that rest on a spectrum far outside the calibration."""


def predict_spectra(
    calibration: Calibration, spectra: Spectra, *, average: bool = False, refusing: bool = True
) -> Predicted:
    """The answers to spectra that were read with ``like=calibration.intake``. It adds to their notes.

    An impossible value is an error and is not given, unless ``refusing`` is off, as it is to score a model.
    """
    predictions, notes, table = calibration.predict(spectra.values), spectra.notes, spectra.table
    notes.warn(
        calibration.intake.unusual_level(spectra.values),
        "The spectrum's overall level is far outside that of the training set.",
    )
    for target in calibration.targets:
        _flag(target, predictions[target.name], notes, refusing=refusing)
    blank = np.where(notes.failed, np.nan, 0)
    predictions = {name: replace(found, value=found.value + blank) for name, found in predictions.items()}
    status = notes.columns()
    far = {target.name: target.is_far(predictions[target.name]) & ~notes.failed for target in calibration.targets}
    if average:
        table, predictions, status = _per_sample(spectra, predictions, status)
        far = {name: np.bincount(name_codes(spectra.names), rows) > 0 for name, rows in far.items()}
    columns: dict[str, Array | pl.Series] = {}
    for target in calibration.targets:
        columns |= _interval_columns(target, predictions[target.name])
    shown = [spectra.name_column, *columns, "status"]
    for target in calibration.targets:
        found = predictions[target.name]
        columns[f"t2_ratio_{target.name}"] = np.round(found.t2 / target.domain.t2_limit, 3)
        columns[f"q_ratio_{target.name}"] = np.round(found.q / target.domain.q_limit, 3)
    return Predicted(
        table.extended(columns | status),
        list(spectra.messages),
        calibration.file.provenance,
        shown=shown,
        source=None if average else table,
        calibration=calibration,
        spectra=spectra,
        predictions=predictions,
        far=far,
    )


def _interval_columns(target: Target, found: Prediction) -> dict[str, Array]:
    low, high = target.reference_range
    floor = np.where((low >= 0) & (found.value >= 0), 0, -np.inf)
    decimals = max(4, 5 - math.floor(math.log10(max(high - low, 1e-20))))
    ends = np.maximum(found.value - found.half_width, floor), found.value + found.half_width
    return dict(predicted_columns(target.name, Interval(found.value, *ends), decimals=decimals))


def _flag(target: Target, found: Prediction, notes: Notes, *, refusing: bool) -> None:
    t2, q, name = found.t2 / target.domain.t2_limit, found.q / target.domain.q_limit, target.name
    (notes.error if refusing else notes.warn)(
        target.is_impossible(found),
        "{} comes to {}, which is impossible. Check that the scan is sound and of the right material.",
        name,
        found.value,
    )
    notes.warn(target.is_far(found), f"{FAR_OUTSIDE} for {{}}: do not rely on the value.", name)
    notes.warn(
        q > 1, "Unlike the training spectra for {} (Q is {} times its limit), so the interval may not hold.", name, q
    )
    notes.warn(t2 > 1, "More extreme than the training spectra for {} (T² is {} times its limit).", name, t2)
    low, high = target.reference_range
    margin = np.maximum(found.half_width, (high - low) / 20)
    outside = (found.value < low - margin) | (found.value > high + margin) | ((found.value < 0) & (low >= 0))
    notes.warn(outside, "The value of {} is outside the calibrated range, {}.", name, f"{low:.4g} to {high:.4g}")
    notes.warn(np.full(len(q), not target.has_skill), "The calibration for {} showed no skill in validation.", name)


def _per_sample(
    spectra: Spectra, predictions: dict[str, Prediction], status: dict[str, pl.Series]
) -> tuple[Table, dict[str, Prediction], dict[str, pl.Series]]:
    """Means over each sample's usable scans, with the metadata that they share and the notes of all of them."""
    codes, usable = name_codes(spectra.names), ~spectra.notes.failed
    scans = np.bincount(codes, usable)

    def mean(values: Array) -> Array:
        return np.bincount(codes, np.where(usable, values, 0)) / np.where(scans, scans, np.nan)

    means = {name: Prediction(*map(mean, vars(found).values())) for name, found in predictions.items()}
    firsts = np.unique(codes, return_index=True)[1]
    shared = []
    for column in spectra.table.frame:
        differing = np.bincount(codes, column.ne_missing(column.gather(firsts[codes])).to_numpy())
        agreed = (differing == 0) | (column.name == spectra.name_column)
        shared.append(column.gather(pl.Series(firsts).scatter(np.flatnonzero(~agreed), None)))
    table = Table(spectra.table.name, pl.DataFrame(shared), spectra.table.lines[firsts])
    table = replace(table, frame=table.extended({"scans": pl.Series(scans.astype(np.int64))}))
    levels = np.where(scans == 0, 2, np.bincount(codes, spectra.notes.levels) > 0)
    text = pl.col("notes")
    notes = (
        pl.DataFrame({"code": codes, "notes": status["notes"], "left out": ~usable & (scans[codes] > 0)})
        .with_columns(notes=pl.when("left out").then("A scan was left out: " + text).otherwise(text))
        .group_by("code", maintain_order=True)
        .agg(text.filter(text != "").unique(maintain_order=True).head(3).str.join(" "))["notes"]
    )
    return table, means, {"status": pl.Series(STATUSES).gather(levels), "notes": notes}
