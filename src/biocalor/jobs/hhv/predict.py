"""``hhv predict``: every sample's gross and net value."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import net_with_moisture, with_moisture
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.hhv.models import ModelChoice, load
from biocalor.hhv.recheck import recheck
from biocalor.hhv.values import HeatingValues, heating_values, type_columns
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result, predicted_columns
from biocalor.learning.intervals import Interval
from biocalor.learning.metrics import scores
from biocalor.messages import Finding, units_of_energy
from biocalor.tables.read import TableSource
from biocalor.trade.earlier import stamps


@dataclass(eq=False, repr=False, kw_only=True)
class Predicted(Result):
    fuels: Fuels


@job
def predict(table: TableSource, *, model: ModelChoice = None, **options: Unpack[FuelOptions]) -> Result:
    """Gross and net heating value of each sample, with 90% intervals.

    Values are in MJ/kg, dry and as received. Where a row has a measured value, its net values come from that, and the
    prediction checks it.
    """
    chosen = load(model)
    fuels = read_fuels(table, for_heat=True, **options)
    values = heating_values(fuels, chosen)
    estimate, used = values.estimate, type_columns(fuels, chosen)
    for rows, sentence in estimate.warnings:
        fuels.notes.warn(rows & values.measured & ~np.isnan(estimate.value), sentence)
    unchecked = values.measured & np.isnan(estimate.value)
    fuels.notes.inform(unchecked, "The model has too little to check the measured value, which is only converted.")
    columns: dict[str, Array | pl.Series] = {**_value_columns(fuels, values)}
    shown = [*fuels.label, *(used if used and fuels.types.known.any() else ()), *list(columns)[::3]]
    messages = [*fuels.messages, units_of_energy()]
    if "predicted_hhv_ar" not in columns:
        messages.append("As-received values cannot be estimated without the total moisture.")
    if values.measured.any():
        measured = np.where(values.measured & ~fuels.notes.failed, values.gross, np.nan)
        columns |= _check_measurements(fuels, measured, values, messages)
        shown.append("residual_hhv_dry")
    if model not in (None, "default"):
        columns |= stamps(fuels, chosen.provenance["model"])
    frame = fuels.table.extended({**columns, **used, **fuels.notes.columns()})
    return Predicted(frame, messages, chosen.provenance, shown=[*shown, "status"], source=fuels.table, fuels=fuels)


def _value_columns(fuels: Fuels, values: HeatingValues) -> dict[str, Array]:
    """The model's gross value and the best net value: dry and, if any row has its moisture, as received."""
    gross, net = values.estimate.interval, values.net_interval
    if (unchecked := values.measured & np.isnan(gross.value)).any():
        gross = Interval(*(np.where(unchecked, *ends) for ends in zip(values.gross_interval, gross, strict=True)))
    columns = {**predicted_columns("hhv_dry", gross), **predicted_columns("lhv_dry", net)}
    if not (unknown := np.isnan(fuels.moisture)).all():
        columns |= predicted_columns("hhv_ar", gross.map(lambda dry: with_moisture(dry, fuels.moisture)))
        columns |= predicted_columns("lhv_ar", net.map(lambda dry: net_with_moisture(dry, fuels.moisture)))
        fuels.notes.inform(unknown, "As-received values cannot be estimated without the total moisture.")
    return columns


def _check_measurements(
    fuels: Fuels, measured: Array, values: HeatingValues, messages: list[str]
) -> dict[str, Array | pl.Series]:
    estimate = values.estimate
    residual, suspect = measured - estimate.value, recheck(fuels, measured, values)
    if (score := scores(measured, estimate.value))["rows"]:
        messages.append(
            Finding(
                f"Net values come from the measured value in {score['rows']:,} of {len(fuels):,} rows. The model's "
                f"mean absolute error on those is {score['mae']:.2f} MJ/kg; {suspect.sum():,} to recheck."
            )
        )
    flags = pl.Series(suspect).scatter(np.flatnonzero(np.isnan(residual)), None)
    return {"measured_hhv_dry": measured.round(4), "residual_hhv_dry": residual.round(4), "recheck": flags}
