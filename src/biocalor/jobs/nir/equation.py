"""``nir equation``: a linear calibration as an intercept and a coefficient per wavelength."""

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding
from biocalor.nir.calibration.model import Calibration, CalibrationSource, load_calibration
from biocalor.nir.calibration.target import Target
from biocalor.nir.pretreatment.steps import folded


@job
def equation(model: CalibrationSource) -> Result:
    """Export a PLS or PCR model as an intercept and a coefficient for each wavelength.

    Linear pretreatments are folded into the coefficients. SNV and MSC are not linear: x is then the spectrum after
    them, as the column applies_to says, and MSC's reference spectrum has its own column.
    """
    calibration = load_calibration(model)
    frame = pl.concat([_terms(calibration, target) for target in calibration.targets], how="diagonal")
    messages: list[str] = [
        Finding(f"{name} = intercept + the sum of coefficient × x over the wavelengths (nm), where x is {spectrum}.")
        for name, spectrum in frame.select("target", "applies_to").unique(maintain_order=True).iter_rows()
    ]
    messages.append(Caution("Compute with a saved table, which has every digit."))
    return Result(frame, messages, calibration.file.provenance)


def _terms(calibration: Calibration, target: Target) -> pl.DataFrame:
    if len(target.members) > 1 or len(target.members[0].duals):
        raise InputError(
            f"The model of {target.name} is not one linear regression, so it has no equation. Train one by pls or pcr."
        )
    member = target.members[0]
    steps = calibration.transfer + member.steps
    kept = max((place + 1 for place, step in enumerate(steps) if not step.is_linear), default=0)
    if kept and calibration.transfer:
        raise InputError(
            f"The model of {target.name} applies SNV or MSC after a transfer, so it has no equation in this "
            "instrument's spectra. Export the first instrument's model, or train with a linear pretreatment."
        )
    wavelengths = steps[kept - 1].wavelengths if kept else calibration.intake.wavelengths
    offset, coefficients = folded(steps[kept:], member.coefficients, len(wavelengths))
    slope = target.slope * member.weight
    frame = pl.DataFrame(
        {
            "target": target.name,
            "term": ["intercept", *(f"{wavelength:.10g}" for wavelength in wavelengths)],
            "coefficient": np.append(target.bias + slope * (member.intercept + offset), slope * coefficients),
            "applies_to": f"absorbance after {','.join(step.text for step in steps[:kept])}" if kept else "absorbance",
        }
    )
    if kept and steps[kept - 1].operation == "msc":
        return frame.with_columns(msc_reference=pl.Series([None, *steps[kept - 1].arrays["reference"].tolist()]))
    return frame
