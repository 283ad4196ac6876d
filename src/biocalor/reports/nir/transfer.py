"""The report of ``nir transfer``."""

from biocalor.jobs.nir.transfer import Transferred
from biocalor.reports.figures import COLOURS, figure, parity
from biocalor.reports.nir._figures import WAVELENGTH, spectra_trace
from biocalor.reports.page import Section


def report(result: Transferred) -> list[Section]:
    move = result.move
    wanted = "Reference" if move.differences is None else "Predicted on the first instrument"
    sections = []
    for moved, figures in zip(move.moved, result.frame.iter_rows(named=True), strict=True):
        name = moved.target.name
        pair = []
        for word, values in (("before", moved.before), ("after, each sample left out", moved.after)):
            pair.append(plot := parity({word: (moved.wanted, values)}, f"{name}, {word}", names=moved.names))
            plot["layout"]["xaxis"]["title"]["text"] = wanted
        text = (
            f"The root mean square difference goes from {figures['error_before']:.4g} to {figures['error_after']:.4g}. "
            f"Against the laboratory, expect an RMSEP of about {figures['expected_rmsep']:.4g}; the new model's 90% "
            f"interval is ±{figures['interval_half_width']:.4g}."
        )
        sections.append(Section(name, " ".join([text, *moved.findings]), pair))
    if move.differences is not None:
        traces = [
            spectra_trace(move.wavelengths, values, word, colour)
            for values, word, colour in zip(move.differences, ("before", "after"), COLOURS[1::-1], strict=True)
        ]
        plot = figure(traces, "Second instrument less first", WAVELENGTH, "Absorbance", height=420)
        text = "Each line after standardisation comes from a fit that left its sample out."
        sections.append(Section("Spectra", text, [plot]))
    return sections
