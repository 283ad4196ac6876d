"""A lab's table as dry fuels: read, check, convert."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated, TypedDict, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel import checks
from biocalor.fuel.arithmetic import total_moisture, wet_basis_moisture
from biocalor.fuel.bases import Reading, Values, fill_by_difference, moistures, to_dry
from biocalor.fuel.basis_detection import Stated, decide, differing
from biocalor.fuel.columns import MEASURED, Column, assign_columns, read_columns, read_numbers
from biocalor.fuel.fuel_types import RowTypes, identify
from biocalor.fuel.headers import FUEL_HEADERS, Header, basis_in, basis_in_title
from biocalor.fuel.quantities import BASES, COMPOSITION, ELEMENTS, ENERGIES, MOISTURES, QUANTITIES, Basis, spoken
from biocalor.messages import Caution, Guess
from biocalor.options import Hint, setting
from biocalor.tables.notes import Notes
from biocalor.tables.read import TableSource, read_table
from biocalor.tables.table import Table

_Reading = partial(Hint, group="Reading the table")


class FuelOptions(TypedDict, total=False):
    """How to read a fuel table."""

    basis: Annotated[
        Basis | None,
        _Reading(
            "Basis of the analyses and of hhv, unless a header says otherwise: as received (ar), air-dried (ad), dry, "
            "or dry and ash-free (daf). By default it is told from headers and sums."
        ),
    ]
    ultimate_basis: Annotated[
        Basis | None, _Reading("Basis of the elements, where it differs.", "Basis of the elements")
    ]
    oxygen_holds_ash: Annotated[
        bool, _Reading("Oxygen is 100 - C - H - N - S, without subtracting the ash.", "Oxygen still holds the ash")
    ]
    water_in_elements: Annotated[
        bool, _Reading("Hydrogen and oxygen include the sample's moisture.", "H and O include the moisture")
    ]
    moisture_per_dry_mass: Annotated[
        bool, _Reading("Moisture is percent of the dry mass, not of the wet mass.", "Moisture is per dry mass")
    ]
    columns: Annotated[
        Mapping[str, str] | None,
        _Reading("NAME=HEADER reads that column as that quantity; NAME= reads none as it.", flags=("--column",)),
    ]
    sheet: Annotated[str | None, _Reading("The sheet of a workbook to read.")]
    fuel_type: Annotated[
        str | None, _Reading("The kind of fuel, such as spruce pellets or wheat straw, for rows that state none.")
    ]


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
    readings: list[Reading] = field(default_factory=list)
    """The readings that the user must choose between, if any."""
    fuel_type: str | None = None
    """The option, for rows without a type of their own."""
    typed: bool = True
    """False for products, which the table's names and types do not describe."""

    def __len__(self) -> int:
        return len(self.table)

    def header(self, name: str) -> str | None:
        return next((header for header, meaning in self.meanings.items() if meaning.name == name), None)

    @property
    def label(self) -> list[str]:
        """The column that names the samples, as a list of none or one."""
        text = [name for name, kind in self.table.frame.schema.items() if kind == pl.String]
        named = [self.header("sample"), *(name for name in text if name not in self.meanings)]
        return [name for name in named if name and name not in ("status", "notes")][:1]

    @property
    def names(self) -> pl.Series:
        numbered = "row " + pl.Series(self.table.lines).cast(pl.String)
        return self.table.frame[self.label[0]].cast(pl.String).fill_null(numbered) if self.label else numbered

    @cached_property
    def types(self) -> RowTypes:
        """Each row's fuel type. The first use adds the notes on types that cannot be used."""
        headers = self.header("fuel_type"), next(iter(self.label), None), self.table.lookup("origin")
        stated, names, origins = (self.table.frame[one] if one and self.typed else None for one in headers)
        return identify(stated, self.fuel_type if self.typed else None, names, origins, self.dry, self.notes)

    def condition(self, name: str) -> Array:
        """A column such as temperature [°C], time [min], mass_yield [%] or particle_size [mm]; NaN without one."""
        if (header := self.header(name)) is None:
            return np.full(len(self), np.nan)
        unit = self.meanings[header].unit
        numbers = read_numbers(self.table, header, self.notes, thousands=None if unit == "s" else False)
        quantity = QUANTITIES[name.removeprefix("product_")]
        return quantity.in_own_unit(numbers.values, unit if unit in quantity.units else None)

    def values(self, name: str) -> Array:
        """A dry quantity, the moisture, or any other column of numbers by its header."""
        if name in self.dry or name == "moisture":
            return self.moisture if name == "moisture" else self.dry[name]
        return read_numbers(self.table, self.table.find(name), self.notes, thousands=None).values


