"""The tests that ISO 12099 makes of a validation: of bias, of unexplained error (SEP) and of slope, each at 5%."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri, stdtrit

from biocalor.arrays import Array


@dataclass(frozen=True)
class Limits:
    """How large each figure may be by chance; None where it cannot be told. The slope's is its distance from 1."""

    bias: float | None = None
    sep: float | None = None
    slope: float | None = None


def chance_limits(reference: Array, predicted: Array, samples: int, usual_sep: float | None, trained_on: int) -> Limits:
    """Degrees of freedom count ``samples`` and not scans. ``usual_sep`` is that of ``trained_on`` held-out samples."""
    if samples < 3:
        return Limits()
    t, slope = float(stdtrit(samples - 1, 0.975)), None
    if (variance := predicted.var()) > 0:
        unexplained = max(reference.var() - np.cov(predicted, reference, ddof=0)[0, 1] ** 2 / variance, 0)
        slope = float(stdtrit(samples - 2, 0.975) * np.sqrt(unexplained / variance / (samples - 2)))
    sep = usual_sep * float(np.sqrt(fdtri(samples - 1, trained_on - 1, 0.95))) if usual_sep and trained_on > 1 else None
    return Limits(t * float((predicted - reference).std(ddof=1) / np.sqrt(samples)), sep, slope)
