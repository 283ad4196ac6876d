"""A plant's flows of mass and heat: a dryer, a reactor and a burner. It has not been checked against a plant.

The gas is what the feed's elements and energy exceed the product's by. The heat of reaction is taken as zero: in beech
it lies between 0.20 MJ/kg released and 0.15 absorbed (Ohliger et al. 2013). No heat is recovered from the product.
"""

from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import wet_basis_moisture

KW = 1 / 3.6
"""In one MJ/h."""
AMBIENT = 20.0
DRYER_HEAT = 3.6
"""MJ per kg of water. Convective dryers take 3.6 to 7.2, and evaporation alone 2.4 (Handbook of Industrial Drying)."""
LOSSES = 15.0
"""Percent of the heat released. Biomass boilers are 80 to 90% efficient (The Renewable Energy Hub)."""


def sensible_heat(temperature: Array) -> Array:
    """MJ/kg that take dry wood from AMBIENT to ``temperature`` [°C].

    Its heat capacity is 0.1031 + 0.003867 T kJ/(kg K) (Wood Handbook 2010, eq. 4-16a), here extrapolated.
    """
    start, end = AMBIENT + 273.15, temperature + 273.15
    return (0.1031 * (end - start) + 0.003867 / 2 * (end**2 - start**2)) / 1000


@dataclass(frozen=True)
class Flows:
    """Mass flows are dry, but for the water; heat flows are net."""

    product_kg_h: Array
    water_kg_h: Array
    gas_kg_h: Array
    feed_kw: Array
    product_kw: Array
    gas_kw: Array
    """From burning the gas, with its water left as vapour."""
    drying_kw: Array
    heating_kw: Array
    losses_kw: Array
    external_heat_kw: Array
    """Negative is a surplus."""
    self_sufficient_moisture: Array
    """Percent of the wet feed; 0 where even a dry feed needs outside heat."""


def flows(
    feed_rate: Array,
    moisture: Array,
    temperature: Array,
    mass_yield: Array,
    feed_lhv: Array,
    product_lhv: Array,
    *,
    dryer_heat: float = DRYER_HEAT,
    losses: float = LOSSES,
) -> Flows:
    """``feed_rate`` is wet kg/h, ``moisture`` and ``mass_yield`` are percent, and the net values are MJ per dry kg.

    A net value is linear in the elements, so the difference of the two closes the hydrogen balance as well.
    """
    water, kept, useful = feed_rate * moisture / 100, mass_yield / 100, 1 - losses / 100
    dry, gas_heat, heating = feed_rate - water, feed_lhv - kept * product_lhv, sensible_heat(temperature)
    needed = KW * (water * dryer_heat + dry * heating)
    return Flows(
        product_kg_h=dry * kept,
        water_kg_h=water,
        gas_kg_h=dry * (1 - kept),
        feed_kw=KW * dry * feed_lhv,
        product_kw=KW * dry * kept * product_lhv,
        gas_kw=KW * dry * gas_heat,
        drying_kw=KW * water * dryer_heat,
        heating_kw=KW * dry * heating,
        losses_kw=needed / useful - needed,
        external_heat_kw=needed / useful - KW * dry * gas_heat,
        self_sufficient_moisture=wet_basis_moisture(100 * np.maximum(useful * gas_heat - heating, 0) / dryer_heat),
    )
