"""The figures by which a calibration is judged, and the width of its intervals."""

from dataclasses import dataclass, replace

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import rmse, scores
from biocalor.nir.spectra import group_means, linked

NO_SKILL = 0.9
"""An error above this share of the references' standard deviation is little better than their mean."""


def calibration_scores(reference: Array, predicted: Array) -> dict[str, float | None]:
    """RMSE, bias, SEP, slope (of reference on predicted), RPD, RER and R², as in ISO 12099. None where undefined."""
    plain = scores(reference, predicted)
    several = len(reference) > 1
    sep = float((predicted - reference).std(ddof=1)) if several else None
    centred = predicted - predicted.mean()
    return {
        "rmse": plain["rmse"],
        "bias": plain["bias"],
        "sep": sep,
        "slope": float(centred @ reference / (centred @ centred)) if np.ptp(predicted) > 0 else None,
        "rpd": float(reference.std(ddof=1) / sep) if sep else None,
        "rer": float(np.ptp(reference) / sep) if sep else None,
        "r2": plain["r2"],
    }


def has_skill(reference: Array, predicted: Array) -> bool:
    return bool(rmse(predicted - reference) < NO_SKILL * reference.std())


def suspects(reference: Array, predicted: Array, samples: Indices) -> Mask:
    """Rows whose sample's error is over three standard deviations from the other samples'; more, if they are few."""
    from scipy.special import stdtrit

    analyses = linked(np.unique(np.column_stack([samples, reference]), axis=0, return_inverse=True)[1])
    errors = group_means(predicted - reference, analyses)
    errors -= errors.mean()
    count = len(errors)
    if count < 5:
        return np.zeros(len(reference), dtype=bool)
    apart = errors * count / (count - 1)
    variance = (errors @ errors - errors * apart) / (count - 2)
    limit = stdtrit(count - 2, 0.99865) ** 2 * count / (count - 1)
    return (apart**2 > np.maximum(limit * variance, 1e-12 * reference.var()))[analyses]


@dataclass(frozen=True, eq=False)
class Margins:
    """Half-widths of the 90% interval at some predicted ``levels``; linear between them and constant beyond.

    A combination's are for a spectrum on which its members agree. They are √2 times as wide at their ``usual``
    disagreement, and then grow in step with it (normalised conformal prediction).
    """

    levels: Array
    half_widths: Array
    usual: float = 0.0

    def __call__(self, predicted: Array, disagreement: Array | float = 0.0) -> Array:
        widths = np.interp(predicted, self.levels, self.half_widths)
        return widths * np.hypot(1, disagreement / self.usual) if self.usual else widths

    @classmethod
    def from_errors(
        cls, reference: Array, predicted: Array, samples: int, disagreement: Array | float = 0.0
    ) -> "Margins":
        """From held-out predictions. Where many samples show that errors follow the level, the width does too."""
        usual = max(float(np.median(disagreement)), 0.1 * float(np.median(np.abs(predicted - reference))))
        shape = cls(np.zeros(1), np.ones(1), usual if np.any(disagreement) else 0.0)
        sizes = np.abs(predicted - reference) / shape(predicted, disagreement)
        levels = np.percentile(predicted, [1, 99])
        if samples >= 50 and levels[0] < levels[1] and np.ptp(sizes) > 0:
            capped, level = np.minimum(sizes, np.percentile(sizes, 98)), np.clip(predicted, *levels)
            if np.ptp(capped) > 0 and abs(np.corrcoef(level, capped)[0, 1]) > 3 / np.sqrt(samples):
                ends = np.polyval(np.polyfit(level - levels[0], capped, 1), levels - levels[0])
                shape = cls(levels, np.maximum(ends, 0.4 * capped.mean()), shape.usual)
        return replace(shape, half_widths=shape.half_widths * half_width(sizes / shape(predicted)))
