"""What the severity models share: each reactor has coefficients of its own, and own runs tell which.

A model holds their mean over studies and how studies scatter around it. That scatter is the main part of an interval,
and own runs shrink it by Bayes' rule.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from biocalor.arrays import Array, Mask
from biocalor.learning.inputs import Ranges, column, count, take
from biocalor.learning.intervals import Interval
from biocalor.learning.model_file import ModelFile
from biocalor.torrefaction.domain import read_ranges, widened
from biocalor.torrefaction.feed import FEED_TERMS, Feed, feed_terms, gaps
from biocalor.torrefaction.own_runs import (
    DAMPING,
    OBSERVED,
    Likelihood,
    Noise,
    latent_covariances,
    observations,
    typicality,
)
from biocalor.torrefaction.quantities import ANALYSIS, OUTPUTS, Runs, quantity

SAME_FEED = 0.5
"""The distance between feeds' terms within which they count as deliveries of one feed."""
BLOCK_ROWS = 2048
"""Rows worked on at once: few enough to stay in the processor's cache."""
STEPS = 15


class Limit(NamedTuple):
    """An output must be at least, or at most, ``value``."""

    output: str
    value: float
    least: bool

    def __str__(self) -> str:
        words, unit = quantity(self.output).label, quantity(self.output).unit
        return f"{words} at {'least' if self.least else 'most'} {self.value:g}{unit if unit in '%' else ' ' + unit}"

    def margin(self, values: Array) -> Array:
        """By how much the values meet the limit; negative where they fail it."""
        return values - self.value if self.least else self.value - values


@dataclass(frozen=True)
class Plant:
    """The coefficients of one reactor, after ``runs`` runs on ``feeds`` (rows of FEED_TERMS)."""

    coefficients: Array
    covariance: Array
    feeds: Array
    runs: int
    conditions: Array = field(default_factory=lambda: np.empty((0, 2)))
    """The runs' temperatures and times. Files of biocalor 0.1 have none."""

    def likeness(self, feed: Feed) -> Array:
        """For each row, from 1 for a feed of the own runs to 0 for one unlike them all."""
        own = feed_terms(feed)
        squares = ((self.feeds**2).sum(1) - 2 * own @ self.feeds.T).min(1) + (own**2).sum(1)
        return np.exp(-np.maximum(squares, 0) / (2 * SAME_FEED**2))

    def knows(self, runs: Runs) -> Mask:
        """Whether each row's feed is more like a feed of the own runs than unlike it."""
        return np.concatenate([self.likeness(Feed.of(take(runs, rows))) for rows in blocks(runs)]) > 0.5


