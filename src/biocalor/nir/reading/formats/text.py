"""Spectra as columns of text below any header lines: one beside its axis, one scan's signals, or several."""

import re
from dataclasses import replace
from itertools import repeat

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.reading.formats.signals import one_scan, roles_of
from biocalor.nir.reading.formats.traces import (
    LEAST_NM,
    DamagedError,
    RefusedError,
    Traces,
    kind_in,
    refuse_foreign,
    shared_kind,
    unit_in,
)
from biocalor.tables.delimited import as_utf8
from biocalor.tables.files import File

_HEAD_BYTES = 32_768
_LEAST_POINTS = 8


MOST_COLUMNS = 64
"""Wider files are tables."""
_STYLES = {r"\.": r"[ \t]*+,[ \t]*+", "[.,]": r"[ \t]*+[;|][ \t]*+|[ \t]++"}
"""A decimal mark, and the separators that go with it."""
_BLANK = r"(?i:#?nan|#?n/?a|[-+]?inf(?:inity)?|-?1\.#[a-z]++0*+)"


def _row(mark: str) -> str:
    number = rf"[-+]?+(?:\d++(?:{mark}\d*+)?+|{mark}\d++)(?:[eE][-+]?\d++)?+"
    cell = rf'(?:{_STYLES[mark]})"?(?:{_BLANK}|{number}%?|)"?'
    return rf'^[ \t]*+"?{number}"?(?:{cell}){{1,{MOST_COLUMNS}}}+[ \t;,]*+$'


_STARTS = {mark: rf"(?m)(?:{_row(mark)}\n++){{{_LEAST_POINTS}}}" for mark in _STYLES}
_COMMENT = re.compile(r"[ \t]*(#+|;+|%+|!+|//|')[ \t]*")
_NOT_AN_AXIS = re.compile(r"(?i)\W*(sample|id|name|probe|no|nr)(?![a-z])")
_COUNT_LABELS = r"(?:nr|no|number)\.? of (?:data )?points|npoints|number of pixels in (?:processed )?spectrum"
_STATED_POINTS = re.compile(rf"(?im)^[# ]{{0,4}}(?:{_COUNT_LABELS})\W{{1,20}}(\d{{1,9}}) *$")


def read_text_columns(file: File) -> list[Traces]:
    """No traces for a file of any other layout, or for one that is a plain table."""
    outline = file.data[:_HEAD_BYTES].replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore") + "\n"
    marks = (mark for mark, start in _STARTS.items() if re.search(start, outline))
    if b"\0\0\0" in file.data[:512] or (mark := next(marks, None)) is None:
        return []
    text = as_utf8(file).decode() + "\n"
    if not (start := re.search(_STARTS[mark], text)):
        return []
    header, split = text[: start.start()], re.compile(_STYLES[mark]).split
    width = max(len(split(line.strip(" \t;,"))) for line in start[0].split("\n"))
    labels, commented = _labels(header, width)
    roles = [role for role in roles_of(labels[1:]) if role]
    if width < 2 or (width > 2 and not commented and not 0 < len(roles) == len(set(roles))):
        return []
    cells = _cells(text[start.start() :], mark, width, header.count("\n"))
    if not text.endswith("\n\n") and _is_cut(cells[width - 1 :: width]):
        raise DamagedError("its last number is not whole")
    table = np.array(cells, dtype=float).reshape(-1, width)
    table = table[1:] if cells[0] == "0" else table  # pandas numbers the columns that have no name
    if (stated := _STATED_POINTS.search(header)) and len(table) < int(stated[1]):
        raise DamagedError(f"it has {len(table):,} of its {stated[1]} points")
    return _traces(table, labels, header, commented=commented)


