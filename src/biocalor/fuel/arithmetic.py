"""Bases, net value and ratios. Contents are wt%, moisture is wt% of the moist fuel, and energies are MJ/kg."""

from typing import TypeVar

from biocalor.arrays import Array
from biocalor.fuel.quantities import ATOMIC_MASS

Values = TypeVar("Values", float, Array)
"""One value or many."""

NET_PER_HYDROGEN = 0.2122
EVAPORATION = 0.02443
"""MJ/kg for each percent of hydrogen, and of moisture, at constant pressure and 25 °C (ISO 18125)."""
GROSS_PER_CARBON = 0.4
"""MJ/kg of gross value for each percent of carbon, roughly, among the reference fuels."""


def with_moisture(dry: Values, moisture: Values) -> Values:
    """A dry content or gross value, per mass of moist fuel (ASTM D3180). Not for net values."""
    return dry * (1 - moisture / 100)


def without_moisture(moist: Values, moisture: Values) -> Values:
    """A content or gross value of moist fuel, per mass of dry fuel. Not for net values.

    >>> without_moisture(18.0, 10)
    20.0
    """
    return moist * (100 / (100 - moisture))


def ash_free(dry: Values, ash: Values) -> Values:
    """A dry content or heating value, per mass of dry, ash-free fuel."""
    return dry / (1 - ash / 100)


def wet_basis_moisture(per_dry_mass: Values) -> Values:
    """Moisture as percent of the wet mass, from percent of the dry mass.

    >>> wet_basis_moisture(100)
    50.0
    """
    return 100 * per_dry_mass / (100 + per_dry_mass)


def total_moisture(air_dry_loss: Values, moisture_ad: Values) -> Values:
    """Moisture as received, from the loss on air drying and the moisture of the analysis sample."""
    return air_dry_loss + with_moisture(moisture_ad, air_dry_loss)


def net_dry(hhv_dry: Values, hydrogen: Values, oxygen: Values, nitrogen: Values) -> Values:
    """Net calorific value of dry fuel at constant pressure, by the formula of ISO 18125. Elements are dry."""
    return hhv_dry - NET_PER_HYDROGEN * hydrogen - 0.0008 * (oxygen + nitrogen)


def net_with_moisture(lhv_dry: Values, moisture: Values) -> Values:
    """Net calorific value of moist fuel, by the formula of ISO 18125. Very wet fuel gives a negative value.

    >>> round(net_with_moisture(net_dry(20.0, 6.1, 43.18, 0.2), 40), 3)
    10.225
    """
    return with_moisture(lhv_dry, moisture) - EVAPORATION * moisture


def atomic_ratio(element: str, content: Values, carbon: Values) -> Values:
    """Atoms of an element per atom of carbon, from their mass contents on any one basis."""
    return (content / ATOMIC_MASS[element]) / (carbon / ATOMIC_MASS["carbon"])
