"""The formats, errors, formulas and merged cells of an xlsx sheet, in any dialect that ECMA-376 allows."""

import posixpath
import re
import zipfile
from functools import cached_property
from xml.etree import ElementTree

import polars as pl

from biocalor.errors import InputError
from biocalor.tables.limits import check_size
from biocalor.tables.workbook.shown import CELLS, Shown, format_kind

_BUILT_IN = {"2": "0.00", "9": "0%", "10": "0%", **dict.fromkeys(["18", "19", "20", "21", "45", "46", "47"], "h:mm")}
_NEAR = rb'<c(?! r="(?:[A-Z]\d{1,7}|[A-Z]{2}\d{1,5})")[\s/>]'
"""Finds a cell that may lie far out, so that the sheet's extent must be measured."""
_TAG = r"(?s)<(?:\w+:)?row[\s/>][^<]*|<(?:\w+:)?c(?:\s[^>]*)?/>|<(?:\w+:)?c[\s>].*?</(?:\w+:)?c>"


class Xlsx:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self.archive, self.name = archive, name
        self.members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
        if "xl/workbook.bin" in self.members:
            raise InputError(f"{name} is a binary workbook, whose percent cells cannot be told. Save it as xlsx.")
        book, links = (self._xml(f"xl/{part}") for part in ("workbook.xml", "_rels/workbook.xml.rels"))
        paths = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        self.sheets = {
            sheet.get("name", ""): paths[next(link for key, link in sheet.items() if key.endswith("}id"))]
            for sheet in book.iterfind("{*}sheets/*")
        }
        self.uncalculated = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book.iterfind("{*}calcPr"))
        self.formats: list[str] = []
        for link in links:
            if link.get("Type", "").endswith("/styles"):
                styles = self._xml(paths[link.get("Id")])
                codes = _BUILT_IN | {
                    one.get("numFmtId", ""): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")
                }
                self.formats = [codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*")]

    def read(self, path: str) -> bytes:
        return self.archive.read(self.members[posixpath.normpath(path).lstrip("/").lower()])

    def _xml(self, path: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.read(path))

    def sheet(self, name: str) -> "Sheet":
        return Sheet(self, self.read(self.sheets[name]))


class Sheet:
    """Opening it refuses an extent that would not fit in memory. Cells are looked at only if some are special."""

    def __init__(self, book: Xlsx, xml: bytes) -> None:
        self.book, self.xml = book, xml
        if (b":c" in xml[xml.find(b"sheetData") :][:5000] or re.search(_NEAR, xml)) and len(self._cells):
            rows, columns = (self._cells[name].to_numpy() for name in ("row", "column"))
            check_size(book.name, rows=rows.max(), columns=columns.max() - columns.min() + 1)

    def shown(self, *, padded: bool) -> Shown:
        end = self.xml[self.xml.rfind(b"sheetData") :].decode()
        ranges = re.findall(r"""mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)""", end)
        merged = [(int(row) - 1, _column_number(first), _column_number(last)) for first, row, last in ranges]
        wanted = {"percent", "duration", "padded"} if padded else {"percent", "duration"}
        formats = {str(place): code for place, code in enumerate(self.book.formats) if format_kind(code) in wanted}
        marks = (b"<f>", b"<f ", b"<f/", b":f>", b":f ", b":f/", b't="e"', b"t='e'")
        if not formats and not any(mark in self.xml for mark in marks):
            return Shown(merged=merged)
        tag, stored, kind = pl.col("tag"), pl.col("stored"), pl.col("kind")
        cells = self._cells.with_columns(
            stored=tag.str.extract(r"<(?:\w+:)?v(?:\s[^>]*)?>([^<]*)<").fill_null(""),
            kind=_attribute("t").fill_null("n"),
            format=_attribute("s").fill_null("0").replace_strict(formats, default=None, return_dtype=pl.String),
        )
        # A program that writes formulas without working them out stores nothing, or 0 and asks for a calculation.
        unknown = ((stored == "") & (kind == "n")) | ((stored == "0") & self.book.uncalculated)
        formula = tag.str.extract(r"<(?:\w+:)?f(?:\s[^>]*)?(?:/>|>([^<]*)<)").fill_null("")
        formula = "=" + formula.str.replace_many(["&lt;", "&gt;", "&quot;", "&amp;"], ["<", ">", '"', "&"])
        text = pl.when(kind == "e").then(stored).when(unknown & tag.str.contains(r"<(\w+:)?f[\s/>]")).then(formula)
        cells = cells.with_columns(text=text).with_columns(
            value=pl.when(kind == "n", pl.col("text").is_null()).then(stored.cast(pl.Float64, strict=False))
        )
        return Shown(cells.select(*CELLS), merged)

    @cached_property
    def _cells(self) -> pl.DataFrame:
        """Each cell that holds something. A row or cell without a reference follows the one before it."""
        tags = pl.Series("tag", [self.xml.decode()]).str.extract_all(_TAG).explode().drop_nulls().to_frame()
        tags = tags.with_columns(is_row=pl.col("tag").str.contains(r"^<(\w+:)?row"), place=_attribute("r"))
        tags = tags.with_columns(letters=pl.col("place").str.extract(r"([A-Z]+)"))
        numbers = {letters: _column_number(letters) for letters in tags["letters"].drop_nulls().unique()}
        is_row, count, rows = pl.col("is_row"), pl.int_range(pl.len()), pl.col("is_row").cum_sum().cast(pl.Int64)
        row = pl.col("place").str.extract(r"(\d+)").cast(pl.Int64)
        column = (
            pl.when(is_row)
            .then(-1)
            .otherwise(pl.col("letters").replace_strict(numbers, default=None, return_dtype=pl.Int64))
        )
        placed = tags.with_columns(
            row=(row - rows).forward_fill().fill_null(0) + rows - 1, column=(column - count).forward_fill() + count
        )
        return placed.filter(~is_row & ~pl.col("tag").str.ends_with("/>")).select("tag", "row", "column")


def _attribute(name: str) -> pl.Expr:
    return pl.col("tag").str.extract(rf"""^<[^>]*?\s{name}\s*=\s*["'](\w+)""")


def _column_number(letters: str) -> int:
    """From 0."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
