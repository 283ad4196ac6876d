"""The quantities of a fuel, their units, and the bases that they are reported on."""

from typing import Literal

Basis = Literal["dry", "ar", "ad", "daf"]
BASES = {"dry": "dry", "ar": "as received", "ad": "air-dried", "daf": "dry, ash-free"}

PROXIMATE = ("ash", "volatile_matter", "fixed_carbon")
ELEMENTS = ("carbon", "hydrogen", "nitrogen", "sulfur", "oxygen")
ANALYSES = (*PROXIMATE, *ELEMENTS)
ULTIMATE = (*ELEMENTS, "chlorine")
COMPOSITION = (*PROXIMATE, *ULTIMATE)
ENERGIES = ("hhv", "lhv")
MOISTURES = ("moisture", "moisture_ar", "moisture_ad")

SYMBOLS = dict(zip(COMPOSITION, ("Ash", "VM", "FC", "C", "H", "N", "S", "O", "Cl"), strict=True))

ENERGY_UNITS = {
    "MJ/kg": 1.0,
    "GJ/t": 1.0,
    "kJ/kg": 0.001,
    "J/g": 0.001,
    "kcal/kg": 0.0041868,
    "cal/g": 0.0041868,
    "Btu/lb": 0.002326,
    "kWh/kg": 3.6,
    "MWh/t": 3.6,
    "kWh/t": 0.0036,
}
"""MJ/kg in one of each. The calorie is the International Table's."""

MASS_UNITS = {"%": 1.0, "fraction": 100.0, "g/kg": 0.1, "mg/kg": 0.0001}
"""Percent in one of each."""

WATER_HYDROGEN, WATER_OXYGEN = 0.1119, 0.8881
ATOMIC_MASS = {"carbon": 12.011, "hydrogen": 1.008, "nitrogen": 14.007, "sulfur": 32.06, "oxygen": 15.999}


def spoken(name: str) -> str:
    """A quantity's name in a sentence."""
    return {"hhv": "gross value", "lhv": "net value"}.get(name, name.replace("_", " "))
