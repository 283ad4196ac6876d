"""The results table of ``nir watch``, which is also its only record of what has been done.

A row's ``id`` stands for its spectrum, and the last row of a sound file also carries a mark for its content. That of
a text file that stops in a number carries its length too, by which a later, longer version is known. A row and the
record of it are thus one write, and a kill at any moment can neither repeat nor skip one.
"""

import hashlib
import io
import os
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from biocalor.errors import InputError
from biocalor.tables.files import atomic_write
from biocalor.tables.write import write_csv

Columns = dict[str, type[pl.DataType]]

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # without it, Excel misreads any later name beyond ASCII
_WHOLE_ID = re.compile(rb",s[0-9a-f]{16}[-0-9a-f]*\r?$")


def digest(*parts: bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(len(part).to_bytes(8) + part)
    return hashed.hexdigest()[:16]


def as_stored(text: str) -> str:
    """Text without what the table changes in it: control characters, and a quote mark before a formula."""
    return re.sub(r"[\x00-\x1f]", " ", text).lstrip("'").strip()


def number_columns(targets: list[str]) -> list[str]:
    values = [f"predicted_{name}{end}" for name in targets for end in ("", "_low", "_high")]
    return values + [f"{distance}_ratio_{name}" for name in targets for distance in ("t2", "q")]


def columns_for(targets: list[str], further: Columns) -> Columns:
    columns: Columns = dict.fromkeys(("time", "file", "sample"), pl.String)
    columns |= dict.fromkeys(number_columns(targets), pl.Float64) | further | {"drift": pl.Boolean}
    return columns | dict.fromkeys(("status", "notes", "model", "id"), pl.String)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold the table against a second watcher. SQLite's lock works on every system, and ends with the process."""
    try:
        lock = sqlite3.connect(path.with_name(f".{path.name}.lock"), timeout=0)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be written: its folder is missing or closed to writing.") from error
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise InputError(f"Another nir watch is writing {path}. Stop it, or choose another table.") from error
        yield


class ResultsTable:
    """``rows`` is the whole table; ``done`` holds the marks of its finished files."""

    def __init__(self, path: Path, schema: Columns) -> None:
        self.path, self.schema = path, schema
        self.rows = pl.DataFrame(schema=self.schema)
        self.done: set[str] = set()
        self._by_file: dict[str, dict[str, tuple[str, str]]] = {}
        write_csv(header := io.BytesIO(), self.rows)
        self._header = _BYTE_ORDER_MARK + header.getvalue()
        if path.exists() and (body := self._mended()):
            try:
                text = pl.read_csv(body, has_header=False, schema=dict.fromkeys(self.schema, pl.String))
            except pl.exceptions.PolarsError as error:
                raise InputError(f"{path} was changed by another program. Restore it, or start a new table.") from error
            flags = text.with_columns(
                drift=pl.col("drift").str.to_lowercase() == "true", notes=pl.col("notes").fill_null("")
            )
            self._remember(flags.cast(pl.Schema(self.schema), strict=False))

    def _mended(self) -> bytes:
        """The rows below the header, once a line that a kill left unfinished is taken off."""
        data = self.path.read_bytes()
        if self._header.startswith(data):
            os.truncate(self.path, 0)
            return b""
        header, _, body = data.partition(b"\n")
        if header.removeprefix(_BYTE_ORDER_MARK).strip() != self._header.removeprefix(_BYTE_ORDER_MARK).strip():
            raise InputError(
                f"{self.path} is not a results table of nir watch for these targets and options, or another program "
                "has saved it in its own way. It is left as it is; choose another name."
            )
        if not (rest := data.rpartition(b"\n")[2]):
            return body
        if _WHOLE_ID.search(rest) or not body:
            self._write(b"\n")
            return body
        os.truncate(self.path, len(data) - len(rest))
        return body[: -len(rest)]

    def of_file(self, name: str) -> dict[str, tuple[str, str]]:
        """The whole id and the sample's name of each row of a file, by the id of its spectrum."""
        return self._by_file.get(as_stored(name), {})

    def append(self, rows: pl.DataFrame, replacing: Collection[str] = ()) -> None:
        """Add rows, each on one line, and drop those with the ids ``replacing``.

        On an OSError, such as a lock or a full disk, the table is as it was.
        """
        rows = rows.with_columns(pl.col(pl.String).str.replace_all(r"[\x00-\x1f]", " "))
        write_csv(lines := io.BytesIO(), rows, header=False)
        if replacing:
            self._rewrite(lines.getvalue(), {one.encode() for one in replacing})
            kept, self.rows, self.done, self._by_file = self.rows, self.rows.clear(), set(), {}
            self._remember(kept.filter(~pl.col("id").is_in(list(replacing)).fill_null(False)))
        else:
            self._write(lines.getvalue())
        self._remember(rows)

    def _rewrite(self, added: bytes, dropped: set[bytes]) -> None:
        old = self.path.read_bytes() if self.path.exists() else b""
        kept = [
            line for line in (old or self._header).splitlines(True) if line.rstrip().rpartition(b",")[2] not in dropped
        ]
        try:
            with atomic_write(self.path) as stream:
                stream.write(b"".join(kept) + added)
        except InputError as error:
            raise error.__cause__ or error from None

    def _write(self, data: bytes) -> None:
        with self.path.open("ab", buffering=0) as stream:  # opened afresh, so that the table can be moved away
            size = stream.seek(0, os.SEEK_END)
            waiting = memoryview(data if size else self._header + data)
            try:
                while waiting:
                    waiting = waiting[stream.write(waiting) :]
                os.fsync(stream.fileno())
            except OSError:
                stream.truncate(size)
                raise

    def _remember(self, rows: pl.DataFrame) -> None:
        self.rows = pl.concat([self.rows, rows], rechunk=self.rows.n_chunks() > 500)
        sound = rows.filter(pl.col("status") != "error")["id"].drop_nulls()
        self.done.update(mark for text in sound for mark in text.split("-")[1:2])
        for file, sample, whole in rows.select("file", "sample", "id").fill_null("").iter_rows():
            self._by_file.setdefault(as_stored(file), {})[whole.partition("-")[0]] = whole, sample
