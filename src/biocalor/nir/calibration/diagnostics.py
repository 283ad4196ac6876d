"""What a calibration looks at: its response to each wavelength, and the bands that its processes weigh most."""

from collections import defaultdict

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.calibration.model import Calibration
from biocalor.nir.calibration.target import Target
from biocalor.nir.regression.predictor import Pretreated

_NUDGE = 1e-4
"""Of the mean spectrum's standard deviation."""
_AT_ONCE = 256


def sensitivities(calibration: Calibration) -> dict[str, Array]:
    """Each target's change per unit of absorbance at each point of the mean spectrum: its coefficients, if linear."""
    mean = calibration.intake.mean
    nudge, found = _NUDGE * (mean.std() or 1), defaultdict(list)
    for first in range(0, len(mean), _AT_ONCE):
        shifts = nudge * np.eye(min(_AT_ONCE, len(mean) - first), len(mean), first)
        up, down = calibration.predict(mean + shifts), calibration.predict(mean - shifts)
        for name in up:
            found[name].append((up[name].value - down[name].value) / (2 * nudge))
    return {name: np.concatenate(parts) for name, parts in found.items()}


def band_weights(target: Target, wavelengths: Array, values: Array) -> Array | None:
    """Each wavelength's share in the distances between ``values``, over all processes. They average 1."""
    spectra, total = Pretreated(values), np.zeros(len(wavelengths))
    for member in target.members:
        if member.description.startswith("Gaussian"):
            shares = np.interp(wavelengths, member.steps[-1].wavelengths, spectra.after(member.steps).var(axis=0))
            total += member.weight * shares / shares.mean()
    return total / total.mean() if total.any() else None