def _traces(table: Array, labels: list[str], header: str, *, commented: bool) -> list[Traces]:
    last_line = header.strip().rpartition("\n")[2][:300]
    axis = next((place for place, label in enumerate(labels) if unit_in(label) or "wave" in label.lower()), 0)
    axis = axis if len(labels) > 2 else 0
    positions, values, x_label = table[:, axis], np.delete(table, axis, axis=1), labels.pop(axis)
    x_label = _stated(header, "X") or x_label or last_line
    y_label = _stated(header, "Y") or (labels[0] or last_line if len(labels) == 1 else "")
    refuse_foreign(x_label, y_label)
    unit = "µm" if positions.min() > 0.3 and positions.max() < 26 and (positions % 1).any() else unit_in(x_label)
    is_ordered = abs(np.sign(np.diff(positions[positions > 0])).sum()) >= 0.9 * np.count_nonzero(positions > 0) - 1
    if (not unit and _NOT_AN_AXIS.match(x_label)) or (len(labels) > 1 and not is_ordered):
        return []
    if scan := one_scan(labels, values):
        measured = positions > 0  # some instruments fill a fixed length with zeros
        found = Traces(positions := positions[measured], scan[0][None, measured], unit, scan[1])
    elif len(labels) == 1 or commented:
        found = Traces(positions, np.ascontiguousarray(values.T), unit, kind_in(y_label) or shared_kind(labels), labels)
    else:
        return []
    if not unit and positions.min() < LEAST_NM:
        if not is_ordered:
            return []
        raise RefusedError(
            f"has no wavelengths: its first column runs from {positions[0]:g} to {positions[-1]:g}. Export it with an "
            "axis in nm or cm-1."
        )
    return [found]


def _labels(header: str, width: int) -> tuple[list[str], bool]:
    """Each column's name with any unit below it, and whether the line above the numbers is a comment."""
    lines = [line[:5000] for line in header.split("\n") if line.strip(" \t;,-=#")][-2:]
    rows = []
    for line in reversed(lines):
        bare = _COMMENT.sub("", line, count=1) if _COMMENT.match(line) else line
        cuts = (
            re.split(separator, bare.strip(" \t;,")) for separator in ("\t", "[;|]", ",", r"\s{2,}", r"\s+(?![(\[])")
        )
        if not (cells := next((cut for cut in cuts if len(cut) == width), None)):
            break
        rows.append([cell.strip(' "') for cell in cells])
        if not re.fullmatch(r"[(\[].*|nm|cm.?.?1", rows[-1][0]):  # only a row of units has names above it
            break
    comment = _COMMENT.match(lines[-1]) if lines else None
    # In a table with semicolons, a line that starts with one has an empty first cell.
    commented = bool(comment and (";" not in lines[-1][comment.end() :] or ";" not in comment[0]))
    return [" ".join(reversed(parts)) for parts in zip(*rows, strict=True)] or [""] * width, commented


def _cells(body: str, mark: str, width: int, skipped: int) -> list[str]:
    """The cells, row after row. Below the last row there may be a footer, which starts with no digit."""
    block = re.match(rf'(?m)(?:{_row(mark)}\n|[ \t;,"]*+\n)*+', body)
    end = block.end() if block else 0
    if (footer := body[end:]) and re.search(r'(?m)^[ \t;,"]*+\d|\0', footer):
        line = skipped + 1 + body.count("\n", 0, end)
        raise DamagedError(f"line {line} is not {'two' if width == 2 else width} numbers")
    numbers = body[:end].replace('"', "").replace("%", "").replace(",", " " if mark == r"\." else ".")
    cells = numbers.replace(";", " ").replace("|", " ").split()
    if len(cells) == width * numbers.strip().count("\n") + width and not re.search("[#/]", numbers):
        return cells
    rows = [re.split(_STYLES[mark], line.strip(" \t;,")) for line in re.sub('["%]', "", body[:end]).split("\n")]
    padded = (cell for row in rows if row[0] for cell in [*row, *repeat("", width)][:width])
    return ["nan" if re.fullmatch(f"{_BLANK}|", cell) else cell.replace(",", ".") for cell in padded]


def _is_cut(values: list[str]) -> bool:
    """Whether the last value is shorter than all others, in a file that writes even trailing zeros."""
    *earlier, last = (value.replace(",", ".").partition(".")[2] for value in values)
    return len(last) < min(map(len, earlier)) and any(decimals.endswith("0") for decimals in earlier)


def _stated(header: str, axis: str) -> str:
    found = re.search(rf"(?im)^[#\s]{{0,4}}{axis}[ _-]?UNITS?\W.{{1,100}}", header)
    return found[0] if found else ""


def unpadded(file: File) -> File:
    """A text file without the NUL bytes with which instrument software fills its fields and its last block."""
    data = file.data
    if b"\0" not in data[:_HEAD_BYTES] + data[-1:] or b"\0" in data[:4] or re.search(rb"[\1-\10\16-\31]", data[:4096]):
        return file
    return replace(file, data=re.sub(rb"(?<!\0)\0++(?=[\r\n\t ,;\"])|(?<=\n)\0++\Z", b"", data))