def read_fuels(source: TableSource, *, prefix: str = "", **options: Unpack[FuelOptions]) -> Fuels:
    """The fuels of a table. With ``prefix="product_"``, the products that it describes, which may be none."""
    if unknown := set(options) - set(FuelOptions.__annotations__):
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    for name in ("basis", "ultimate_basis"):
        if options.get(name) not in (None, *BASES):
            raise InputError(f'{name} is "{options.get(name)}"; it must be one of {", ".join(BASES)}.')
    table = read_table(source, FUEL_HEADERS, sheet=options.get("sheet"))
    meanings = assign_columns(table, options.get("columns") or {})
    if prefix:
        meanings = {
            header: replace(meaning, name=meaning.name.removeprefix(prefix))
            for header, meaning in meanings.items()
            if meaning.name.startswith(prefix) or meaning.name in ("sample", "basis")
        }
    elif not options.get("fuel_type") and not any(one.name in (*MEASURED, "fuel_type") for one in meanings.values()):
        raise InputError(
            f"{table.name} has no column that holds a fuel quantity, such as carbon, ash or volatile matter. Its "
            f"columns are {table.listed_columns()}. To name them, {setting(columns={'carbon': 'HEADER'})}."
        )
    notes, remarks = table.notes(), list[str]()
    with np.errstate(all="ignore"):
        columns = read_columns(table, meanings, notes, remarks)
        columns = _with_wet_basis_moisture(columns, options.get("moisture_per_dry_mass", False))
        columns = _with_row_bases(table, meanings, columns, notes)
        checks.check_as_written(columns, notes)
        fuels = _convert(table, columns, meanings, notes, options)
    fuels.fuel_type, fuels.typed = options.get("fuel_type"), not prefix
    if columns:
        fuels.messages[:0] = [*([] if prefix else table.messages), _describe(table, meanings, columns), *remarks]
    for header, meaning in meanings.items():
        if meaning.name == "heating_value":
            fuels.messages.append(
                Caution(
                    f'"{header}" says neither gross nor net, so it is not used. '
                    f"If it is gross, {setting(columns={'hhv': header})}."
                )
            )
    return fuels


def _convert(
    table: Table, columns: list[Column], meanings: dict[str, Header], notes: Notes, options: FuelOptions
) -> Fuels:
    titled = basis_in_title(table.title)
    flags = options.get("water_in_elements", False), options.get("oxygen_holds_ash", False)
    stated = Stated(options.get("basis") or titled, options.get("ultimate_basis"), *flags)
    verdict = decide(columns, stated, ~notes.failed)
    reading = verdict.reading
    columns, unused = _without_doubtful_net(columns, reading)
    moisture = moistures(columns, reading, len(table))
    dry = to_dry(columns, reading, moisture)
    declared = all(column.basis for column in columns if column.name in (*COMPOSITION, *ENERGIES))
    kind = Guess if verdict.reason.startswith(("assumed", "the only")) else str
    messages = [kind(f"Basis: {reading} ({verdict.reason}).")] if not declared or len(reading.options()) > 1 else []

    for rival in verdict.rivals:
        messages = [f"The basis is in doubt: {reading}, or {rival}."]
        notes.error(
            differing(dry, to_dry(columns, rival, moistures(columns, rival, len(table)))),
            f"Two readings fit this table and give different answers. If it is {reading}, "
            f"{setting(**reading.options())}; "
            f"if it is {rival}, {setting(**rival.options())}.",
        )
    if verdict.unusual:
        messages.append(
            Guess(
                f"The sums also fit a table that is {verdict.unusual}; if so, {setting(**verdict.unusual.options())}."
            )
        )
    messages += unused
    checks.check_dry(columns, reading, dry, notes)
    checks.check_closure(columns, reading, dry, notes)
    if np.isnan(dry["ash"]).any():
        whole = (
            np.isnan(dry["ash"]) & ~np.isnan(dry["oxygen"]) & (sum(np.fmax(dry[name], 0) for name in ELEMENTS) >= 99.7)
        )
        notes.warn(
            whole, "The elements sum to 100 and no ash is given. If they are ash-free, add the ash to get dry values."
        )

    if notes.failed.any() or any((dry[name] < 0).any() for name in COMPOSITION):
        dry = {name: np.where(notes.failed, np.nan, np.maximum(values, 0)) for name, values in dry.items()}
    derived = fill_by_difference(dry)
    if derived:
        messages.append(f"Taken by difference where missing: {', '.join(map(spoken, derived))}.")
    below: dict[str, Mask] = {}
    for column in columns:
        below[column.name] = below.get(column.name, False) | column.below
    total = np.where(notes.failed, np.nan, moisture["ar"])
    choices = [reading, *verdict.rivals] if verdict.rivals else []
    return Fuels(table, dry, total, moisture["ad"], notes, messages, meanings, below, derived, choices)


