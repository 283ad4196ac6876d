"""Dates as people write them: ``2025-03-04``, ``4.3.25``, ``3/4/2025 14:05``, ``4 März 2025``, a sheet's day number."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.fuel.quantities.trade import LATER_DATES
from biocalor.fuel.reading import Fuels
from biocalor.options import setting
from biocalor.tables.cells import BLANK
from biocalor.tables.words import plain, words

DateOrder = Literal["dmy", "mdy", "ymd"]
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")

_MONTH_STARTS = (  # English, German, French, Spanish, Italian, Polish and Swedish, then the Roman numeral
    "jan|ene|gen|sty|i$",
    "feb|fev|lut|ii$",
    "mar|maer|mrz|iii$",
    "apr|avr|abr|kwi|iv$",
    "ma[yijg]|v$",
    "jun|juin|giu|cze|vi$",
    "jul|juil|lug|lip|vii$",
    "aug|aou|ago|sie|viii$",
    "sep|set|wrz|ix$",
    "o[ckt]t|paz|x$",
    "nov|lis|xi$",
    "de[cz]|dic|gru|xii$",
)
_TIME = r"(?i)[T\s,]+\d{1,2}[:h]\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?|uhr)?\s*(z|utc|[-+]\d\d:?\d\d)?\s*$"
_EPOCH = date(1970, 1, 1).toordinal()
_SHEET_EPOCH = date(1899, 12, 30).toordinal()
_YEARS = range(1970, 2070)
_DECADE = 3653


@dataclass(frozen=True)
class Dates:
    """Days since 1970; NaN where a cell is blank or unreadable."""

    readings: dict[DateOrder, Array]
    """One, or several where the column does not show the order of day and month."""
    unreadable: Mask

    @property
    def days(self) -> Array:
        return next(iter(self.readings.values()))

    @property
    def doubtful(self) -> Mask:
        """The rows on which the readings differ."""
        return np.any([np.abs(days - self.days) > 0 for days in self.readings.values()], axis=0)


def as_dates(days: Array) -> pl.Series:
    return pl.Series(days, nan_to_null=True).cast(pl.Int32).cast(pl.Date)


def date_cells(fuels: Fuels) -> pl.Series:
    """Each row's date as written: that of its delivery or sampling, or else a later one."""
    headers = sorted(fuels.headers("date"), key=lambda header: words(plain(header)) in LATER_DATES.split(", "))
    columns = [fuels.table.frame[header] for header in headers]
    return (
        columns[0] if len(columns) == 1 else pl.select(pl.coalesce(one.cast(pl.String) for one in columns)).to_series()
    )


def read_dates(fuels: Fuels, order: DateOrder | None) -> Dates | None:
    return parse_dates(date_cells(fuels), order) if fuels.header("date") else None


def date_question(fuels: Fuels, dates: Dates, rows: Mask) -> str:
    """About the first of these rows, whose date can be read in several ways."""
    row = int(rows.argmax())
    readings = {order: as_dates(days[[row]])[0] for order, days in dates.readings.items()}
    ways = "; ".join(f"if it is {day.day} {day:%B %Y}, {setting(date_order=order)}" for order, day in readings.items())
    return f'{fuels.table.place(row)}: the date "{date_cells(fuels)[row]}" can be read in several ways: {ways}.'


def parse_dates(cells: pl.Series, order: DateOrder | None = None) -> Dates:
    """A column's dates. One such as 13/03/2025 shows the order of all; ``order`` settles a column that has none.

    >>> as_dates(parse_dates(pl.Series(["04/03/25", "13/03/25 08:15", "5 mars 2025"])).days).cast(str).to_list()
    ['2025-03-04', '2025-03-13', '2025-03-05']
    """
    if isinstance(cells.dtype, pl.Date | pl.Datetime):
        days = cells.dt.date().cast(pl.Int32).cast(pl.Float64).to_numpy()
        return Dates({"ymd": days}, np.zeros(len(days), dtype=bool))
    cells = cells.cast(pl.String).fill_null("")
    if cells.head(100).str.len_bytes().gt(10).any():
        cells = cells.str.replace(_TIME, "")
    distinct = cells.unique()
    places = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
    if distinct.str.contains(r"^(19[7-9]|20[0-6])\d-\d\d-\d\d$").all():
        days = distinct.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32).cast(pl.Float64).to_numpy()[places]
        return Dates({"ymd": days}, np.isnan(days))
    texts = distinct.str.replace(_TIME, "").str.strip_chars()
    found = np.array([_readings(text) for text in texts]).reshape(len(texts), len(_ORDERS))
    readable = ~np.isnan(found).all(axis=1)
    fallback = found[np.arange(len(found)), np.isnan(found).argmin(axis=1)]
    readings = {
        name: np.where(np.isnan(days := found[:, _ORDERS.index(name)]), fallback, days)[places]
        for name in _orders(found[readable], texts.filter(readable), order)
    }
    return Dates(readings, (~readable & ~texts.str.contains(BLANK).to_numpy())[places])


def _orders(found: Array, texts: pl.Series, wanted: DateOrder | None) -> list[DateOrder]:
    """The orders in which the cells can be read. In a column that mixes orders, each cell takes the one it allows."""
    fitting = [name for name, days in zip(_ORDERS, found.T, strict=True) if not np.isnan(days).any()]
    if wanted and (wanted in fitting or not fitting):
        return [wanted]
    if len(fitting) > 1 and len(found):
        # Days taken for years scatter over decades, and only the day comes first before a full stop.
        fitting = [name for name in fitting if np.ptp(found[:, _ORDERS.index(name)]) < _DECADE] or fitting
        if (
            "dmy" in fitting
            and not texts.str.contains(r"\b\d\d?\s*[-/ ]\s*\d\d?\s*[-/ ]")
            .filter(np.nanmax(found, axis=1) > np.nanmin(found, axis=1))
            .any()
        ):
            return ["dmy"]
    return fitting or ["dmy", "mdy"]


def _readings(text: str) -> list[float]:
    """The day that a text is in each of the orders; NaN where it is none."""
    if len(text) > 60:
        return [np.nan] * 3
    if re.fullmatch(r"[345]\d{4}([.,]\d+)?", text):
        return [int(text[:5]) + _SHEET_EPOCH - _EPOCH] * 3
    if glued := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:\.0)?", text):
        return [_day(*glued.groups())] * 3
    numbers = re.findall(r"\d+", text := plain(text))
    names = re.findall("[a-z]+", text)
    months = [str(n) for word in names for n, start in enumerate(_MONTH_STARTS, 1) if re.match(start, word)]
    if months and len(numbers) == 2:  # the last month, since "mardi" and "martes" are weekdays
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return [_day(year, months[-1], day)] * 3
    if len(numbers) + bool(months) == 2:  # a month's result counts from its first day
        year, month = sorted([*numbers, *months[-1:]], key=len, reverse=True)
        return [_day(year, month, "1") if len(year) == 4 else np.nan] * 3
    if len(numbers) != 3:
        return [np.nan] * 3
    first, second, third = numbers
    if len(first) == 4:
        return [_day(first, second, third)] * 3
    swedish = re.search(r"\b\d\d-\d\d-\d\d\b", text)
    return [_day(third, second, first), _day(third, first, second), _day(first, second, third) if swedish else np.nan]


def _day(year: str, month: str, day: str) -> float:
    full = _YEARS[(int(year) - _YEARS[0]) % 100] if len(year) == 2 else int(year)
    try:
        return date(full, int(month), int(day)).toordinal() - _EPOCH if full in _YEARS else np.nan
    except (ValueError, OverflowError):
        return np.nan
