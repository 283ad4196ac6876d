"""The report of ``fuel convert``."""

from biocalor.jobs.fuel.convert import Converted
from biocalor.reports.composition import composition
from biocalor.reports.page import Section


def report(result: Converted) -> list[Section]:
    return [Section("Composition", figures=composition(result.fuels))]
