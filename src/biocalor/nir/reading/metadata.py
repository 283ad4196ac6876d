"""The columns beside the spectra of several files, as one table with a name for every row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.messages import Caution
from biocalor.nir.spectra import Scans, clean_names, listed
from biocalor.options import option, setting
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table

Part = Scans | tuple[str, str]
"""A file's spectra, or the name of a file that could not be read and the reason. The latter takes one row."""


def sizes_of(parts: Sequence[Part]) -> list[int]:
    return [len(part.values) if isinstance(part, Scans) else 1 for part in parts]


def selected(parts: Sequence[Part], where: Mapping[str, str]) -> list[Part]:
    """The spectra whose metadata has the value that ``where`` gives for each column."""
    kept: list[Part] = []
    for part in parts:
        if not isinstance(part, Scans):
            kept.append(part)
            continue
        if (table := part.table) is None:
            raise InputError(f"{part.origin} has no columns for {option('where')} to look at.")
        cells = {column: clean_names(table.frame[table.find(column)]).str.to_lowercase() for column in where}
        rows = np.flatnonzero(np.all([cells[column] == str(value).lower() for column, value in where.items()], axis=0))
        table = replace(
            table,
            frame=table.frame[rows],
            lines=table.lines[rows],
            overlong=None if table.overlong is None else table.overlong[rows],
            pandas_frame=None if table.pandas_frame is None else table.pandas_frame.iloc[rows],
        )
        if len(rows):
            kept.append(
                replace(part, values=part.values[rows], names=[part.names[row] for row in rows.tolist()], table=table)
            )
    if not kept:
        raise InputError(f"No spectrum has {' and '.join(f'{column}={value}' for column, value in where.items())}.")
    return kept


def joined_metadata(parts: Sequence[Part], replicates: str | None) -> tuple[Table, str, Notes, list[str]]:
    """The table, its column of sample names, notes on rows that are no spectrum, and messages."""
    only = parts[0] if len(parts) == 1 else None
    if isinstance(only, Scans) and only.table is not None:
        table, column, notes = only.table, only.name_column or "sample", only.table.notes()
        if only.name_column is None:
            table = replace(table, frame=table.extended({"sample": pl.Series(only.names, dtype=pl.String)}))
    else:
        table, column, notes = _stacked(parts)
    if replicates is None:
        return table, column, notes, []
    names = clean_names(table.frame[column])
    samples = _sample_names(names, replicates)
    message = f"The pattern {replicates} joins {len(names):,} spectra into {samples.n_unique():,} samples."
    if untouched := names.filter(names == samples).to_list():
        message = Caution(f"{message} It changes nothing in {listed(untouched)}.")
    return replace(table, frame=table.extended({"sample": samples})), "sample", notes, [message]


def _stacked(parts: Sequence[Part]) -> tuple[Table, str, Notes]:
    sizes = sizes_of(parts)
    origins = [part.origin if isinstance(part, Scans) else part[0] for part in parts]
    tables = [part.table if isinstance(part, Scans) else None for part in parts]
    frames, notes, row = [], Notes(sum(sizes)), 0
    for table, run in groupby(range(len(parts)), key=lambda index: tables[index]):
        members = list(run)
        names = [name for index in members for name in _names(parts[index])]
        frame = pl.DataFrame({"sample": names}, schema={"sample": pl.String})
        if table is not None and isinstance(part := parts[members[0]], Scans):
            others = replace(table, frame=table.frame.drop(part.name_column or []))
            frame = others.extended({"sample": frame["sample"]}).select("sample", pl.exclude("sample"))
            if (own := table.notes()).failed.any():
                place = (row, len(notes.levels) - row - len(names))
                reasons = pl.Series(np.pad(own.columns()["notes"].to_numpy(), place, "edge").tolist())
                notes.error(np.pad(own.failed, place), "{}", reasons)
        frames.append(frame)
        row += len(names)
    owners = np.repeat(np.arange(len(parts)), sizes)
    for index, part in enumerate(parts):
        if not isinstance(part, Scans):
            notes.error(owners == index, part[1])
    stacked = Table(
        origins[0] if len(set(origins)) == 1 else "the spectra",
        pl.concat(frames, how="diagonal_relaxed"),
        np.arange(1, sum(sizes) + 1),
        bare_headers={header: bare for table in tables if table for header, bare in table.bare_headers.items()},
    )
    return replace(stacked, frame=stacked.extended({"file": pl.Series(origins).gather(owners)})), "sample", notes


def _names(part: Part) -> Sequence[str]:
    if not isinstance(part, Scans):
        return [Path(part[0]).stem]
    if part.table is not None and part.name_column is None:  # row 2 of one file is not row 2 of another
        return [f"{Path(part.origin).stem} {name}" for name in part.names]
    return part.names


def _sample_names(names: pl.Series, pattern: str) -> pl.Series:
    try:
        samples = names.str.extract(pattern) if re.compile(pattern).groups else names.str.replace(pattern, "")
    except (re.error, RecursionError, OverflowError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{pattern} is not a regular expression that can be used. For truck1_a and truck1_b, "
            f"{setting(replicates='_[a-z]$')}."
        ) from error
    return samples.zip_with(samples.fill_null("") != "", names)
