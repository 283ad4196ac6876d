"""The fuels of a table, dry, with what is known of how they were read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.fuel_types import RowTypes, identify
from biocalor.fuel.quantities import QUANTITIES
from biocalor.fuel.reading.bases import Values, dry_share
from biocalor.fuel.reading.columns import first_known, read_numbers
from biocalor.fuel.reading.headers import Header
from biocalor.fuel.reading.meanings import refuse_unclear
from biocalor.messages import capital
from biocalor.options import setting
from biocalor.tables.cells import parse_minutes
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table


@dataclass(frozen=True)
class Question:
    """What the user must settle, since several readings fit and give different fuels."""

    text: str
    answers: dict[str, dict[str, object]]
    """Each reading in words, with the options that pick it."""

    def __str__(self) -> str:
        advice = "; ".join(f"if {words}, {setting(**options)}" for words, options in self.answers.items())
        return f"{self.text} Two readings fit and give different answers. {capital(advice)}."


@dataclass(eq=False)
class Fuels:
    table: Table
    dry: Values
    """Every quantity of COMPOSITION and ENERGIES on the dry basis; NaN where unknown, and in rows that are errors."""
    moisture: Array
    """Total moisture, as received."""
    moisture_ad: Array
    notes: Notes
    messages: list[str]
    meanings: dict[str, Header]
    """What each known header was read as."""
    below: dict[str, Mask] = field(default_factory=dict)
    """Rows written as ``<x``, whose dry value is half the limit."""
    derived: dict[str, Mask] = field(default_factory=dict)
    """Rows taken by difference."""
    question: Question | None = None
    unclear: dict[str, Header] = field(default_factory=dict)
    """Headers with words that are not understood. They stop a job that asks for their quantity."""
    basis: str = "dry"
    """Of the columns that state none."""
    fuel_type: str | None = None
    """The option, for rows without a type of their own."""
    typed: bool = True
    """False for products, which the table's names and types do not describe."""

    def __len__(self) -> int:
        return len(self.table)

    def headers(self, name: str) -> list[str]:
        """The columns of a quantity, the one to prefer first. Joined files may each have their own."""
        refuse_unclear(self.table, self.meanings | self.unclear, name)
        return [header for header, meaning in self.meanings.items() if meaning.name == name]

    def header(self, name: str) -> str | None:
        return next(iter(self.headers(name)), None)

    def text(self, name: str) -> pl.Series | None:
        """A column such as the supplier or the date, as text; None without one."""
        headers = self.headers(name)
        return (
            pl.select(pl.coalesce(self.table.frame[one].cast(pl.String) for one in headers)).to_series()
            if headers
            else None
        )

    def require_settled(self) -> None:
        """For a job that would otherwise learn from the few rows that the question leaves."""
        if self.question:
            raise InputError(f"{self.table.name}: {self.question}")

    @property
    def label(self) -> list[str]:
        """The column that names the samples, as a list of none or one."""
        text = [name for name, kind in self.table.frame.schema.items() if kind == pl.String]
        samples = [name for name in self.headers("sample") if self.table.frame[name].count()]
        named = [*samples, *(name for name in text if name not in self.meanings and name not in self.unclear)]
        return [
            name for name in named if name not in ("status", "notes", *samples[1:]) and self.table.frame[name].count()
        ][:1]

    @property
    def names(self) -> pl.Series:
        numbered = "row " + pl.Series(self.table.lines).cast(pl.String)
        named = (self.table.frame[header].cast(pl.String) for header in [*self.label, *self.headers("sample")])
        return pl.select(pl.coalesce(*named, numbered)).to_series()

    @cached_property
    def types(self) -> RowTypes:
        """Each row's fuel type. The first use adds the notes on types that cannot be used."""
        if not self.typed:
            return identify(None, None, [], None, self.dry, self.notes)
        table = self.table
        naming = [*self.label, *self.headers("sample"), *map(table.lookup, ("type", "species", "description"))]
        names = [table.frame[header] for header in dict.fromkeys(naming) if header]
        origins = table.frame[header] if (header := table.lookup("origin")) else None
        return identify(self.text("fuel_type"), self.fuel_type, names, origins, self.dry, self.notes)

    def condition(self, name: str) -> Array:
        """A column such as temperature [°C], time [min], mass_yield [%] or particle_size [mm]; NaN without one."""
        return first_known([self._in_own_unit(header)[0] for header in self.headers(name)], len(self))

    def content(self, name: str) -> tuple[Array, Mask]:
        """A trace element on the dry basis, in its own unit, and the rows written as ``<x``, whose value is x."""
        values, below = np.full(len(self), np.nan), np.zeros(len(self), dtype=bool)
        for header in reversed(self.headers(name)):
            found, limit = self._in_own_unit(header)
            basis = self.meanings[header].basis or ("dry" if self.basis == "daf" else self.basis)
            found = found * dry_share(basis, {"ar": self.moisture, "ad": self.moisture_ad}, self.dry["ash"])
            values, below = np.where(np.isnan(found), values, found), np.where(np.isnan(found), below, limit)
        return values, below

    def _in_own_unit(self, header: str) -> tuple[Array, Mask]:
        meaning = self.meanings[header]
        quantity, table = QUANTITIES[meaning.name.removeprefix("product_")], self.table
        minutes = (
            parse_minutes(table.frame[header])
            if quantity.name == "time" and not table.frame[header].dtype.is_numeric()
            else None
        )
        if minutes is not None:
            table = table.with_cells(table.frame[header].clone().scatter(np.flatnonzero(~np.isnan(minutes)), None))
        unit = meaning.unit or quantity.unit
        thousands = None if unit in ("s", "mg/kg", "µg/kg", "kg/m3") else quantity.name == "ash_deformation_temperature"
        numbers = read_numbers(table, header, self.notes, thousands=thousands)
        values = quantity.in_own_unit(numbers.values, meaning.unit)
        if "%" in quantity.units:
            values = np.where(numbers.percent, quantity.in_own_unit(numbers.values, "%"), values)
        return values if minutes is None else np.where(np.isnan(minutes), values, minutes), numbers.below

    def values(self, name: str) -> Array:
        """A dry quantity, the moisture, or any other column of numbers by its header."""
        if name in self.dry or name == "moisture":
            return self.moisture if name == "moisture" else self.dry[name]
        return read_numbers(self.table, self.table.find(name), self.notes, thousands=None).values
