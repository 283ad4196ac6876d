"""``nir explain``: what a calibration looks at, and which training samples shape it."""

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding
from biocalor.nir.calibration.diagnostics import band_weights, sensitivities
from biocalor.nir.calibration.model import Calibration, CalibrationSource, load_calibration
from biocalor.nir.calibration.target import Target, TrainingSet
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.regression.pls import fit_pls


@job
def explain(model: CalibrationSource) -> Result:
    """Coefficients, VIP, band weights and loadings by wavelength, and each training sample's leverage and residual.

    The coefficient is the model's own change for a unit of absorbance, at the mean spectrum. VIP, loadings, scores and
    leverage are those of the best plain PLS, after its pretreatment. The table of samples is a second sheet.
    """
    calibration = load_calibration(model)
    coefficients = sensitivities(calibration)
    frames = [_by_wavelength(calibration, target, coefficients[target.name]) for target in calibration.targets]
    messages: list[str] = [Finding(f"{target.name} is {target.method}.") for target in calibration.targets]
    tables = {}
    if known := calibration.training:
        tables["samples"] = pl.concat([_by_sample(known, target) for target in calibration.targets], how="diagonal")
    else:
        messages.append(Caution("This model file does not hold its training spectra, so it has no VIP or leverage."))
    frame = pl.concat(frames, how="diagonal")
    shown = [name for name in frame.columns if not name.startswith("loading")]
    return Result(frame, messages, calibration.file.provenance, tables=tables, shown=shown)


def _by_wavelength(calibration: Calibration, target: Target, coefficients: Array) -> pl.DataFrame:
    wavelengths, domain = calibration.intake.wavelengths, target.domain
    steps = calibration.transfer + domain.steps
    treated_at = steps[-1].wavelengths if steps else wavelengths

    def on_grid(values: Array) -> Array:
        return np.interp(wavelengths, treated_at, values, np.nan, np.nan)

    columns = {"wavelength": wavelengths, "coefficient": coefficients}
    if known := calibration.training:
        own = known.targets[target.name]
        values = known.values[own.rows].astype(float)
        columns["vip"] = on_grid(fit_pls(apply_steps(domain.steps, values), own.reference, len(domain.loadings)).vip)
        if (weights := band_weights(target, wavelengths, values)) is not None:
            columns["band_weight"] = weights
    columns |= {f"loading_{place}": on_grid(row / np.linalg.norm(row)) for place, row in enumerate(domain.loadings, 1)}
    return pl.DataFrame({"target": target.name, **columns}, nan_to_null=True)


def _by_sample(known: TrainingSet, target: Target) -> pl.DataFrame:
    """Leverage and scores are from the whole fit; the rest is from the fold that left the sample out."""
    own, domain = known.targets[target.name], target.domain
    scores = (apply_steps(domain.steps, known.values[own.rows].astype(float)) - domain.centre) @ domain.rotations.T
    columns = {
        "sample": pl.Series(known.names, dtype=pl.String).gather(own.rows),
        "reference": own.reference,
        "predicted": own.predicted,
        "residual": own.predicted - own.reference,
        "leverage": 1 / len(scores) + np.vecdot(scores, scores) / (len(scores) - 1),
        "t2_ratio": own.t2 / domain.t2_limit,
        "q_ratio": own.q / domain.q_limit,
        **{f"score_{place}": column for place, column in enumerate(scores.T, 1)},
    }
    return pl.DataFrame({"target": target.name, **columns}).sort("sample", maintain_order=True)
