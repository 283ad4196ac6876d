"""``nir equation``: a linear calibration as an intercept and a coefficient per wavelength."""

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.nir.calibration import Calibration, CalibrationSource, Target, load_calibration
from biocalor.nir.steps import Step, apply_steps
from biocalor.workflow import Result, Workflow

_UNIT_SPECTRA_AT_ONCE = 512


@Workflow
def equation(model: CalibrationSource) -> Result:
    """Each target as ``intercept + sum(coefficient * x)``, where x is absorbance.

    Linear pretreatments are folded into the coefficients. SNV and MSC are not linear: x is then the spectrum after
    them, as the column ``applies_to`` says, and MSC's reference spectrum has its own column.
    """
    calibration = load_calibration(model)
    frame = pl.concat([_terms(calibration, target) for target in calibration.targets], how="diagonal")
    messages = [
        f"{name} = intercept + the sum of coefficient × x over the wavelengths (nm), where x is {spectrum}."
        for name, spectrum in frame.select("target", "applies_to").unique(maintain_order=True).iter_rows()
    ]
    messages.append("A printed table is rounded too far to compute with; a saved one has every digit.")
    return Result("nir equation", frame, messages, calibration.file.provenance)


def _terms(calibration: Calibration, target: Target) -> pl.DataFrame:
    if len(target.members) > 1 or len(target.members[0].duals):
        raise InputError(
            f"The model of {target.name} is not one linear regression, so it has no equation. Train with --method pls "
            "or --method pcr."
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
            "applies_to": "absorbance" + f" after {','.join(step.text for step in steps[:kept])}" * bool(kept),
        }
    )
    if kept and steps[kept - 1].operation == "msc":
        return frame.with_columns(msc_reference=pl.Series([None, *steps[kept - 1].arrays["reference"].tolist()]))
    return frame


def folded(steps: tuple[Step, ...], coefficients: Array, points: int) -> tuple[float, Array]:
    """The response of linear ``steps`` and ``coefficients`` to a spectrum of zeros, and to each point on its own."""
    zero = apply_steps(steps, np.zeros((1, points)))
    responses = [
        (apply_steps(steps, np.eye(min(_UNIT_SPECTRA_AT_ONCE, points - first), points, first)) - zero) @ coefficients
        for first in range(0, points, _UNIT_SPECTRA_AT_ONCE)
    ]
    return float(zero[0] @ coefficients), np.concatenate(responses)
