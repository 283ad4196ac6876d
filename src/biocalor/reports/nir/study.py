"""The report of ``nir study``."""

from biocalor.jobs.nir.study import RANDOM_SPLIT, Compared, Studied
from biocalor.reports.figures import figure, labels, parity
from biocalor.reports.page import Section


def report(result: Studied) -> list[Section]:
    sections = [section for compared in result.compared for section in _comparison(compared)]
    if RANDOM_SPLIT in result.tables:
        text = (
            "The same study with single scans held out, so that a sample's other scans are in the training set. "
            "These figures flatter every model and say little about a new sample."
        )
        sections.append(Section("If replicates are split", text, table=result.tables[RANDOM_SPLIT]))
    return sections


def _comparison(compared: Compared) -> list[Section]:
    table, (method, pretreatment) = compared.table().drop("target"), compared.best
    methods, pretreatments = table["method"][:-1], table.columns[1:-1]
    bars = [{"type": "bar", "name": row[0], "x": labels(pretreatments), "y": row[1:-1]} for row in table[:-1].rows()]
    plots = [
        parity(
            {name: (compared.reference, compared.predictions[name, pretreatment])},
            f"{name} with {pretreatment}: RMSEP {compared.error(name, pretreatment):.3g}",
            names=compared.names,
        )
        for name in methods
    ]
    return [
        Section(
            f"RMSEP of {compared.target}",
            f"Each model was tuned inside each fold. The lowest error is that of {method} with {pretreatment}; as "
            "the best of many, it is somewhat optimistic. M1 is no pretreatment, M2 is MSC and centring, M3 is "
            "centring and OSC, and M4 is a second derivative and OSC.",
            [figure(bars, "Error on held-out samples", "Pretreatment", "RMSEP", height=360)],
            table,
        ),
        Section(f"Predicted against measured {compared.target}", figures=plots),
    ]
