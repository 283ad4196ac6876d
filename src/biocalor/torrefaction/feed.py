"""A feed as the severity models see it: its organic matter, and what that is made of."""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import net_dry
from biocalor.fuel.quantities import ELEMENTS
from biocalor.learning.inputs import column
from biocalor.torrefaction.quantities import RATIOS, Runs, measured

FEED_TERMS = ("volatile_matter", "ash", "carbon", "h_c")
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


def comparable(runs: Runs, name: str) -> Array:
    """An output's measurements, in the runs whose feed has what it takes to predict that output."""
    return measured(runs, name) + gaps(runs, name)


def feed_terms(feed: Feed) -> Array:
    """Rows by FEED_TERMS, each about 0 ± 1 over lab runs. An odd feed counts as no odder than three steps."""
    carbon, hydrogen = feed.elements[:2]
    composition = [
        (feed.volatiles - 0.83) / 0.05,
        (np.log(101 - 100 * feed.organic) - 1.4) / 0.7,
        (carbon - 0.475) / 0.045,
        (hydrogen / carbon - 0.132) / 0.02,
    ]
    return np.clip(np.column_stack(composition), -3, 3)


def dry_product(feed: Feed, loss: Array, elements: list[Array], volatiles: Array, hhv: Array) -> dict[str, Array]:
    """Every output once the fraction ``loss`` of the organic matter is gone. The rest is per unit of what is left."""
    mass_left = 1 - feed.organic * loss
    organic = 100 * feed.organic * (1 - loss) / mass_left
    out = {name: organic * share for name, share in zip(ELEMENTS, elements, strict=True)}
    out["ash"] = 100 * (1 - feed.organic) / mass_left
    out["volatile_matter"] = organic * volatiles
    out["fixed_carbon"] = organic - out["volatile_matter"]
    out["mass_yield"], out["energy_yield"] = 100 * mass_left, 100 * (1 - loss) * hhv / feed.hhv
    out["hhv_dry"] = organic * hhv / 100
    out["lhv_dry"] = net_dry(out["hhv_dry"], out["hydrogen"], out["oxygen"], out["nitrogen"])
    return out | {name: out[above] / out[below] for name, (above, below) in RATIOS.items()}


def unchanged(feed: Feed, loss: Array | None = None) -> dict[str, Array]:
    """The outputs of the raw feed, or if its organic matter had this ``loss`` and otherwise stayed as it was."""
    loss = np.zeros_like(feed.organic) if loss is None else loss
    return dry_product(feed, loss, list(feed.elements), feed.volatiles, feed.hhv)


def logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(x, -50, 50)))
