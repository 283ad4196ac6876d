"""Pretreatments: how a recipe such as ``snv,d1:11`` is read, and how each of its steps is fitted."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.nir.pca import principal_axes
from biocalor.nir.pretreatment.steps import Step, linear_map

PRESETS = {"none": "", "m1": "", "m2": "msc,center", "m3": "center,osc", "m4": "d2,osc"}
ASD_SPLICES = (1000.0, 1800.0)
MAX_STEPS = 20
LEAST_POINTS_TO_DERIVE = 9


@dataclass(frozen=True)
class Training:
    """What a step may learn from: spectra after the steps before it, and the target."""

    text: str
    wavelengths: Array
    values: Array
    target: Array | None

    def refuse(self, reason: str) -> InputError:
        return InputError(f"Pretreatment {self.text}: {reason}")


def in_ranges(wavelengths: Array, ends: Sequence[float]) -> Mask:
    """The wavelengths within any of the ranges whose ``ends`` are given in pairs."""
    ranges = np.sort(np.reshape(ends, (-1, 2)))
    return np.logical_or.reduce((ranges[:, :1] <= wavelengths) & (wavelengths <= ranges[:, 1:]))


def crop(data: Training, *ends: float) -> Step:
    kept = np.flatnonzero(in_ranges(data.wavelengths, ends))
    if len(kept) < 2:
        raise data.refuse(f"the spectra run from {data.wavelengths[0]:g} to {data.wavelengths[-1]:g} nm.")
    return linear_map(data.text, data.wavelengths[kept], np.ones((len(kept), 1)), kept)


def binning(data: Training, width: float = 4) -> Step:
    """The mean of each ``width`` nm."""
    if not 0 < width < np.ptp(data.wavelengths):
        raise data.refuse("the width must be above 0 nm and below the range of the spectra.")
    bins = np.floor(np.abs(data.wavelengths - data.wavelengths[0]) / width + 1e-9)
    return bin_means(data.text, data.wavelengths, np.unique(bins, return_index=True)[1])


def bin_means(text: str, wavelengths: Array, firsts: Indices) -> Step:
    """The means of the runs of points that begin at ``firsts``."""
    sizes = np.diff(firsts, append=len(wavelengths))
    starts = np.minimum(firsts, len(wavelengths) - sizes.max())
    place = np.arange(sizes.max()) - (firsts - starts)[:, None]
    weights = ((place >= 0) & (place < sizes[:, None])) / sizes[:, None]
    return linear_map(text, np.add.reduceat(wavelengths, firsts) / sizes, weights, starts)


def savitzky_golay(data: Training, derivative: int, window: float, order: float) -> Step:
    """A local polynomial's value or derivative, per point. At each end the first whole window's polynomial is used."""
    points = len(data.wavelengths)
    if window % 2 != 1 or order % 1 or not derivative <= order < min(window, 10):
        raise data.refuse(f"the window must be odd, and the order at least {derivative} and below the window and 10.")
    if window > points:
        raise data.refuse(f"the window of {window:g} points is wider than the spectra, which have {points}.")
    return _filter(data.text, data.wavelengths.astype(float).tobytes(), derivative, int(window), int(order))


@lru_cache(maxsize=32)
def _filter(text: str, grid: bytes, derivative: int, window: int, order: int) -> Step:
    """Kept, since every fold of a search asks for the same few."""
    wavelengths, half = np.frombuffer(grid), window // 2
    points = len(wavelengths)
    powers = np.arange(order + 1)
    place = np.arange(-half, half + 1)[:, None] / max(half, 1)
    factors = np.array([math.perm(power, derivative) for power in powers]) / max(half, 1) ** derivative
    filters = (factors * place ** np.maximum(powers - derivative, 0)) @ np.linalg.pinv(place**powers)
    first, after = _stretches(wavelengths, window)
    starts = np.clip(np.arange(points) - half, first, after - window)
    return linear_map(text, wavelengths, filters[np.arange(points) - starts], starts)


def _stretches(wavelengths: Array, least: int) -> tuple[Indices, Indices]:
    """Where each point's stretch starts and stops. Gaps end a stretch, unless it would have under ``least`` points."""
    steps, edges = np.abs(np.diff(wavelengths)), [0]
    for gap in np.flatnonzero(steps[1:-1] > 4 * np.maximum(steps[:-2], steps[2:])) + 2:
        if edges[-1] + least <= gap <= len(wavelengths) - least:
            edges.append(int(gap))
    ends = np.array([*edges, len(wavelengths)])
    return ends[:-1].repeat(np.diff(ends)), ends[1:].repeat(np.diff(ends))


