"""The percentages, durations, errors and merged cells of the sheets of an OpenDocument workbook."""

import re
import zipfile
from xml.etree import ElementTree

import polars as pl

from biocalor.tables.limits import check_size
from biocalor.tables.workbook.shown import CELLS, Shown

_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))
_DURATION = re.compile(r"P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")

Cell = tuple[float | None, str | None, str | None]


def ods_sheets(archive: zipfile.ZipFile, name: str) -> dict[str, Shown]:
    """It refuses a sheet whose repeated cells would not fit in memory."""
    sheets = {}
    cells: list[tuple[int, int, *Cell]] = []
    merged, row, width = [], 0, 1
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            rows, column = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1))), 0
            for cell in element:
                columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                if len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula"):
                    check_size(name, rows=rows.stop, columns=(width := max(width, columns.stop)))
                    if shown := _shown(cell):
                        cells += [(down, across, *shown) for down in rows for across in columns]
                    if span := cell.get(f"{_TABLE}number-columns-spanned"):
                        merged.append((row, column, column + int(span) - 1))
                column = columns.stop
            row = rows.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")] = Shown(pl.DataFrame(cells, CELLS, orient="row"), merged)
            cells, merged, row, width = [], [], 0, 1
    return sheets


def _shown(cell: ElementTree.Element) -> Cell | None:
    kind, text = (
        cell.get(f"{_OFFICE}value-type"),
        "".join(part for line in cell.iterfind("{*}p") for part in line.itertext()),
    )
    if formula := cell.get(f"{_TABLE}formula"):
        if text.startswith(("#", "Err:")):
            return None, None, text
        if kind is None and not len(cell):
            return None, None, formula[formula.find("=") :]
    if kind == "percentage" or (kind == "float" and text.endswith("%") and _is_hundredth(cell, text)):
        return float(cell.get(f"{_OFFICE}value", "nan")), "0%", None
    if kind == "time" and (parts := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", ""))):
        return (
            sum(float(part or 0) / size for part, size in zip(parts.groups(), (1, 24, 1440, 86_400), strict=True)),
            "h:mm",
            None,
        )
    if kind == "float" and re.fullmatch(r"0\d+|\d+[.,]\d*0", text):
        return float(cell.get(f"{_OFFICE}value", "nan")), re.sub(r"\d", "0", text).replace(",", "."), None
    return None


def _is_hundredth(cell: ElementTree.Element, text: str) -> bool:
    """Whether the sign is a percent format's, which shows 100 times the value, and no mere suffix."""
    number = re.sub(r"[^\d.]", "", text.replace(",", "."))
    return bool(re.fullmatch(r"\d+\.?\d*", number)) and float(number) > 10 * abs(float(cell.get(f"{_OFFICE}value", 0)))
