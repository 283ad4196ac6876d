"""One quantity on two bases is one measurement: the pair gives the moisture, or checks it."""

from itertools import combinations

import numpy as np

from biocalor.fuel.arithmetic import EVAPORATION
from biocalor.fuel.quantities import ENERGIES, spoken
from biocalor.fuel.reading.bases import Reading, Values, column_to_dry
from biocalor.fuel.reading.columns import Column, first_known
from biocalor.tables.notes import Notes

_PAIRED = ("carbon", "volatile_matter", "hhv", "lhv", "fixed_carbon", "ash")
"""Largest first, since rounding matters least in them. Hydrogen and oxygen may hold the water."""
_PRECISE = 4.0  # from two decimals of a smaller value, the moisture is off by over a quarter of a point


def fill_moisture(columns: list[Column], reading: Reading, moisture: Values, notes: Notes) -> list[str]:
    """Fill the gaps in ``moisture`` from pairs, and say which were used."""
    messages = []
    for name in _PAIRED:
        stated = [column for column in columns if column.name == name and column.basis not in (None, "daf")]
        for column in stated if len(stated) > 1 else ():
            if column.basis not in moisture or not (gaps := np.isnan(moisture[column.basis]) & ~column.below).any():
                continue
            dry = first_known(
                [column_to_dry(other, reading, moisture, None) for other in stated if other is not column], len(gaps)
            )
            implied = 100 * (dry - column.values) / (dry + (100 * EVAPORATION if name == "lhv" else 0))
            if (rows := gaps & (implied >= 0) & (implied < 95)).any():
                moisture[column.basis] = np.where(rows, implied, moisture[column.basis])
                notes.warn(
                    rows & (dry < _PRECISE),
                    f"The moisture, {{}}%, rests on two rounded values of {spoken(name)}.",
                    implied,
                )
                messages.append(f"Where it is missing, the moisture is taken from {spoken(name)} on two bases.")
    return messages


def check_agreement(columns: list[Column], reading: Reading, moisture: Values, dry: Values, notes: Notes) -> None:
    """Columns of one quantity must give the same dry value, within their rounding."""
    for one, other in combinations(columns, 2):
        if (
            one.name != other.name
            or one.name not in (*_PAIRED, "nitrogen", "sulfur", "chlorine")
            or one.header == other.header
        ):
            continue
        first, second = (column_to_dry(column, reading, moisture, dry["ash"]) for column in (one, other))
        share, rounding = (0.012, 0.1) if one.name in ENERGIES else (0.02, 0.16)
        differ = (np.abs(first - second) > share * np.abs(first) + rounding) & ~one.below & ~other.below
        sentence = '"{}" and "{}" disagree: on the dry basis they are {} and {}. Check them, and the moisture.'
        notes.error(differ, sentence, one.header, other.header, first, second)
