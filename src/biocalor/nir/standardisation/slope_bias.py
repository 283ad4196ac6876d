"""Correcting a calibration by a line through its predictions of new reference samples."""

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.nir.spectra import group_means


def slope_and_bias(predicted: Array, reference: Array, *, with_slope: bool = True) -> tuple[float, float]:
    """The line that corrects predictions. Its slope is drawn toward 1 by as much as the samples leave it in doubt.

    >>> slope_and_bias(np.array([1.0, 2, 3, 4]), np.array([3.0, 5, 7, 9]))
    (2.0, 1.0)
    """
    centred, gaps, change = predicted - predicted.mean(), reference - predicted, 0.0
    if with_slope and len(predicted) > 3 and (size := centred @ centred) > 0 and (change := centred @ gaps / size):
        residuals = gaps - gaps.mean() - change * centred
        variance = residuals @ residuals / (len(predicted) - 3) / size
        change *= max(1 - variance / change**2, 0)
    return float(1 + change), float(gaps.mean() - change * predicted.mean())


def held_out_correction(
    predicted: Array, reference: Array, samples: Indices, *, with_slope: bool
) -> tuple[tuple[float, float], Array]:
    """The line through the samples' means, and each scan as corrected by the other samples."""
    means, after = group_means(np.column_stack([predicted, reference]), samples), np.empty(len(samples))
    for sample in range(len(means)):
        slope, bias = slope_and_bias(*np.delete(means, sample, axis=0).T, with_slope=with_slope)
        after[samples == sample] = bias + slope * predicted[samples == sample]
    return slope_and_bias(*means.T, with_slope=with_slope), after
