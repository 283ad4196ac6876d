"""The one registry of quantities, from which readers, limits, reports and the page take names, units and ranges."""

from typing import Literal

from biocalor.fuel.quantities.analysis import ANALYSIS
from biocalor.fuel.quantities.process import PROCESS
from biocalor.fuel.quantities.record import ENERGY_UNITS as ENERGY_UNITS
from biocalor.fuel.quantities.record import MASS_UNITS as MASS_UNITS
from biocalor.fuel.quantities.record import Quantity as Quantity
from biocalor.fuel.quantities.trade import TRADE

QUANTITIES = {quantity.name: quantity for quantity in (*ANALYSIS, *PROCESS, *TRADE)}

Basis = Literal["dry", "ar", "ad", "daf"]
BASES = {"dry": "dry", "ar": "as received", "ad": "air-dried", "daf": "dry, ash-free"}

PROXIMATE = ("ash", "volatile_matter", "fixed_carbon")
ELEMENTS = ("carbon", "hydrogen", "nitrogen", "sulfur", "oxygen")
ANALYSES = (*PROXIMATE, *ELEMENTS)
ULTIMATE = (*ELEMENTS, "chlorine")
COMPOSITION = (*PROXIMATE, *ULTIMATE)
ENERGIES = ("hhv", "lhv")
MOISTURES = ("moisture", "moisture_ar", "moisture_ad")

SYMBOLS = {name: QUANTITIES[name].symbol for name in COMPOSITION}

WATER_HYDROGEN, WATER_OXYGEN = 0.1119, 0.8881  # mass fractions of water, as in ASTM D3180
ATOMIC_MASS = {"carbon": 12.011, "hydrogen": 1.008, "nitrogen": 14.007, "sulfur": 32.06, "oxygen": 15.999}  # IUPAC


def spoken(name: str) -> str:
    """A quantity's name in a sentence. A column that is none of ours keeps its own."""
    return QUANTITIES[name].label if name in QUANTITIES else name.replace("_", " ")
