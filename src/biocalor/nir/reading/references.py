"""Laboratory values for spectra, from their own table or another, and the groups that are held out together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.reading.headers import parse_header
from biocalor.fuel.reading.headings import FUEL_HEADERS
from biocalor.messages import Caution, Guess
from biocalor.nir.reading.labelled import Labelled
from biocalor.nir.reading.tables import name_column, names_samples
from biocalor.nir.spectra import Spectra, clean_names, listed
from biocalor.options import option, setting
from biocalor.tables.cells import parse_numbers
from biocalor.tables.layout.grid import Vocabulary
from biocalor.tables.read import TableSource, read_table
from biocalor.tables.table import Table


def as_names(names: str | Iterable[object] | None) -> list[str]:
    return list(dict.fromkeys([names] if isinstance(names, str) else map(str, names or [])))


def _loosely(name: str) -> str:
    """A name without what typing or a spreadsheet changes: letter case, spacing, and zeros around a whole number."""
    return re.sub(r"^0*(\d+)([.,]0)?$", r"\1", " ".join(name.casefold().split()))


def _stem(header: str) -> str:
    """A header without its unit or basis."""
    return re.split(r"[(\[,%/]", header)[0].strip().casefold()


def _vocabulary(keys: set[str]) -> Vocabulary:
    """A lab's layouts, in which the targets count as measurements even if they are no fuel quantity."""
    return replace(
        FUEL_HEADERS,
        names=lambda header: names_samples(header) or _stem(header) in keys or _quantity(header) in keys,
        measures=lambda text: FUEL_HEADERS.measures(text) or (_stem(text) if _stem(text) in keys else None),
    )


def _quantity(header: str) -> str | None:
    meaning = parse_header(header)
    return meaning.name.removesuffix("_ar") if meaning else None


def _starts(name: str) -> list[str]:
    """What a scan's name may add to its sample's, the longest first.

    >>> _starts("012b_3")
    ['012b', '012']
    """
    return [name[: cut.start()] for cut in re.finditer(r"(?<=[^\W_])[\W_]|(?<=\d)[^\W\d_]", name[:200])][::-1]


