"""The report of ``hhv predict``."""

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.jobs.hhv.predict import Predicted
from biocalor.reports.composition import composition
from biocalor.reports.figures import Figure, figure, labels, parity, points
from biocalor.reports.page import Section

NAMED_ROWS = 40


def report(result: Predicted) -> list[Section]:
    fuels, frame = result.fuels, result.frame
    value, low, high = (frame[f"predicted_hhv_dry{end}"].to_numpy() for end in ("", "_low", "_high"))
    figures = [_intervals(fuels.names, value, low, high), *composition(fuels)]
    if "measured_hhv_dry" in frame.columns:
        measured, suspect = frame["measured_hhv_dry"].to_numpy(), frame["recheck"].fill_null(False).to_numpy()
        series = {"As expected": ~suspect, "Recheck": suspect}
        pairs = {name: (np.where(rows, measured, np.nan), value) for name, rows in series.items() if rows.any()}
        figures.insert(0, parity(pairs, "Predicted against measured gross value", "MJ/kg, dry", fuels.names))
    return [Section("Heating value", "A true value lies within its 90% interval nine times in ten.", figures)]


def _intervals(names: pl.Series, value: Array, low: Array, high: Array) -> Figure:
    rows, axis = np.flatnonzero(~np.isnan(value)), "Gross value (MJ/kg, dry)"
    if len(rows) > NAMED_ROWS:
        counts, edges = np.histogram(value[rows], 40)
        return figure(
            [{"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": counts}],
            "Predicted values",
            axis,
            "Samples",
            bargap=0.05,
        )
    error = {"array": (high - value)[rows], "arrayminus": (value - low)[rows], "thickness": 1.5}
    ticks = {
        "tickvals": list(range(len(rows))),
        "ticktext": labels(names.gather(rows).str.head(30)),
        "autorange": "reversed",
        "zeroline": False,
    }
    trace = points(value[rows], np.arange(len(rows)), error_x=error, marker={"size": 8})
    tall = {"height": 120 + 20 * len(rows)} if len(rows) > 16 else {}
    return figure([trace], "Predicted values with 90% intervals", axis, yaxis=ticks, **tall)
