"""A target after a transfer: its new limits and validation figures, and the evidence for them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.learning.intervals import half_width
from biocalor.nir.calibration import Prediction, Target
from biocalor.nir.domain import Domain, upper_limit
from biocalor.nir.spectra import listed
from biocalor.nir.statistics import NO_SKILL, Interval, suspects


@dataclass(frozen=True)
class Moved:
    """A target of the new model. Arrays have a value per scan; ``after`` is from fits that left its sample out."""

    target: Target
    names: pl.Series
    samples: Indices
    wanted: Array
    """The reference values, or the predictions on the first instrument."""
    before: Array
    after: Array

    @property
    def figures(self) -> dict[str, object]:
        return {
            "target": self.target.name,
            "samples": int(self.samples.max() + 1),
            "error_before": root_mean_square(self.before - self.wanted),
            "error_after": root_mean_square(self.after - self.wanted),
            "slope": self.target.slope,
            "bias": self.target.bias,
            "expected_rmsep": self.target.validation["rmsecv"],
            "interval_half_width": float(self.target.interval(self.after).mean()),
        }

    @property
    def findings(self) -> list[str]:
        name, said = self.target.name, []
        if (
            odd := self.names.filter(suspects(self.wanted, self.after, self.samples))
            .unique(maintain_order=True)
            .to_list()
        ):
            said.append(f"{name}: check that {listed(odd)} is named and scanned rightly. --exclude refits without it.")
        if (share := np.ptp(self.wanted) / max(np.ptp(self.target.reference_range), 1e-300)) < 0.5:
            said.append(
                f"{name}: the samples span only {share:.0%} of the calibrated range, so the interval may not hold "
                "beyond them. nir explore --select 15 picks varied ones."
            )
        if not self.target.has_skill:
            said.append(f"{name}: the new model has no skill, being little better than the mean. Do not use it.")
        return said

    def frame(self) -> pl.DataFrame:
        values = {"wanted": self.wanted, "before": self.before, "after": self.after}
        return pl.DataFrame({"target": self.target.name, "sample": self.names, **values})


def root_mean_square(errors: Array) -> float:
    return float(np.sqrt((errors**2).mean()))


def after_standardisation(target: Target, first: Prediction, held_out: Prediction, samples: int) -> Target:
    """The model's own error and the two instruments' disagreement are independent, so they add in squares."""
    gaps = held_out.value - first.value
    interval = Interval(target.interval.levels, np.hypot(target.interval.half_widths, half_width(gaps)))
    domain = replace(
        target.domain,
        t2_limit=target.domain.t2_limit + _growth(first.t2, held_out.t2),
        q_limit=target.domain.q_limit + _growth(first.q, held_out.q),
    )
    error = float(np.hypot(target.validation["rmsecv"], root_mean_square(gaps)))
    return _revalidated(replace(target, interval=interval, domain=domain), error, samples)


def _growth(before: Array, after: Array) -> float:
    """How much further out the second instrument puts a sample, for all but the worst twentieth."""
    return max(float(np.percentile(after - before, 95)), 0)


def after_correction(
    target: Target, line: tuple[float, float], found: Prediction, errors: Array, samples: int
) -> Target:
    """A few references cannot show that a model is better than its own validation, so no interval narrows."""
    slope, bias = line
    interval = Interval(target.interval.levels, np.maximum(target.interval.half_widths, half_width(errors)))
    corrected = replace(target, slope=slope * target.slope, bias=bias + slope * target.bias, interval=interval)
    error = max(target.validation["rmsecv"], root_mean_square(errors))
    return _revalidated(replace(corrected, domain=_widened(target.domain, found)), error, samples)


def _widened(domain: Domain, found: Prediction) -> Domain:
    """Limits that take in the new samples, where most of those lie far out, as they do on another instrument."""

    def limit(old: float, distances: Array) -> float:
        return old + upper_limit(distances) * bool(np.median(distances) > old / 2)

    return replace(domain, t2_limit=limit(domain.t2_limit, found.t2), q_limit=limit(domain.q_limit, found.q))


def _revalidated(target: Target, error: float, samples: int) -> Target:
    old, error = target.validation, max(error, 1e-300)
    deviation = (old.get("rpd") or 0) * (old.get("sep") or 0)  # of the training references
    figures = {"rmsecv": error, "sep": error, "rpd": deviation / error}
    validation = {"samples": old["samples"], "transfer_samples": samples, **figures}
    has_skill = target.has_skill and (not deviation or error < NO_SKILL * deviation)
    return replace(target, validation=validation, has_skill=has_skill)
