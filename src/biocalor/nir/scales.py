"""Telling absorbance from reflectance, and a model's record of the spectra that it expects."""

from dataclasses import dataclass, field

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.messages import Guess
from biocalor.nir.spectra import Scale

SCALES: dict[Scale, str] = {
    "absorbance": "absorbance",
    "reflectance": "reflectance as a fraction",
    "percent": "reflectance in percent",
}
# Bands of water and of O-H and C-H bonds, each between two places where natural materials absorb less [nm].
_BANDS = [(880, 975, 1045), (1120, 1200, 1290), (1320, 1430, 1620), (1850, 1930, 2020)]
MOST_ABSORBANCE = 8
"""No detector measures a hundred-millionth of the light."""
_MOST_PERCENT = 150
"""A glossy sample can be brighter than the white reference, but not by more."""
_PROBES = 64
"""Points enough to show a spectrum's level and shape."""


def to_absorbance(values: Array, scale: Scale) -> Array:
    """``log10(1 / reflectance)``; NaN where reflectance is not above zero.

    >>> to_absorbance(np.array([10.0, 1.0, 0.0]), "percent").tolist()
    [1.0, 2.0, nan]
    """
    if scale == "absorbance":
        return values
    return 2.0 * (scale == "percent") - np.log10(np.where(values > 0, values, np.nan))


def detect_scale(wavelengths: Array, values: Array) -> tuple[Scale, str]:
    """The scale that the values show, and the evidence. ``wavelengths`` ascend."""
    some = values[:: max(len(values) // 200, 1)]
    known = np.isfinite(some).sum(axis=0)
    typical = np.take_along_axis(np.sort(some, axis=0), np.maximum(known[None] - 1, 0) // 2, axis=0)[0]  # the median
    wavelengths, typical = wavelengths[np.isfinite(typical)], typical[np.isfinite(typical)]
    if not len(typical):
        return "absorbance", "there are no values"
    low, middle, high = np.percentile(typical, [15, 50, 85])  # a spectrum's ends are often noise
    if MOST_ABSORBANCE < middle < _MOST_PERCENT:
        return "percent", Guess("the values are too high for absorbance")
    if low <= 0 or middle >= _MOST_PERCENT:
        return "absorbance", "the values cannot be reflectance"
    covered = [band for band in _BANDS if wavelengths[0] <= band[0] and band[2] <= wavelengths[-1]]
    rises = np.array([_rise(band, wavelengths, typical) for band in covered])
    if rises.sum() < -0.7 * np.abs(rises).sum() - 0.005 * middle:
        return "reflectance" if high <= 1.3 else "percent", Guess("the values dip at the absorption bands")
    return "absorbance", "the values rise at the absorption bands" if rises.sum() > 0 else Guess(
        "nothing shows otherwise"
    )


def _rise(band: tuple[int, int, int], wavelengths: Array, spectrum: Array) -> float:
    """How far a band's middle stands above the line between its sides."""
    heights = np.interp(band, wavelengths, spectrum)
    return float(heights[1] - np.interp(band[1], band[::2], heights[::2]))


@dataclass(frozen=True, eq=False)
class Intake:
    """The grid and the scale on which a model takes spectra, and the look of those that it has seen."""

    wavelengths: Array = field(repr=False)
    scale: Scale
    mean: Array = field(repr=False)
    least_correlation: float
    levels: tuple[float, float]
    """The range of the spectra's mean absorbance; ``sizes`` is that of their root mean square."""
    sizes: tuple[float, float]

    @classmethod
    def of(cls, wavelengths: Array, absorbance: Array, scale: Scale) -> "Intake":
        mean = absorbance.mean(axis=0)
        correlation, level, size = _look(_probes(absorbance), _probes(mean))
        ranges = [(float(figure.min()), float(figure.max())) for figure in (level, size)]
        return cls(wavelengths, scale, mean, float(correlation.min()), *ranges)

    def other_scales(self, stored: Array, scale: Scale) -> dict[Scale, Mask]:
        """For each other scale, the spectra that look like the model's on it and not on ``scale``."""
        probes = _probes(stored)
        odd = ~self._fits(to_absorbance(probes, scale))
        found = {name: odd.copy() for name in SCALES if name != scale}
        for name, rows in found.items():
            rows[odd] = self._fits(to_absorbance(probes[odd], name))
        return found

    def out_of_size(self, absorbance: Array) -> Mask:
        """Spectra over ten times larger or smaller than any that the model has seen, as absorbance or as light."""
        _, level, size = _look(_probes(absorbance), _probes(self.mean))
        too_bright = level < min(self.levels[0], 0) - max(1, self.sizes[1])
        return (size > 10 * self.sizes[1]) | (size < self.sizes[0] / 10) | too_bright

    def unusual_level(self, absorbance: Array) -> Mask:
        return self._beyond(_probes(absorbance).mean(axis=1), max(np.ptp(self.levels) / 2, self.sizes[1] / 50))

    def _fits(self, probes: Array) -> Mask:
        correlation, level, _ = _look(probes, _probes(self.mean))
        margin = min(max(np.ptp(self.levels), self.sizes[1] / 4), max(1, self.sizes[1] / 8))
        return (correlation > self.least_correlation - 0.1) & np.isfinite(level) & ~self._beyond(level, margin)

    def _beyond(self, level: Array, margin: float) -> Mask:
        return (level < self.levels[0] - margin) | (level > self.levels[1] + margin)


def _probes(values: Array) -> Array:
    return np.ascontiguousarray(values[..., :: max(values.shape[-1] // _PROBES, 1)])


def _look(values: Array, mean: Array) -> tuple[Array, Array, Array]:
    """Each spectrum's correlation with ``mean``, its level and its size."""
    level = values.mean(axis=1)
    centred, shape = values - level[:, None], mean - mean.mean()
    correlation = centred @ shape / np.maximum(np.sqrt(np.vecdot(centred, centred) * (shape @ shape)), 1e-300)
    return correlation, level, np.sqrt(np.vecdot(values, values) / values.shape[1])


def typical_level(values: Array) -> Array:
    """Each spectrum's median, from a few of its points."""
    probes = np.sort(values[:, :: max(values.shape[1] // 15, 1)], axis=1)
    return probes[:, probes.shape[1] // 2]
