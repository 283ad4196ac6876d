"""Taking the pull out of reference values that the spectra contradict."""

from collections.abc import Sequence

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.regression.gaussian_process import Process

_DEVIATIONS = 4.0
"""A smaller error is left as it is. Chosen by cross-validation on the public sets, with and without a wrong value."""
_MAD_TO_DEVIATION = 1.4826


def tempered(target: Array, pilots: Sequence[Process]) -> Array:
    """The target, with each gross outlier drawn most of the way to what the other samples predict for it.

    It must be far out for every pilot, and also after allowing for an unusual spectrum, so a rare but right sample
    keeps its value. The pull falls with the square of the error, as in a redescending M-estimator.
    """
    errors = np.array([target - pilot.held_out for pilot in pilots])
    sizes = np.abs([errors.mean(axis=0), *(errors / [pilot.doubt for pilot in pilots])])
    usual = np.maximum(_MAD_TO_DEVIATION * np.median(sizes, axis=1, keepdims=True), 1e-3 * target.std())
    believed = np.maximum((sizes / usual).min(axis=0) / _DEVIATIONS, 1) ** -3
    return np.clip(target - (1 - believed) * errors.mean(axis=0), target.min(), target.max())
