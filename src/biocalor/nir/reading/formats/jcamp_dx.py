"""JCAMP-DX files: every block, linked or just concatenated, and every page, in plain or compressed numbers.

The jcamp package misreads repeats of a plain value and repeat counts over nine, so the tables are decoded here.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from biocalor.arrays import Array
from biocalor.nir.reading.formats.traces import (
    DamagedError,
    RefusedError,
    Traces,
    even_positions,
    foreign,
    kind_in,
    refuse_foreign,
    unit_in,
)
from biocalor.tables.delimited import as_utf8
from biocalor.tables.files import File

MAX_POINTS_PER_CHARACTER = 50
"""Repeat counts could otherwise turn a few bytes into any amount of memory."""

_PLAIN = re.compile(r"[\d\s.,;+\-?eE]*+")
_TOKEN = re.compile(r"([@%A-Za-s?+\-]?)([\d.]*)")
_VALUE = {"": "", "+": "", "-": "-", "?": "nan"} | {c: str(n - 9) for n, c in enumerate("ihgfedcba@ABCDEFGHI")}
_DIFFERENCE = {c: str(n - 9) for n, c in enumerate("rqponmlkj%JKLMNOPQR")}
_REPEAT = {c: str(n) for n, c in enumerate("STUVWXYZs", 1)}
_CONCENTRATION = re.compile(r"(?m)^[ (]*+<?([^,<>\n]++)>? *+, *+([-+]?[\d.]++(?:[eE][-+]?\d+)?) *(?:[,)]|$)")

Block = dict[str, str]


def read_jcamp(file: File) -> list[Traces]:
    traces, refusals, promised = [], [], 0
    for number, block in enumerate(_blocks(as_utf8(file).decode()), 1):
        if "BLOCKS" in block:
            promised += int(_number(block, "BLOCKS", 0))
            continue
        try:
            traces.append(_spectrum(block))
        except RefusedError as reason:
            refusals.append((block.get("TITLE", "")[:60] or str(number), reason))
        except DamagedError as error:
            raise DamagedError(f"in the block {block.get('TITLE', '')[:60] or number}, {error}") from None
    if not traces:
        raise refusals[0][1] if refusals else DamagedError("it has no block of data")
    messages = [f"the block {title} {reason}" for title, reason in refusals[:20]]
    if promised > (found := len(traces) + len(refusals)):
        messages.append(f"its header announces {promised:,} blocks, and it has {found:,}.")
    return [replace(traces[0], messages=messages), *traces[1:]]


def _blocks(text: str) -> Iterator[Block]:
    """Each block's records, by their labels without spaces or punctuation."""
    block: Block = {}
    shared: Block | None = None
    for record in re.split(r"(?m)^[ \t]*+##", re.sub(r"\$\$.*", "", text))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s\-/_]", "", label).upper()
        if "NTUPLES" in block and label in ("PAGE", "ENDNTUPLES", "END"):
            if shared is None:
                shared = block
            elif "DATATABLE" in block:
                yield _page(block)
            block, shared = (dict(shared), shared) if label == "PAGE" else ({"BLOCKS": "0"}, None)
        if block and (label == "END" or (label == "TITLE" and ("TITLE" in block or "BLOCKS" in block))):
            yield {"BLOCKS": "0", **block} if block.get("DATATYPE", "").upper() == "LINK" else block
            block = {}
        if label != "END":
            block[label] = value.strip()
    if block:
        raise DamagedError("it stops before ##END")


def _page(block: Block) -> Block:
    """A page of NTUPLES as a plain block. Each attribute is a list, with an entry for every variable."""
    form, _, table = block["DATATABLE"].partition("\n")
    symbols = [symbol.strip().upper() for symbol in block.get("SYMBOL", "").split(",")]
    named = re.findall(r"[A-Z]\d*", form.upper().partition(")")[0])
    if len(named) < 2 or not {named[0], named[-1]} <= set(symbols):
        raise DamagedError(f"a page's table, {form[:40]}, names no known variables")

    def entries(attribute: str) -> list[str]:
        listed = [entry.strip() for entry in block.get(attribute, "").split(",")]
        return [next(iter(listed[symbols.index(symbol) :]), "") for symbol in (named[0], named[-1])]

    labels = [f"{unit} {name}" for unit, name in zip(entries("UNITS"), entries("VARNAME"), strict=True)]
    plain = dict(zip(("XUNITS", "YUNITS", "XFACTOR", "YFACTOR"), [*labels, *entries("FACTOR")], strict=True))
    plain |= {"FIRSTX": entries("FIRST")[0], "LASTX": entries("LAST")[0], "NPOINTS": block.get("NPOINTS", "")}
    plain["NPOINTS"] = plain["NPOINTS"] or entries("VARDIM")[0]
    plain["TITLE"] = f"{block.get('TITLE', '')} {block['PAGE']}"
    plain["PEAKTABLE" if "PEAK" in form.upper() else "XYDATA"] = f"{form}\n{table}"
    return {"DATATYPE": block["NTUPLES"]} | block | {label: text for label, text in plain.items() if text}


