"""The names of what goes into a torrefaction run and what comes out. Everything is on a dry basis."""

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import net_dry
from biocalor.fuel.quantities import ELEMENTS, QUANTITIES, Quantity
from biocalor.learning.inputs import Inputs, column
from biocalor.messages import capital

Runs = Inputs
"""Equally long columns by own name, NaN where unknown: the feed's analysis and ``hhv``, ``temperature`` [°C] and
``time`` [min], any measured ``mass_yield`` and ``product_`` quantities, and the fuel type's ``reactivity``."""

ANALYSIS = (*ELEMENTS, "ash", "volatile_matter", "fixed_carbon")
RATIOS = {"fuel_ratio": ("fixed_carbon", "volatile_matter"), "h_c": ("hydrogen", "carbon"), "o_c": ("oxygen", "carbon")}
YIELDS = ("mass_yield", "energy_yield")
OUTPUTS = (*YIELDS, "hhv_dry", "lhv_dry", *RATIOS, *ANALYSIS)
TARGETS = ("fuel_ratio", "h_c", "o_c", "hhv_dry", "nitrogen", "mass_yield")
"""Paper 2's five targets, and mass yield."""

TEMPERATURE_RANGE = (200.0, 300.0)
"""°C: torrefaction proper, and paper 2's range."""


def quantity(name: str) -> Quantity:
    """The registry's record of an input or output."""
    return QUANTITIES[name.removesuffix("_dry")]


def title(name: str, *, unit: bool = False) -> str:
    """A quantity in words, to head a figure or an axis.

    >>> title("hhv_dry", unit=True), title("o_c", unit=True)
    ('Gross value (MJ/kg)', 'O/C')
    """
    return quantity(name).title if unit else capital(quantity(name).label)


def unmeasured(runs: Runs) -> dict[str, Array]:
    """The feeds and conditions alone, as they are known before the runs."""
    return {name: values for name, values in runs.items() if name not in YIELDS and not name.startswith("product_")}


def measured(runs: Runs, output: str) -> Array:
    """What was measured of an output. A ratio comes from its two parts where they are known."""
    if output in YIELDS:
        return column(runs, output)
    if output == "lhv_dry":
        gross, hydrogen, oxygen, nitrogen = (measured(runs, x) for x in ("hhv_dry", "hydrogen", "oxygen", "nitrogen"))
        return net_dry(gross, hydrogen, oxygen, np.nan_to_num(nitrogen))
    values = column(runs, f"product_{output.removesuffix('_dry')}")
    if output in RATIOS:
        above, below = (measured(runs, part) for part in RATIOS[output])
        ratio = above / np.where(below > 0, below, np.nan)
        return np.where(np.isnan(ratio), values, ratio)
    return values
