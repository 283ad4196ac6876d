"""Delimited text to a grid of cells. The text stays in UTF-8 bytes, since each copy of a large file costs time."""

import csv
import io
import locale
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from biocalor.errors import InputError
from biocalor.options import setting
from biocalor.tables.files import File
from biocalor.tables.layout.grid import HEAD_ROWS, Grid
from biocalor.tables.limits import check_size

_SEPARATORS = "\t;|,"  # a tie goes to the earlier one, since commas also mark decimals
_WIDE = 50
_is_decimal = re.compile(r"-?\d+\.\d+([eE][-+]?\d+)?").fullmatch


def as_utf8(file: File, encoding: str | None = None) -> bytes:
    """A file's text in UTF-8, with Unix line ends. It may be in UTF-8, UTF-16 or one code page."""
    data = file.data
    if not data.isascii():
        from charset_normalizer import from_bytes

        page = _code_page(encoding)
        tried = ["utf_8", "utf_16", page]  # in order of preference: the library's own reads a lone "ł" as cp1252
        matches = from_bytes(data, cp_isolation=tried, threshold=10, preemptive_behaviour=False)
        if not matches:
            advice = f"Save it as CSV UTF-8 or xlsx, or {setting(encoding=...)}."
            raise InputError(f"{file.name} is not text in UTF-8, UTF-16 or {page}. {advice}")
        data = str(min(matches, key=lambda found: tried.index(found.encoding))).encode()
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _code_page(encoding: str | None) -> str:
    """The one that is named, else the one in which this computer's Excel saves."""
    from charset_normalizer.utils import iana_name

    try:
        return iana_name(encoding or (locale.getencoding() if os.name == "nt" else "cp1252"))
    except ValueError as error:
        raise InputError(f'There is no encoding "{encoding}". Name one such as cp1250 or cp1251.') from error


def read_delimited(file: File) -> Grid:
    """The cells of a file that is in UTF-8 already."""
    data = file.data
    if b"\x00\x00" in data[:4096] or data.startswith(b"%PDF"):
        raise InputError(f"{file.name} is not a table. Use CSV, TSV, xlsx, xls, ods, Parquet or JSON.")
    if data.startswith(b"```") or data[:5].lower().lstrip(b'"').startswith(b"sep="):
        data = b"\n" + data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    check_size(file.name, rows=(rows := data.count(b"\n")))
    with _readable(file.name):
        lines = [line for line in islice(_lines(data), HEAD_ROWS) if line.strip()]
        separator = max(_SEPARATORS, key=lambda mark: _regularity(lines, mark))
        if not _regularity(lines, separator) and _regularity([" ".join(line.split()) for line in lines], " "):
            separator, data = " ", re.sub(rb"(?m)^ +| +(?= |$)", b"", data)
        data = _standard_quoting(data, separator)
        head = list(islice(csv.reader(_lines(data), delimiter=separator), HEAD_ROWS + 1))
    widths = [len(row) for row in head]
    width = max(widths, default=0) + 2  # spare cells show a later row that is too long
    check_size(file.name, rows=rows, columns=width - 2)
    head = [row + [""] * (width - len(row)) for row in head]
    return Grid(head, partial(_body, file.name, data, separator, head), widths)


def _lines(data: bytes) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(data))


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, UnicodeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}. Look for an unclosed quote.") from error


def _body(name: str, data: bytes, separator: str, head: list[list[str]], first: int) -> pl.DataFrame:
    """The rows from ``first``, as text. A wide block of nothing but decimals, such as spectra, comes as numbers."""
    schema: dict[str, Any] = {f"column_{place}": pl.String for place in range(len(head[0]))}
    if first >= len(head):
        return pl.DataFrame(schema=schema)
    skipped = first + sum(cell.count("\n") for row in head[:first] for cell in row)
    ragged: dict[str, Any] = {"truncate_ragged_lines": True, "missing_columns": "insert", "raise_if_empty": False}
    read = partial(pl.read_csv, data, has_header=False, separator=separator, skip_lines=skipped, **ragged)
    top = zip(schema, *head[first : first + 3], strict=True)
    if len(decimals := [column for column, *cells in top if all(map(_is_decimal, cells))]) > _WIDE:
        with suppress(pl.exceptions.ComputeError):
            return read(schema=schema | dict.fromkeys(decimals, pl.Float64))
    with _readable(name):
        return read(schema=schema)


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines split into the commonest number of cells, among those that split at all."""
    splitting = [line for line in lines if separator in line]
    widths = Counter(len(row) for row in csv.reader(splitting, delimiter=separator) if len(row) > 1)
    if not widths:
        return 0
    return widths.total() if separator != "," and widths.total() > 0.8 * len(lines) else widths.most_common(1)[0][1]


def _standard_quoting(data: bytes, separator: str) -> bytes:
    """Typed files hold inch marks and spaces before quotes, which polars would take for the start of a quoted cell."""
    inside = f"[^{re.escape(separator)}\n]"
    if b'"' not in data or re.fullmatch(f'(?:[^"]*+(?<!{inside})"(?:[^"]++|"")*+"(?!{inside}))*+[^"]*+'.encode(), data):
        return data
    rows = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=True)
    csv.writer(standard := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return standard.getvalue().encode()
