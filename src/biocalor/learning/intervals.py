"""Interval widths from errors on rows that a model never saw."""

import math

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError

LEVEL = 0.9
NORMAL_90 = 1.645
"""Standard deviations in half the 90% interval of a normal error."""


def chance_as_fraction(chance: float) -> float:
    """A user's wanted chance, given in percent or as a fraction.

    >>> chance_as_fraction(90), chance_as_fraction(0.9)
    (0.9, 0.9)
    """
    fraction = chance / 100 if chance >= 1 else chance
    if not 0.05 <= fraction <= 0.995:
        raise InputError(f"--chance is {chance:g}. Give a percentage from 5 to 99.5, such as 90.")
    return fraction


def half_width(errors: Array, level: float = LEVEL) -> float:
    """The size that a new error stays within, with chance ``level`` (split conformal prediction).

    Too few errors have no such order statistic; Student's t on their root mean square stands in for it.

    >>> half_width(np.arange(1.0, 20.0))
    18.0
    """
    sizes = np.sort(np.abs(errors[np.isfinite(errors)]))
    rank = math.ceil(round((len(sizes) + 1) * level, 9))
    if rank <= len(sizes):
        return float(sizes[rank - 1])
    from scipy.special import stdtrit

    return float(max(sizes[-1], stdtrit(len(sizes), (1 + level) / 2) * np.sqrt((sizes**2).mean())))
