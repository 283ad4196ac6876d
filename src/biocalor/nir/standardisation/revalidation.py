"""A target after a transfer: its new intervals, limits and validation figures."""

from dataclasses import replace

import numpy as np

from biocalor.arrays import Array
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import rmse
from biocalor.nir.calibration.domain import Domain, upper_limit
from biocalor.nir.calibration.statistics import NO_SKILL
from biocalor.nir.calibration.target import Prediction, Target


def after_standardisation(target: Target, first: Prediction, held_out: Prediction, samples: int) -> Target:
    """The model's own error and the two instruments' disagreement are independent, so they add in squares."""
    gaps = held_out.value - first.value
    margins = replace(
        target.margins, half_widths=np.hypot(target.margins.half_widths, half_width(gaps / widening(target, held_out)))
    )
    domain = replace(
        target.domain,
        t2_limit=target.domain.t2_limit + _growth(first.t2, held_out.t2),
        q_limit=target.domain.q_limit + _growth(first.q, held_out.q),
    )
    error = float(np.hypot(target.validation["rmsecv"], rmse(gaps)))
    return _revalidated(replace(target, margins=margins, domain=domain), error, samples)


def widening(target: Target, found: Prediction) -> Array:
    """The factor by which the members' disagreement has widened each interval already."""
    return np.maximum(found.half_width / np.maximum(target.margins(found.value), 1e-300), 1)


def _growth(before: Array, after: Array) -> float:
    """How much further out the second instrument puts a sample, for all but the worst twentieth."""
    return max(float(np.percentile(after - before, 95)), 0)


def after_correction(
    target: Target, line: tuple[float, float], found: Prediction, errors: Array, samples: int
) -> Target:
    """A few references cannot show that a model is better than its own validation, so no interval narrows."""
    slope, bias = line
    margins = replace(
        target.margins, half_widths=np.maximum(target.margins.half_widths, half_width(errors / widening(target, found)))
    )
    corrected = replace(target, slope=slope * target.slope, bias=bias + slope * target.bias, margins=margins)
    error = max(target.validation["rmsecv"], rmse(errors))
    return _revalidated(replace(corrected, domain=_widened(target.domain, found)), error, samples)


def _widened(domain: Domain, found: Prediction) -> Domain:
    """Limits that take in the new samples, where most of those lie far out, as they do on another instrument."""

    def limit(old: float, distances: Array) -> float:
        return old + upper_limit(distances) if np.median(distances) > old / 2 else old

    return replace(domain, t2_limit=limit(domain.t2_limit, found.t2), q_limit=limit(domain.q_limit, found.q))


def _revalidated(target: Target, error: float, samples: int) -> Target:
    old, error = target.validation, max(error, 1e-300)
    deviation = (old.get("rpd") or 0) * (old.get("sep") or 0)  # of the training references
    figures = {"rmsecv": error, "sep": error, "rpd": deviation / error}
    validation = {"samples": old["samples"], "transfer_samples": samples, **figures}
    has_skill = target.has_skill and (not deviation or error < NO_SKILL * deviation)
    return replace(target, validation=validation, has_skill=has_skill)