def _number(block: Block, label: str, default: float | None = None) -> float:
    try:
        return float(block[label].split()[0].replace(",", "."))
    except (LookupError, ValueError):
        if default is None:
            raise DamagedError(f"##{label} is missing or no number") from None
        return default


def _spectrum(block: Block) -> Traces:
    x_label, y_label = block.get("XUNITS", "")[:100], block.get("YUNITS", "")[:100]
    refuse_foreign(block.get("DATATYPE", "")[:100], x_label, y_label)
    form, _, table = block.get("XYDATA", block.get("XYPOINTS", "")).partition("\n")
    if not form:
        raise foreign("a peak table" if "PEAKTABLE" in block else "other data")
    if "++" in form:
        points = int(_number(block, "NPOINTS"))
        values = _ordinates(table, points)
        positions = even_positions(_number(block, "FIRSTX"), _number(block, "LASTX"), points)
    else:
        pairs = _plain_numbers(table)
        if len(pairs) != 2 * (points := int(_number(block, "NPOINTS", len(pairs) // 2))) or points < 2:
            raise DamagedError(f"there are {len(pairs):,} numbers for {points:,} points")
        positions, values = pairs[::2] * _number(block, "XFACTOR", 1), pairs[1::2]
    references = {name.strip(): value for name, value in _CONCENTRATION.findall(block.get("CONCENTRATIONS", ""))}
    values = values[None] * _number(block, "YFACTOR", 1)
    title = " ".join(block.get("TITLE", "").split())
    return Traces(positions, values, unit_in(x_label), kind_in(y_label), [title], [references])


def _plain_numbers(table: str) -> Array:
    """Numbers set apart by spaces, commas, semicolons or just their signs."""
    if "+" in table or "-" in table:
        table = re.sub(r"(?<![eE\s])(?=[-+])", " ", table)
    return np.array(table.replace(",", " ").replace(";", " ").replace("?", " nan ").split(), dtype=float)


def _ordinates(table: str, points: int) -> Array:
    """The values of an ``(X++(Y..Y))`` table. An E may be an exponent or a squeezed 5: the count of points tells."""
    if not 2 <= points <= MAX_POINTS_PER_CHARACTER * len(table):
        raise DamagedError(f"the table is too short for {points:,} points")
    if _PLAIN.fullmatch(table):
        for text in dict.fromkeys([table, table if "." in table else table.replace(",", ".")]):
            try:
                values = _plain_numbers(re.sub(r"(?m)^[ \t]*+[-+]?[\d.]+(?:[eE][-+]\d+)?", "", text))
            except ValueError:
                continue
            if len(values) == points:
                return values
    if len(values := _decompressed(table, points)) != points:
        raise DamagedError(f"there are {len(values):,} values for {points:,} points")
    return values


def _decompressed(table: str, points: int) -> Array:
    """Squeezed values, differences and repeats. After a difference, the next line starts with the same value again.

    >>> _decompressed("1 A0KT%\\n4 A4b5U", 7).tolist()
    [10.0, 12.0, 14.0, 14.0, -25.0, -25.0, -25.0]
    """
    values: list[float] = []
    step: float | None = None
    for line in table.splitlines():
        tokens = [token for token in _TOKEN.findall(line) if token != ("", "")][1:]
        if tokens and step is not None:
            code, digits = tokens.pop(0)
            if len(values) < points and abs(float(_VALUE[code] + digits) - values[-1]) > 1:
                raise DamagedError(f"the check value after point {len(values):,} is wrong")
            step = None
        for code, digits in tokens:
            if code in _VALUE:
                step = None
                values.append(float(_VALUE[code] + digits))
            elif code in _DIFFERENCE:
                step = float(_DIFFERENCE[code] + digits)
                values.append(values[-1] + step)
            elif len(values) + (repeats := int(_REPEAT[code] + digits) - 1) > points:
                raise DamagedError(f"there are more values than its {points:,} points")
            else:
                values += [values[-1] + (step or 0) * count for count in range(1, repeats + 1)]
    return np.array(values)
