"""The values of the columns that hold fuel quantities, in wt% or MJ/kg."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import EVAPORATION, GROSS_PER_CARBON
from biocalor.fuel.quantities import (
    ENERGIES,
    ENERGY_UNITS,
    MOISTURES,
    PROXIMATE,
    QUANTITIES,
    ULTIMATE,
)
from biocalor.fuel.reading.headers import Header, parse_header
from biocalor.fuel.reading.meanings import MEASURED
from biocalor.learning import inputs
from biocalor.messages import Guess
from biocalor.options import setting
from biocalor.tables.cells import WITH_UNIT, Numbers
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table

_SAMPLED, _LOOKED_AT = 100_000, 50
POSSIBLE_GROSS = (15.5, 40.0)
"""MJ/kg, dry and ash-free: all but one in a hundred of the reference fuels."""
MOST_UNSTATED_ASH = 40.0
_KILOWATT_HOURS = (1.0, 6.5)  # in a kg of biomass, from very wet to torrefied
_LIKELY_ENERGY_UNITS = ("MJ/kg", "kJ/kg", "kcal/kg", "Btu/lb")


@dataclass
class Column:
    """A column that holds a fuel quantity."""

    header: str
    name: str
    basis: str | None
    unit: str | None
    values: Array
    """In wt% or MJ/kg, on the column's own basis. ``<x`` is x/2."""
    below: Mask
    in_percent: Mask
    """Cells whose unit leaves no room for fractions."""


def read_numbers(table: Table, header: str, notes: Notes, *, thousands: bool | None = False) -> Numbers:
    """A column's numbers. A cell that is neither a number nor blank makes its row an error."""
    numbers = table.numbers(header, thousands=thousands)
    if numbers.unreadable.any():
        cells = table.frame[header].cast(pl.String)
        error, formula = (
            numbers.unreadable & cells.str.contains(start).fill_null(False).to_numpy()
            for start in (r"^\s*(#|Err:)", "^=")
        )
        notes.error(error, "{} holds the spreadsheet error {}. Mend it, or clear the cell.", header, cells)
        notes.error(
            formula, "{} is a formula with no stored value ({}). Open the file in Excel and save it.", header, cells
        )
        twice = numbers.unreadable & cells.str.contains(r"\d or [<\d]").fill_null(False).to_numpy()
        notes.error(twice, "{} is given more than once: {}. Keep one, or their mean.", header, cells)
        advice = "" if thousands is not None else " If it has a thousands separator, remove that."
        notes.error(numbers.unreadable, '{}: "{}" cannot be read as a number.' + advice, header, cells)
    return numbers


def read_columns(table: Table, meanings: Mapping[str, Header], notes: Notes, messages: list[str]) -> list[Column]:
    """The columns of fuel quantities, converted from their units."""
    columns = []
    for header, meaning in meanings.items():
        if meaning.name not in MEASURED or not table.frame[header].count():
            continue
        bare, meaning = _without_words(table, header, meaning)
        scale = QUANTITIES[meaning.name].units[meaning.unit] if meaning.unit else 1.0
        thousands = None if meaning.unit == "mg/kg" else scale < 0.01
        numbers = read_numbers(bare, header, notes, thousands=thousands)
        values = numbers.values * scale if scale != 1 else numbers.values
        values[numbers.percent] = numbers.values[numbers.percent]
        values[numbers.below] /= 2
        fixed = numbers.percent | (scale != 1)
        columns.append(Column(header, meaning.name, meaning.basis, meaning.unit, values, numbers.below, fixed))
    _refuse_twins(table, columns, meanings)
    _mend_fractions(columns, notes, messages)
    for column in columns:
        if column.name in ENERGIES and column.unit is None:
            _find_energy_unit(table, column, columns)
            if column.unit not in (None, "MJ/kg"):
                messages.append(Guess(f'"{column.header}" names no unit, and is read in {column.unit}, which fits.'))
    if any(column.below.any() for column in columns):
        messages.append("A value written as <x counts as x/2 in a prediction, and as 0 to x against a limit.")
    return columns


