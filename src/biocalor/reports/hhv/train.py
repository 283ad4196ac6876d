"""The report of ``hhv train``."""

from biocalor.jobs.result import Result
from biocalor.reports.figures import parity
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    rows = result.tables["samples"]
    pairs = {name.capitalize(): (rows["measured"].to_numpy(), rows[name].to_numpy()) for name in ("before", "after")}
    plot = parity(pairs, "Each sample, predicted without its own result", "MJ/kg, dry", rows["sample"])
    return [Section("Before and after", result.messages[-1], [plot], rows)]
