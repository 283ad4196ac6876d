"""The report of ``fuel blend``."""

import polars as pl

from biocalor.jobs.result import Result
from biocalor.reports.figures import bars
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    used = result.frame.head(-1).filter(pl.col("share") > 0).sort("share", descending=True).head(30)
    figures = [bars(used["feed"], used["share"], "The mix", "Percent by mass")]
    if "cost_per_gj" in result.frame.columns:
        costs = pl.concat([result.frame.tail(1), result.frame.head(-1).sort("cost_per_gj", nulls_last=True).head(15)])
        figures.append(bars(costs["feed"], costs["cost_per_gj"], "Cost of energy", "Cost per GJ of net value"))
    return [Section("Blend", figures=figures, table=result.tables.get("limits"))]
