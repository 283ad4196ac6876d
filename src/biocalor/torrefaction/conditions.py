"""Temperatures, times and yields that cannot be."""

from collections.abc import Mapping

import numpy as np

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.options import option
from biocalor.tables.notes import Notes
from biocalor.torrefaction.quantities import Runs

POSSIBLE = {"temperature": (15.0, 450.0), "time": (0.001, 10_080.0)}
"""°C and minutes. The usual 200-300 °C lies above this range in kelvin."""
FAHRENHEIT_FROM = 390.0
"""Above this a temperature may be the usual in Fahrenheit, so it counts only as far as measured runs go."""
LEAST_YIELD = 10.0

_REASONS = {
    "temperature": "A temperature of {} cannot be °C in torrefaction (15 to 450).",
    "time": "A time of {} min is impossible; it must be above 0 and under a week.",
}
_ADVICE = {
    "temperature": 'If it is in kelvin or Fahrenheit, say so in the header, as in "temperature (K)".',
    "time": 'Give the minutes at temperature, or name the unit in the header, as in "time (s)".',
}


def check_conditions(runs: Runs, notes: Notes) -> None:
    """Make an error of each row whose conditions or yield are missing or cannot be."""
    for name in [name for name in POSSIBLE if name in runs]:
        values, (low, high) = runs[name], POSSIBLE[name]
        notes.error(np.isnan(values), f"The row has no {name}.")
        notes.error((values < low) | (values > high), f"{_REASONS[name]} {_ADVICE[name]}", values)
    if (mass_yield := runs.get("mass_yield")) is not None:
        advice = "Give it in percent of the dry feed."
        impossible = (mass_yield > 100) | (mass_yield < LEAST_YIELD)
        notes.error(impossible, f"A mass yield of {{}}% is no torrefaction. {advice}", mass_yield)
        notes.error(mass_yield <= runs["ash"], f"A mass yield of {{}}% is below the feed's ash. {advice}", mass_yield)


def check_celsius(temperature: Array, hottest_run: float, notes: Notes) -> None:
    sentence = f"A temperature of {{}} is beyond torrefaction and any own run. {_ADVICE['temperature']}"
    notes.error(temperature > max(FAHRENHEIT_FROM, hottest_run), sentence, temperature)


def check_given(given: Mapping[str, float]) -> None:
    """Refuse a temperature or time, given for all rows, that cannot be."""
    for name, value in given.items():
        low, high = POSSIBLE[name]
        if not low <= value <= high:
            raise InputError(f"{option(name)}: {_REASONS[name].format(f'{value:g}')}")
