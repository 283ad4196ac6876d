"""One spectrum as two columns of text, below any header lines: .dpt, .asc, .prn, .txt, .csv."""

import re

import numpy as np

from biocalor.nir.reading.formats.traces import DamagedError, Traces, kind_in, refuse_foreign, unit_in
from biocalor.tables.delimited import as_utf8
from biocalor.tables.files import File

_HEAD_BYTES = 32_768
_LEAST_POINTS = 8


def _row(mark: str, separator: str) -> str:
    number = rf"[-+]?+(?:\d++(?:{mark}\d*+)?+|{mark}\d++)(?:[eE][-+]?\d++)?+"
    blank = r"(?i:#?nan|#?n/?a|[-+]?inf)?+"
    return rf'^[ \t]*+"?({number})"?(?:{separator})"?(?:({number})%?|{blank})"?[ \t;,]*+$'


_ROWS = [_row(r"\.", r"[ \t]*+,[ \t]*+"), _row("[.,]", r"[ \t]*+[;|][ \t]*+|[ \t]++")]
_STARTS = [rf"(?m)(?:{row}\n++){{{_LEAST_POINTS}}}" for row in _ROWS]
_NOT_AN_AXIS = re.compile(r"(?i)\W*(sample|id|name|probe|no|nr)(?![a-z])")
_STATED_POINTS = re.compile(r"(?im)^[# ]{0,4}(?:(?:nr|no|number)\.? of (?:data )?points|npoints)\W{1,20}(\d{1,9}) *$")


def read_two_columns(file: File) -> list[Traces]:
    """No traces for a file of any other layout."""
    outline = file.data[:_HEAD_BYTES].replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore") + "\n"
    if (
        b"\0\0\0" in file.data[:512]
        or (style := next((n for n in (0, 1) if re.search(_STARTS[n], outline)), None)) is None
    ):
        return []
    text = as_utf8(file).decode() + "\n"
    if not (start := re.search(_STARTS[style], text)):
        return []
    header, lines = text[: start.start()], text[start.start() :].split("\n")
    columns = header.strip().rpartition("\n")[2][:300]
    rows = _rows(lines, _ROWS[style], header.count("\n"))
    if not text.endswith("\n\n") and _is_cut([value for _, value in rows]):
        raise DamagedError("its last number is not whole")
    if rows[0][0] == "0":  # pandas numbers the columns that have no name
        del rows[0]
    positions, values = np.array(
        [[cell.replace(",", ".") or "nan" for cell in side] for side in zip(*rows, strict=True)], float
    )
    x_label, y_label = (_stated(header, axis) or columns for axis in "XY")
    refuse_foreign(x_label, y_label)
    unit = unit_in(x_label)
    if positions.min() > 0.3 and positions.max() < 26 and (positions % 1).any():
        unit = "µm"
    if not unit and (_NOT_AN_AXIS.match(columns) or positions.min() < 180):
        return []
    if (stated := _STATED_POINTS.search(header)) and len(rows) < int(stated[1]):
        raise DamagedError(f"it has {len(rows):,} of its {stated[1]} points")
    return [Traces(positions, values[None], unit, kind_in(y_label))]


def _rows(lines: list[str], pattern: str, skipped: int) -> list[tuple[str, str]]:
    """The cells of each row. Below the last there may be a footer, which starts with no digit."""
    rows, footer, match = [], None, re.compile(pattern).match
    for number, line in enumerate(lines, skipped + 1):
        if found := match(line):
            if footer:
                raise DamagedError(f"line {footer} is not two numbers")
            rows.append((found[1], found[2] or ""))
        elif not footer and (rest := line.strip(' \t;,"')):
            if rest[0].isdigit() or "\0" in rest:
                raise DamagedError(f"line {number} is not two numbers")
            footer = number
    return rows


def _is_cut(values: list[str]) -> bool:
    """Whether the last value is shorter than all others, in a file that writes even trailing zeros."""
    *earlier, last = (value.replace(",", ".").partition(".")[2] for value in values)
    return len(last) < min(map(len, earlier)) and any(decimals.endswith("0") for decimals in earlier)


def _stated(header: str, axis: str) -> str:
    found = re.search(rf"(?im)^[#\s]{{0,4}}{axis}[ _-]?UNITS?\W.{{1,100}}", header)
    return found[0] if found else ""
