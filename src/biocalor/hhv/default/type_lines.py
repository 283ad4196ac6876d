"""What the fuel type adds to a level: each type's own straight line, and the width and skew of its interval.

Every table here has a row for each type, and a last one for fuels without a type.
"""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.inputs import Inputs, count

_USUAL = {
    "carbon": (49, 4),
    "hydrogen": (6, 1),
    "nitrogen": (0.5, 1),
    "sulfur": (0, 0.5),
    "fixed_carbon": (19, 6),
    "volatile_matter": (81, 6),
}
"""The middle of raw biomass, ash-free, and a step in each content that is about equally telling."""


def terms(analyses: Inputs, names: tuple[str, ...]) -> tuple[Array, Array]:
    """A row for each term of a line on these contents, and the share of the fuel that the line describes."""
    share = np.maximum(1 - analyses["ash"] / 100, 1e-6) if "ash" in names else np.ones(count(analyses))
    rows = [np.ones(len(share))]
    for name in names:
        if name == "ash":
            rows.append(np.log1p(np.maximum(analyses[name], 0)) - 1.5)
        else:
            rows.append((analyses[name] / share - _USUAL[name][0]) / _USUAL[name][1])
    if "carbon" not in names and "fixed_carbon" in names:  # a coal's value levels off as its rank rises
        rows.append(np.clip(rows[names.index("fixed_carbon") + 1] - 6, 0, None))
    return np.array(rows), share


def along(lines: Array, types: Indices, rows: Array) -> Array:
    """Each sample's terms times its own type's coefficients."""
    return np.einsum("ij,ji->i", lines.take(types, axis=0), rows)


def ramps(signs: Array, knots: Array) -> Array:
    """Each sign as two ramps from 0 to 1, between its three knots."""
    lower, middle, upper = knots[..., None]
    return np.clip(np.vstack([(signs - lower) / (middle - lower), (signs - middle) / (upper - middle)]), 0, 1)


@dataclass(frozen=True)
class Spread:
    """The logarithm of an interval's size, and its skew: the type's own, plus a broken line on each sign of error."""

    knots: Array
    by_type: Array
    by_sign: Array
    """Size and skew for all fuels, then what woody ones add to each."""

    def __call__(self, signs: Array, types: Indices, woody: Mask) -> tuple[Array, Array]:
        """Half the width, and the skew as ``Estimate`` has it."""
        effects = self.by_sign @ ramps(signs, self.knots)
        size, skew = self.by_type.take(types, axis=0).T + effects[:2] + woody * effects[2:]
        return np.exp(size) * np.cosh(skew), np.tanh(skew)
