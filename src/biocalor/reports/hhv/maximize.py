"""The report of ``hhv maximize``."""

from biocalor.fuel.quantities import ANALYSES, spoken
from biocalor.jobs.result import Result
from biocalor.reports.figures import bars
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    best = result.frame.row(0, named=True)
    return [
        Section(
            "The best composition",
            figures=[bars(map(spoken, ANALYSES), [best[name] for name in ANALYSES], "Contents", "wt%, dry")],
        )
    ]
