"""How far predictions are from measurements."""

import numpy as np

from biocalor.arrays import Array


def rmse(errors: Array) -> float:
    """The root of the mean squared error."""
    return float(np.sqrt(np.mean(np.square(errors))))


def scores(measured: Array, predicted: Array) -> dict[str, float | None]:
    """Errors over the rows that have both values; None where a figure is undefined.

    ``bias`` is positive when predictions are too high. ``r2`` is 1 - SSE/SST, and ``r`` is Pearson's.

    >>> round(scores(np.array([1.0, 2.0, 3.0]), np.array([2.0, 3.0, 4.0]))["r2"], 2)
    -0.5
    """
    both = np.isfinite(measured) & np.isfinite(predicted)
    measured, predicted = measured[both], predicted[both]
    if not both.any():
        return {"rows": 0, **dict.fromkeys(["mae", "rmse", "bias", "r2", "r"])}
    error = predicted - measured
    varies = np.ptp(measured) > 0
    return {
        "rows": int(both.sum()),
        "mae": float(np.abs(error).mean()),
        "rmse": rmse(error),
        "bias": float(error.mean()),
        "r2": float(1 - (error**2).mean() / measured.var()) if varies else None,
        "r": float(np.corrcoef(measured, predicted)[0, 1]) if varies and np.ptp(predicted) > 0 else None,
    }


def coverage(measured: Array, low: Array, high: Array) -> float:
    """The share of measured values that lie inside their interval."""
    known = np.isfinite(measured)
    return float(((low <= measured) & (measured <= high))[known].mean())