def difference(data: Training) -> Step:
    middles = (data.wavelengths[1:] + data.wavelengths[:-1]) / 2
    if len(middles) < 2:
        raise data.refuse("too few points are left.")
    return linear_map(data.text, middles, np.tile([-1.0, 1.0], (len(middles), 1)), np.arange(len(middles)))


def center(data: Training) -> Step:
    arrays = {"centre": data.values.mean(axis=0), "factor": np.ones(len(data.wavelengths))}
    return Step("scale", data.text, data.wavelengths, arrays)


def autoscale(data: Training) -> Step:
    centre = data.values.mean(axis=0)
    spread = np.sqrt(((data.values - centre) ** 2).sum(axis=0) / max(len(data.values) - 1, 1))
    factor = 1 / np.where(spread > 1e-12 * np.abs(data.values).max(), spread, np.inf)
    return Step("scale", data.text, data.wavelengths, {"centre": centre, "factor": factor})


def snv(data: Training) -> Step:
    return Step("snv", data.text, data.wavelengths)


def msc(data: Training) -> Step:
    return Step("msc", data.text, data.wavelengths, {"reference": data.values.mean(axis=0)})


def detrend(data: Training, degree: float = 2) -> Step:
    """Each spectrum less its least-squares polynomial in wavelength."""
    if degree % 1 or degree >= min(len(data.wavelengths), 10):
        raise data.refuse("the degree must be a whole number below 10 and below the number of points.")
    place = (data.wavelengths - data.wavelengths.mean()) / (np.ptp(data.wavelengths) or 1)
    basis = np.linalg.qr(np.vander(place, int(degree) + 1))[0].T
    return _projection(data, basis, basis)


def splice(data: Training, *joins: float) -> Step:
    """Remove the jump after each wavelength where one detector ends. The second detector keeps its level."""
    wavelengths = data.wavelengths
    inside = [join for join in sorted(set(joins or ASD_SPLICES)) if wavelengths[0] <= join < wavelengths[-1]]
    if not inside or len(inside) < len(set(joins)):
        raise data.refuse(f"name joins between {wavelengths[0]:g} and {wavelengths[-1]:g} nm, as in splice:1000:1800.")
    jumps, shifts = np.zeros((2, len(inside), len(wavelengths)))
    for index, join in enumerate(inside):
        after = int(np.searchsorted(wavelengths, join, side="right"))
        near = slice(max(after - 5, 0), after + 5)
        beyond = wavelengths > join
        line_and_jump = np.column_stack([beyond[near], np.vander(wavelengths[near] - join, 2)])
        jumps[index, near] = np.linalg.pinv(line_and_jump)[0]
        shifts[index] = beyond - float(index == 0)
    return _projection(data, jumps, shifts)


def osc(data: Training, components: float = 1) -> Step:
    """Orthogonal signal correction (Fearn 2000): centre, then remove the largest variation unrelated to the target."""
    if data.target is None:
        raise data.refuse("it needs a target, so it cannot be used here.")
    if components % 1 or components < 1:
        raise data.refuse("the number of components must be a whole number from 1.")
    centred = data.values - (centre := data.values.mean(axis=0))
    related = centred.T @ (data.target - data.target.mean())
    related /= np.linalg.norm(related) or 1
    unrelated = centred - np.outer(centred @ related, related)
    weights = principal_axes(unrelated, int(components), total=np.vdot(centred, centred))
    scores = centred @ weights.T
    return _projection(data, weights, (scores / (scores**2).sum(axis=0)).T @ centred, centre)


def _projection(data: Training, weights: Array, loadings: Array, centre: Array | None = None) -> Step:
    centre = np.zeros(len(data.wavelengths)) if centre is None else centre
    return Step("project", data.text, data.wavelengths, {"centre": centre, "weights": weights, "loadings": loadings})


@dataclass(frozen=True)
class Kind:
    fit: Callable[..., Step]
    usage: str
    numbers: range
    learns: bool = False


