"""The report of ``nir validate``."""

import polars as pl

from biocalor.jobs.result import Result
from biocalor.reports.figures import parity
from biocalor.reports.nir._figures import errors, unmatched
from biocalor.reports.page import Section


def report(result: Result) -> list[Section]:
    sections = []
    for scores in result.frame.iter_rows(named=True):
        rows = result.tables["predictions"].filter(pl.col("target") == scores["target"])
        reference, predicted, suspect = (rows[name].to_numpy() for name in ("reference", "predicted", "suspect"))
        findings = [message for message in result.messages if message.startswith(f"{scores['target']}: ")]
        sections.append(
            Section(
                f"Validation of {scores['target']}",
                f"RMSEP is {scores['rmsep']:.4g} on {scores['samples']} samples, and {scores['coverage']:.0%} of the "
                f"references lie within the 90% interval. The table has the largest errors. {' '.join(findings)}",
                [
                    parity({"new samples": (reference, predicted)}, "Predicted against measured", names=rows["sample"]),
                    errors(reference, predicted, rows["sample"], suspect),
                ],
                rows.drop("target").sort(-pl.col("error").abs()).head(10),
            )
        )
    return sections + unmatched(result)
