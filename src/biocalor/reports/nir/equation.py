"""The report of ``nir equation``."""

import polars as pl

from biocalor.jobs.result import Result
from biocalor.reports.nir._figures import curve
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    sections = []
    for terms, text in zip(result.frame.partition_by("target"), result.messages, strict=False):
        wavelengths, coefficients = terms["term"][1:].cast(pl.Float64).to_numpy(), terms["coefficient"][1:].to_numpy()
        plot = curve(wavelengths, coefficients, "Coefficients", "Coefficient")
        sections.append(Section(f"Equation of {terms['target'][0]}", text, [plot]))
    return sections
