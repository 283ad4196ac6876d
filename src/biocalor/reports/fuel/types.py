"""The report of ``fuel types``."""

from biocalor.jobs.result import Result
from biocalor.reports.intervals import interval_plot
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    return [Section("Fuel types", "From the type alone.", [interval_plot(result.frame["fuel_type"], result.frame)])]
