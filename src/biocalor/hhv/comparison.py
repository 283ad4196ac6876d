"""``hhv correlations``: the published formulas listed, side by side, or ranked."""

from collections.abc import Mapping
from typing import Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.models import default_model
from biocalor.hhv.values import estimate_fuels, model_inputs
from biocalor.learning.inputs import Inputs
from biocalor.learning.metrics import scores
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow, predicted_columns

JOB = "hhv correlations"
_SCOPE = (
    "Paper 1 compares 54 correlations but prints only 15; those are here with their misprints mended, beside others "
    'from the literature. The coefficients of those marked "unconfirmed" were not checked against a source.'
)


@Workflow
def correlations(
    table: TableSource = None, *, view: Literal["ranking", "samples"] | None = None, **options: Unpack[FuelOptions]
) -> Result:
    """Without a table, the catalogue. With one, each formula's dry gross value [MJ/kg] for each sample.

    If the table has measured values, the formulas and our model are ranked against them instead, unless ``view`` is
    ``"samples"``.
    """
    if table is None:
        fields = ("key", "family", "basis", "status", "range", "paper", "citation", "formula", "note")
        frame = pl.DataFrame({name: [getattr(entry, name) for entry in catalogue().values()] for name in fields})
        return Result(
            JOB,
            frame.rename({"status": "confirmed"}),
            [_SCOPE],
            shown=("key", "family", "basis", "confirmed", "paper", "citation"),
        )
    fuels, model = read_fuels(table, **options), default_model()
    estimate = estimate_fuels(fuels, model)
    values, outside = apply_all(model_inputs(fuels, model))
    ours = predicted_columns("hhv_dry", *estimate.interval)
    columns = {**ours, **_consensus(fuels, values, outside), **{key: value.round(4) for key, value in values.items()}}
    samples = fuels.table.extended({**columns, **fuels.notes.columns()})
    messages = [
        *fuels.messages,
        _SCOPE,
        "Values are gross, in MJ/kg of dry fuel. A value that no fuel has is left blank.",
    ]
    measured = fuels.dry["hhv"]
    if view == "ranking" and np.isnan(measured).all():
        raise InputError(f"{fuels.table.name} has no measured hhv to rank the correlations against.")
    if view == "samples" or np.isnan(measured).all():
        confirmed = [key for key in values if catalogue()[key].status == "two sources"]
        messages.append(f"{len(values)} correlations apply. The screen shows the best confirmed; -o FILE has them all.")
        shown = [*fuels.label, "predicted_hhv_dry", "median_of_correlations", *confirmed, "status"]
        return Result(JOB, samples, messages, model.provenance, {}, shown, fuels.table, details=(fuels, values))
    values = {"biocalor": estimate.value, **values}
    if left_out := int(fuels.notes.failed.sum()):
        messages.append(f"{left_out:,} rows are errors and are not scored; --view samples gives the reasons.")
    tables = {"samples": samples}
    return Result(JOB, rank(measured, values, outside), messages, model.provenance, tables, details=(fuels, values))


def apply_all(inputs: Inputs) -> tuple[dict[str, Array], dict[str, Mask]]:
    """The values of each formula that the rows have inputs for, and its rows outside its range."""
    applied = {key: correlation.apply(inputs) for key, correlation in catalogue().items()}
    applied = {key: pair for key, pair in applied.items() if pair[1].any() or not np.isnan(pair[0]).all()}
    return {key: pair[0] for key, pair in applied.items()}, {key: pair[1] for key, pair in applied.items()}


def rank(measured: Array, predicted: Mapping[str, Array], outside: Mapping[str, Mask]) -> pl.DataFrame:
    """Models by mean absolute error. Those that answer under 90% of the rows come last, since they chose their rows."""
    rows = []
    for key, values in predicted.items():
        entry = catalogue().get(key)
        beyond = int((outside[key] * ~np.isnan(measured)).sum()) if key in outside else 0
        about = {"family": entry and entry.family, "confirmed": entry and entry.status}
        rows.append({"model": key, **scores(measured, values), "outside_range": beyond, **about})
    frame = pl.DataFrame(rows, infer_schema_length=None)
    ranked = frame.sort(pl.col("rows") < 0.9 * pl.col("rows").max(), "mae", nulls_last=True, maintain_order=True)
    return ranked.with_row_index("rank", offset=1)


def _consensus(fuels: Fuels, values: Mapping[str, Array], outside: Mapping[str, Mask]) -> dict[str, Array | pl.Series]:
    """Each row's median over the formulas within their range, and the names of the others."""
    if not values:
        return {"median_of_correlations": np.full(len(fuels), np.nan)}
    within = np.sort(np.column_stack([np.where(outside[key], np.nan, value) for key, value in values.items()]))
    count = (~np.isnan(within)).sum(axis=1)
    middle = np.take_along_axis(within, np.column_stack([np.maximum(count - 1, 0) // 2, count // 2]), axis=1).mean(
        axis=1
    )
    flags = pl.DataFrame(dict(outside))
    names = flags.select(
        pl.concat_str([pl.when(key).then(pl.lit(key)) for key in values], separator=" ", ignore_nulls=True)
    )
    most = flags.sum_horizontal().to_numpy() > count / 2
    fuels.notes.warn(most, "The fuel is outside the range of many correlations.")
    return {"median_of_correlations": middle.round(4), "outside_range": names.to_series()}
