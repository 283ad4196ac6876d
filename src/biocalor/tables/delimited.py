"""Delimited text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from biocalor.errors import InputError
from biocalor.tables.files import File
from biocalor.tables.layout import HEAD_ROWS, Grid, check_size

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference: the library's own reads a lone "ł" as cp1252
_SEPARATORS = "\t;|,"  # a tie goes to the earlier one, since commas also mark decimals
_WIDE = 50
_is_decimal = re.compile(r"-?\d+\.\d+([eE][-+]?\d+)?").fullmatch


def decode(file: File) -> str:
    """A file's text, with Unix line ends."""
    from charset_normalizer import from_bytes

    matches = from_bytes(file.data, cp_isolation=_ENCODINGS, threshold=10)
    match = min(matches, key=lambda found: _ENCODINGS.index(found.encoding), default=None)
    if match is None:
        raise InputError(f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8 or xlsx.")
    text = str(match)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_delimited(file: File) -> Grid:
    text = decode(file)
    if "\x00\x00" in text[:4096] or text.startswith("%PDF"):
        raise InputError(f"{file.name} is not a table. Use CSV, TSV, xlsx, xls, ods, Parquet or JSON.")
    if text.startswith("```") or text[:5].lower().lstrip('"').startswith("sep="):
        text = "\n" + text.partition("\n")[2].rstrip().removesuffix("```")
    check_size(file.name, rows=(rows := text.count("\n")))
    with _readable(file.name):
        lines = [line for line in islice(_lines(text), HEAD_ROWS) if line.strip()]
        separator = max(_SEPARATORS, key=lambda mark: _regularity(lines, mark))
        if not _regularity(lines, separator) and _regularity([" ".join(line.split()) for line in lines], " "):
            separator, text = " ", re.sub(r"(?m)^ +| +(?= |$)", "", text)
        text = _standard_quoting(text, separator)
        head = list(islice(csv.reader(_lines(text), delimiter=separator), HEAD_ROWS + 1))
    widths = [len(row) for row in head]
    width = max(widths, default=0) + 2  # spare cells show a later row that is too long
    check_size(file.name, rows=rows, columns=width)
    head = [row + [""] * (width - len(row)) for row in head]
    return Grid(head, partial(_body, file.name, text, separator, head), widths)


def _lines(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        yield text[start : (start := text.find("\n", start) + 1 or len(text))]


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}. Look for an unclosed quote.") from error


def _body(name: str, text: str, separator: str, head: list[list[str]], first: int) -> pl.DataFrame:
    """The rows from ``first``, as text. A wide block of nothing but decimals, such as spectra, comes as numbers."""
    columns = [f"c{place}" for place in range(len(head[0]))]
    start = sum(
        len(line)
        for line in islice(_lines(text), first + sum(cell.count("\n") for row in head[:first] for cell in row))
    )
    data = separator.join(columns).encode() + b"\n" + text[start:].encode()
    read = partial(pl.read_csv, data, separator=separator, truncate_ragged_lines=True)
    schema: dict[str, Any] = dict.fromkeys(columns, pl.String)
    decimals = [
        name for name, *cells in zip(columns, *head[first : first + 3], strict=True) if all(map(_is_decimal, cells))
    ]
    if len(decimals) > _WIDE:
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


def _standard_quoting(text: str, separator: str) -> str:
    """Typed files hold inch marks and spaces before quotes, which polars would take for the start of a quoted cell."""
    if '"' not in text:
        return text
    inside = f"[^{re.escape(separator)}\n]"
    if re.fullmatch(f'(?:[^"]*+(?<!{inside})"(?:[^"]++|"")*+"(?!{inside}))*+[^"]*+', text):
        return text
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    csv.writer(standard := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return standard.getvalue()