def _without_doubtful_net(columns: list[Column], reading: Reading) -> tuple[list[Column], list[str]]:
    """Trade quotes net values as received even beside dry analyses, so one without a basis may be either."""
    moist = any(column.name in MOISTURES and (column.values > 0).any() for column in columns)
    doubtful = [c.header for c in columns if c.name == "lhv" and not c.basis and moist and reading.basis != "ar"]
    advice: list[str] = [
        Caution(
            f'"{header}" may be dry or as received, so it is not used. If it is as received, '
            f"{setting(columns={'lhv ar': header})}."
        )
        for header in doubtful
    ]
    return [column for column in columns if column.header not in doubtful], advice


def _with_wet_basis_moisture(columns: list[Column], per_dry_mass: bool) -> list[Column]:
    """Moisture per wet mass, and total moisture from an air-dry loss."""
    for column in columns:
        if column.name in MOISTURES and (per_dry_mass or column.basis == "dry"):
            column.values, column.unit = wet_basis_moisture(column.values), "% of dry mass"
        if column.name in MOISTURES:
            column.basis = None
    named = {column.name: column for column in columns}
    if (loss := named.get("air_dry_loss")) and (analysis := named.get("moisture_ad") or named.get("moisture")):
        analysis.name = "moisture_ad"
        return [*columns, replace(loss, name="moisture_ar", values=total_moisture(loss.values, analysis.values))]
    return columns


def _with_row_bases(table: Table, meanings: dict[str, Header], columns: list[Column], notes: Notes) -> list[Column]:
    """With a column that gives each row's basis, each other column becomes one for each basis."""
    header = next((header for header, meaning in meanings.items() if meaning.name == "basis"), None)
    if header is None:
        return columns
    cells = table.frame[header].cast(pl.String).fill_null("").str.strip_chars()
    known = {text: basis_in(text) or "" for text in cells.unique().head(100)}
    bases = cells.replace_strict(known, default="")
    notes.error(((bases == "") & (cells != "")).to_numpy(), 'The basis "{}" is none of dry, ar, ad and daf.', cells)
    rows = {basis: (bases == basis).to_numpy() for basis in bases.unique().sort()}
    split = []
    for column in columns:
        if column.basis or column.name not in (*COMPOSITION, *ENERGIES):
            split.append(column)
        else:
            split += [replace(column, basis=b or None, values=np.where(rows[b], column.values, np.nan)) for b in rows]
    return split


def _describe(table: Table, meanings: dict[str, Header], columns: list[Column]) -> str:
    units = {column.header: column.unit for column in columns}
    parts = []
    for header in table.columns:
        meaning = meanings.get(header)
        if meaning and (header in units or meaning.name not in (*MEASURED, "heating_value")):
            unit = units.get(header, meaning.unit)
            details = [unit] if unit and unit not in ("%", "MJ/kg") else []
            details += [BASES[meaning.basis]] if meaning.basis and meaning.name not in MOISTURES else []
            name = meaning.name + (f" ({', '.join(details)})" if details else "")
            parts.append(name if name == header.lower() else f'"{header}" as {name}')
    others = [header for header in table.columns if header not in meanings and not header.startswith("predicted_")]
    rest = f" Not known as fuel quantities: {', '.join(others[:12])}{', ...' if others[12:] else ''}." if others else ""
    return f"Columns read: {', '.join(parts)}.{rest}"
