"""The report of ``nir predict``."""

from biocalor.jobs.nir._answers import Predicted
from biocalor.nir.spectra import clean_names
from biocalor.reports.figures import COLOURS, figure, line
from biocalor.reports.nir._figures import WAVELENGTH, influence, interval_figure, spectra_trace
from biocalor.reports.page import Section


def report(result: Predicted) -> list[Section]:
    spectra, intake = result.spectra, result.calibration.intake
    names, sections = clean_names(result.frame[result.shown[0]]), []
    for target in result.calibration.targets:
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
