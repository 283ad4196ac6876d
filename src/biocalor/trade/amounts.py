"""Columns whose headers give their own units, and the weights and stocks among them in tonnes as received."""

import re

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.quantities.trade import WEIGHTS
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.fuel.reading.columns import read_numbers
from biocalor.fuel.reading.headers import Header, read_header
from biocalor.messages import Guess
from biocalor.options import setting
from biocalor.tables.words import plain, role
from biocalor.trade.properties import Properties
from biocalor.trade.units import Unit, parse_unit

_MOST_UNITS = 50
_HEAVIEST_LORRY = 100  # tonnes
_OTHER_THING = re.compile(r"\b(id|no|nr|number|code|date|time|ticket|note|type|index|cent(re|er)|list|loss|sample)\b")
_NEEDS = {"dry mass": "moisture", "volume": "bulk density", "net energy": "net value", "gross energy": "gross value"}


def filled(fuels: Fuels, name: str) -> list[str]:
    """The columns that hold amounts or prices of this name. Those whose words are understood put the others aside."""
    table, found = fuels.table, dict[str, int]()
    if name in ("price", "tonnes") and not fuels.headers(name):
        fuels.meanings |= {
            one: Header(name, rest=plain(one)) for one in table.columns if _unit_alone(fuels, one) == name
        }
    for header in fuels.headers(name):
        cells, meaning = table.frame[header], fuels.meanings[header]
        if not cells.count() or (table.is_own_output and header.startswith("cost_per_") and found):
            continue
        if not _is_assigned(fuels, header) and (
            _OTHER_THING.search(meaning.rest)
            or not cells.drop_nulls().head(100).cast(pl.String).str.contains(r"\d").any()
        ):
            continue
        try:
            unit = _parsed(fuels, header)
        except InputError:
            found[header] = 0
            continue
        if name not in WEIGHTS or not (unit.currency or unit.percent):
            found[header] = 1 + (unit.stated or name != "price" or plain(header).strip() == name)
    return [header for header, rank in found.items() if rank == max(found.values())]


def _unit_alone(fuels: Fuels, header: str) -> str | None:
    """What a column is that has nothing but a unit for its header, such as EUR/MWh, Rate (Rs/t) or kg."""
    if header in fuels.meanings or read_header(header) or not 1 < len(header) < 30:
        return None
    try:
        unit = parse_unit(re.sub(r"(?i)\btons?\b", "t", header))
    except InputError:
        return None
    return None if not unit.stated else "price" if unit.currency else "tonnes" if unit.name in ("kg", "lb") else None


def _is_assigned(fuels: Fuels, header: str) -> bool:
    """Whether the user named the column, whose header then has a name of its own for it."""
    own = read_header(header)
    return own is None or own.name != fuels.meanings[header].name


def _parsed(fuels: Fuels, header: str, more: str = "") -> Unit:
    meaning, own, assigned = fuels.meanings[header], read_header(header), _is_assigned(fuels, header)
    words = plain(header) if meaning.name in WEIGHTS and own and own.rest == meaning.rest else meaning.rest
    words = (
        re.sub(r"\b(gross|brut\w*|lordo|tar[ae]\w*|leergewicht)\b", " ", words)
        if meaning.name in WEIGHTS[1:]
        else words
    )
    return parse_unit(f"{words} / {more}", header, named=assigned)


def only_column(fuels: Fuels, name: str) -> str | None:
    """The one column of a quantity. Our own name beats another spelling."""
    headers = filled(fuels, name)
    headers = [one for one in headers if one.strip().lower() == name] or headers
    if len(headers) > 1:
        raise InputError(
            f'{fuels.table.name}: both "{headers[0]}" and "{headers[1]}" look like the {name.replace("_", " ")}. '
            f"To pick the first, {setting(columns={name: headers[0]})}."
        )
    return next(iter(headers), None)


