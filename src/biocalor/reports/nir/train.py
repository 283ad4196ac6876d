"""The report of ``nir train``."""

import numpy as np
import polars as pl

from biocalor.jobs.nir.train import Calibrated
from biocalor.nir.calibration.fitting import Trained
from biocalor.nir.calibration.statistics import calibration_scores
from biocalor.reports.figures import COLOURS, figure, line, parity, points
from biocalor.reports.nir._figures import curve, errors, influence
from biocalor.reports.page import Section

HEADINGS = {"rmse": "RMSECV", "bias": "bias", "sep": "SEP", "slope": "slope", "rpd": "RPD", "rer": "RER", "r2": "R²"}


def report(result: Calibrated) -> list[Section]:
    return [section for trained in result.trained for section in _target(trained, result.names[trained.target.name])]


def _target(trained: Trained, names: pl.Series) -> list[Section]:
    target, reference = trained.target, trained.reference
    series = {"this model": trained.predicted}
    if not trained.is_plain_pls:
        series["best plain PLS"] = trained.plain_predicted
    scores = [
        {"model": name} | {HEADINGS[key]: value for key, value in calibration_scores(reference, predicted).items()}
        for name, predicted in series.items()
    ]
    pairs = {name: (reference, predicted) for name, predicted in reversed(series.items())}
    agreement = parity(pairs, "Held-out predictions", names=names)
    for trace, colour in zip(agreement["data"][-2::-1], (COLOURS[0], "#b4bcb7"), strict=False):
        trace["marker"]["color"] = colour
    widths = " to ".join(f"±{width:.3g}" for width in target.margins.half_widths)
    members = pl.DataFrame([{"member": member.description, "weight": member.weight} for member in target.members])
    return [
        Section(
            f"Calibration of {target.name}",
            f"{trained.verdict} The whole search was repeated in each of {target.validation['folds']} folds, and these "
            f"figures and the 90% interval ({widths}) come from the samples that each fold left out.",
            [agreement, errors(reference, trained.predicted, names, trained.suspect)],
            pl.DataFrame(scores),
        ),
        _suspects(trained, names),
        _plain_pls(trained, names),
        Section(f"What predicts {target.name}", "The prediction is the weighted sum of these members.", table=members),
    ]


def _suspects(trained: Trained, names: pl.Series) -> Section:
    title = f"Suspect references of {trained.target.name}"
    if not trained.suspect.any():
        return Section(title, "No sample's error stands out from the others'.")
    rows = pl.DataFrame({"sample": names, "reference": trained.reference, "predicted": trained.predicted})
    rows = rows.filter(trained.suspect).group_by("sample", "reference", maintain_order=True).mean()
    rows = rows.with_columns(error=pl.col("predicted") - pl.col("reference")).sort(-pl.col("error").abs())
    text = (
        "These errors are over three standard deviations of the other samples'. Check the reference value and the "
        "sample's name. They are still in the model and in its figures."
    )
    return Section(title, text, table=rows)


def _plain_pls(trained: Trained, names: pl.Series) -> Section:
    tuned, domain = trained.found.plain, trained.target.domain
    count, wavelengths = int(tuned.setting["components"]), trained.plain_wavelengths
    tried = np.arange(1, len(tuned.rmsecv) + 1) if len(tuned.rmsecv) > 1 else [count]
    tuning = [line(tried, tuned.rmsecv, mode="lines+markers")]
    tuning.append(points([count], [tuned.error], "chosen", marker={"size": 12}))
    return Section(
        f"The best plain PLS for {trained.target.name}",
        f"{tuned.predictor.description}. Wavelengths with a VIP above 1 matter most. Prediction flags a spectrum whose "
        f"T² in this model is over {domain.t2_limit:.4g}, or whose Q is over {domain.q_limit:.3g}; the last plot shows "
        "the training spectra, each while it was held out.",
        [
            figure(tuning, "Choosing the components", "Components", "Error while tuning", showlegend=False),
            curve(wavelengths, trained.plain.vip, "Variable importance in projection", "VIP", guide=1),
            curve(wavelengths, trained.plain.coefficients, "Coefficients of the pretreated spectrum", "Coefficient"),
            influence(trained.t2 / domain.t2_limit, trained.q / domain.q_limit, names),
        ],
    )
