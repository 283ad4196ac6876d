"""Reports of the ``fuel`` jobs."""

import numpy as np
import polars as pl

from biocalor.planning.limits import VERDICTS
from biocalor.reports.figures import COLOURS, bars, figure, labels
from biocalor.reports.hhv import composition
from biocalor.reports.page import Section
from biocalor.workflow import Result

_VERDICT_COLOURS = (COLOURS[0], "#c9cfcb", "#d9a521", COLOURS[5])


def convert(result: Result) -> list[Section]:
    return [Section("Composition", figures=composition(result.details))]


def grade(result: Result) -> list[Section]:
    answered = (result.frame["status"] != "error").to_numpy()
    names = labels(f"{name} {key}" for name, key in result.details)
    counts = np.array([np.bincount(found[answered], minlength=len(VERDICTS)) for found in result.details.values()])
    traces = [
        {"type": "bar", "orientation": "h", "y": names, "x": count, "name": verdict, "marker": {"color": colour}}
        for verdict, count, colour in zip(VERDICTS, counts.T, _VERDICT_COLOURS, strict=True)
    ]
    layout = {"barmode": "stack", "yaxis": {"autorange": "reversed"}, "height": max(380, 120 + 18 * len(names))}
    return [
        Section(
            "Limits",
            figures=[figure(traces, "Verdicts on each limit", "Samples", **layout)],
            table=result.tables["limits"],
        )
    ]


def blend(result: Result) -> list[Section]:
    used = result.frame.head(-1).filter(pl.col("share") > 0).sort("share", descending=True).head(30)
    figures = [bars(used["feed"], used["share"], "The mix", "Percent by mass")]
    if "cost_per_gj" in result.frame.columns:
        costs = pl.concat([result.frame.tail(1), result.frame.head(-1).sort("cost_per_gj", nulls_last=True).head(15)])
        figures.append(bars(costs["feed"], costs["cost_per_gj"], "Cost of energy", "Cost per GJ of net value"))
    return [Section("Blend", figures=figures, table=result.tables.get("limits"))]
