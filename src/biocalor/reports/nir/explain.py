"""The report of ``nir explain``."""

import numpy as np
import polars as pl

from biocalor.jobs.result import Result
from biocalor.reports.figures import figure, line
from biocalor.reports.nir._figures import WAVELENGTH, broken, curve, flagged_points, influence
from biocalor.reports.page import Section

_LOADINGS_DRAWN = 3


def report(result: Result) -> list[Section]:
    return [
        section for name in result.frame["target"].unique(maintain_order=True) for section in sections_of(result, name)
    ]


def sections_of(result: Result, target: str) -> list[Section]:
    columns = {one.name: one.to_numpy() for one in result.frame.filter(target=pl.lit(target)) if one.count()}
    wavelengths = columns["wavelength"]
    plots = [
        curve(wavelengths, columns["coefficient"], "Coefficients at the mean spectrum", "Change per unit of absorbance")
    ]
    if "band_weight" in columns:
        plots.append(curve(wavelengths, columns["band_weight"], "Band weights of the processes", "Weight", guide=1))
    if "vip" in columns:
        plots.append(curve(wavelengths, columns["vip"], "Variable importance in projection", "VIP", guide=1))
    loadings = [name for name in columns if name.startswith("loading")][:_LOADINGS_DRAWN]
    traces = [
        line(*broken(wavelengths, columns[name]), name.replace("_", " "), line={"width": 1.5}) for name in loadings
    ]
    plots.append(figure(traces, "Loadings", WAVELENGTH))
    text = "Wavelengths with a weight or a VIP above 1 matter most. VIP and loadings are those of the best plain PLS."
    sections = [Section(f"Wavelengths that predict {target}", text, plots)]
    if "samples" in result.tables:
        rows = result.tables["samples"].filter(target=pl.lit(target))
        leverage, residual, t2, q = (rows[name].to_numpy() for name in ("leverage", "residual", "t2_ratio", "q_ratio"))
        odd = (leverage > 3 * leverage.mean()) | (np.abs(residual) > 3 * residual.std())
        pull = flagged_points(leverage, residual, rows["sample"], odd, ("ordinary", "check"))
        text = "A sample with both a high leverage and a large residual pulls the model most. Each was held out."
        plots = [figure(pull, "Influence", "Leverage", "Predicted - measured"), influence(t2, q, rows["sample"])]
        sections.append(Section(f"Samples that shape {target}", text, plots))
    return sections
