"""pandas frames and plain Python records to polars and back, without needing pyarrow."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.tables.limits import check_size
from biocalor.tables.table import unique_headers


class PandasFrame(Protocol):
    """A pandas DataFrame, for type checkers that have no pandas."""

    @property
    def iloc(self) -> Any: ...


def is_pandas(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_one_sample(value: object) -> bool:
    """Whether ``value`` maps names to single values."""
    return isinstance(value, Mapping) and all(
        isinstance(entry, str) or not hasattr(entry, "__len__") for entry in value.values()
    )


def from_pandas(frame: Any) -> pl.DataFrame:
    columns = {}
    for name, (_, column) in zip(unique_headers([str(name) for name in frame.columns]), frame.items(), strict=True):
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            columns[name] = pl.Series(column.to_numpy(), nan_to_null=True)
        else:
            columns[name] = pl.Series(column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String)
    return pl.DataFrame(columns)


def to_pandas(frame: pl.DataFrame, original: Any = None) -> Any:
    """``frame`` in pandas. Where it extends ``original``, that frame's index and column types are kept."""
    import pandas as pd

    kept = 0 if original is None else original.shape[1]
    added = pd.DataFrame({column.name: column.to_numpy() for column in frame.get_columns()[kept:]})
    if original is None:
        return added
    names = [new if new.startswith("input_") else old for old, new in zip(original, frame.columns, strict=False)]
    return pd.concat([original.set_axis(names, axis=1), added.set_axis(original.index)], axis=1)


def from_records(records: Any, name: str) -> pl.DataFrame:
    """A frame from one sample's mapping, a list of them, or a mapping of columns. Mixed columns become text."""
    if is_one_sample(records):
        records = [records]
    if isinstance(records, Sequence) and all(isinstance(record, Mapping) for record in records):
        keys = dict.fromkeys(key for record in records for key in record)
        check_size(name, rows=len(records), columns=len(keys))
        records = {key: [record.get(key) for record in records] for key in keys}
    if not isinstance(records, Mapping) or len({len(v) if hasattr(v, "__len__") else -1 for v in records.values()}) > 1:
        raise InputError(f"{name} is not a table. Give a list of samples, each with its named values.")
    headers = unique_headers([str(key) for key in records])
    return pl.DataFrame({header: _column(list(cells)) for header, cells in zip(headers, records.values(), strict=True)})


def _column(cells: list[Any]) -> pl.Series:
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {bool} or (kinds == {int} and all(abs(cell or 0) < 2**63 for cell in cells)):
        return pl.Series(cells)
    if kinds <= {int, float} and kinds != {int}:
        return pl.Series(cells, dtype=pl.Float64, strict=False).fill_nan(None)
    text = [None if cell is None else str(cell).encode(errors="replace").decode() for cell in cells]
    return pl.Series(text, dtype=pl.String)
