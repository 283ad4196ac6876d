"""The report of ``hhv explain``."""

from biocalor.fuel.quantities import spoken
from biocalor.jobs.result import Result
from biocalor.reports.figures import bars, figure, line
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    overall, curves = result.tables["importance"], result.tables["response curves"]
    index = bars(map(spoken, overall["input"]), overall["mean"], "Index of Relative Importance", "Mean index")
    responses = [
        figure(
            [line(curve["value"], curve["hhv_dry"])],
            f"Response to {spoken(name)}",
            spoken(name),
            "Gross value (MJ/kg, dry)",
        )
        for (name,), curve in curves.group_by("input", maintain_order=True)
        if curve["hhv_dry"].n_unique() > 1
    ]
    return [
        Section("Importance", "A positive index means that more of the input raises the value.", [index], overall),
        Section(
            "Response curves",
            "The mean over the samples, as one input moves and the others stay. Unused inputs are left out.",
            responses,
        ),
    ]
