"""Reports of the ``hhv`` jobs."""

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import atomic_ratio
from biocalor.fuel.quantities import ANALYSES, spoken
from biocalor.fuel.reading import Fuels
from biocalor.reports.figures import Figure, bars, figure, labels, line, parity, points, thinned, van_krevelen
from biocalor.reports.hhv_study import study as study
from biocalor.reports.page import Section
from biocalor.workflow import Result

NAMED_ROWS = 40


def predict(result: Result) -> list[Section]:
    fuels, frame = result.details, result.frame
    value, low, high = (frame[f"predicted_hhv_dry{end}"].to_numpy() for end in ("", "_low", "_high"))
    figures = [_intervals(fuels.names, value, low, high), *composition(fuels)]
    if "measured_hhv_dry" in frame.columns:
        measured, suspect = frame["measured_hhv_dry"].to_numpy(), frame["recheck"].fill_null(False).to_numpy()
        series = {"As expected": ~suspect, "Recheck": suspect}
        pairs = {name: (np.where(rows, measured, np.nan), value) for name, rows in series.items() if rows.any()}
        figures.insert(0, parity(pairs, "Predicted against measured gross value", "MJ/kg, dry", fuels.names))
    return [Section("Heating value", "A true value lies within its 90% interval nine times in ten.", figures)]


def composition(fuels: Fuels) -> list[Figure]:
    """The van Krevelen diagram, if any row has the elements for it."""
    with np.errstate(all="ignore"):
        x, y = (atomic_ratio(name, fuels.dry[name], fuels.dry["carbon"]) for name in ("oxygen", "hydrogen"))
    rows = thinned(np.flatnonzero(np.isfinite(x + y)))
    return [van_krevelen([points(x[rows], y[rows], text=labels(fuels.names.gather(rows)), marker={"size": 8})])] * bool(
        len(rows)
    )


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


def correlations(result: Result) -> list[Section]:
    if result.details is None:
        return [
            Section(
                "Formulas",
                "Contents are wt% and results MJ/kg, gross.",
                table=result.frame.select("key", "formula", "range", "note"),
            )
        ]
    fuels, values = result.details
    if "rank" in result.frame.columns and result.source is None:
        best = result.frame.head(15)
        pairs = {key: (fuels.dry["hhv"], values[key]) for key in best["model"].head(3)}
        figures = [bars(best["model"], best["mae"], "The fifteen best", "Mean absolute error (MJ/kg)")]
        return [Section("Ranking", figures=[*figures, parity(pairs, "The three best", "MJ/kg, dry", fuels.names)])]
    rows = range(min(len(fuels), 12))
    traces = [
        {
            "type": "box",
            "x": [value[row] for value in values.values()],
            "y0": row,
            "text": list(values),
            "boxpoints": "all",
            "pointpos": 0,
            "marker": {"size": 4},
        }
        for row in rows
    ]
    ticks = {
        "tickvals": list(rows),
        "ticktext": labels(fuels.names.head(12)),
        "autorange": "reversed",
        "zeroline": False,
    }
    spread = figure(
        traces,
        "Each formula's value",
        "Gross value (MJ/kg, dry)",
        showlegend=False,
        yaxis=ticks,
        height=180 + 36 * len(rows),
    )
    return [Section("Side by side", "Each dot is one formula; point at it for its name.", [spread])]


def explain(result: Result) -> list[Section]:
    overall, curves = result.tables["importance"], result.tables["response curves"]
    index = bars(map(spoken, overall["input"]), overall["mean"], "Index of Relative Importance", "Mean index")
    responses = [
        figure(
            [line(curve["value"], curve["hhv_dry"])],
            f"Response to {spoken(name)}",
            spoken(name),
            "Gross value (MJ/kg, dry)",
        )
        for (name,), curve in curves.group_by("input", maintain_order=True)
        if curve["hhv_dry"].n_unique() > 1
    ]
    return [
        Section("Importance", "A positive index means that more of the input raises the value.", [index], overall),
        Section(
            "Response curves",
            "The mean over the samples, as one input moves and the others stay. Unused inputs are left out.",
            responses,
        ),
    ]


def maximize(result: Result) -> list[Section]:
    best = result.frame.row(0, named=True)
    return [
        Section(
            "The best composition",
            figures=[bars(map(spoken, ANALYSES), [best[name] for name in ANALYSES], "Contents", "wt%, dry")],
        )
    ]


def train(result: Result) -> list[Section]:
    rows = result.tables["samples"]
    pairs = {name.capitalize(): (rows["measured"].to_numpy(), rows[name].to_numpy()) for name in ("before", "after")}
    plot = parity(pairs, "Each sample, predicted without its own result", "MJ/kg, dry", rows["sample"])
    return [Section("Before and after", result.messages[-1], [plot], rows)]
