"""The prices, stocks and shares in a table of feeds, in tonnes as received."""

import re
from collections.abc import Mapping

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.fuel.reading.columns import read_numbers
from biocalor.trade.properties import Properties

TRADE_COLUMNS = {
    "price": r"(price|cost|precio|preis|prix)",
    "stock": r"(stock|available|availability|bestand)",
    "share": r"(share|mix|proportion|fraction|amount|tonnes|anteil)",
}
_DRY = re.compile(r"(\b|_)(dry|db|odt|atro)(\b|_)")


def read_trade(
    properties: Properties, named: Mapping[str, str], options: FuelOptions
) -> tuple[Array, Array, Array | None]:
    """Each feed's price and stock (NaN where not given), and its share if there is such a column."""
    fuels = properties.fuels
    price, stock, share = (_trade_column(fuels, name, named) for name in TRADE_COLUMNS)
    return (
        _price(properties, price) / _product_per_feed(fuels, price, options),
        _amounts(fuels, stock) * _product_per_feed(fuels, stock, options),
        np.nan_to_num(_amounts(fuels, share)) if share else None,
    )


def _trade_column(fuels: Fuels, name: str, named: Mapping[str, str]) -> str | None:
    if name in named:
        return fuels.table.find(named[name]) if named[name] else None
    found = [
        header for header in fuels.table.columns if re.match(rf"{TRADE_COLUMNS[name]}([\W_]|$)", header.strip().lower())
    ]
    header = fuels.table.lookup(name) or next((header for header in found if header not in fuels.meanings), None)
    if header:
        fuels.messages.append(f'"{header}" is read as the {name}.')
    return header


def _amounts(fuels: Fuels, header: str | None) -> Array:
    """Tonnes as received."""
    if header is None:
        return np.full(len(fuels), np.nan)
    values = read_numbers(fuels.table, header, fuels.notes, thousands=None).values
    fuels.notes.error(values < 0, "{} is {}; it cannot be negative.", header, values)
    return values * (0.001 if re.search(r"\bkg\b", header.lower()) else 1) / _dry_share(fuels, header)


def _dry_share(fuels: Fuels, header: str) -> Array | float:
    return 1 - fuels.moisture / 100 if _DRY.search(header.lower()) else 1.0


def _price(properties: Properties, header: str | None) -> Array:
    """Per tonne as received, from a price per tonne, dry tonne, kg, net GJ or net MWh."""
    fuels, net = properties.fuels, properties["lhv_ar"].value
    if header is None:
        return np.full(len(fuels), np.nan)
    unit = re.search(r"(?<![a-z])(gj|mwh|kwh|kg)\b", header.lower())
    units: dict[str, Array | float] = {"gj": net, "mwh": net / 3.6, "kwh": net / 0.0036, "kg": 1000}
    per_tonne = units[unit[1]] if unit else 1
    return read_numbers(fuels.table, header, fuels.notes, thousands=None).values * per_tonne * _dry_share(fuels, header)


def _product_per_feed(fuels: Fuels, header: str | None, options: FuelOptions) -> Array | float:
    """Tonnes of product for a tonne of feed, for a column that came through ``torrefaction predict``."""
    table = fuels.table
    mass_yield = table.lookup("predicted_mass_yield")
    if not header or not mass_yield or table.columns.index(header) > table.columns.index(mass_yield):
        return 1.0
    fuels.messages.append(f'"{header}" is taken as the raw feed\'s, and carried over to the product by its yield.')
    kept = table.numbers(mass_yield, thousands=False).values / 100
    if _DRY.search(header.lower()):
        return kept
    return kept * (100 - np.fmax(read_fuels(table, **options).moisture, 0)) / (100 - fuels.moisture)
