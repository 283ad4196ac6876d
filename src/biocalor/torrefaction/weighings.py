"""A plant's yield from what goes in and out in an hour."""

import re
from collections.abc import Callable

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import with_moisture
from biocalor.fuel.quantities import MOISTURES, QUANTITIES
from biocalor.fuel.reading import Fuels
from biocalor.messages import Guess
from biocalor.tables.table import Table

_HEADER = re.compile(
    r"(?:wet )?(?:(?P<feed_rate>feed|input)|(?P<product_rate>product|output))(?: wet| mass)?(?P<flow> rate| flow)?"
    r"(?: (?:in )?(?P<unit>kg|t|lb)(?: per)? (?:h|hr|hour))?"
)


def _find(table: Table, name: str, assigned: str | None = None) -> tuple[str, str] | None:
    """The header and unit of ``feed_rate`` or ``product_rate``: that, or the like of feed_kg_h or Product (t/h)."""
    if assigned:
        unit = re.search(r"\b(t|lb)\W*(?:per )?h", assigned.lower().replace("_", " "))
        return assigned, f"{unit[1] if unit else 'kg'}/h"
    for header in table.columns:
        found = _HEADER.fullmatch(" ".join(re.findall(r"[a-z]+", header[:60].lower())))
        if found and found[name] and (found["flow"] or found["unit"]):
            return header, f"{found['unit'] or 'kg'}/h"
    return None


def has_rates(table: Table, assigned: Callable[[str], str | None]) -> bool:
    """``assigned`` gives the header that the user has named for a quantity, if any."""
    return all(_find(table, name, assigned(name)) for name in ("feed_rate", "product_rate"))


def rate(fuels: Fuels, name: str) -> Array:
    """kg/h of ``feed_rate`` or ``product_rate``; NaN without one."""
    if (found := _find(fuels.table, name, fuels.header(name))) is None:
        return np.full(len(fuels), np.nan)
    values = QUANTITIES[name].in_own_unit(fuels.values(found[0]), found[1])
    fuels.notes.error(values <= 0, "{} must be above 0.", found[0])
    return values


def weighed_yield(fuels: Fuels, stated: Array, moisture: Array) -> Array:
    """The ``stated`` yields, and in the other rows the dry product's rate in percent of the dry feed's."""
    if not has_rates(fuels.table, fuels.header):
        return stated
    feed, product = rate(fuels, "feed_rate"), rate(fuels, "product_rate")
    weighed = np.isfinite(feed + product) & np.isnan(stated)
    advice = "A yield from the rates of feed and product needs the feed's moisture; give 0 if its rate is dry."
    fuels.notes.error(weighed & np.isnan(moisture), advice)
    header = next(filter(None, (fuels.header(f"product_{name}") for name in MOISTURES)), None)
    wetness = fuels.values(header) if header else np.full(len(fuels), np.nan)
    if (weighed & np.isnan(wetness)).any():
        fuels.messages.append(Guess("A product's rate is taken as dry where there is no product_moisture."))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(
            weighed, 100 * with_moisture(product, np.nan_to_num(wetness)) / with_moisture(feed, moisture), stated
        )
