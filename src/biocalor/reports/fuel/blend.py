"""The report of ``fuel blend``."""

import polars as pl

from biocalor.jobs.result import Result
from biocalor.reports.figures import bars
from biocalor.reports.page import Section

_COSTS = (
    "A limit binds if the mix would be cheaper without it. Its shadow price is the saving from easing it a little, and "
    "the next column that from dropping it."
)
_ENTRY = "A feed would be bought below its entry price, here per tonne as received."


def report(result: Result) -> list[Section]:
    feeds = result.frame.head(-1)
    used = feeds.filter(pl.col("share") > 0).sort("share", descending=True).head(30)
    figures = [bars(used["feed"], used["share"], "The mix", "Percent by mass")]
    if "cost_per_gj" in feeds.columns:
        costs = pl.concat([result.frame.tail(1), feeds.sort("cost_per_gj", nulls_last=True).head(15)])
        figures.append(bars(costs["feed"], costs["cost_per_gj"], "Cost of energy", "Cost per GJ of net value"))
    sections = [Section("Blend", figures=figures)]
    if (limits := result.tables.get("limits")) is not None:
        sections.append(Section("Limits", _COSTS if "binds" in limits.columns else "", table=limits))
    if "entry_price" in feeds.columns and len(unused := feeds.drop_nulls("entry_price_per_tonne")):
        cut = pl.col("cost_per_tonne") - pl.col("entry_price_per_tonne")
        entering = unused.select("feed", "cost_per_tonne", "entry_price_per_tonne", cut_needed=cut).sort("cut_needed")
        sections.append(Section("Unused feeds", _ENTRY, table=entering))
    return sections
