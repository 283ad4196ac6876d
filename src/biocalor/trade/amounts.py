"""The prices, weights, stocks and shares in a table, in tonnes as received."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.quantities.trade import WEIGHTS
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.fuel.reading.columns import read_numbers
from biocalor.fuel.reading.headers import read_header
from biocalor.messages import Guess
from biocalor.options import option, setting
from biocalor.tables.cells import parse_number
from biocalor.tables.words import plain
from biocalor.trade.properties import Properties
from biocalor.trade.units import Measure, Unit, parse_unit

_HEAVIEST_LORRY = 100  # tonnes
_MOST_UNITS = 50
_OTHER_THING = re.compile(r"\b(id|no|nr|number|code|date|time|ticket|note|type|index|cent(re|er)|list|loss|sample)\b")
_NEEDS = {"dry mass": "moisture", "volume": "bulk density", "net energy": "net value", "gross energy": "gross value"}


@dataclass(frozen=True)
class Prices:
    """NaN in a row without a price."""

    quoted: Array
    units_per_tonne: Array
    """How many of what the price is for a tonne as received holds."""
    money: Array
    """0.01 for a price in cents."""
    units: list[Unit]
    places: Indices
    """Each row's place in ``units``; -1 without a price."""

    @property
    def per_tonne(self) -> Array:
        return self.quoted * self.money * self.units_per_tonne

    @property
    def currency(self) -> str:
        return max((unit.currency for unit in self.units), key=len, default="")


@dataclass(frozen=True)
class ShareLimit:
    upper: bool
    shares: Array
    """Fractions; NaN for a feed without a limit."""
    measure: Measure
    counts: Array | None
    """What a tonne of each feed counts for, unless the shares are by mass."""

    @property
    def words(self) -> str:
        return f"the {'most' if self.upper else 'least'} shares"

    def of(self, feed: str, share: float) -> str:
        return f"{feed} at {'most' if self.upper else 'least'} {100 * share:.4g}% of the {self.measure}"

    def broken(self, amounts: Array) -> Mask:
        parts = np.nan_to_num(amounts if self.counts is None else amounts * self.counts)
        return (parts / parts.sum() - self.shares) * (1 if self.upper else -1) > 1e-7


def filled(fuels: Fuels, name: str) -> list[str]:
    """The columns that hold amounts or prices of this name. Those whose words are understood put the others aside."""
    table, found = fuels.table, dict[str, int]()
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


def _only(fuels: Fuels, name: str) -> str | None:
    """The one column of a quantity. Our own name beats another spelling."""
    headers = filled(fuels, name)
    headers = [one for one in headers if one.strip().lower() == name] or headers
    if len(headers) > 1:
        raise InputError(
            f'{fuels.table.name}: both "{headers[0]}" and "{headers[1]}" look like the {name.replace("_", " ")}. '
            f"To pick the first, {setting(columns={name: headers[0]})}."
        )
    return next(iter(headers), None)


def _unit(fuels: Fuels, header: str, more: str = "") -> Unit:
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


def _numbers(fuels: Fuels, header: str, *, thousands: bool | None = None, signed: bool = False) -> Array:
    numbers = read_numbers(fuels.table, header, fuels.notes, thousands=thousands)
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


def _per_product(properties: Properties, header: str, unit: Unit, wanted: Mask, options: FuelOptions) -> Array:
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


def read_prices(
    properties: Properties, options: FuelOptions, usual: str | None = None, *, of_loads: bool = False
) -> Prices:
    """From the price columns, each row's own unit if a column gives it, and else the ``usual`` price: "28 EUR/MWh"."""
    fuels, count = properties.fuels, len(properties.fuels)
    quoted, held, money = np.full((3, count), np.nan)
    units, places = list[Unit](), np.full(count, -1)

    def add(rows: Mask, values: Array | float, unit: Unit, in_a_tonne: Array) -> None:
        for target, source in ((quoted, values), (held, in_a_tonne), (money, unit.money), (places, len(units))):
            np.copyto(target, source, where=rows)
        units.append(unit)

    for header in filled(fuels, "price"):
        values = _numbers(fuels, header, signed=True)
        given = ~np.isnan(values)
        fuels.notes.error(
            given & (places >= 0), f"The row has two prices. To use one, {setting(columns={'price': header})}."
        )
        for words, rows in _row_words(fuels, given):
            unit = _unit(fuels, header, words)
            if not unit.stated and (unit.measure not in ("mass", "dry mass") or unit.percent):
                raise InputError(f'{fuels.table.name}: "{header}" needs a unit such as t, MWh or m3.')
            if not unit.stated and of_loads and "cost" in plain(header):
                raise InputError(
                    f'{fuels.table.name}: "{header}" may be a price or the sum for a load. If it is per tonne, '
                    f"{setting(columns={'price per t': header})}; to leave it out, {setting(columns={'price': ''})}."
                )
            if not unit.stated:
                kind = Guess if of_loads or plain(header).strip() != "price" else str
                fuels.messages.append(kind(f'"{header}" names no unit, and is taken as per tonne of {_of(unit)}.'))
            add(rows, values, unit, _per_product(properties, header, unit, rows, options))
    if usual is not None:
        value, unit = _typed_price(usual)
        fuels.messages += [Guess(f'In "{usual}" {unit.doubt}.')] * bool(unit.doubt)
        add(rows := places < 0, value, unit, per_tonne(properties, unit, rows, "The price"))
    if len(currencies := {unit.currency for unit in units} - {""}) > 1 and not _one_currency(currencies):
        raise InputError(
            f"{fuels.table.name} has prices in {' and '.join(sorted(currencies))}. Give them in one currency."
        )
    return Prices(quoted, held, money, units, places)


