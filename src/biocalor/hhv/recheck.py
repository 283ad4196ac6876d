"""Measured values that the model doubts, and the slips of basis or unit that would explain them."""

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.fuel.arithmetic import EVAPORATION
from biocalor.fuel.quantities import ENERGY_UNITS
from biocalor.fuel.reading import Fuels
from biocalor.hhv.values import HeatingValues

_UNITS = ("MJ/kg", "kWh/kg", "kcal/kg", "Btu/lb")
_UNIT_SIZES = {unit: ENERGY_UNITS[unit] * (1000 if ENERGY_UNITS[unit] < 0.01 else 1) for unit in _UNITS}
"""Without the powers of a thousand, which the reader tells from a value's size."""


def recheck(fuels: Fuels, measured: Array, values: HeatingValues) -> Mask:
    """The rows whose dry gross value is outside the 99% interval. Their notes say so, and name the likeliest slips."""
    estimate = values.estimate
    value, low, high = estimate.interval

    def margins_off(gross: Array, rows: slice | Mask = slice(None)) -> Array:
        off = gross - value[rows]
        return np.abs(off) / np.where(off > 0, (high - value)[rows], np.maximum(value - low, 1e-9)[rows])

    off = margins_off(measured)
    suspect = off > estimate.recheck_ratio
    fuels.notes.warn(
        suspect,
        "Recheck: the measured gross value, {} MJ/kg dry, is outside the 99% interval around the predicted {}.",
        measured,
        value,
    )
    if not (doubted := off > 1).any():
        return suspect
    slips = _slips(fuels, measured, values.latent, doubted)
    misses = np.nan_to_num([margins_off(mended, doubted) for mended in slips.values()], nan=np.inf)
    second, explained = np.sort(misses, axis=0)[1], np.zeros(len(value), dtype=bool)
    for (slip, mended), miss in zip(slips.items(), misses, strict=True):
        fits, gross = np.zeros(len(value), dtype=bool), np.full(len(value), np.nan)
        gross[doubted] = mended
        # One sound value in ten is outside the 90% interval, so there only the commonest slip is named.
        fits[doubted] = (miss <= second) & (miss <= np.where(suspect[doubted], 1, 0.5 if slip == "as received" else 0))
        fuels.notes.inform(fits, f"The measured value would fit if it were {slip}: {{}} MJ/kg gross, dry.", gross)
        explained |= fits
    fuels.notes.inform(suspect & ~explained, "No slip of basis or unit explains it; check the bomb and the analysis.")
    return suspect


def _slips(fuels: Fuels, measured: Array, latent: Array, rows: Mask) -> dict[str, Array]:
    """What the dry gross value is, if the measured one is not what it was taken for."""
    measured, latent, moisture = measured[rows], latent[rows], fuels.moisture[rows]
    dry_share = 1 - moisture / 100
    slips = {
        "as received": measured / dry_share,
        "air-dried": measured / (1 - fuels.moisture_ad[rows] / 100),
        "dry and ash-free": measured * (1 - fuels.dry["ash"][rows] / 100),
        "dry already, and not as received": measured * dry_share,
        "a net value": measured + latent,
        "a net value as received": (measured + EVAPORATION * moisture) / dry_share + latent,
    }
    written = fuels.meanings[header].unit if (header := fuels.header("hhv")) else None
    taken = [written] if written in _UNITS else ["MJ/kg"] if written else _UNITS
    for read, meant in ((read, meant) for read in taken for meant in _UNITS if read != meant):
        if written or "MJ/kg" in (read, meant):
            slips[f"in {meant}, not {read}"] = measured * _UNIT_SIZES[meant] / _UNIT_SIZES[read]
    return slips
