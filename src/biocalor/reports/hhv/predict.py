"""The report of ``hhv predict``."""

import numpy as np

from biocalor.jobs.hhv.predict import Predicted
from biocalor.reports.composition import composition
from biocalor.reports.figures import parity
from biocalor.reports.intervals import interval_plot
from biocalor.reports.page import Section


def report(result: Predicted) -> list[Section]:
    fuels, frame = result.fuels, result.frame
    value = frame["predicted_hhv_dry"].to_numpy()
    figures = [interval_plot(fuels.names, frame), *composition(fuels)]
    if "measured_hhv_dry" in frame.columns:
        measured, suspect = frame["measured_hhv_dry"].to_numpy(), frame["recheck"].fill_null(False).to_numpy()
        series = {"As expected": ~suspect, "Recheck": suspect}
        pairs = {name: (np.where(rows, measured, np.nan), value) for name, rows in series.items() if rows.any()}
        figures.insert(0, parity(pairs, "Predicted against measured gross value", "MJ/kg, dry", fuels.names))
    return [Section("Heating value", "A true value lies within its 90% interval nine times in ten.", figures)]