def _of(unit: Unit) -> str:
    return "dry fuel" if unit.measure == "dry mass" else "fuel as received"


def _one_currency(names: set[str]) -> bool:
    return len(names) == 2 and (
        ("$" in names and bool(names & {"USD", "CAD", "AUD", "NZD"}))
        or ("kr" in names and bool(names & {"SEK", "NOK", "DKK"}))
    )


def _row_words(fuels: Fuels, given: Mask) -> list[tuple[str, Mask]]:
    """The rows that are ``given``, by what their price_unit and currency cells say."""
    headers = [*fuels.headers("price_unit"), *fuels.headers("currency")]
    if not headers:
        return [("", given)]
    cells = pl.col(headers).cast(pl.String).fill_null("")
    words = fuels.table.frame.select(pl.concat_str(cells, separator=" ").str.strip_chars()).to_series()
    if len(distinct := words.filter(given).unique(maintain_order=True)) > _MOST_UNITS:
        raise InputError(f'{fuels.table.name}: "{headers[0]}" holds over {_MOST_UNITS} units of price.')
    return [(text, given & (words == text).to_numpy()) for text in distinct]


def _typed_price(text: str) -> tuple[float, Unit]:
    found = re.search(r"-?\d[\d.,]*( \d{3}\b[\d.,]*)*", text)
    try:
        unit = parse_unit(text.replace(found[0], " ", 1)) if found else None
    except InputError as error:
        raise InputError(f"In {option('price')}, {error}.") from error
    if not found or not unit or not unit.stated:
        raise InputError(f'{option("price")} needs a number and what it pays for, as in "28 EUR/MWh" or "95 per t".')
    return parse_number(found[0]), unit


def _in_tonnes(properties: Properties, header: str, values: Array, options: FuelOptions) -> Array:
    unit = _unit(properties.fuels, header)
    if unit.percent or unit.currency or (not unit.stated and unit.measure not in ("mass", "dry mass")):
        raise InputError(f'{properties.fuels.table.name}: "{header}" needs a unit of amount, such as t, kg or m3.')
    return values / _per_product(properties, header, unit, values > 0, options)


def read_stock(properties: Properties, options: FuelOptions) -> Array:
    """NaN where none is given."""
    if (header := _only(properties.fuels, "stock")) is None:
        return np.full(len(properties.fuels), np.nan)
    return _in_tonnes(properties, header, _numbers(properties.fuels, header), options)


def read_weights(properties: Properties) -> Array:
    """Each load's net weight, or else its gross weight less its tare."""
    fuels = properties.fuels

    def weights(header: str) -> Array:
        unit = _unit(fuels, header)
        values = _numbers(fuels, header, thousands=True if unit.size < 0.01 else None)
        if not unit.stated and unit.measure in ("mass", "dry mass"):
            if (values > _HEAVIEST_LORRY).sum() > (values <= _HEAVIEST_LORRY).sum():
                raise InputError(
                    f'{fuels.table.name}: "{header}" names no unit, and its weights may be kg, lb or t. Write the unit '
                    f"in the header, or {setting(columns={f'{fuels.meanings[header].name} kg': header})}."
                )
            fuels.messages.append(Guess(f'"{header}" names no unit, and is taken as metric tonnes.'))
        return _in_tonnes(properties, header, values, {})

    # A dry weight or a volume beside the weighbridge's figure is worked out or estimated.
    headers = filled(fuels, "tonnes")
    weighed = [one for one in headers if _unit(fuels, one).measure == "mass"]
    if not weighed and (gross := _only(fuels, "gross_weight")) and (tare := _only(fuels, "tare")):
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


def given_mix(properties: Properties, *, might_buy: bool) -> Array | None:
    """Amounts by mass from a share column or one of tonnes, unless a buyer may have meant that as the stock."""
    fuels = properties.fuels
    if (header := _only(fuels, "share")) is None:
        if (header := _only(fuels, "tonnes")) is None:
            return None
        if might_buy:
            raise InputError(
                f'{fuels.table.name}: "{header}" may be the mix or the stock. For the mix, '
                f"{setting(columns={'share': header})}; for the stock, {setting(columns={'stock': header})}."
            )
        fuels.messages.append(Guess(f'"{header}" is taken as the amount of each feed in the mix.'))
    values = np.nan_to_num(_numbers(fuels, header))
    return np.where(values == 0, 0, values / per_tonne(properties, _unit(fuels, header), values > 0, f'"{header}"'))


def read_share_limit(properties: Properties, name: str, percents: Array | None) -> ShareLimit | None:
    """``min_share`` or ``max_share``: the ``percents`` by mass that were given, or else that column."""
    fuels, upper = properties.fuels, name == "max_share"
    if percents is not None and not filled(fuels, name):
        return ShareLimit(upper, percents / 100, "mass", None)
    if (header := _only(fuels, name)) is None:
        return None
    unit, values = _unit(fuels, header), _numbers(fuels, header, thousands=False)
    if unit.stated or (percents is not None and unit.measure != "mass"):
        raise InputError(f'{fuels.table.name}: "{header}" must be in percent{" by mass" * (not unit.stated)}.')
    signed = unit.percent or fuels.table.numbers(header).percent.any()
    if not signed and not (values > 1).any() and (values > 0).any():
        fuels.messages.append(Guess(f'"{header}" is taken as fractions. If it is percent, write (%) in it.'))
        values = values * 100
    fuels.notes.error(values > 100, "{} is {}; it cannot be over 100%.", header, values)
    values = values if percents is None else np.where(np.isnan(percents), values, percents)
    counts = None if unit.measure == "mass" else per_tonne(properties, unit, np.ones(len(fuels), bool), f'"{header}"')
    return ShareLimit(upper, values / 100, unit.measure, counts)
