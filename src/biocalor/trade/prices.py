"""Prices in any unit, as prices of a tonne as received."""

import re
from dataclasses import dataclass

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions
from biocalor.messages import Caution, Guess
from biocalor.options import option, setting
from biocalor.tables.cells import parse_number
from biocalor.tables.words import plain
from biocalor.trade.amounts import filled, numbers_of, per_product, per_tonne, row_words, unit_columns, unit_of
from biocalor.trade.properties import Properties
from biocalor.trade.units import Unit, parse_unit

_PRICE_LIKE = re.compile(r"(?i)([€$£]|\b(eur|usd|gbp|chf|sek|kr|pln|zł)) ?(/|per )")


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

    headers = filled(fuels, "price")
    for header in dict.fromkeys([*fuels.headers("price"), *filter(_PRICE_LIKE.search, fuels.table.columns)]):
        if (
            header not in headers
            and not fuels.table.is_own_output
            and "/" in header
            and fuels.table.frame[header].count()
        ):
            fuels.messages.append(Caution(f'"{header}" is not counted in the price.'))
    for header in headers:
        values = numbers_of(fuels, header, signed=True)
        given = ~np.isnan(values)
        fuels.notes.error(
            given & (places >= 0), f"The row has two prices. To use one, {setting(columns={'price': header})}."
        )
        by_row = fuels.headers("price_unit") or unit_columns(fuels, header, of_price=True)
        for words, rows in row_words(fuels, [*by_row, *fuels.headers("currency")], given):
            unit = unit_of(fuels, header, words)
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
            add(rows, values, unit, per_product(properties, header, unit, rows, options))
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


def _typed_price(text: str) -> tuple[float, Unit]:
    found = re.search(r"-?\d[\d.,]*( \d{3}\b[\d.,]*)*", text)
    try:
        unit = parse_unit(text.replace(found[0], " ", 1)) if found else None
    except InputError as error:
        raise InputError(f"In {option('price')}, {error}.") from error
    if not found or not unit or not unit.stated:
        raise InputError(f'{option("price")} needs a number and what it pays for, as in "28 EUR/MWh" or "95 per t".')
    return parse_number(found[0]), unit
