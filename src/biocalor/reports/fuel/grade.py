"""The report of ``fuel grade``."""

import numpy as np
import polars as pl

from biocalor.jobs.fuel.grade import Graded
from biocalor.reports.figures import COLOURS, Figure, figure, labels
from biocalor.reports.fuel._sheets import sheets as sheets
from biocalor.reports.fuel._trends import limited, trends
from biocalor.reports.page import Section
from biocalor.trade.deliveries.loads import spellings
from biocalor.trade.limits import VERDICTS, titled

_VERDICT_COLOURS = (COLOURS[0], "#7fb3a5", "#c9cfcb", "#d9a521", COLOURS[5])


def report(result: Graded) -> list[Section]:
    lots = result.frame.filter(pl.col("status") != "error").group_by("class", "best_possible_class").len("lots")
    order = {name: place for place, name in enumerate([*result.grading.grades, "none"])}
    lots = lots.sort(pl.col("best_possible_class", "class").replace_strict(order, default=None), nulls_last=True)
    return [
        Section("Classes", "A blank class lacks an analysis, or has one that leaves it undecided.", table=lots),
        *_over_time(result),
        Section("Limits", figures=[_verdicts(result)], table=result.tables["limits"]),
    ]


def _over_time(result: Graded) -> list[Section]:
    properties = result.grading.properties
    fuels, dates = properties.fuels, result.dates
    if dates is None:
        return []
    suppliers = fuels.text("supplier")
    places, _, names = spellings(pl.repeat("", len(fuels), eager=True) if suppliers is None else suppliers)
    values = {titled(key): (properties[key].value, limits) for key, limits in limited(result.grading.limits).items()}
    text = "Each point is a lot; <x is drawn as x/2."
    if undated := int(np.isnan(dates.days).sum()):
        text += f" Left out, for want of a date that can be read: {undated:,}."
    return [
        Section("Over time", text, trends(dates.days, names.gather(places), fuels.names, ~fuels.notes.failed, values))
    ]


def _verdicts(result: Graded) -> Figure:
    answered = (result.frame["status"] != "error").to_numpy()
    names = labels(f"{name}: {titled(key, unit=False).lower()}" for name, key in result.verdicts)
    counts = [np.bincount(found[answered], minlength=len(VERDICTS)) for found in result.verdicts.values()]
    traces = [
        {"type": "bar", "orientation": "h", "y": names, "x": count, "name": verdict, "marker": {"color": colour}}
        for verdict, count, colour in zip(VERDICTS, np.transpose(counts), _VERDICT_COLOURS, strict=False)
        if count.any()
    ]
    layout = {"barmode": "stack", "yaxis": {"autorange": "reversed"}, "height": max(380, 120 + 18 * len(names))}
    return figure(traces, "Verdicts on each limit", "Lots", showlegend=True, **layout)
