"""The report of ``fuel grade``."""

import numpy as np

from biocalor.jobs.fuel.grade import Graded
from biocalor.reports.figures import COLOURS, figure, labels
from biocalor.reports.page import Section
from biocalor.trade.limits import VERDICTS

_VERDICT_COLOURS = (COLOURS[0], "#c9cfcb", "#d9a521", COLOURS[5])


def report(result: Graded) -> list[Section]:
    answered = (result.frame["status"] != "error").to_numpy()
    names = labels(f"{name} {key}" for name, key in result.verdicts)
    counts = np.array([np.bincount(found[answered], minlength=len(VERDICTS)) for found in result.verdicts.values()])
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
