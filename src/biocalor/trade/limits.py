"""Limits on a fuel's properties: a class's, a contract's or a blend's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.quantities import BASES, ENERGIES, QUANTITIES, spoken
from biocalor.fuel.quantities.trade import PHYSICAL
from biocalor.fuel.reading.headers import parse_header
from biocalor.messages import capital
from biocalor.options import setting
from biocalor.tables.cells import parse_number
from biocalor.tables.table import Table
from biocalor.tables.words import plain, words
from biocalor.trade.properties import ON_A_BASIS, Properties, Property, split

VERDICTS = ("passed", "passed (unconfirmed)", "not checked", "undecided", "failed")
PASSED, UNCONFIRMED, NOT_CHECKED, UNDECIDED, FAILED = range(5)
MAX_LIMITS = 1000
_SLACK = 1e-7  # so that rounding in a basis conversion cannot fail a value that is on its limit

Bounds = Mapping[str, float | str] | None
"""Limits by quantity or column. A text is read as a cell in that quantity's unit would be."""


def titled(key: str, *, unit: bool = True) -> str:
    """A property's name for a heading.

    >>> titled("lhv_ar"), titled("fines", unit=False)
    ('Net value, as received (MJ/kg)', 'Fines')
    """
    name, basis = split(key)
    if not name:
        return key
    return (
        capital(spoken(name)) + (f", {BASES[basis]}" if basis else "") + (f" ({QUANTITIES[name].unit})" if unit else "")
    )


@dataclass(frozen=True)
class Limit:
    key: str
    """As ``Properties`` takes it."""
    upper: bool
    bound: float
    scheme: str = "contract"
    edition: str = ""
    grade: str = "contract"
    origin: str = ""
    """A standard names the origin of the fuels that it is for; a contract has none."""
    confirmed: bool = True
    source: str = ""

    @property
    def name(self) -> str:
        """The quantity's; empty for a column that is none of ours."""
        return split(self.key)[0]

    @property
    def label(self) -> str:
        return spoken(self.name) if self.name else self.key

    @property
    def quantity(self) -> str:
        return f"{self.label} ({BASES[basis]})" if (basis := split(self.key)[1]) else self.label

    @property
    def unit(self) -> str:
        """As it follows a number."""
        return re.sub(r"^(?!%|$)", " ", QUANTITIES[self.name].unit if self.name else "")

    @property
    def step(self) -> str:
        return {"%": "percentage point", "": "unit"}.get(self.unit, self.unit.strip())

    @property
    def title(self) -> str:
        """Of its scheme."""
        return f"{self.scheme} ({self.edition})" if self.edition else self.scheme

    def __str__(self) -> str:
        return f"{self.quantity} at {'most' if self.upper else 'least'} {self.bound:.5g}{self.unit}"

    def verdicts(self, fuel: Property) -> Indices:
        """Each row's place in VERDICTS. A limit that no source confirms fails nothing."""
        inside, outside = (
            (fuel.high <= self.bound + _SLACK, fuel.low > self.bound + _SLACK)
            if self.upper
            else (fuel.low >= self.bound - _SLACK, fuel.high < self.bound - _SLACK)
        )
        found = np.full(len(inside), UNDECIDED, dtype=np.uint8)
        found[inside] = PASSED if self.confirmed else UNCONFIRMED
        found[outside & self.confirmed] = FAILED
        found[np.isnan(fuel.value)] = NOT_CHECKED
        return cast(Indices, found)

    def room(self, fuel: Property) -> Array:
        """How far within the limit the worse end is, as a share of the limit; of durability, of the loss allowed."""
        scale = 100 - self.bound if self.name == "durability" else abs(self.bound)
        return (self.bound - fuel.high if self.upper else fuel.low - self.bound).clip(-1e9) / max(scale, 1e-9)

    def against(self, fuel: Property, rows: Indices) -> pl.Series:
        """These rows' values beside the limit: ``ash 0.9% (at most 0.7)``."""
        ends = pl.DataFrame({"low": fuel.low[rows], "high": fuel.high[rows], "predicted": fuel.predicted[rows]})
        low, high = (pl.col(end).round_sig_figs(4).cast(pl.String).str.strip_suffix(".0") for end in ("low", "high"))
        value = low
        if (ends["low"] != ends["high"]).any():
            value = (
                pl.when(pl.col("low") == pl.col("high"))
                .then(low)
                .when(pl.col("high").is_infinite())
                .then(">" + low)
                .when(pl.col("predicted") | (pl.col("low") != 0))
                .then(low + " to " + high)
                .otherwise("<" + high)
            )
        bound = f"at {'most' if self.upper else 'least'} {self.bound:.5g}{'' if self.confirmed else ', unconfirmed'}"
        return ends.select(pl.concat_str(pl.lit(f"{self.label} "), value, pl.lit(f"{self.unit} ({bound})"))).to_series()


