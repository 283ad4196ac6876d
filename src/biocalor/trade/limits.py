"""Limits on a fuel's properties: a pellet class's, a contract's or a blend's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.quantities import BASES, COMPOSITION, ENERGIES, ENERGY_UNITS, MASS_UNITS, spoken
from biocalor.fuel.reading.headers import parse_header
from biocalor.tables.cells import parse_number
from biocalor.tables.layout import Vocabulary
from biocalor.tables.read import TableSource, read_table
from biocalor.trade.properties import Property

PELLET_CLASSES = Path(__file__).with_name("pellet_classes.csv")
VERDICTS = ("passed", "not checked", "undecided", "failed")
PASSED, NOT_CHECKED, UNDECIDED, FAILED = range(4)
MAX_LIMITS = 1000
_SLACK = 1e-7  # so that rounding in a basis conversion cannot fail a value that is on its limit
_HEADERS = {"minimum": "min", "maximum": "max", "property": "quantity", "parameter": "quantity", "grade": "class"}
_FIELDS = ("scheme", "origin", "class", "quantity", "min", "max", "confirmed", "source")

Bounds = Mapping[str, float | str] | None
"""Limits by quantity. A text is read as a cell in that quantity's unit would be."""


@dataclass(frozen=True)
class Limit:
    key: str
    """``moisture``, ``NAME_dry`` or ``NAME_ar``."""
    upper: bool
    bound: float
    scheme: str = "contract"
    grade: str = "contract"
    origin: str = ""
    confirmed: bool = True
    source: str = ""

    @property
    def quantity(self) -> str:
        name, _, basis = self.key.rpartition("_")
        return f"{spoken(name)} ({BASES[basis]})" if name else "moisture"

    def __str__(self) -> str:
        unit = " MJ/kg" if self.key.startswith(ENERGIES) else "%"
        return f"{self.quantity} at {'most' if self.upper else 'least'} {self.bound:g}{unit}"

    def verdicts(self, fuel: Property) -> Array:
        """Each row's place in VERDICTS."""
        best, worst = (
            (fuel.low - self.bound, fuel.high - self.bound)
            if self.upper
            else (self.bound - fuel.high, self.bound - fuel.low)
        )
        return np.select(
            [np.isnan(fuel.value), worst <= _SLACK, best > _SLACK], [NOT_CHECKED, PASSED, FAILED], UNDECIDED
        )


def limit(quantity: str, upper: bool, bound: float | str, **about: Any) -> Limit:
    """Unless its name says otherwise, a net value is as received, and a gross value or a content is dry."""
    header = parse_header({"net": "lhv", "net value": "lhv"}.get(quantity.lower().replace("_", " "), quantity))
    name = header.name.removesuffix("_ar") if header else ""
    if header is None or name not in ("moisture", *COMPOSITION, *ENERGIES) or header.basis not in (None, "dry", "ar"):
        raise InputError(
            f'"{quantity}" cannot take a limit. Use moisture, lhv (net), hhv (gross), {", ".join(COMPOSITION)}, each '
            "dry or as received, as in lhv_ar."
        )
    scale = (ENERGY_UNITS if name in ENERGIES else MASS_UNITS).get(header.unit or "", 1)
    if isinstance(bound, str):
        bound = parse_number(bound, thousands=None if header.unit == "mg/kg" else scale < 0.01)
    if not 0 <= bound * scale <= (60 if name in ENERGIES else 100):
        raise InputError(
            f'The limit {bound:g} on {quantity} is no value in wt% or MJ/kg. Name another unit as in "Cl mg/kg".'
        )
    key = name if name == "moisture" else f"{name}_{header.basis or ('ar' if name == 'lhv' else 'dry')}"
    return Limit(key, upper, bound * scale, **about)


def own_limits(minimum: Bounds, maximum: Bounds) -> list[Limit]:
    given = ((False, minimum or {}), (True, maximum or {}))
    return [limit(quantity, upper, bound) for upper, bounds in given for quantity, bound in bounds.items()]


def _one_spelling(names: pl.Series) -> pl.Series:
    """Each name as it was first typed, whatever its letter case. A blank, as under a merged cell, repeats the last."""
    filled = names.replace("", None).forward_fill().fill_null("").to_frame()
    key = pl.first().str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    return filled.select(pl.first().first().over(key)).to_series()


def read_limits(source: TableSource) -> list[Limit]:
    """A table with a row for each limit: quantity, min or max, and optionally scheme, class, origin and source."""

    def field(header: str) -> str:
        return _HEADERS.get(name := header.strip().lower(), name)

    table = read_table(source, Vocabulary(lambda header: field(header) in _FIELDS))
    columns = {field(header): header for header in table.columns}
    if "quantity" not in columns or not {"min", "max"} & set(columns) or len(table) > MAX_LIMITS:
        raise InputError(f"{table.name} needs the columns quantity and min or max, and at most {MAX_LIMITS:,} rows.")
    bounds = {end == "max": table.numbers(columns[end]) for end in ("min", "max") if end in columns}
    text = table.frame.select(pl.all().cast(pl.String).fill_null("").str.strip_chars())
    text = text.with_columns(_one_spelling(text[columns[name]]) for name in ("scheme", "class") if name in columns)
    limits = []
    for row, cells in enumerate(text.iter_rows(named=True)):
        entry = {name: cells[header] for name, header in columns.items()}
        about = {"scheme": entry.get("scheme"), "grade": entry.get("class"), "origin": entry.get("origin", "").lower()}
        about = {name: value for name, value in {**about, "source": entry.get("source")}.items() if value}
        confirmed = entry.get("confirmed", "").lower() not in ("no", "false", "0")
        for upper, numbers in bounds.items():
            try:
                if numbers.unreadable[row]:
                    raise InputError("the limit cannot be read as a number.")
                if not np.isnan(bound := numbers.values[row]):
                    limits.append(limit(entry["quantity"], upper, float(bound), confirmed=confirmed, **about))
            except InputError as error:
                raise InputError(f"{table.place(row)}: {error}") from error
    if not limits:
        raise InputError(f"{table.name} holds no limit.")
    return limits
