"""One way of reading a table's analyses: the dry values that it gives, and how well they close."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Mask
from biocalor.fuel.arithmetic import EVAPORATION
from biocalor.fuel.quantities import (
    BASES,
    COMPOSITION,
    ELEMENTS,
    ENERGIES,
    PROXIMATE,
    ULTIMATE,
    WATER_HYDROGEN,
    WATER_OXYGEN,
)
from biocalor.fuel.reading.columns import Column, first_known

Values = dict[str, Array]
_UNREPORTED = {"nitrogen": 3.0, "sulfur": 0.5}
"""How much of a short sum an element that is not reported may explain."""


@dataclass(frozen=True)
class Reading:
    """The basis of the columns whose header names none, and what hydrogen and oxygen include."""

    basis: str
    ultimate_basis: str
    water_in_elements: bool = False
    oxygen_holds_ash: bool = False

    def basis_of(self, column: Column) -> str:
        basis = column.basis or (self.ultimate_basis if column.name in ULTIMATE else self.basis)
        return "dry" if column.name == "ash" and basis == "daf" else basis

    def options(self) -> dict[str, str | bool]:
        """The options that select this reading."""
        flags = {name: True for name in ("water_in_elements", "oxygen_holds_ash") if getattr(self, name)}
        apart = {"ultimate_basis": self.ultimate_basis} if self.ultimate_basis != self.basis else {}
        return {"basis": self.basis, **apart, **flags}

    def __str__(self) -> str:
        parts = {
            f"the elements {BASES[self.ultimate_basis]}": self.ultimate_basis != self.basis,
            "the water inside hydrogen and oxygen": self.water_in_elements,
            "oxygen that still holds the ash": self.oxygen_holds_ash,
        }
        extras = " and ".join(words for words, holds in parts.items() if holds)
        return f"{BASES[self.basis]}, with {extras}" if extras else BASES[self.basis]


def moistures(columns: list[Column], reading: Reading, rows: int) -> Values:
    """The moisture of the ``ar`` and ``ad`` bases. Plain moisture is the first, except on the ad basis."""
    named = {name: [c.values for c in columns if c.name == name] for name in ("moisture", "moisture_ar", "moisture_ad")}
    bases = {reading.basis_of(column) for column in columns if column.name in COMPOSITION}
    plain = "ad" if "ad" in bases and not named["moisture_ad"] else "ar"
    return {
        basis: first_known(named[f"moisture_{basis}"] + (named["moisture"] if basis == plain else []), rows)
        for basis in ("ar", "ad")
    }


def dry_share(basis: str, moisture: Mapping[str, Array], ash: Array | None) -> Array | float:
    """What a value on ``basis`` is multiplied by to be dry."""
    if basis == "daf":
        return 1 - ash / 100 if ash is not None else np.nan
    return 1.0 if basis == "dry" else 100 / (100 - moisture[basis])


def column_to_dry(column: Column, reading: Reading, moisture: Mapping[str, Array], ash: Array | None) -> Array:
    values, basis, name = column.values, reading.basis_of(column), column.name
    if basis in moisture and name == "lhv":
        values = values + EVAPORATION * moisture[basis]
    elif basis in moisture and reading.water_in_elements and name in ("hydrogen", "oxygen"):
        values = values - (WATER_HYDROGEN if name == "hydrogen" else WATER_OXYGEN) * moisture[basis]
    if basis != "dry":
        values = values * dry_share(basis, moisture, ash)
    return values - ash if name == "oxygen" and reading.oxygen_holds_ash and ash is not None else values


def to_dry(columns: list[Column], reading: Reading, moisture: Mapping[str, Array]) -> Values:
    """Each quantity on the dry basis; NaN where it is not given or cannot be converted."""
    dry: Values = {}
    for name in (*COMPOSITION, *ENERGIES):  # ash comes first, as the others may need it
        converted = [column_to_dry(one, reading, moisture, dry.get("ash")) for one in columns if one.name == name]
        dry[name] = first_known(converted, len(moisture["ar"]))
    return dry


def proximate_excess(dry: Mapping[str, Array]) -> tuple[Array, Mask]:
    """How far ash, volatile matter and fixed carbon sum above 100, and whether all are given."""
    return _excess(dry, PROXIMATE, PROXIMATE)


def ultimate_excess(dry: Mapping[str, Array]) -> tuple[Array, Mask]:
    """As ``proximate_excess``, for ash and the elements. Oxygen by difference may or may not hold the chlorine."""
    excess, complete = _excess(dry, ("ash", *ELEMENTS), ("ash", "carbon", "hydrogen", "oxygen"))
    room = np.fmax(dry["chlorine"], 0) + sum(np.isnan(dry[name]) * most for name, most in _UNREPORTED.items())
    return np.where(excess < 0, np.minimum(excess + room, 0), excess), complete


def _excess(dry: Mapping[str, Array], parts: tuple[str, ...], needed: tuple[str, ...]) -> tuple[Array, Mask]:
    """An incomplete analysis can only be too high."""
    excess = np.full(len(dry["ash"]), -100.0)
    complete = np.ones(len(excess), dtype=bool)
    for name in parts:
        given = ~np.isnan(dry[name])
        np.add(excess, dry[name], out=excess, where=given)
        if name in needed:
            complete &= given
    return np.where(complete, excess, np.maximum(excess, 0)), complete


def closure_miss(dry: Mapping[str, Array]) -> Array:
    """The points by which the worse of a row's two analyses misses 100."""
    return np.maximum(np.abs(proximate_excess(dry)[0]), np.abs(ultimate_excess(dry)[0]))


def fill_by_difference(dry: Values) -> dict[str, Mask]:
    """Complete the analyses in place where just one part is missing; gives the rows of each derived quantity."""
    derived: dict[str, Mask] = {}

    def fill(name: str, rest: Array) -> None:
        rows = np.isnan(dry[name]) & ~np.isnan(rest)
        if rows.any():
            dry[name] = np.where(rows, np.maximum(100 - rest, 0), dry[name])
            derived[name] = derived.get(name, False) | rows

    def known(*names: str) -> Array:
        return sum(dry[name] for name in names) + np.fmax(dry["sulfur"], 0) + np.fmax(dry["chlorine"], 0)

    for name in PROXIMATE:
        if np.isnan(dry[name]).any():
            first, second = (dry[other] for other in PROXIMATE if other != name)
            fill(name, np.where(first + second < 99.9, first + second, np.nan) if name == "ash" else first + second)
    if np.isnan(dry["ash"]).any():
        elements = known("carbon", "hydrogen", "nitrogen", "oxygen")
        fill("ash", np.where(elements < 99.7, elements, np.nan))
    if np.isnan(dry["oxygen"]).any():
        fill("oxygen", known("ash", "carbon", "hydrogen", "nitrogen"))
    return derived
