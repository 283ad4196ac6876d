"""The default model: severity drives mass loss, and mass loss drives the product.

Every reactor has coefficients of its own. The model holds their mean over studies and how studies scatter around it;
that scatter is the main part of an interval, and own runs shrink it by Bayes' rule.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from biocalor.arrays import Array, Mask
from biocalor.learning.inputs import Ranges, column, count, take
from biocalor.learning.intervals import LEVEL, Interval
from biocalor.learning.model_file import ModelFile
from biocalor.torrefaction.default.chemistry import Feed, gaps, product
from biocalor.torrefaction.default.likelihood import ALL_OBSERVED, SHAPE, SIZE, Noise, latent_covariances, update
from biocalor.torrefaction.default.severity import (
    FEED_TERMS,
    LATENTS,
    TERMS,
    feed_terms,
    from_scale,
    linearise,
    severity_of,
    terms,
    to_scale,
)
from biocalor.torrefaction.domain import read_ranges, widened
from biocalor.torrefaction.quantities import ANALYSIS, LABELS, OUTPUTS, Runs

SEVERITY_KIND = "torrefaction-severity"
CHANCES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, LEVEL, 0.95, 0.98)
"""The levels at which the sizes of errors on unseen studies are kept."""
NORMAL_SIZES = np.array([0.0, 0.126, 0.253, 0.385, 0.524, 0.674, 0.842, 1.036, 1.282, 1.44, 1.645, 1.96, 2.326])
"""The same sizes for a standard normal error."""
CASES = ("yield unknown", "yield measured")
REACTOR_SHARE = 0.6
"""The part of a correction that carries over to an unrelated feed in the same reactor."""
SAME_FEED = 0.5
"""The distance between feeds' terms within which they count as deliveries of one feed."""
BLOCK_ROWS = 2048
"""Rows worked on at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Plant:
    """The coefficients of one reactor, after ``runs`` runs on ``feeds`` (rows of the feeds' TERMS)."""

    coefficients: Array
    covariance: Array
    feeds: Array
    runs: int

    def kinship(self, feed: Feed) -> Array:
        """How much of the correction carries over to each row: all for the runs' own feed, the reactor's part else."""
        own = feed_terms(feed)
        squares = ((self.feeds**2).sum(1) - 2 * own @ self.feeds.T).min(1) + (own**2).sum(1)
        return REACTOR_SHARE + (1 - REACTOR_SHARE) * np.exp(-np.maximum(squares, 0) / (2 * SAME_FEED**2))

    def knows(self, runs: Runs) -> Mask:
        """Whether each row's feed is more like a feed of the own runs than unlike it."""
        kinships = [self.kinship(Feed.of(take(runs, rows))) for rows in _blocks(runs)]
        return np.concatenate(kinships) > (1 + REACTOR_SHARE) / 2


@dataclass(frozen=True)
class Forecast:
    """A block of predictions before calibration. The first three fields are OUTPUTS by rows.

    ``variances`` are those that the latents give the scaled outputs in a new reactor, and ``doubt_left`` is the share
    of them that own runs leave.
    """

    values: Array
    variances: Array
    doubt_left: Array
    feed: Feed
    latents: Array
    weighed: Mask

    def feed_variances(self, runs: Runs, errors: Runs) -> Array:
        """What independent errors in the feed's values add to the variances of the scaled outputs."""
        total = np.zeros_like(self.values)
        loss = (1 - self.values[0] / 100) / self.feed.organic
        for name, deviation in errors.items():
            if not (deviation > 0).any():
                continue
            moved = Feed.of({**runs, name: column(runs, name) + np.nan_to_num(deviation)})
            outputs = product(moved, loss, self.latents.T[1:])
            for variance, output, values in zip(total, OUTPUTS, self.values, strict=True):
                variance += (to_scale(output, outputs[output]) - to_scale(output, values)) ** 2
        return total


@dataclass(frozen=True)
class SeverityModel:
    """``coefficients`` is TERMS by LATENTS.

    For each of CASES and OUTPUTS, ``floors`` is the variance that the latents leave unexplained, and ``sizes`` holds
    the standardised error that is not exceeded with each of CHANCES. Own runs scale that size by the share of
    the doubt that they leave, raised to ``powers``.
    """

    coefficients: Array
    covariance: Array
    noise: Noise
    floors: Array
    sizes: Array
    powers: Array
    error_correlations: Array
    ranges: Ranges
    plant: Plant | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """The manifest's ``description``, ``validation`` and ``provenance``."""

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
        results = [np.empty((3, count(columns))) for _ in OUTPUTS]
        for rows in _blocks(columns):
            block = take(columns, rows)
            forecast = self.forecast(block)
            [widths] = self.half_widths(forecast, forecast.feed_variances(block, take(deviations, rows)))
            for name, result, values, width in zip(OUTPUTS, results, forecast.values, widths, strict=True):
                scaled, values = to_scale(name, values), values + gaps(block, name)
                result[0, rows] = values
                result[1, rows] = np.minimum(from_scale(name, scaled - width), values)
                result[2, rows] = np.maximum(from_scale(name, scaled + width), values)
            np.copyto(results[0][:, rows], column(block, "mass_yield"), where=forecast.weighed)
        return {name: Interval(*result) for name, result in zip(OUTPUTS, results, strict=True)}

    def forecast(self, runs: Runs) -> Forecast:
        feed = Feed.of(runs)
        run_terms = terms(feed, runs)
        latents = run_terms @ self.coefficients
        covariances = [latent_covariances(run_terms, self.covariance) + self.noise.run]
        kinship = np.zeros(len(latents))
        if self.plant:
            kinship = self.plant.kinship(feed)
            latents += kinship[:, None] * (run_terms @ self.plant.coefficients - latents)
            covariances.append(latent_covariances(run_terms, self.plant.covariance) + self.noise.run)
        known_loss = np.clip((1 - column(runs, "mass_yield") / 100) / feed.organic, 0, 0.999)
        weighed = np.isfinite(known_loss)
        for covariance in covariances:
            with_severity = covariance[weighed, 0]
            gain = with_severity / with_severity[:, :1]
            covariance[weighed] -= gain[:, :, None] * with_severity[:, None, :]
        latents[weighed] += gain * (severity_of(known_loss[weighed]) - latents[weighed, 0])[:, None]
        values, slopes = linearise(feed, runs["temperature"], latents, OUTPUTS, known_loss)
        variances = [np.abs(np.einsum("rok,rok->or", slopes @ covariance, slopes)) + 1e-9 for covariance in covariances]
        doubt_left = 1 - kinship**2 * np.maximum(1 - variances[-1] / variances[0], 0)
        return Forecast(values, variances[0], doubt_left, feed, latents, weighed)

    def half_widths(self, forecast: Forecast, feed_variances: Array, chances: Sequence[float] = (LEVEL,)) -> Array:
        """What the scaled outputs' errors stay within: ``chances`` (some of CHANCES) by OUTPUTS by rows."""
        places, cases = [CHANCES.index(chance) for chance in chances], forecast.weighed.astype(np.intp)
        sizes, powers = (table[:, :, places].T[:, :, cases] for table in (self.sizes, self.powers))
        squares = (sizes * forecast.doubt_left**powers) ** 2 * (forecast.variances + self.floors.T[:, cases])
        return np.sqrt(squares + NORMAL_SIZES[places, None, None] ** 2 * feed_variances)

    def with_runs(self, runs: Runs) -> "SeverityModel":
        """The model corrected for the reactor that made ``runs``. Any one measurement of a run counts."""
        before = self.plant or Plant(self.coefficients, self.covariance, np.empty((0, len(FEED_TERMS))), 0)
        coefficients, covariance = update(before.coefficients, before.covariance, self.noise, runs)
        feeds = np.unique(np.vstack([before.feeds, feed_terms(Feed.of(runs)).round(2)]), axis=0)
        plant = Plant(coefficients, covariance, feeds, before.runs + count(runs))
        return replace(self, plant=plant, ranges=widened(self.ranges, runs))

    def to_file(self) -> ModelFile:
        inputs = [*ANALYSIS, "hhv", "temperature", "time"]
        manifest = {
            **self.details,
            "inputs": inputs,
            "targets": list(OUTPUTS),
            "units": {name: LABELS[name][1] for name in (*inputs, *OUTPUTS)},
            "training_range": {name: list(ends) for name, ends in self.ranges.items()},
            "parameters": {"own_runs": self.plant.runs if self.plant else 0, **_LAYOUT},
        }
        arrays = {
            "coefficients": self.coefficients,
            "covariance": self.covariance,
            "run_noise": self.noise.run,
            "analysis_noise": self.noise.analysis,
            "floors": self.floors,
            "sizes": self.sizes,
            "powers": self.powers,
            "error_correlations": self.error_correlations,
        }
        if self.plant:
            arrays |= {f"plant_{name}": getattr(self.plant, name) for name in ("coefficients", "covariance", "feeds")}
        return ModelFile(SEVERITY_KIND, manifest, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> "SeverityModel":
        parameters = file.manifest["parameters"]
        own_runs, shapes = int(parameters["own_runs"]), dict(_SHAPES)
        if own_runs:
            feeds = (max(len(file.arrays["plant_feeds"]), 1), len(FEED_TERMS))
            shapes |= {"plant_coefficients": SHAPE, "plant_covariance": (SIZE, SIZE), "plant_feeds": feeds}
        arrays = {name: file.arrays[name].astype(float) for name in shapes}
        if any(parameters[name] != names for name, names in _LAYOUT.items()):
            raise ValueError("the arrays are laid out for other quantities")
        if any(array.shape != shapes[name] or not np.isfinite(array).all() for name, array in arrays.items()):
            raise ValueError("an array has the wrong shape or a gap")
        if min(arrays["analysis_noise"].min(), arrays["floors"].min()) <= 0 or (np.diff(arrays["sizes"]) < 0).any():
            raise ValueError("a variance is not positive")
        for name in {"covariance", "run_noise", "error_correlations", "plant_covariance"} & arrays.keys():
            np.linalg.cholesky(arrays[name])  # its LinAlgError is a ValueError
        return cls(
            arrays["coefficients"],
            arrays["covariance"],
            Noise(arrays["run_noise"], arrays["analysis_noise"]),
            arrays["floors"],
            arrays["sizes"],
            arrays["powers"],
            arrays["error_correlations"],
            read_ranges(file.manifest["training_range"]),
            Plant(arrays["plant_coefficients"], arrays["plant_covariance"], arrays["plant_feeds"], own_runs)
            if own_runs
            else None,
            {key: file.manifest[key] for key in ("description", "validation", "provenance") if key in file.manifest},
        )


def _blocks(runs: Runs) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, count(runs), BLOCK_ROWS)]


_LAYOUT = {
    "terms": list(TERMS),
    "latents": list(LATENTS),
    "observed": list(ALL_OBSERVED),
    "outputs": list(OUTPUTS),
    "cases": list(CASES),
    "chances": list(CHANCES),
}
_SHAPES = {
    "coefficients": SHAPE,
    "covariance": (SIZE, SIZE),
    "run_noise": (len(LATENTS), len(LATENTS)),
    "analysis_noise": (len(ALL_OBSERVED),),
    "error_correlations": (len(OUTPUTS), len(OUTPUTS)),
    "floors": (len(CASES), len(OUTPUTS)),
    **dict.fromkeys(["sizes", "powers"], (len(CASES), len(OUTPUTS), len(CHANCES))),
}