def unit_of(fuels: Fuels, header: str, more: str = "") -> Unit:
    meaning = fuels.meanings[header]
    try:
        unit = _parsed(fuels, header, more)
    except InputError as error:
        where = f'"{more}", the unit of "{header}"' if more else f'"{header}"'
        advice = f"Mend the header, or {setting(columns={f'{meaning.name} UNIT': header})}"
        raise InputError(f"{fuels.table.name}: in {where}, {error}. {advice}.") from error
    if unit.doubt:
        fuels.messages.append(Guess(f'In "{more or header}" {unit.doubt}.'))
    return unit


def unit_columns(fuels: Fuels, header: str, *, of_price: bool) -> list[str]:
    """Columns headed Unit that give each row's unit, where ``header`` names none. One with a currency is a price's."""
    table = fuels.table
    found = [one for one in table.columns[:200] if role(one) == "unit" and table.frame[one].dtype == pl.String]
    if not found or _parsed(fuels, header).stated:
        return []

    def fits(text: str) -> bool:
        try:
            unit = parse_unit(re.sub(r"(?i)\btons?\b", "t", text))
        except InputError:
            return False
        return unit.stated and (of_price or not unit.currency)

    return [one for one in found if any(map(fits, table.frame[one].head(1000).drop_nulls().unique()))]


def row_words(fuels: Fuels, headers: list[str], given: Mask) -> list[tuple[str, Mask]]:
    """The rows that are ``given``, by what their cells in these columns of units say."""
    if not headers:
        return [("", given)]
    cells = pl.col(headers).cast(pl.String).fill_null("")
    words = fuels.table.frame.select(pl.concat_str(cells, separator=" ").str.strip_chars()).to_series()
    if len(distinct := words.filter(given).unique(maintain_order=True)) > _MOST_UNITS:
        raise InputError(f'{fuels.table.name}: "{headers[0]}" holds over {_MOST_UNITS} units.')
    return [(text, given & (words == text).to_numpy()) for text in distinct]


def numbers_of(fuels: Fuels, header: str, *, thousands: bool | None = None, signed: bool = False) -> Array:
    table, cells = fuels.table, fuels.table.frame[header]
    if cells.dtype == pl.String and cells.head(100).str.contains(r"\pL\s*$").any():  # cells that repeat the unit
        units = "|".join(map(pl.escape_regex, re.findall(r"[^\s(\[,]*[^\W\d]\d?", header)))
        table = table.with_cells(cells.str.replace(rf"(?i)(\d)\s*({units})\s*$", "$1"))
    numbers = read_numbers(table, header, fuels.notes, thousands=thousands)
    fuels.notes.error(numbers.below, '{}: "{}" is no exact number.', header, fuels.table.frame[header])
    if not signed:
        fuels.notes.error(numbers.values < 0, "{} is {}; it cannot be negative.", header, numbers.values)
    return numbers.values


def per_tonne(properties: Properties, unit: Unit, wanted: Mask, subject: str) -> Array:
    """How many of a unit a tonne as received holds. A ``wanted`` row for which that is unknown is an error."""
    fuels = properties.fuels
    if unit.measure == "mass":
        return np.full(len(fuels), 1 / unit.size)
    if unit.measure == "volume":
        held = 1000 / properties["bulk_density"].value
        if wanted.any() and np.isnan(held).all() and not fuels.notes.failed.all():
            raise InputError(f"{fuels.table.name}: {subject} is by volume, which needs a bulk density column (kg/m3).")
    elif unit.measure == "dry mass":
        held = 1 - properties["moisture"].value / 100
    else:
        held = properties["lhv_ar" if unit.measure == "net energy" else "hhv_ar"].value
    needs = f"is by {unit.measure}, which needs a {_NEEDS[unit.measure]} above zero."
    fuels.notes.error(wanted & ~(held > 0), "{} {}", subject, needs)
    return np.where(held > 0, held, np.nan) / unit.size


