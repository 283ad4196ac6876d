"""Delimited text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import polars as pl

from biocalor.errors import InputError
from biocalor.tables.files import File
from biocalor.tables.layout import HEAD_ROWS, Grid, check_size

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference: the library's own reads a lone "ł" as cp1252
_SEPARATORS = "\t;|,"  # a tie goes to the earlier one, since commas also mark decimals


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
    check_size(file.name, rows=text.count("\n"))
    head = [line for line in islice(io.StringIO(text[:2_000_000]), HEAD_ROWS) if line.strip()]
    try:
        separator = max(_SEPARATORS, key=lambda mark: _regularity(head, mark))
        if not _regularity(head, separator) and _regularity([" ".join(line.split()) for line in head], " "):
            separator, text = " ", re.sub(r"(?m)^ +| +(?= |$)", "", text)
        text = _standard_quoting(text, separator)
        widths = [len(row) for row in islice(csv.reader(io.StringIO(text[:2_000_000]), delimiter=separator), HEAD_ROWS)]
        width = max(widths, default=0) + 2  # spare cells show a later row that is too long
        check_size(file.name, rows=text.count("\n"), columns=width)
        cells = pl.read_csv(
            (separator * (width - 1) + "\n" + text).encode(),
            has_header=False,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        ).slice(1)
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise InputError(f"{file.name} cannot be read as a table: {error}. Look for an unclosed quote.") from error
    return Grid(cells, widths=widths)


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines split into the commonest number of cells, among those that split at all."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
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
