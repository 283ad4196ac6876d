"""The report of ``torrefaction train``."""

from biocalor.jobs.torrefaction.train import Trained
from biocalor.reports.page import Section
from biocalor.reports.torrefaction._checks import importances, parities


def report(result: Trained) -> list[Section]:
    checks, sections = result.checks, []
    if checks.pairs:
        sections.append(Section("Predicted against measured", checks.how, parities(checks)))
    if checks.importances:
        sections.append(Section("Feature importance", "Mean decrease in impurity.", importances(checks)))
    return sections + [Section(name, table=table) for name, table in result.tables.items()]