def per_product(properties: Properties, header: str, unit: Unit, wanted: Mask, options: FuelOptions) -> Array:
    """As ``per_tonne``. A column that came through ``torrefaction predict`` is of the raw feed."""
    fuels, table, subject = properties.fuels, properties.fuels.table, f'"{header}"'
    mass_yield = table.lookup("predicted_mass_yield")
    if not mass_yield or table.columns.index(header) > table.columns.index(mass_yield):
        return per_tonne(properties, unit, wanted, subject)
    fuels.messages.append(f"{subject} is taken as the raw feed's, and carried over to the product by its yield.")
    raw = read_fuels(table, **options)
    raw.moisture = np.fmax(raw.moisture, 0)
    feed = Properties(raw, {})
    feed.add_heating_values(None)
    raw.notes = fuels.notes
    kept = table.numbers(mass_yield, thousands=False).values / 100
    return per_tonne(feed, unit, wanted, subject) / kept * (100 - fuels.moisture) / (100 - raw.moisture)


def _in_tonnes(properties: Properties, header: str, values: Array, options: FuelOptions) -> Array:
    fuels, tonnes = properties.fuels, np.full(len(values), np.nan)
    units = unit_columns(fuels, header, of_price=False)
    for words, rows in row_words(fuels, units, ~np.isnan(values)):
        unit = unit_of(fuels, header, words)
        if unit.percent or unit.currency or (not unit.stated and unit.measure not in ("mass", "dry mass")):
            raise InputError(f'{fuels.table.name}: "{header}" needs a unit of amount, such as t, kg or m3.')
        if units and not words:
            fuels.notes.error(rows, '"{}" has no unit in "{}".', header, units[0])
        np.divide(values, per_product(properties, header, unit, rows & (values > 0), options), out=tonnes, where=rows)
    return tonnes


def read_stock(properties: Properties, options: FuelOptions) -> Array:
    """NaN where none is given."""
    if (header := only_column(properties.fuels, "stock")) is None:
        return np.full(len(properties.fuels), np.nan)
    return _in_tonnes(properties, header, numbers_of(properties.fuels, header), options)


def read_weights(properties: Properties) -> Array:
    """Each load's net weight, or else its gross weight less its tare."""
    fuels = properties.fuels

    def weights(header: str) -> Array:
        unit = unit_of(fuels, header)
        by_row = unit_columns(fuels, header, of_price=False)
        in_kg = by_row and fuels.table.frame[by_row[0]].str.contains(r"(?i)^\s*(kg|lb)").all()
        values = numbers_of(fuels, header, thousands=True if unit.size < 0.01 or in_kg else None)
        if not unit.stated and not by_row and unit.measure in ("mass", "dry mass"):
            if (values > _HEAVIEST_LORRY).sum() > (values <= _HEAVIEST_LORRY).sum():
                raise InputError(
                    f'{fuels.table.name}: "{header}" names no unit, and its weights may be kg, lb or t. Write the unit '
                    f"in the header, or {setting(columns={f'{fuels.meanings[header].name} kg': header})}."
                )
            fuels.messages.append(Guess(f'"{header}" names no unit, and is taken as metric tonnes.'))
        return _in_tonnes(properties, header, values, {})

    # A dry weight or a volume beside the weighbridge's figure is worked out or estimated.
    headers = filled(fuels, "tonnes")
    weighed = [one for one in headers if unit_of(fuels, one).measure == "mass"]
    if not weighed and (gross := only_column(fuels, "gross_weight")) and (tare := only_column(fuels, "tare")):
        tonnes = weights(gross) - weights(tare)
        fuels.notes.error(tonnes < 0, "The tare is more than the gross weight.")
        return tonnes
    if headers := weighed or headers:
        tonnes = weights(headers[0])
        for header in headers[1:]:
            others, pick = weights(header), setting(columns={"tonnes": headers[0]})
            sentence = '"{}" and "{}" give different weights. To use the first, {}.'
            fuels.notes.error(np.abs(others - tonnes) > 0.01 * tonnes, sentence, headers[0], header, pick)
            tonnes = np.where(np.isnan(tonnes), others, tonnes)
        return tonnes
    raise InputError(
        f"{fuels.table.name} has no column of net weights. Its columns are {fuels.table.listed_columns()}. "
        f"To name one, {setting(columns={'tonnes': 'HEADER'})}."
    )
