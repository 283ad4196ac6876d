"""Text pasted from a PDF certificate, whose columns are parted by nothing but spaces."""

import re

from biocalor.errors import InputError
from biocalor.tables.layout.grid import HEAD_ROWS, Grid, Vocabulary, grid_of
from biocalor.tables.words import STANDARD, role

MAX_BYTES = 200_000
_VALUE = re.compile(
    r"(?<![^\s:])([<>≤≥] ?)?(-?\d+( \d{3}(?![\d.,]))?([.,]\d{3})*([.,]\d+)?|[-–]+|n\.?[abd]\.?)(?=%?(\s|$))"
)
_DELIMITED = re.compile(r"[;|]|, *$|,[^,]*,[<>≤≥]|,,|(,\S[^,]*){3}")
_NUMBERING = re.compile(r"^\s*\d\d?[.)]?(?= +[^\W\d])")
_METHOD_CODE = re.compile(r"(?<=\s)(?!H2O)[A-Z]{1,5}[-/]?\d+[\w./-]*")
_NO_VALUE = re.compile(
    rf"\([^)]*\)|(±|\+/-) ?[\d.,]+( ?%)?|\b(550|815|105) ?°C|{STANDARD.pattern.removeprefix('(?i)')}", re.IGNORECASE
)


def pasted_certificate(data: bytes, name: str, known: Vocabulary) -> Grid | None:
    """The text as a grid, or None unless its lines are parameters with their values."""
    if len(data) > MAX_BYTES or b"\t" in data:
        return None
    lines = data.decode(errors="replace").split("\n")
    if _starts_with_headers(lines, known):
        return None
    if any(_is_method(word) for word in " ".join(lines).split()):  # a lab's own codes, such as SOP-12
        lines = [line if ":" in line else _METHOD_CODE.sub(lambda code: " " * len(code[0]), line) for line in lines]
    lines = [_NUMBERING.sub(lambda number: " " * len(number[0]), line) for line in lines]
    parsed = [_parts(line) for line in lines]
    results = [
        bool(values and known.measures(label) and not _DELIMITED.search(line[: values[0].start()]))
        for line, (label, values) in zip(lines, parsed, strict=True)
    ]
    if len({known.measures(label) for (label, _), result in zip(parsed, results, strict=True) if result}) < 2:
        return None
    if not any(len(label) > 2 for (label, _), result in zip(parsed, results, strict=True) if result):
        return None
    rows: list[list[str]] = []
    columns: list[tuple[float, str]] = []
    for number, (line, (label, values), result) in enumerate(zip(lines, parsed, results, strict=True), 1):
        if not result and (found := _columns(line, known)):
            columns = found
            rows.append(["Parameter", *(title for _, title in columns)])
        elif values and (result or (any(results[:number]) and any(results[number:]))):
            cells = _placed(values, columns, aligned="  " in line.strip())
            if cells is None and len(values) == 1 and not known.inherited(label, "dry"):  # it has no basis to be on
                cells = [values[0][0]]
            if cells is None and result:
                raise InputError(
                    f'{name}, line {number}: "{" ".join(line.split())[:80]}" does not show which column each value is '
                    "in. Type a dash in each empty place, or paste the table into Excel first."
                )
            rows.append([label, *(cells or [])])
        else:
            rows.append([line.strip()])
    width = max(map(len, rows))
    return grid_of([row + [""] * (width - len(row)) for row in rows])


def _starts_with_headers(lines: list[str], known: Vocabulary) -> bool:
    """Whether a delimited row of quantities comes first, as it does above samples named "Ash 3" or "Char 12"."""
    for line in lines[:HEAD_ROWS]:
        cells = re.split(r"[;|]|,(?! )", line)
        if len({known.measures(cell) for cell in cells} - {None, ""}) > 1:
            return True
        label, values = _parts(line)
        if values and known.measures(label):
            break
    return False


def _parts(line: str) -> tuple[str, list[re.Match[str]]]:
    """A line's words, and its values with their places."""
    values = list(_VALUE.finditer(_NO_VALUE.sub(lambda found: "_" * len(found[0]), line)))
    for value in reversed(values):
        line = f"{line[: value.start()]} {line[value.end() :]}"
    return " ".join(re.sub(r"(±|\+/-) ?[\d.,]+", " ", STANDARD.sub(" ", line)).split()).rstrip(":"), values


def _columns(line: str, known: Vocabulary) -> list[tuple[float, str]]:
    """The middle and title of each column of numbers, if the line is a header."""
    spans = known.bases(line)
    others = [
        word for word in re.finditer(r"\S+", line) if not any(start <= word.start() < end for start, end in spans)
    ]
    roles = [role(word[0]) for word in others]
    if not {"parameter", "unit"} & set(roles) and (others or not spans):
        return []
    last_words = max(
        (
            word.end()
            for word, kind in zip(others, roles, strict=True)
            if kind in ("parameter", "unit") or _is_method(word[0])
        ),
        default=0,
    )
    wanted = ("aside",) if spans else ("aside", "value")
    spans += [
        word.span()
        for word, kind in zip(others, roles, strict=True)
        if (kind in wanted and not _is_method(word[0])) or (kind is None and word.start() > last_words)
    ]
    return [((start + end) / 2, line[start:end]) for start, end in sorted(spans)]


def _is_method(word: str) -> bool:
    return bool(re.match(r"(?i)m[eé]th?od|standard|norm|verfahren", word))


def _placed(values: list[re.Match[str]], columns: list[tuple[float, str]], *, aligned: bool) -> list[str] | None:
    """A cell for each column, or None if that cannot be told."""
    if len(values) == max(len(columns), 1):
        return [value[0] for value in values]
    if not aligned or not columns:
        return None
    cells = [""] * len(columns)
    for value in values:
        gaps = sorted((abs(sum(value.span()) / 2 - middle), place) for place, (middle, _) in enumerate(columns))
        if cells[gaps[0][1]] or (len(gaps) > 1 and gaps[0][0] > 0.7 * gaps[1][0]):
            return None
        cells[gaps[0][1]] = value[0]
    return cells
