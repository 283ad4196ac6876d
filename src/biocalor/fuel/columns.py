"""Which column of a table holds which quantity, and its values in wt% or MJ/kg."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.headers import NAMES, Header, parse_header, qualifiers
from biocalor.fuel.quantities import COMPOSITION, ENERGIES, ENERGY_UNITS, MASS_UNITS, MOISTURES, PROXIMATE, ULTIMATE
from biocalor.messages import Guess
from biocalor.options import option, setting
from biocalor.tables.cells import Numbers
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table

MEASURED = (*COMPOSITION, *ENERGIES, *MOISTURES, "air_dry_loss")
ASSIGNABLE = (*NAMES, *(f"product_{name}" for name in (*COMPOSITION, *ENERGIES, "moisture")))
_PREFERRED_BASES = ("dry", None, "ad", "ar", "daf")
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


def assign_columns(table: Table, overrides: Mapping[str, str]) -> dict[str, Header]:
    """The meaning of each header that has one. Of a quantity's columns, the one to prefer comes first."""
    assigned, overridden = {}, set()
    for given, header in overrides.items():
        meant = Header(given) if given in ASSIGNABLE else parse_header(given)
        if meant is None:
            raise InputError(f'{option("columns")}: "{given}" is not a quantity. The names are {", ".join(NAMES)}.')
        overridden.add(meant.name)
        if header:
            found = qualifiers(column := table.find(header), meant.name)
            assigned[column] = replace(found, basis=meant.basis or found.basis, unit=meant.unit or found.unit)
    for column in table.columns:
        if column not in assigned and (parsed := parse_header(column)) and parsed.name not in overridden:
            assigned[column] = parsed
    for column, meaning in assigned.items():
        if meaning.name == "moisture" and meaning.basis in ("ar", "ad"):
            assigned[column] = replace(meaning, name=f"moisture_{meaning.basis}", basis=None)
    return dict(sorted(assigned.items(), key=lambda item: (_PREFERRED_BASES.index(item[1].basis), not item[1].exact)))


def read_numbers(table: Table, header: str, notes: Notes, *, thousands: bool | None = False) -> Numbers:
    """A column's numbers. A cell that is neither a number nor blank makes its row an error."""
    numbers = table.numbers(header, thousands=thousands)
    advice = "" if thousands is not None else " If it has a thousands separator, remove that."
    notes.error(numbers.unreadable, '{}: "{}" cannot be read as a number.' + advice, header, table.frame[header])
    return numbers


def read_columns(table: Table, meanings: Mapping[str, Header], notes: Notes, messages: list[str]) -> list[Column]:
    """The columns of fuel quantities, converted from their units."""
    columns = []
    for header, meaning in meanings.items():
        if meaning.name not in MEASURED or not table.frame[header].count():
            continue
        units = ENERGY_UNITS if meaning.name in ENERGIES else MASS_UNITS
        if meaning.unit and meaning.unit not in units:
            raise InputError(f'{table.name}: "{header}" is in {meaning.unit}, which is no unit of {meaning.name}.')
        scale = units.get(meaning.unit or "", 1.0)
        thousands = None if meaning.unit == "mg/kg" else scale < 0.01
        numbers = read_numbers(table, header, notes, thousands=thousands)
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
    if any(column.below.any() for column in columns):
        messages.append("A value written as <x counts as x/2 in a prediction, and as 0 to x against a limit.")
    return columns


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
            if np.any(np.abs(earlier.values - column.values) > 0.01 * np.abs(earlier.values) + 0.01):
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
        elif column.name in MOISTURES and not column.unit and not column.in_percent.any():
            small = (column.values > 0) & (column.values < 0.7)
            if not np.any(column.values >= 0.7):
                (notes.error if small.sum() >= 3 else notes.warn)(
                    small,
                    "{} is {}, which may be percent or a fraction. Write (%) or (fraction) in its header.",
                    column.header,
                    column.values,
                )
    if count := int((fractions[ULTIMATE] | fractions[PROXIMATE]).sum()):
        messages.append(Guess(f"Contents are fractions in {count:,} of {rows:,} rows, and were multiplied by 100."))


def _find_energy_unit(table: Table, column: Column, columns: list[Column]) -> None:
    """The usual units lie a factor of 1.8 or more apart, so a rough value from the composition tells which it is."""
    known = {other.name: other.values for other in reversed(columns)}
    rough = [0.4 * known["carbon"]] if "carbon" in known else []
    if "volatile_matter" in known and "fixed_carbon" in known:
        rough.append(0.17 * known["volatile_matter"] + 0.35 * known["fixed_carbon"])
    expected = _median(first_known(rough, len(table)))
    size = _median(column.values)
    if size is None:
        return None
    units = {unit: ENERGY_UNITS[unit] for unit in _LIKELY_ENERGY_UNITS}
    fitting = [unit for unit, scale in units.items() if expected and 0.75 < size * scale / expected < 1.33]
    if not fitting and table.frame[column.header].dtype == pl.String and size < 14.5:  # "4,777" kcal/kg
        grouped = table.numbers(column.header, thousands=True).values
        if (_median(grouped) or 0) > 1000:
            column.values = grouped
            return _find_energy_unit(table, column, columns)
    if not fitting and 60 < size < 14_500:
        raise InputError(
            f'{table.name}: "{column.header}" is about {size:,.0f}, which may be kJ/kg, kcal/kg or Btu/lb. Write the '
            f"unit in its header, or {setting(columns={f'{column.name} kcal/kg': column.header})}."
        )
    column.unit = fitting[0] if fitting else "MJ/kg" if size <= 60 else "kJ/kg"
    column.values = column.values * units[column.unit]
    return None


def _median(values: Array) -> float | None:
    positive = values[values > 0][:100_000]
    return float(np.sort(positive)[len(positive) // 2]) if len(positive) else None
