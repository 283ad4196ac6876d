"""The predictions of an earlier job in a table, and whether a row has been edited since."""

from zlib import crc32

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.fuel.quantities import COMPOSITION
from biocalor.fuel.reading import Fuels
from biocalor.tables.table import Table

STAMP = "predicted_by"
"""The column that a model other than the default leaves: its name, and a check number of the row's analysis."""
_PRIME = 9973


def predicted(table: Table, name: str) -> tuple[Array, Array, Array] | None:
    """A quantity's dry values, and the ends of their intervals."""
    column = table.lookup(f"predicted_{name}_dry") or table.lookup(f"predicted_{name}")
    if column is None:
        return None
    ends = (table.lookup(f"{column}_{end}") or column for end in ("low", "high"))
    value, low, high = (table.numbers(header, thousands=False).values for header in (column, *ends))
    return value, low, high


def stamps(fuels: Fuels, model: str) -> dict[str, pl.Series]:
    return {STAMP: model + _check_numbers(fuels)}


def stamped(fuels: Fuels) -> tuple[Mask, Mask]:
    """The rows that have a stamp, and those whose analysis is still the one that it was made for."""
    if (column := fuels.table.lookup(STAMP)) is None:
        return np.zeros(len(fuels), dtype=bool), np.zeros(len(fuels), dtype=bool)
    cells = fuels.table.frame[column].cast(pl.String).fill_null("")
    return (cells != "").to_numpy(), pl.select(
        pl.lit(cells).str.ends_with(pl.lit(_check_numbers(fuels)))
    ).to_series().to_numpy()


def _check_numbers(fuels: Fuels) -> pl.Series:
    check = np.zeros(len(fuels), dtype=np.int64)
    if (stated := fuels.text("fuel_type")) is not None:
        cells = stated.fill_null("").str.strip_chars()
        check += cells.replace_strict({text: crc32(text.encode()) for text in cells.unique()}).to_numpy()
    for name in COMPOSITION:  # the offset keeps values as they are typed away from the edge of a step
        check = (31 * check + np.floor(100 * np.nan_to_num(fuels.dry[name], nan=-1) + 0.37).astype(np.int64)) % _PRIME
    return ", analysis " + pl.Series(check).cast(pl.String)
