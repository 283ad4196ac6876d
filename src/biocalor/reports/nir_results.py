"""The reports of ``nir predict``, ``validate``, ``study`` and ``equation``."""

import polars as pl

from biocalor.nir.comparison import RANDOM_SPLIT, Compared
from biocalor.nir.prediction import Predicted
from biocalor.nir.spectra import clean_names
from biocalor.reports.figures import COLOURS, figure, labels, line, parity
from biocalor.reports.nir_figures import WAVELENGTH, curve, errors, influence, interval_figure, spectra_trace
from biocalor.reports.page import Section
from biocalor.workflow import Result


def predict(result: Result) -> list[Section]:
    details: Predicted = result.details
    spectra, intake = details.spectra, details.calibration.intake
    names, sections = clean_names(result.frame[result.shown[0]]), []
    for target in details.calibration.targets:
        t2, q = (result.frame[f"{kind}_ratio_{target.name}"].to_numpy() for kind in ("t2", "q"))
        text = (
            "Bars are 90% intervals. They hold for spectra inside the dashed limits, which are like the training set."
        )
        values = interval_figure(result.frame, target.name, names, f"Predicted {target.name}", target.name)
        sections.append(Section(target.name, text, [values, influence(t2, q, names)]))
    traces = [
        spectra_trace(spectra.wavelengths, spectra.values[rows], word, colour)
        for level, (word, colour) in enumerate(zip(("ok", "warning"), COLOURS, strict=False))
        if (rows := spectra.notes.levels == level).any()
    ]
    traces.append(line(intake.wavelengths, intake.mean, "training mean", line={"color": "#1f2a26", "dash": "dash"}))
    return [*sections, Section("Spectra", figures=[figure(traces, "Spectra", WAVELENGTH, "Absorbance", height=420)])]


def validate(result: Result) -> list[Section]:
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
    return sections


def study(result: Result) -> list[Section]:
    sections = [section for compared in result.details for section in _comparison(compared)]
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


def equation(result: Result) -> list[Section]:
    sections = []
    for terms, text in zip(result.frame.partition_by("target"), result.messages, strict=False):
        wavelengths, coefficients = terms["term"][1:].cast(pl.Float64).to_numpy(), terms["coefficient"][1:].to_numpy()
        plot = curve(wavelengths, coefficients, "Coefficients", "Coefficient")
        sections.append(Section(f"Equation of {terms['target'][0]}", text, [plot]))
    return sections
