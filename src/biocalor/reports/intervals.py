"""Gross values with their intervals, as a figure."""

import numpy as np
import polars as pl

from biocalor.reports.figures import Figure, figure, labels, points

NAMED_ROWS = 50


def interval_plot(names: pl.Series, frame: pl.DataFrame) -> Figure:
    value, low, high = (frame[f"predicted_hhv_dry{end}"].to_numpy() for end in ("", "_low", "_high"))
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
