"""Values with their 90% interval, and its width from errors on rows that a model never saw."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.learning.metrics import rmse
from biocalor.options import option

LEVEL = 0.9
NORMAL_90 = 1.645
"""Standard deviations in half the 90% interval of a normal error."""


@dataclass(frozen=True)
class Interval:
    """Values, and the ends of their 90% intervals; NaN where unknown. It unpacks as ``value, low, high``."""

    value: Array
    low: Array
    high: Array

    @staticmethod
    def around(value: Array, margin: Array | float = 0.0, lean: Array | float = 0.0) -> "Interval":
        """``lean`` moves both ends up."""
        return Interval(value, value + lean - margin, value + lean + margin)

    def __iter__(self) -> Iterator[Array]:
        return iter((self.value, self.low, self.high))

    @property
    def margin(self) -> Array:
        """Half the width."""
        return (self.high - self.low) / 2

    def map(self, rising: Callable[[Array], Array]) -> "Interval":
        """The interval of a function that rises with the value, or of a choice of rows."""
        return Interval(*map(rising, self))


def chance_as_fraction(chance: float) -> float:
    """A user's wanted chance, given in percent or as a fraction.

    >>> chance_as_fraction(90), chance_as_fraction(0.9)
    (0.9, 0.9)
    """
    fraction = chance / 100 if chance >= 1 else chance
    if not 0.05 <= fraction <= 0.995:
        raise InputError(f"{option('chance')} must be a percentage from 5 to 99.5, such as 90, not {chance:g}.")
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

    return float(max(sizes[-1], stdtrit(len(sizes), (1 + level) / 2) * rmse(sizes)))
