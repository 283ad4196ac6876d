"""A lab's table as dry fuels: read, check, convert."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, TypedDict, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Indices
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import total_moisture, wet_basis_moisture
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGIES, MOISTURES, Basis
from biocalor.fuel.reading import checks
from biocalor.fuel.reading.bases import Values
from biocalor.fuel.reading.basis_detection import Stated
from biocalor.fuel.reading.columns import Column, read_columns
from biocalor.fuel.reading.drying import dry_fuels
from biocalor.fuel.reading.fuels import Fuels
from biocalor.fuel.reading.headers import UNUSABLE, Header
from biocalor.fuel.reading.headings import FUEL_HEADERS, basis_in, basis_in_title
from biocalor.fuel.reading.meanings import MEASURED, interpret, refuse_unclear, unused_columns
from biocalor.messages import Guess
from biocalor.options import Hint, option, setting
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
    encoding: Annotated[
        str | None,
        _Reading("The code page of a text file that is not in Unicode, such as cp1250. By default, this computer's."),
    ]
    fuel_type: Annotated[
        str | None,
        _Reading("The kind of fuel, such as spruce pellets or wheat straw, for rows that state none.", "Kind of fuel"),
    ]


def read_fuel_table(source: TableSource, options: FuelOptions) -> Table:
    """A table with a row for each sample, whatever its layout, and without the summary row of our own blend."""
    table = read_table(source, FUEL_HEADERS, sheet=options.get("sheet"), encoding=options.get("encoding"))
    if table.is_own_output and {"feed", "share"} <= set(table.columns) and table.frame["feed"][-1] == "Blend":
        message = "The last row is the blend that an earlier job added, and no sample."
        overlong = None if table.overlong is None else table.overlong[:-1]
        return replace(
            table,
            frame=table.frame[:-1],
            lines=table.lines[:-1],
            overlong=overlong,
            messages=[*table.messages, Guess(message)],
        )
    return table


def read_fuels(
    source: TableSource, *, prefix: str = "", for_heat: bool = False, **options: Unpack[FuelOptions]
) -> Fuels:
    """The fuels of a table. With ``prefix="product_"``, the products that it describes, which may be none.

    A job that is ``for_heat`` alone holds no content against a limit, so a small doubt about the ash does not stop it.
    """
    if unknown := set(options) - set(FuelOptions.__annotations__):
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    for name in ("basis", "ultimate_basis"):
        if options.get(name) not in (None, *BASES):
            raise InputError(f'{option(name)} must be one of {", ".join(BASES)}, not "{options.get(name)}".')
    table, overrides = read_fuel_table(source, options), options.get("columns") or {}
    meanings = interpret(table, overrides)
    unused = [] if prefix else unused_columns(table, meanings, overrides)
    if prefix:
        meanings = {
            header: replace(meaning, name=meaning.name.removeprefix(prefix))
            for header, meaning in meanings.items()
            if meaning.name.startswith(prefix) or meaning.name in ("sample", "basis")
        }
    for name in MEASURED:
        refuse_unclear(table, meanings, name)
    unclear = {header: meanings.pop(header) for header in list(meanings) if meanings[header].unknown}
    if not (
        prefix or options.get("fuel_type") or any(one.name in (*MEASURED, "fuel_type") for one in meanings.values())
    ):
        raise InputError(
            f"{table.name} has no column that holds a fuel quantity, such as carbon, ash or volatile matter. Its "
            f"columns are {table.listed_columns()}. To name them, {setting(columns={'carbon': 'HEADER'})}."
        )
    stated = all(
        one.basis and (one.unit or one.name in COMPOSITION)
        for one in meanings.values()
        if one.name in (*COMPOSITION, *ENERGIES)
    )
    with np.errstate(all="ignore"):
        parts = [
            _read_part(part, meanings, options, for_heat)
            for part in (table.split() if table.parts and not stated else [table])
        ]
    fuels = parts[0] if len(parts) == 1 else _joined(table, parts)
    fuels.meanings, fuels.unclear, fuels.fuel_type, fuels.typed = (
        meanings,
        unclear,
        options.get("fuel_type"),
        not prefix,
    )
    if not prefix or any(meaning.name in MEASURED for meaning in meanings.values()):
        fuels.messages[:0] = [*([] if prefix else table.messages), _describe(table, meanings)]
    fuels.messages += unused
    return fuels


def _read_part(table: Table, meanings: Mapping[str, Header], options: FuelOptions, for_heat: bool) -> Fuels:
    """Each file or sheet is told from its own evidence, since it may come from another lab."""
    meanings = {header: meaning for header, meaning in meanings.items() if header in table.frame.schema}
    notes, remarks = table.notes(), list[str]()
    columns = read_columns(table, meanings, notes, remarks)
    checks.check_as_written(columns, notes, per_dry_mass := options.get("moisture_per_dry_mass", False))
    columns = _with_row_bases(table, meanings, _with_wet_basis_moisture(columns, per_dry_mass), notes)
    titled = (
        basis_in_title(table.title)
        if any(not one.basis and one.name in (*COMPOSITION, *ENERGIES) for one in columns)
        else None
    )
    if titled == UNUSABLE and not options.get("basis"):
        raise InputError(
            f'{table.name}: "{table.title[:100]}" names a basis that cannot be made dry. Give the results on another; '
            f"if they are near enough to dry and ash-free, {setting(basis='daf')}."
        )
    flags = options.get("water_in_elements", False), options.get("oxygen_holds_ash", False)
    stated = Stated(options.get("basis") or titled, options.get("ultimate_basis"), *flags)

    def types(dry: Values) -> Indices:
        unknown = np.full(len(table), np.nan)
        return Fuels(
            table, dry, unknown, unknown, table.notes(), [], meanings, fuel_type=options.get("fuel_type")
        ).types.codes

    fuels = dry_fuels(table, columns, stated, notes, for_heat, types)
    fuels.messages[:0] = remarks
    return fuels


def _joined(table: Table, parts: list[Fuels]) -> Fuels:
    def stacked(mappings: list[dict[str, Any]]) -> dict[str, Any]:
        names = dict.fromkeys(name for mapping in mappings for name in mapping)
        return {
            name: np.concatenate(
                [one.get(name, np.zeros(len(part), bool)) for one, part in zip(mappings, parts, strict=True)]
            )
            for name in names
        }

    return Fuels(
        table,
        stacked([part.dry for part in parts]),
        np.concatenate([part.moisture for part in parts]),
        np.concatenate([part.moisture_ad for part in parts]),
        Notes.joined([part.notes for part in parts]),
        list(dict.fromkeys(message for part in parts for message in part.messages)),
        {},
        stacked([part.below for part in parts]),
        stacked([part.derived for part in parts]),
        next((part.question for part in parts if part.question), None),
        basis=parts[0].basis if len({part.basis for part in parts}) == 1 else "dry",
    )


def _with_wet_basis_moisture(columns: list[Column], per_dry_mass: bool) -> list[Column]:
    """Moisture per wet mass, also from dry matter, and total moisture from an air-dry loss."""
    for column in columns:
        if column.name == "dry_matter":
            column.name, column.values = "moisture_ad" if column.basis == "ad" else "moisture_ar", 100 - column.values
        elif column.name in MOISTURES and (per_dry_mass or column.basis == "dry"):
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
    known = {text: basis if (basis := basis_in(text) or "") != UNUSABLE else "" for text in cells.unique().head(100)}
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


def _describe(table: Table, meanings: dict[str, Header]) -> str:
    parts = []
    for header in table.columns:
        if (meaning := meanings.get(header)) and meaning.name != "heating_value":
            details = [meaning.unit] if meaning.unit and meaning.unit not in ("%", "MJ/kg") else []
            details += [BASES[meaning.basis]] if meaning.basis else []
            name = meaning.name + (f" ({', '.join(details)})" if details else "")
            parts.append(name if name == header.lower() else f'"{header}" as {name}')
    others = [header for header in table.columns if header not in meanings and not header.startswith("predicted_")]
    rest = f" Not known as fuel quantities: {', '.join(others[:12])}{', ...' if others[12:] else ''}." if others else ""
    return f"Columns read: {', '.join(parts)}.{rest}"
