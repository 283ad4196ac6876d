"""From mass loss to the product. The balances hold for any rates, so no fit can break them.

Ash stays. Each element leaves the organic matter by first-order decay at its own rate, and the decay runs until the
elements together have lost the given mass. Volatile matter falls toward that of a char, and the energy that stays is
a power, between 0 and 1, of the mass that stays.
"""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import net_dry
from biocalor.fuel.quantities import ELEMENTS
from biocalor.learning.inputs import column
from biocalor.torrefaction.quantities import RATIOS, Runs

RATES = ("carbon", "hydrogen", "nitrogen", "sulfur", "volatile_matter", "energy")
"""The elements' rates are logarithms, relative to oxygen's."""

LASTING_VOLATILES = 0.4
"""The share of the feed's volatile matter content that even the most severe run leaves."""

STAND_INS = {"ash": 3.0, "carbon": 48.0, "hydrogen": 6.2, "nitrogen": 0.5, "sulfur": 0.0, "volatile_matter": 83.0}
"""What the arithmetic uses where a feed lacks a value (ash dry, the others ash-free). Never shown as a result."""

NEEDS = {
    "hhv_dry": ("hhv",),
    "lhv_dry": ("hhv", "hydrogen"),
    "h_c": ("hydrogen", "carbon"),
    **{name: (name,) for name in ("carbon", "hydrogen", "nitrogen", "sulfur", "ash")},
    **dict.fromkeys(["oxygen", "o_c"], ("carbon", "hydrogen", "ash")),
    **dict.fromkeys(["fuel_ratio", "fixed_carbon"], ("volatile_matter", "ash")),
    "volatile_matter": ("volatile_matter",),
}
"""The feed's values without which an output would only echo a stand-in."""


@dataclass(frozen=True)
class Feed:
    """A feed's organic matter as a fraction of its dry mass, and the rest per unit of organic matter."""

    organic: Array
    elements: tuple[Array, ...]
    volatiles: Array
    hhv: Array

    @classmethod
    def of(cls, runs: Runs) -> "Feed":
        """Oxygen and fixed carbon are taken by difference, so that the product's analyses sum to 100."""
        ash = column(runs, "ash")
        organic = np.maximum(1 - np.where(np.isnan(ash), STAND_INS["ash"], ash) / 100, 1e-3)

        def share(name: str) -> Array:
            values = column(runs, name)
            return np.where(np.isnan(values), STAND_INS[name], values / organic) / 100

        elements = [np.maximum(share(name), 0) for name in ELEMENTS[:-1]]
        elements[0] = np.maximum(elements[0], 1e-3)
        total = np.maximum(sum(elements), 1)
        elements = [element / total for element in elements]
        oxygen = np.maximum(1 - sum(elements), 0)
        hhv = np.nan_to_num(column(runs, "hhv") / organic, nan=19.0)
        return cls(organic, (*elements, oxygen), np.clip(share("volatile_matter"), 1e-3, 1), hhv)


def gaps(runs: Runs, output: str) -> Array:
    """NaN where the feed lacks what ``output`` rests on and 0 elsewhere, to be added to it."""
    return sum((0 * column(runs, need) for need in NEEDS.get(output, ())), np.zeros(1))


def logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(x, -50, 50)))


def product(feed: Feed, loss: Array, rates: Array) -> dict[str, Array]:
    """Every output once the fraction ``loss`` of the organic matter is gone. ``rates`` is RATES by rows."""
    organic_left = 1 - loss
    decay = -np.log(organic_left)
    speeds = np.exp(np.clip(rates[:-1], -8, 2.5))
    mass_left = 1 - feed.organic * loss
    percent = 100 * feed.organic / mass_left
    elements = _elements_left(feed.elements, [*speeds[:-1], np.ones(1)], decay)
    out = {name: percent * left for name, left in zip(ELEMENTS, elements, strict=True)}
    volatiles = feed.volatiles * (LASTING_VOLATILES + (1 - LASTING_VOLATILES) * np.exp(-decay * speeds[-1]))
    organic = percent * organic_left
    out["ash"] = 100 * (1 - feed.organic) / mass_left
    out["volatile_matter"] = organic * volatiles
    out["fixed_carbon"] = organic * (1 - volatiles)
    energy_left = np.exp(-decay * logistic(rates[-1]))
    out["mass_yield"], out["energy_yield"] = 100 * mass_left, 100 * energy_left
    out["hhv_dry"] = feed.hhv * feed.organic * energy_left / mass_left
    out["lhv_dry"] = net_dry(out["hhv_dry"], out["hydrogen"], out["oxygen"], out["nitrogen"])
    return out | {name: out[above] / out[below] for name, (above, below) in RATIOS.items()}


def _elements_left(shares: tuple[Array, ...], speeds: list[Array], decay: Array) -> list[Array]:
    """Each share after the extent of reaction that leaves exp(-decay) of their sum.

    The logarithm of the sum is convex in the extent, so Newton's steps rise to it without overshooting.
    """
    extent = decay / sum(share * speed for share, speed in zip(shares, speeds, strict=True))
    for _ in range(50):
        left = [share * np.exp(-extent * speed) for share, speed in zip(shares, speeds, strict=True)]
        total = sum(left)
        gap = np.log(total) + decay
        if not (gap > 1e-12).any():
            break
        extent = extent + gap * total / sum(part * speed for part, speed in zip(left, speeds, strict=True))
    return left
