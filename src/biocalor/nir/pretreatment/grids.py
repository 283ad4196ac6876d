"""Wavelength grids: their unit, and moving spectra from one to another."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.nir.pretreatment.steps import Step, linear_map
from biocalor.nir.spectra import Axis

MAX_BLANK_SHARE = 0.05
_SAME_POINT = 0.03
"""Of the distance to the next point. Wavelengths closer than this differ only by rounding."""


def axis_unit(positions: Array) -> Axis:
    """No near-infrared instrument reaches 3,500 nm, and every wavenumber range passes 3,500 cm-1."""
    return "cm-1" if positions.max() > 3500 else "nm"


def in_nanometres(positions: Array, axis: Axis, origin: str) -> tuple[Array, Indices]:
    """Ascending wavelengths, and the order of the stored points that gives them."""
    if len(positions) < 2 or not (np.isfinite(positions) & (positions > 0)).all():
        raise InputError(f"{origin}: a spectrum needs two or more wavelengths, all above zero.")
    wavelengths = 1e7 / positions if axis == "cm-1" else positions
    order = np.argsort(wavelengths, kind="stable")
    if (twice := np.flatnonzero(np.diff(wavelengths[order]) == 0)).size:
        raise InputError(
            f"{origin} has {positions[order[twice[0]]]:g} {axis} twice. Keep one of the two, or save each scan apart."
        )
    return wavelengths[order], order


def span(wavelengths: Array) -> str:
    return f"{wavelengths[0]:.6g} to {wavelengths[-1]:.6g} nm"


def _nearest(source: Array, target: Array) -> tuple[Indices, Indices, Mask]:
    """For each target: the source point before it, the nearest one, and whether that is the same point."""
    before = np.clip(np.searchsorted(source, target) - 1, 0, len(source) - 2)
    nearest = before + (source[before + 1] - target < target - source[before])
    steps = np.diff(source)
    closest_neighbour = np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf))
    return before, nearest, np.abs(source[nearest] - target) <= _SAME_POINT * closest_neighbour[nearest]


def covered(source: Array, target: Array) -> Mask:
    """The target wavelengths that lie among the source's: not past an end, nor in a gap."""
    before, nearest, same = _nearest(source, target)
    steps = np.diff(source)
    beside = np.minimum(steps[np.maximum(before - 1, 0)], steps[np.minimum(before + 1, len(steps) - 1)])
    bridged = (steps[before] <= 4 * beside) & (steps[before] <= max(25, 4 * np.median(np.diff(target))))
    inside = (source[0] <= target) & (target <= source[-1])
    return same | np.where(inside, bridged, np.abs(source[nearest] - target) <= np.minimum(steps[before] / 2, 5))


@dataclass(frozen=True)
class Regridding:
    """The way from one grid to another. ``used`` are the source points that matter."""

    used: Indices
    interpolation: Step | None
    """None where the target's points are among the source's."""

    @classmethod
    def between(cls, source: Array, target: Array) -> "Regridding":
        """Cubic through the four nearest points; linear where uneven steps would make a cubic overshoot."""
        before, nearest, same = _nearest(source, target)
        if same.all() and (np.diff(nearest) > 0).all():
            return cls(nearest, None)
        used = np.arange(max(before[0] - 1, 0), min(before[-1] + 3, len(source)))
        source, before = source[used], before - used[0]
        band, rows = min(4, len(source)), np.arange(len(target))
        starts = np.clip(before - 1, 0, len(source) - band)
        knots = source[starts[:, None] + np.arange(band)]
        place = np.clip(target, source[0], source[-1])
        weights = np.ones_like(knots)
        for own, other in zip(*np.nonzero(1 - np.eye(band)), strict=True):
            weights[:, own] *= (place - knots[:, other]) / (knots[:, own] - knots[:, other])
        linear = np.zeros_like(knots)
        linear[rows, before - starts + 1] = share = (place - source[before]) / (source[before + 1] - source[before])
        linear[rows, before - starts] = 1 - share
        steady = np.abs(weights).sum(axis=1, keepdims=True) < 1.8
        return cls(used, linear_map("resampling", target, np.where(steady, weights, linear), starts))


def fill_blanks(wavelengths: Array, values: Array, blank: Mask) -> None:
    """Replace each ``blank`` point by the line between its neighbours."""
    for row in np.flatnonzero(blank.any(axis=1) & ~blank.all(axis=1)):
        missing = blank[row]
        values[row, missing] = np.interp(wavelengths[missing], wavelengths[~missing], values[row, ~missing])
