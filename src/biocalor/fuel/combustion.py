"""Air, flue gas and CO2 of complete combustion in dry air. Volumes are at 0 °C and 1 atm."""

from collections.abc import Mapping

from biocalor.arrays import Array
from biocalor.fuel.quantities import ATOMIC_MASS

OXYGEN_IN_AIR = 0.2095  # by volume, in dry air
AIR_MASS, WATER_MASS, CO2_MASS, SO2_MASS = 28.965, 18.015, 44.009, 64.058  # kg/kmol
MOLAR_VOLUME = 22.414  # m³/kmol of an ideal gas


def combustion(dry: Mapping[str, Array], moisture: Array, air_ratio: float = 1.0) -> dict[str, Array]:
    """Kilograms and cubic metres for each kilogram of dry fuel, from its elements in wt%.

    ``air_ratio`` is the air supplied over the least needed. The fuel's ``moisture`` adds to the water vapour.
    """
    c, h, n, s, o = (dry[name] / 100 / mass for name, mass in ATOMIC_MASS.items())
    oxygen = c + h / 4 + s - o / 2
    air = air_ratio * oxygen / OXYGEN_IN_AIR
    dry_gas = c + s + n / 2 + air - oxygen
    water = h / 2 + moisture / (100 - moisture) / WATER_MASS
    return {
        "oxygen_demand_kg": oxygen * 2 * ATOMIC_MASS["oxygen"],
        "air_kg": air * AIR_MASS,
        "air_m3": air * MOLAR_VOLUME,
        "dry_flue_gas_m3": dry_gas * MOLAR_VOLUME,
        "water_vapour_m3": water * MOLAR_VOLUME,
        "co2_in_dry_gas_percent": 100 * c / dry_gas,
        "co2_kg": c * CO2_MASS,
        "so2_at_most_kg": s * SO2_MASS,
    }