@dataclass(frozen=True, kw_only=True)
class SeverityModel(ABC):
    """``coefficients`` is terms by latents, and ``covariance`` is that of them flattened, in an unknown reactor."""

    coefficients: Array
    covariance: Array
    noise: Noise
    error_correlations: Array
    """Of a Gaussian copula for the errors of OUTPUTS."""
    ranges: Ranges
    plant: Plant | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """The manifest's ``description``, ``validation`` and ``provenance``."""

    KIND: ClassVar[str]
    LAYOUT: ClassVar[Mapping[str, Sequence[object]]]
    """What the arrays' axes stand for, among them ``terms`` and ``latents``."""
    SHAPES: ClassVar[Mapping[str, tuple[int, ...]]]
    """The subclass's own arrays."""
    TAIL: ClassVar[float]
    """Degrees of freedom of the scatter between reactors."""
    MOST_RUNS: ClassVar[float] = np.inf
    """What any number of own runs is worth together. A plant's log would else bend the model to its smallest misfit."""

    @abstractmethod
    def terms(self, runs: Runs) -> Array:
        """Rows by terms."""

    @abstractmethod
    def linearised(self, runs: Runs, latents: Array, names: Sequence[str]) -> tuple[Array, Array]:
        """Outputs on their scales at ``latents`` (rows by names), and their slopes (rows by names by latents)."""

    @abstractmethod
    def rising(self, coefficients: Array, covariance: Array) -> Array:
        """The likeliest flattened coefficients under which mass loss still rises with temperature and with time."""

    @abstractmethod
    def intervals(self, runs: Runs, errors: Runs, names: Sequence[str] = OUTPUTS) -> dict[str, Interval]:
        """As ``predict`` for one block of rows, with stand-ins for what the feed lacks."""

    @abstractmethod
    def chances(self, runs: Runs, errors: Runs, limits: Sequence[Limit]) -> Array:
        """Limits by rows: the chance that each is met."""

    def values(self, runs: Runs) -> dict[str, Array]:
        """The best estimates alone, for one block of rows."""
        return {name: interval.value for name, interval in self.intervals(runs, {}).items()}

    @property
    def reactor(self) -> Plant:
        """The user's reactor, or without own runs an unknown one."""
        return self.plant or Plant(self.coefficients, self.covariance, np.empty((0, len(FEED_TERMS))), 0)

    def predict(
        self, runs: Mapping[str, ArrayLike], errors: Mapping[str, ArrayLike] | None = None
    ) -> dict[str, Interval]:
        """Each of OUTPUTS for dry feeds and conditions given as numbers or arrays, by own name.

        A ``mass_yield`` is taken as measured. ``errors`` holds standard deviations of the feed's values, such as those
        of NIR predictions, and widens the intervals. An output is NaN where the feed lacks what it rests on.
        """
        errors = errors or {}
        given = [np.atleast_1d(np.asarray(values, dtype=float)) for values in (*runs.values(), *errors.values())]
        arrays = np.broadcast_arrays(*given)
        columns = dict(zip(runs, arrays, strict=False))
        deviations = dict(zip(errors, arrays[len(runs) :], strict=True))
        results = {name: np.empty((3, count(columns))) for name in OUTPUTS}
        for rows in blocks(columns):
            block = take(columns, rows)
            for name, interval in self.intervals(block, take(deviations, rows)).items():
                results[name][:, rows] = list(interval)
                results[name][:, rows] += gaps(block, name)
        weighed = column(columns, "mass_yield")
        np.copyto(results["mass_yield"], weighed, where=np.isfinite(weighed))
        return {name: Interval(*result) for name, result in results.items()}

    def with_runs(self, runs: Runs) -> Self:
        """The model corrected for the reactor that made ``runs``. Any one measurement of a run counts."""
        before, terms, scaled = self.reactor, self.terms(runs), observations(runs)
        shape, prior = before.coefficients.shape, before.coefficients.ravel()
        tightness, typical = np.linalg.inv(before.covariance).astype(float), 1.0
        current, weights = prior, np.ones_like(scaled)
        for _ in range(STEPS):
            latents = terms @ current.reshape(shape)
            expected, slopes = self.linearised(runs, latents, OBSERVED)
            likelihood = Likelihood(terms, latents, scaled - expected, slopes, self.noise, weights)
            matrix, right = (min(1, self.MOST_RUNS / len(terms)) * part for part in likelihood.normal_equations())
            covariance = np.linalg.inv(matrix + typical * tightness).astype(float)
            best = self.rising(covariance @ (right + typical * tightness @ prior), covariance)
            typical = min(1.0, typicality(best - prior, covariance, tightness, typical, self.TAIL))
            weights, _ = likelihood.reweigh(terms @ best.reshape(shape), latent_covariances(terms, covariance))
            current = current + DAMPING * (best - current)
        plant = Plant(
            current.reshape(shape),
            (covariance + covariance.T) / 2,
            np.unique(np.vstack([before.feeds, feed_terms(Feed.of(runs)).round(2)]), axis=0),
            before.runs + count(runs),
            np.vstack([before.conditions, np.column_stack([runs["temperature"], runs["time"]])]),
        )
        return replace(self, plant=plant, ranges=widened(self.ranges, runs))

    def to_file(self) -> ModelFile:
        inputs = [*ANALYSIS, "hhv", "temperature", "time"]
        manifest = {
            **self.details,
            "inputs": inputs,
            "targets": list(OUTPUTS),
            "units": {name: quantity(name).unit for name in (*inputs, *OUTPUTS)},
            "training_range": {name: list(ends) for name, ends in self.ranges.items()},
            "parameters": {"own_runs": self.reactor.runs, **self._layout()},
        }
        arrays = {
            name: getattr(self, name) for name in ("coefficients", "covariance", "error_correlations", *self.SHAPES)
        }
        arrays |= {"run_noise": self.noise.run, "analysis_noise": self.noise.analysis}
        if self.plant:
            parts = ("coefficients", "covariance", "feeds", "conditions")
            arrays |= {f"plant_{name}": getattr(self.plant, name) for name in parts}
        return ModelFile(self.KIND, manifest, arrays)

    @classmethod
    def _layout(cls) -> dict[str, list[object]]:
        return {name: list(axis) for name, axis in {**cls.LAYOUT, "observed": OBSERVED, "outputs": OUTPUTS}.items()}

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        parameters, stored = file.manifest["parameters"], {"plant_conditions": np.empty((0, 2)), **file.arrays}
        if any(parameters[name] != axis for name, axis in cls._layout().items()):
            raise ValueError("the arrays are laid out for other quantities")
        terms, latents, own_runs = len(cls.LAYOUT["terms"]), len(cls.LAYOUT["latents"]), int(parameters["own_runs"])
        shapes: dict[str, tuple[int, ...]] = {"coefficients": (terms, latents), "covariance": (terms * latents,) * 2}
        if own_runs:
            shapes |= {f"plant_{name}": shape for name, shape in shapes.items()}
            shapes["plant_feeds"] = max(len(stored["plant_feeds"]), 1), len(FEED_TERMS)
            shapes["plant_conditions"] = len(stored["plant_conditions"]), 2
        shapes |= {"run_noise": (latents, latents), "analysis_noise": (len(OBSERVED),)}
        shapes |= {"error_correlations": (len(OUTPUTS),) * 2, **cls.SHAPES}
        arrays = {name: stored[name].astype(float) for name in shapes}
        if any(array.shape != shapes[name] or not np.isfinite(array).all() for name, array in arrays.items()):
            raise ValueError("an array has the wrong shape or a gap")
        if arrays["analysis_noise"].min() <= 0 or (stored["plant_conditions"] <= 0).any():
            raise ValueError("a variance or a condition is not positive")
        for name in {"covariance", "run_noise", "error_correlations", "plant_covariance"} & arrays.keys():
            np.linalg.cholesky(arrays[name])  # its LinAlgError is a ValueError
        own = {name.removeprefix("plant_"): arrays.pop(name) for name in shapes if name.startswith("plant_")}
        return cls(
            noise=Noise(arrays.pop("run_noise"), arrays.pop("analysis_noise")),
            ranges=read_ranges(file.manifest["training_range"]),
            plant=Plant(runs=own_runs, **own) if own_runs else None,
            details={
                key: file.manifest[key] for key in ("description", "validation", "provenance") if key in file.manifest
            },
            **arrays,
        )


def blocks(runs: Runs) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, count(runs), BLOCK_ROWS)]
