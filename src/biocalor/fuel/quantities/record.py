"""What the registry knows of each quantity."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from biocalor.arrays import Array
from biocalor.messages import capital

ENERGY_UNITS = {
    "MJ/kg": 1.0,
    "GJ/t": 1.0,
    "kJ/kg": 0.001,
    "J/g": 0.001,
    "kcal/kg": 0.0041868,
    "cal/g": 0.0041868,
    "Mcal/kg": 4.1868,
    "Btu/lb": 0.002326,
    "kWh/kg": 3.6,
    "MWh/t": 3.6,
    "kWh/t": 0.0036,
}
"""MJ/kg in one of each. The calorie is the International Table's."""

MASS_UNITS = {"%": 1.0, "fraction": 100.0, "g/kg": 0.1, "mg/kg": 0.0001}
"""Percent in one of each."""

TEMPERATURE_UNITS = {"°C": 1.0, "K": 1.0, "°F": 5 / 9}
_FREEZING = {"K": 273.15, "°F": 32.0}


@dataclass(frozen=True)
class Quantity:
    name: str
    """Our name for its column."""
    label: str
    """Its name in a sentence."""
    units: Mapping[str, float] = field(default_factory=dict)
    """The units that it may come in, our own first, each with its size in our own."""
    spellings: str = ""
    """What labs call it, between commas, in lower case and without accents."""
    range: tuple[float, float] = (0.0, math.inf)
    """What is possible at all, in our own unit and on the dry basis."""
    kind: Literal["content", "net", "moisture", "number", "text"] = "number"
    """How it changes with the basis. Water dilutes a content, as it does the gross value. A net value also loses the
    heat that evaporates the water. The others have no basis."""
    symbol: str = ""
    own_words: bool = False
    """Whether its job reads the rest of its header, as of a price in EUR per dry tonne."""

    @property
    def unit(self) -> str:
        return next(iter(self.units), "")

    @property
    def title(self) -> str:
        """For an axis or a heading."""
        return f"{capital(self.label)} ({self.unit})" if self.unit else capital(self.label)

    def in_own_unit(self, values: Array, unit: str | None) -> Array:
        if unit is None or unit == self.unit:
            return values
        return (values - _FREEZING.get(unit, 0.0)) * self.units[unit]