def _without_words(table: Table, header: str, meaning: Header) -> tuple[Table, Header]:
    """The column without a unit that its cells share. Oxygen "over 42" is left to be taken by difference."""
    cells = table.frame[header]
    if cells.dtype != pl.String or not any(re.search(r"^>|[a-zA-Z]", cell or "") for cell in cells.head(_LOOKED_AT)):
        return table, meaning
    if meaning.name == "oxygen":
        cells = cells.str.replace(r"^>[\s\d.,%]+$", "")
    written = cells.str.extract(WITH_UNIT, 2)
    if len(units := written.drop_nulls().unique()) == 1:
        own = parse_header(f"{meaning.name} ({units[0]})")
        said = own and (own.basis or meaning.basis, own.unit)
        everywhere = written.count() == cells.str.contains(r"\d").sum()
        if said and (
            said == (meaning.basis, meaning.unit)
            or (everywhere and meaning.basis in (None, said[0]) and meaning.unit in (None, said[1]))
        ):
            cells, meaning = cells.str.replace(WITH_UNIT, "$1"), replace(meaning, basis=said[0], unit=said[1])
    return table.with_cells(cells), meaning


def first_known(arrays: list[Array], rows: int) -> Array:
    """Each row's first value that is not NaN."""
    merged = arrays[0] if arrays else np.full(rows, np.nan)
    for values in arrays[1:]:
        merged = np.where(np.isnan(merged), values, merged)
    return merged


def _refuse_twins(table: Table, columns: list[Column], meanings: Mapping[str, Header]) -> None:
    """Two columns may share a quantity and basis if they agree, or if only one has our own name."""
    for place, column in enumerate(list(columns)):
        for earlier in columns[:place]:
            if earlier is column or (earlier.name, earlier.basis) != (column.name, column.basis):
                continue
            if np.any(
                ~earlier.below
                & ~column.below
                & (np.abs(earlier.values - column.values) > 0.01 * np.abs(earlier.values) + 0.01)
            ):
                if meanings[earlier.header].exact and not meanings[column.header].exact:
                    columns[:] = [other for other in columns if other is not column]
                    break
                raise InputError(
                    f'{table.name}: both "{earlier.header}" and "{column.header}" look like {column.name}, and they '
                    f"differ. To pick the first, {setting(columns={column.name: earlier.header})}."
                )


def _mend_fractions(columns: list[Column], notes: Notes, messages: list[str]) -> None:
    """A row's analysis is in fractions when its main part, which no fuel has under 1% of, is at most 1."""
    rows = len(notes.levels)
    fractions, told = {}, {}
    for group, main in ((ULTIMATE, ("carbon", "oxygen")), (PROXIMATE, ("volatile_matter", "fixed_carbon"))):
        largest = np.full(rows, np.nan)
        for column in columns:
            if column.name in main:
                largest = np.fmax(largest, np.where(column.in_percent, 100, column.values))
        fractions[group], told[group] = (largest > 0) & (largest <= 1), largest > 0
    either = np.where(told[PROXIMATE], fractions[PROXIMATE], fractions[ULTIMATE])
    for column in columns:
        if column.name in ENERGIES:
            continue
        chosen = (fractions[ULTIMATE] if column.name in ULTIMATE else either) & ~column.in_percent
        if chosen.any() and not np.any(column.values[chosen] > 1):
            column.values[chosen] *= 100
        elif column.name in (*MOISTURES, "dry_matter"):
            _doubt_fractions(column, notes)
    if count := int((fractions[ULTIMATE] | fractions[PROXIMATE]).sum()):
        messages.append(Guess(f"Contents are fractions in {count:,} of {rows:,} rows, and were multiplied by 100."))


