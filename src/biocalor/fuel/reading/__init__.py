"""A lab's table as dry fuels. Only this package knows how labs write."""

from biocalor.fuel.reading.fuels import Fuels
from biocalor.fuel.reading.read import FuelOptions, read_fuel_table, read_fuels

__all__ = ["FuelOptions", "Fuels", "read_fuel_table", "read_fuels"]