def limit(quantity: str, upper: bool, bound: float | str, mark: str | None = None, **about: Any) -> Limit:
    """Unless its name says otherwise, a net value is as received, and a gross value or a content is dry.

    ``mark`` is the decimal mark of the table that a text comes from. A name that is none of ours is a column's.
    """
    quantity = quantity.strip()
    header = parse_header({"net": "lhv", "net value": "lhv"}.get(quantity.lower().replace("_", " "), quantity))
    name = header.name.removesuffix("_ar") if header else ""
    bases = (None, "dry", "ar") if name in ON_A_BASIS else (None, "ar")
    if header is None or name not in ("moisture", *ON_A_BASIS, *PHYSICAL) or header.basis not in bases:
        return Limit(quantity, upper, _number(bound, None, mark), **about)
    known = QUANTITIES[name]
    size = known.units[header.unit or known.unit]
    value = _number(bound, None if (header.unit or known.unit) == "mg/kg" else known.range[1] / size > 1000, mark)
    percent = isinstance(bound, str) and "%" in bound and "%" in known.units
    converted = float(known.in_own_unit(np.array(value), "%" if percent else header.unit))
    least, most = (0, 60) if name in ENERGIES else (known.range[0] * (name in PHYSICAL), known.range[1])
    if not least <= converted <= most:
        other = next((unit for unit in ("mg/kg", "kcal/kg", "lb/ft3", "in", "°F") if unit in known.units), "")
        raise InputError(
            f"The limit {value:g} on {quantity} is no value in {header.unit or known.unit}. "
            f'Name another unit as in "{name} {other}".'
        )
    key = f"{name}_{header.basis or ('ar' if name == 'lhv' else 'dry')}" if name in ON_A_BASIS else name
    return Limit(key, upper, converted, **about)


def _number(bound: float | str, thousands: bool | None, mark: str | None) -> float:
    if not isinstance(bound, str):
        if not abs(bound) < 1e100:
            raise InputError(f"A limit must be a number, not {bound}.")
        return float(bound)
    if mark and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", bound) and (thousands is None or mark in bound):
        thousands = mark not in bound or bool(thousands and mark == ",")
    return parse_number(re.sub(r"^\s*(>=?|≥)", "", bound), thousands=thousands)


def own_limits(minimum: Bounds, maximum: Bounds) -> list[Limit]:
    given = ((False, minimum or {}), (True, maximum or {}))
    if sum(len(bounds) for _, bounds in given) > MAX_LIMITS:
        raise InputError(f"There can be at most {MAX_LIMITS:,} limits.")
    return [limit(quantity, upper, bound) for upper, bounds in given for quantity, bound in bounds.items()]


def matched(limits: list[Limit], properties: Properties, other: Properties | None = None) -> list[Limit]:
    """The limits with their columns' own headers. Only a standard's can be on a quantity that no table has."""
    tables, table = [properties, *([other] if other else [])], properties.fuels.table
    found = []
    for one in limits:
        if not one.name:
            if (header := next(filter(None, (_column(held.fuels.table, one.key) for held in tables)), None)) is None:
                raise InputError(
                    f'The limit on "{one.key}" matches no quantity, and no column of numbers in {table.name}. Its '
                    f"columns are {table.listed_columns()}."
                )
            one = replace(one, key=header)
        elif not one.origin and not properties.fuels.notes.failed.all():
            name, basis = split(one.key)
            needs = {name: f"{name}_dry" if basis else name} | ({"moisture": "moisture"} if basis == "ar" else {})
            for name, key in needs.items():
                if not any(held.has_column(name) or not np.isnan(held[key].value).all() for held in tables):
                    advice = setting(moisture=...) if name == "moisture" else setting(columns={name: "HEADER"})
                    raise InputError(
                        f"{table.name} has no column of {spoken(name)}, which this limit needs: {one}. "
                        f"Add one, or {advice}."
                    )
        found.append(one)
    return found


def _column(table: Table, name: str) -> str | None:
    """By the words of its header, or those before its unit."""
    spellings = {one: (one, re.split(r"[(\[%,]", one)[0]) for one in table.columns}
    alike = [one for one, both in spellings.items() if words(plain(name)) in (words(plain(text)) for text in both)]
    header = table.lookup(name) or (alike[0] if len(alike) == 1 else None)
    if header is None or not (cells := table.frame[header].drop_nulls()).len() or cells.dtype.is_numeric():
        return header
    return header if cells.cast(pl.String).str.contains(r"^[\s<>≤≥=−-]*[.,]?\d").any() else None