def _doubt_fractions(column: Column, notes: Notes) -> None:
    """A moisture under 0.7% is rare. A percent cell that lost its format looks like one, even under a % sign."""
    most = 1.0 if column.name == "dry_matter" else 0.7
    small = (column.values > 0) & (column.values < most) & ~column.in_percent
    alone = not np.any(column.values >= most)
    if alone and not column.unit and not column.in_percent.any():
        sentence = "{} is {}, which may be percent or a fraction. Write (%) or (fraction) in its header."
        (notes.error if small.sum() >= 3 else notes.warn)(small, sentence, column.header, column.values)
    elif column.name != "moisture_ad":
        sentence = "{} is {}, and is taken as percent. If it is a fraction, multiply it by 100."
        notes.warn(small & (alone | (column.values < most / 2)), sentence, column.header, column.values)


def rough_gross(analysis: inputs.Inputs) -> tuple[Array, Array]:
    """A gross value good enough to tell a unit or a basis, and its relative scatter among the reference fuels."""
    carbon, volatile, fixed = (inputs.column(analysis, name) for name in ("carbon", "volatile_matter", "fixed_carbon"))
    coal_like = fixed > 0.5 * volatile
    scatter = np.where(np.isnan(carbon), np.where(coal_like, 0.12, 0.06), 0.04)
    return np.where(np.isnan(carbon), 0.17 * volatile + 0.35 * fixed, GROSS_PER_CARBON * carbon), scatter


def _find_energy_unit(table: Table, column: Column, columns: list[Column]) -> None:
    """The usual units lie a factor of 1.8 or more apart, so a rough value from the composition tells which it is."""
    known = {other.name: other.values[:_SAMPLED] for other in reversed(columns)}
    if (size := _median(column.values)) is None:
        return
    if size < 14.5 and table.frame[column.header].dtype == pl.String and not _fitting_units(size, column, known):
        grouped = table.numbers(column.header, thousands=True).values  # "4,777" kcal/kg
        if (whole := _median(grouped) or 0) > 1000:
            column.values, size = grouped, whole
    fitting = _fitting_units(size, column, known)
    if len(fitting) != 1 and 60 < size < 14_500:
        raise InputError(
            f'{table.name}: "{column.header}" is about {size:,.0f}, which may be kJ/kg, kcal/kg or Btu/lb. Write the '
            f"unit in its header, or {setting(columns={f'{column.name} kcal/kg': column.header})}."
        )
    if not fitting and _KILOWATT_HOURS[0] < size < min(_KILOWATT_HOURS[1], _possible_values(column, known)[0]):
        fitting = ["kWh/kg"]
    column.unit = fitting[0] if fitting else "MJ/kg" if size <= 60 else "kJ/kg"
    column.values = column.values * ENERGY_UNITS[column.unit]


def _fitting_units(size: float, column: Column, known: Mapping[str, Array]) -> list[str]:
    """Those in which ``size`` fits the composition or, without one, the ash and moisture."""
    if known.keys() - set(ENERGIES) and (expected := _median(rough_gross(known)[0])):
        least, most = 0.75 * expected, 1.33 * expected
    else:
        least, most = _possible_values(column, known)
    return [unit for unit in _LIKELY_ENERGY_UNITS if 0 < least < size * ENERGY_UNITS[unit] < most]


def _possible_values(column: Column, known: Mapping[str, Array]) -> tuple[float, float]:
    """The MJ/kg that a fuel of the table's usual ash and moisture can have; from 0 if it may be of any wetness."""
    ash, *moistures = (_median(known[name]) if name in known else None for name in ("ash", "moisture_ar", "moisture"))
    moisture = 0 if column.basis in ("dry", "daf") else next(filter(None, moistures), None)
    least, most = POSSIBLE_GROSS
    if moisture is None:
        return 0, most
    least = least * (1 - (ash or MOST_UNSTATED_ASH) / 100) * (1 - moisture / 100) - EVAPORATION * moisture
    return least, most * (1 - moisture / 100) if column.basis == "ar" else most


def _median(values: Array) -> float | None:
    positive = values[values > 0][:_SAMPLED]
    return float(np.sort(positive)[len(positive) // 2]) if len(positive) else None
