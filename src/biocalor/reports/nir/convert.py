"""The report of ``nir convert``."""

from biocalor.jobs.nir.convert import Converted
from biocalor.reports.figures import figure
from biocalor.reports.nir._figures import WAVELENGTH, spectra_trace
from biocalor.reports.page import Section


def report(result: Converted) -> list[Section]:
    spectra = result.spectra
    trace = spectra_trace(spectra.wavelengths, spectra.values[~spectra.notes.failed])
    return [Section("Spectra", figures=[figure([trace], "Spectra", WAVELENGTH, "Absorbance", height=460)])]