KINDS = {
    "crop": Kind(crop, "crop:FROM-TO:FROM-TO", range(2, 41, 2)),
    "bin": Kind(binning, "bin:NM", range(2)),
    "splice": Kind(splice, "splice:NM:NM", range(9)),
    "center": Kind(center, "center", range(1), learns=True),
    "autoscale": Kind(autoscale, "autoscale", range(1), learns=True),
    "snv": Kind(snv, "snv", range(1)),
    "msc": Kind(msc, "msc", range(1), learns=True),
    "detrend": Kind(detrend, "detrend:DEGREE", range(2)),
    "smooth": Kind(lambda data, window=11, order=2: savitzky_golay(data, 0, window, order), "smooth:POINTS", range(3)),
    "d1": Kind(lambda data, window=11, order=2: savitzky_golay(data, 1, window, order), "d1:POINTS", range(3)),
    "d2": Kind(lambda data, window=15, order=2: savitzky_golay(data, 2, window, order), "d2:POINTS", range(3)),
    "difference": Kind(difference, "difference", range(1)),
    "osc": Kind(osc, "osc:COMPONENTS", range(2), learns=True),
}
_SPELLINGS = {"centre": "center", "sg1": "d1", "sg2": "d2", "savgol": "smooth", **PRESETS}


@dataclass(frozen=True)
class Recipe:
    """Pretreatment steps in order, not yet fitted.

    >>> str(Recipe.parse("M4")), str(Recipe.parse("SNV + d1:21")), str(Recipe.parse("M1"))
    ('d2,osc', 'snv,d1:21', 'none')
    """

    steps: tuple[tuple[str, tuple[float, ...]], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Recipe":
        expanded = re.sub(r"[a-z]\w*", lambda word: _SPELLINGS.get(word[0], word[0]), text.lower())
        expanded = re.sub(r"(?<=\d)\s*[,+]\s*(?=\d+[\d.]*-\d)", ":", expanded)  # crop:1100-1350,1450-1800
        steps = []
        for token in re.findall(r"[^\s,+]+", expanded):
            name, *numbers = re.split(r"[:-]", token)
            if name not in KINDS:
                raise InputError(
                    f"There is no pretreatment {token!r}. Join any of these with commas: none, M1, M2, M3, M4, "
                    f"{', '.join(kind.usage for kind in KINDS.values())}."
                )
            if len(numbers) not in KINDS[name].numbers or not all(re.fullmatch(r"\d{1,6}(\.\d+)?", n) for n in numbers):
                raise InputError(f"Pretreatment {token!r} is not understood. Write it as {KINDS[name].usage}.")
            steps.append((name, tuple(map(float, numbers))))
        if len(steps) > MAX_STEPS:
            raise InputError(f"A pretreatment has at most {MAX_STEPS} steps.")
        return cls(tuple(steps))

    def __str__(self) -> str:
        return ",".join(_spell(*step) for step in self.steps) or "none"

    def __add__(self, other: "Recipe") -> "Recipe":
        return Recipe(self.steps + other.steps)

    def split(self) -> tuple["Recipe", "Recipe"]:
        """The leading steps that learn nothing from the spectra, and the rest, which each fold must fit afresh."""
        first = next((index for index, (name, _) in enumerate(self.steps) if KINDS[name].learns), len(self.steps))
        return Recipe(self.steps[:first]), Recipe(self.steps[first:])

    def fit(self, wavelengths: Array, values: Array, target: Array | None = None) -> tuple[tuple[Step, ...], Array]:
        """The fitted steps, and ``values`` after them."""
        fitted = []
        for name, numbers in self.steps:
            fitted.append(
                step := KINDS[name].fit(Training(_spell(name, numbers), wavelengths, values, target), *numbers)
            )
            wavelengths, values = step.wavelengths, step(values)
        return tuple(fitted), values


def _spell(name: str, numbers: tuple[float, ...]) -> str:
    spelled = [f"{number:g}" for number in numbers]
    if name == "crop":
        spelled = [f"{low}-{high}" for low, high in zip(spelled[::2], spelled[1::2], strict=True)]
    return ":".join([name, *spelled])


def window_for(points: int, usual: int) -> int:
    """A derivative's window, widened for dense spectra and narrowed for short ones."""
    return min(max(usual, usual * points // 750), points // 3) | 1


def usual_recipes(points: int) -> list[Recipe]:
    """The six pretreatments that an expert tries first."""
    if points < LEAST_POINTS_TO_DERIVE:
        return [Recipe()]
    first, second = window_for(points, 11), window_for(points, 15)
    texts = ["none", "snv", f"d1:{first}", f"d2:{second}", f"snv,d1:{first}", f"d2:{second},snv"]
    return [Recipe.parse(text) for text in texts]
