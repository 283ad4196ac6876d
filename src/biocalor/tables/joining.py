"""Several sheets, files or certificates as one table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from biocalor.messages import Guess, counted
from biocalor.options import option
from biocalor.tables.limits import check_size
from biocalor.tables.table import Part, Table


def joined(tables: Sequence[Table], message: str, column: str = "", labels: Sequence[str] = ()) -> Table:
    """The tables one below the other. ``column`` is added with each one's label."""
    if column:
        frames = [
            one.extended({column: pl.Series([label] * len(one))}) for one, label in zip(tables, labels, strict=True)
        ]
        tables = [replace(table, frame=frame) for table, frame in zip(tables, frames, strict=True)]
    if len(tables) == 1:
        return replace(tables[0], messages=[message, *tables[0].messages])
    headers = {header for table in tables for header in table.columns}
    check_size(tables[0].name, rows=sum(map(len, tables)), columns=len(headers))
    differing = [
        name for name in headers if len({_kind(t.frame.schema[name]) for t in tables if name in t.frame.schema}) > 1
    ]
    frames = [
        table.frame.with_columns(pl.col(name).cast(pl.String) for name in differing if name in table.frame.schema)
        for table in tables
    ]
    frame = pl.concat(frames, how="diagonal_relaxed")
    parts, start = [], 0
    for table in tables:
        parts += [replace(part, start=start + part.start) for part in table.parts or [Part(0, table.name, table.title)]]
        start += len(table)
    return Table(
        tables[0].name,
        frame.select(pl.exclude(column), column) if column else frame,
        np.concatenate([table.lines for table in tables]),
        [message, *dict.fromkeys(text for table in tables for text in table.messages)],
        bare_headers={header: bare for table in tables for header, bare in table.bare_headers.items()},
        overlong=np.concatenate([np.zeros(len(one), bool) if one.overlong is None else one.overlong for one in tables]),
        parts=parts,
    )


def _kind(dtype: pl.DataType) -> object:
    return "number" if dtype.is_numeric() else dtype.base_type()


def joined_sheets(tables: dict[str, Table], known: dict[str, int]) -> Table:
    """The sheets that hold the job's columns; without such columns, the largest sheet."""
    best = max(tables, key=lambda name: (known[name], len(tables[name]) * len(tables[name].columns)))
    chosen = {
        name: table
        for name, table in tables.items()
        if name == best
        or known[name] > max(2, known[best] / 3)
        or (known[name] and table.columns == tables[best].columns)
    }
    message = f"Read from {counted(len(chosen), 'sheet')}: {', '.join(chosen)}; {option('sheet')} picks one."
    if others := [name for name, table in tables.items() if name not in chosen and known[name] > 1 and len(table)]:
        message = Guess(f"{message} Not read: {', '.join(others)}.")
    if len(chosen) == 1:
        return joined([tables[best]], message)
    named = [replace(table, name=f"{table.name}, sheet {name}") for name, table in chosen.items()]
    return replace(joined(named, message, "sheet", list(chosen)), name=tables[best].name)
