"""``hhv correlations``: the published formulas listed, side by side, or ranked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.models import default_model
from biocalor.hhv.ranking import apply_all, median_within_range, rank
from biocalor.hhv.values import estimate_fuels, model_inputs
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result, predicted_columns
from biocalor.messages import Caution, Finding, counted
from biocalor.options import setting
from biocalor.tables.read import TableSource

_SCOPE = (
    "Paper 1 compares 54 correlations but prints only 15; those are here with their misprints mended, beside others "
    'from the literature. The coefficients of those marked "unconfirmed" were not checked against a source.'
)


@dataclass(eq=False, repr=False, kw_only=True)
class Compared(Result):
    fuels: Fuels
    values: dict[str, Array]
    """Each formula's, by its key."""


@job
def correlations(
    table: TableSource | None = None,
    *,
    view: Literal["ranking", "samples"] | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """List the published formulas, apply them side by side, or rank them against measured values.

    Parameters
    ----------
    table
        The samples. Without it, the formulas are listed.
    view
        By default a ranking if the table has measured values, and otherwise each sample's values.
    """
    if table is None:
        fields = ("key", "family", "basis", "status", "range", "paper", "citation", "formula", "note")
        frame = pl.DataFrame({name: [getattr(entry, name) for entry in catalogue().values()] for name in fields})
        shown = ["key", "family", "basis", "confirmed", "paper", "citation"]
        return Result(frame.rename({"status": "confirmed"}), [Finding(_SCOPE)], shown=shown)
    fuels, model = read_fuels(table, **options), default_model()
    estimate = estimate_fuels(fuels, model)
    values, outside = apply_all(model_inputs(fuels, model))
    ours = predicted_columns("hhv_dry", estimate.interval)
    columns = {**ours, **_consensus(fuels, values, outside), **{key: value.round(4) for key, value in values.items()}}
    samples = fuels.table.extended({**columns, **fuels.types.columns(), **fuels.notes.columns()})
    unit = Finding("Values are gross, in MJ/kg of dry fuel. A value that no fuel has is left blank.")
    messages = [*fuels.messages, _SCOPE, unit]
    measured = fuels.dry["hhv"]
    if view == "ranking" and np.isnan(measured).all():
        raise InputError(f"{fuels.table.name} has no measured hhv to rank the correlations against.")
    if view == "samples" or np.isnan(measured).all():
        confirmed = [key for key in values if catalogue()[key].status == "two sources"]
        messages.append(Finding(f"Of the {len(values)} correlations that apply, two sources confirm {len(confirmed)}."))
        shown = [*fuels.label, "predicted_hhv_dry", "median_of_correlations", *confirmed, "status"]
        return Compared(
            samples, messages, model.provenance, shown=shown, source=fuels.table, fuels=fuels, values=values
        )
    values = {"biocalor": estimate.value, **values}
    if left_out := int(fuels.notes.failed.sum()):
        messages.append(
            Caution(f"Not scored: {counted(left_out, 'row')} in error. For why, {setting(view='samples')}.")
        )
    ranking = rank(measured, values, outside)
    return Compared(ranking, messages, model.provenance, tables={"samples": samples}, fuels=fuels, values=values)


def _consensus(fuels: Fuels, values: Mapping[str, Array], outside: Mapping[str, Mask]) -> dict[str, Array | pl.Series]:
    """Each row's median over the formulas within their range, and the names of the others."""
    if not values:
        return {"median_of_correlations": np.full(len(fuels), np.nan)}
    middle, count = median_within_range(values, outside)
    flags = pl.DataFrame(dict(outside))
    names = flags.select(
        pl.concat_str([pl.when(key).then(pl.lit(key)) for key in values], separator=" ", ignore_nulls=True)
    )
    most = flags.sum_horizontal().to_numpy() > count / 2
    fuels.notes.warn(most, "The fuel is outside the range of many correlations.")
    return {"median_of_correlations": middle.round(4), "outside_range": names.to_series()}
