"""The published correlations side by side, and against measured values."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.hhv.catalogue import catalogue
from biocalor.learning.inputs import Inputs
from biocalor.learning.metrics import scores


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


def median_within_range(values: Mapping[str, Array], outside: Mapping[str, Mask]) -> tuple[Array, Indices]:
    """Each row's median over the formulas that are within their range, and how many those are."""
    within = np.sort(np.column_stack([np.where(outside[key], np.nan, value) for key, value in values.items()]))
    count = (~np.isnan(within)).sum(axis=1)
    middle = np.column_stack([np.maximum(count - 1, 0) // 2, count // 2])
    return np.take_along_axis(within, middle, axis=1).mean(axis=1), count
