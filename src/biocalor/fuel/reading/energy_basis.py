"""The basis of a measured heating value that states none, told from the composition, the moisture and the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.fuel.arithmetic import GROSS_PER_CARBON, net_dry
from biocalor.fuel.fuel_types import limits_of
from biocalor.fuel.quantities import ENERGIES
from biocalor.fuel.reading.bases import Reading, Values, column_to_dry
from biocalor.fuel.reading.columns import (
    MOST_UNSTATED_ASH,
    POSSIBLE_GROSS,
    Column,
    first_known,
    rough_gross,
)

ODDS = 10.0
"""How much likelier than any other a basis must be. Chosen so that a wrong one is rarer than a wrong analysis."""
_NEIGHBOUR_ODDS = 2.0  # for the basis of the analyses; and, for a net value, for as received, as the trade quotes it
_ROWS, _INDEPENDENT_ROWS = 400, 25
_SHARED, _OWN, _FREEDOM = 0.6, 0.8, 8  # a lab's bias and a row's own error make up a scatter, with Student's tails
_BIASES = np.linspace(-6, 6, 25)


@dataclass(frozen=True)
class Placement:
    """A basis for each heating value that has none, by header."""

    bases: dict[str, str]
    rival: dict[str, str] | None
    """Other bases that fit about as well."""
    doubtful: Mask
    """The rows in which the two differ."""


def place(
    unstated: Mapping[str, list[str]],
    columns: list[Column],
    reading: Reading,
    dry: Values,
    moisture: Values,
    types: Indices,
) -> Placement:
    """The likeliest of the bases that each header may have. ``dry`` is the composition, ``types`` the fuel types."""
    energies = sorted((column for column in columns if column.name in ENERGIES), key=lambda one: one.header in unstated)
    rows = np.flatnonzero(np.logical_or.reduce([~np.isnan(one.values) for one in energies if one.header in unstated]))
    rows = rows[:: max(1, len(rows) // _ROWS)]

    def gross_values(bases: Mapping[str, str], at: slice | np.ndarray) -> list[Array]:
        fuel, water = ({name: values[at] for name, values in part.items()} for part in (dry, moisture))
        found = []
        for column in energies:
            stated = replace(column, basis=column.basis or bases.get(column.header), values=column.values[at])
            values = column_to_dry(stated, reading, water, fuel["ash"])
            found.append(values + _latent_heat(fuel) if column.name == "lhv" else values)
        return found

    some = {name: values[rows] for name, values in dry.items()}
    possible = _possible_gross(some["ash"], types[rows])
    trials = [dict(zip(unstated, bases, strict=True)) for bases in product(*unstated.values())]
    values = [gross_values(bases, rows) for bases in trials]
    comparable = np.logical_and.reduce(
        [np.isnan(a) == np.isnan(b) for one in values for a, b in zip(one, values[0], strict=True)]
    )
    names = {column.header: column.name for column in energies}
    scores = [
        _log_likelihood([np.where(comparable, column, np.nan) for column in gross], some, possible)
        + np.log(_NEIGHBOUR_ODDS)
        * sum((basis == reading.basis) + (names[header] == "lhv" and basis == "ar") for header, basis in bases.items())
        for bases, gross in zip(trials, values, strict=True)
    ]
    best, *others = np.argsort(-np.array(scores), kind="stable")
    for other in (other for other in others if scores[best] - scores[other] < np.log(ODDS)):
        pairs = zip(gross_values(trials[best], slice(None)), gross_values(trials[other], slice(None)), strict=True)
        if (doubtful := np.logical_or.reduce([np.abs(a - b) > 0.011 * np.abs(a) for a, b in pairs])).any():
            return Placement(trials[best], trials[other], doubtful)
    return Placement(trials[best], None, np.zeros(len(dry["ash"]), dtype=bool))


def _latent_heat(dry: Values) -> Array:
    """Gross less net, with a typical hydrogen of 5.8% of the organic matter where there is none."""
    organic = 100 - np.fmax(dry["ash"], 0)
    hydrogen = np.where(np.isnan(dry["hydrogen"]), 0.058 * organic, dry["hydrogen"])
    return -net_dry(np.zeros(len(organic)), hydrogen, 0.4 * organic, np.zeros(len(organic)))


def _possible_gross(ash: Array, types: Indices) -> tuple[Array, Array]:
    """The least and most dry gross value that the ash and the fuel type allow."""
    least, most = (np.clip(GROSS_PER_CARBON * carbon, *POSSIBLE_GROSS) for carbon in limits_of(types, "carbon"))
    most_ash = np.where(np.isnan(ash), np.where(types < 0, MOST_UNSTATED_ASH, limits_of(types, "ash")[1]), ash)
    return least * (1 - most_ash / 100), most * (1 - np.fmax(ash, 0) / 100)


def _log_likelihood(gross: list[Array], dry: Values, possible: tuple[Array, Array]) -> float:
    """Of the dry gross values that the columns imply: against the composition, and against each other."""
    first = first_known(gross, len(dry["ash"]))
    expected, scatter = rough_gross(dry)
    unknown = np.isnan(expected)
    expected = np.where(unknown, np.clip(first, *possible), expected)
    total = _log_chance(np.log(np.maximum(first, 0.01) / expected) / np.where(unknown, 0.03, scatter))
    agreement = np.where(np.isnan(dry["hydrogen"]), 0.012, 0.006)  # of two results from one bomb
    return total + sum(
        _log_chance(np.log(np.maximum(a, 0.01) / np.maximum(b, 0.01)) / agreement) for a, b in combinations(gross, 2)
    )


def _log_chance(errors: Array) -> float:
    """Of errors in units of their scatter, part of which all rows share."""
    if not len(errors := errors[~np.isnan(errors)]):
        return 0.0

    def student(size: Array) -> Array:
        return -(_FREEDOM + 1) / 2 * np.log1p(size**2 / _FREEDOM)

    rows = student((errors[:, None] - _SHARED * _BIASES) / _OWN).sum(axis=0) * min(1, _INDEPENDENT_ROWS / len(errors))
    return float(np.logaddexp.reduce(rows + student(_BIASES)))