class References:
    """The columns that describe each spectrum. ``messages`` grows as they are read."""

    def __init__(
        self,
        spectra: Spectra,
        source: TableSource | None = None,
        *,
        sample: str | None = None,
        encoding: str | None = None,
        wanted: Sequence[str] = (),
    ) -> None:
        """``wanted`` are columns that the job will ask for, which help to find the sheet and header of ``source``."""
        self.spectra = spectra
        self.messages: list[str] = []
        self.usable = ~spectra.notes.failed
        self.earlier_kept: Mask = np.empty(0, dtype=bool)
        self._tables = [spectra.table]
        self._matches: list[list[int]] = []
        self._unmatched: list[tuple[str, str]] = []
        if source is not None:
            keys = {_stem(part) for name in [sample or "", *wanted] for part in (name, *name.split(",")) if part}
            table = read_table(source, _vocabulary(keys), encoding=encoding)
            self._tables.insert(0, table)
            self._join(table, sample)

    def _join(self, table: Table, sample: str | None) -> None:
        same = table.lookup(sample or self.spectra.name_column)
        self._key = same or name_column(table, table.columns) or table.columns[0]
        theirs, ours = clean_names(table.frame[self._key]).to_list(), self.spectra.names.to_list()
        exact: dict[str, list[int]] = defaultdict(list)
        loose: dict[str, list[int]] = defaultdict(list)
        taken = set(ours)
        for row, name in enumerate(theirs):
            if name:
                exact[name].append(row)
                if name not in taken or not _loosely(name).isdigit():  # beside a spectrum named 7, 007 is another
                    loose[_loosely(name)].append(row)
        self._matches = [exact.get(name) or loose.get(_loosely(name), []) for name in ours]
        if not any(self._matches):
            stems = [next((one for one in _starts(name) if loose.get(_loosely(one))), None) for name in ours]
            self._matches = [loose[_loosely(stem)] if stem else [] for stem in stems]
            if renamed := next(((name, stem) for name, stem in zip(ours, stems, strict=True) if stem), None):
                self.messages.append(
                    Guess("Scans are matched by the start of their names: {} is of {}.".format(*renamed))
                )
                ours = [stem or name for name, stem in zip(ours, stems, strict=True)]
                named = self.spectra.table.with_cells(pl.Series(self.spectra.name_column, ours))
                self.spectra = replace(self.spectra, table=named)
                self._tables[-1] = named
        found = {row for rows in self._matches for row in rows}
        if not found:
            raise InputError(
                f"No name in {table.name} (column {self._key}: {listed(theirs, 3)}) matches a spectrum's "
                f"({listed(ours, 3)}). {option('sample')} picks the column of names, and "
                f"{option('replicates')} trims the spectra's."
            )
        self.messages.append(f"References are joined from {table.name} by its column {self._key}.")
        for names, what in (
            ([name for name, rows in zip(ours, self._matches, strict=True) if not rows], f"no row in {table.name}"),
            ([name for row, name in enumerate(theirs) if name and row not in found], "a reference but no spectrum"),
        ):
            if names := list(dict.fromkeys(names)):
                self._unmatched += [(name, what) for name in names]
                self.messages.append(Caution(f"Names with {what} ({len(names):,}): {listed(names, 40)}."))

    def lookup(self, name: str) -> tuple[Table, str] | None:
        """The table and the column that ``name`` means. ``ash`` finds ``Ash (% dry)`` and ``Asche``."""
        for table in self._tables:
            if (column := table.lookup(name)) is not None:
                return table, column
            wanted = name.strip().casefold()
            found = [column for column in table.columns if _stem(column) == wanted]
            if len(found := found or [column for column in table.columns if _quantity(column) == wanted]) > 1:
                raise InputError(f'In {table.name}, "{name}" could mean {" or ".join(found)}. Give the whole header.')
            if found:
                return table, found[0]
        return None

    def find(self, name: str) -> tuple[Table, str]:
        if (found := self.lookup(name)) is None:
            table = self._tables[0]
            advice = f" If it is in another file, {setting(references=...)}." if len(self._tables) == 1 else ""
            raise InputError(f'{table.name} has no column "{name}". It has {table.listed_columns()}.{advice}')
        return found

    def _rows(self, cells: Sequence[object], column: str) -> list[int | None]:
        """For each spectrum, a row of the separate table that has a value in ``cells``."""
        chosen: list[int | None] = []
        for name, rows in zip(self.spectra.names, self._matches, strict=True):
            filled = {cells[row]: row for row in rows if cells[row] not in (None, "")}
            if len(filled) > 1:
                raise InputError(
                    f"{self._tables[0].name} gives {name} different values of {column}: "
                    f"{listed(list(map(str, filled)))}. Keep one row for each sample; average repeated analyses."
                )
            chosen.append(next(iter(filled.values()), None))
        return chosen

    def text(self, name: str) -> pl.Series:
        """A column as labels, one for each spectrum; empty where it has none."""
        table, column = self.find(name)
        cells = clean_names(table.frame[column])
        if table is self.spectra.table:
            return cells
        return cells.gather(pl.Series(self._rows(cells.to_list(), column), dtype=pl.UInt32)).fill_null("")

    def numbers(self, name: str) -> Array:
        """A column as numbers, one for each spectrum; NaN where it has none."""
        table, column = self.find(name)
        own = table is self.spectra.table
        mark = (self.spectra.decimal_mark if own else None) or table.decimal_mark
        cells = parse_numbers(table.frame[column], mark=mark)
        values = np.where(cells.below, cells.values / 2, cells.values)
        unreadable = cells.unreadable | (np.abs(values) > 1e15)
        values[unreadable] = np.nan
        if cells.below.any():
            self.messages.append(f"{column}: {cells.below.sum():,} values written as <x count as x/2.")
        if (rows := np.flatnonzero(unreadable)).size:
            found = [f'"{table.frame[column][int(row)]}" in row {table.lines[row]}' for row in rows]
            self.messages.append(Caution(f"{table.name}, {column}: no number, so no reference: {listed(found, 5)}."))
        if own:
            return values
        chosen = self._rows(pl.Series(values, nan_to_null=True).to_list(), column)
        return np.array([np.nan if row is None else values[row] for row in chosen])

    def table(self) -> Table:
        """The spectra's metadata with the separate table's columns beside it."""
        if len(self._tables) == 1:
            return self.spectra.table
        first = pl.Series([rows[0] if rows else None for rows in self._matches], dtype=pl.UInt32)
        added = {column.name: column.gather(first) for column in self._tables[0].frame.drop(self._key)}
        return replace(self.spectra.table, frame=self.spectra.table.extended(added))

    def exclude(self, names: Sequence[str], earlier: Sequence[str] = ()) -> None:
        """Leave out the named samples, here or among the ``earlier`` ones. A name may be a list with commas."""
        ours = [*self.spectra.names, *earlier]
        known = set(ours)
        wanted = [part.strip() for name in names for part in ([name] if name in known else name.split(","))]
        loose = {_loosely(name) for name in wanted if name and name not in known}
        if unknown := sorted(loose - set(map(_loosely, known))):
            raise InputError(
                f"{option('exclude')} names no sample: {listed(unknown)}. Samples are named like {listed(ours, 3)}."
            )
        dropped = np.array([bool(name and wanted) and (name in wanted or _loosely(name) in loose) for name in ours])
        self.usable = self.usable & ~dropped[: len(self.usable)]
        if wanted:
            self.messages.append(f"Left out as asked: {listed(wanted, 40)} ({dropped.sum():,} spectra).")
        self.earlier_kept = ~dropped[len(self.usable) :]

    def report_unusable(self) -> None:
        """Say which spectra could not be used, or were repaired, for a job that has no row to say it in."""
        notes = self.spectra.notes.columns()
        rows = pl.DataFrame({"name": self.spectra.names, **notes}).filter(pl.col("status") != "ok")
        for status, note, names in rows.group_by("status", "notes", maintain_order=True).all().head(20).iter_rows():
            self.messages.append(Caution(f"{'Left out: ' if status == 'error' else ''}{listed(names)}: {note}"))

    def labelled(self, reference: Array, group: str | None) -> tuple[Labelled, Indices]:
        """The usable spectra for which ``reference`` is a number, and their rows."""
        rows, read = np.flatnonzero(self.usable & np.isfinite(reference)), self.spectra
        groups = self.text(group) if group else pl.repeat("", len(read), eager=True)
        whole = Labelled(read.wavelengths, read.values, reference, read.names, groups)
        return whole.take(rows), rows

    def with_reference(self, target: str, group: str | None) -> Labelled:
        """The usable spectra that have a reference for ``target``. Those without one are listed."""
        values = self.numbers(target)
        lacking = self.usable & ~np.isfinite(values)
        if names := self.spectra.names.filter(lacking).unique(maintain_order=True).to_list():
            text = f"{target}: left out for want of a value ({len(names):,}): {listed(names, 40)}."
            self.messages.append(Caution(text) if lacking.sum() > self.usable.sum() / 5 else text)
        return self.labelled(values, group)[0]

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every name that did not match, where there is one."""
        return {"unmatched": pl.DataFrame(self._unmatched, ["sample", "has"], orient="row")} if self._unmatched else {}
