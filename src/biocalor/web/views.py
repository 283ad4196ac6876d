"""A result as JSON: exact values for programs, and readable cells for the pages."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import polars as pl
from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from biocalor.jobs.result import Result
from biocalor.reports.display import readable
from biocalor.reports.headings import column_heading, in_words
from biocalor.reports.page import PAGE_ROWS, sections, styled
from biocalor.reports.remarks import Remarks, remarks_on
from biocalor.tables.notes import STATUSES
from biocalor.web.problems import Refusal
from biocalor.web.schema import Row

MAX_COLUMNS = 200
_CELLS_AT_ONCE = 100_000  # a larger answer is sent in pieces; whole, its sending takes ever longer per row
_OUR_WORDS = ("notes", "reason", "class_reason", "target", "input", "feature", "quantity", "limit")


class Heading(BaseModel):
    name: str
    label: str
    numeric: bool
    interval: bool = Field(description="Whether each cell is a value and then its 90% interval in brackets.")


class Cells(BaseModel):
    headings: list[Heading]
    rows: list[list[str]]
    total: int


class Selection(BaseModel):
    sort: str | None = None
    descending: bool = False
    search: str = Field(default="", max_length=200)
    status: Literal["ok", "warning", "error", "flagged"] | None = None
    all_columns: bool = False
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=PAGE_ROWS)


class ReportSection(BaseModel):
    title: str
    text: str
    figures: list[dict[str, Any]] = Field(description="For plotly.js.")
    table: Cells | None


class Answer(BaseModel):
    id: str | None = Field(description="For /api/results/{id}; null with keep=false.")
    about: dict[str, str | list[str]] = Field(description="Version, job, model, checksum, and how the input was read.")
    row_count: int
    statuses: dict[str, int] = Field(description="How many rows are ok, warning and error.")
    remarks: Remarks = Field(description="The messages by weight, and the rows' notes with like ones counted together.")
    tables: list[str] = Field(description="The titles of further tables.")
    rows: list[Row] = Field(description="The columns of the command line's output.")
    sections: list[ReportSection] | None = Field(default=None, description="With sections=true, the report.")


def answer(result: Result, key: str | None, limit: int | None, *, page: bool, with_sections: bool = False) -> Response:
    frame = result.frame
    statuses = {name: int((frame["status"] == name).sum()) for name in STATUSES} if "status" in frame.schema else {}
    head = {"id": key, "about": result.about, "row_count": len(frame), "statuses": statuses, "tables": [*result.tables]}
    head["remarks"] = {
        kind: list(map(in_words, lines)) if page else lines for kind, lines in vars(remarks_on(result)).items()
    }
    further = f', "sections": {report(result)}' if with_sections else ""
    start, frame = f'{json.dumps(head)[:-1]}{further}, "rows": [', frame if limit is None else frame.head(limit)

    def pieces() -> Iterator[bytes]:
        """polars writes rows many times quicker than pydantic would."""
        yield start.encode()
        for place, rows in enumerate(frame.iter_slices(_CELLS_AT_ONCE // frame.width + 1)):
            rows.write_json(body := io.BytesIO())
            yield (b"," if place else b"") + body.getbuffer()[1:-1]
        yield b"]}"

    if frame.height * frame.width <= _CELLS_AT_ONCE:
        return Response(b"".join(pieces()), media_type="application/json")
    return StreamingResponse(pieces(), media_type="application/json")


def cells(
    result: Result, frame: pl.DataFrame, names: Sequence[str] = (), offset: int = 0, limit: int = PAGE_ROWS
) -> Cells:
    columns = readable(frame.slice(offset, limit), list(dict.fromkeys(names or frame.columns))[:MAX_COLUMNS])
    headings = [
        Heading(name=one.name, label=column_heading(one.name, result), numeric=one.numeric, interval=one.interval)
        for one in columns
    ]
    texts = [map(in_words, one.cells) if one.name in _OUR_WORDS else one.cells for one in columns]
    return Cells(headings=headings, rows=[list(row) for row in zip(*texts, strict=True)], total=len(frame))


def selected(result: Result, wanted: Selection) -> Cells:
    """A page of the rows, filtered and sorted."""
    frame = result.frame
    names = [] if wanted.all_columns or not result.shown else [*result.shown, *{"notes"} & set(frame.schema)]
    if names and "reason" in names:  # a sound row's notes only repeat it
        frame = frame.with_columns(pl.when(pl.col("status") != "ok").then("notes").otherwise(pl.lit("")).alias("notes"))
    if wanted.status and "status" in frame.schema:
        frame = frame.filter(
            frame["status"] != "ok" if wanted.status == "flagged" else frame["status"] == wanted.status
        )
    if text := wanted.search.strip().lower():
        found = pl.repeat(False, len(frame), eager=True)
        for name in (names or frame.columns)[:MAX_COLUMNS]:
            if frame[name].dtype == pl.String:
                found |= frame[name].str.to_lowercase().str.contains(text, literal=True).fill_null(False)
        frame = frame.filter(found)
    if wanted.sort is not None:
        if wanted.sort not in frame.schema:
            raise Refusal(422, "The result has no such column to sort by.", "sort")
        frame = frame[_order(frame[wanted.sort], wanted.descending)]
    return cells(result, frame, names, wanted.offset, wanted.limit)


def _order(column: pl.Series, descending: bool) -> pl.Series:
    """Input cells are text, so 9 must be put before 10, and <0.02 among the numbers."""
    keys = {"value": column.rank("dense") if column.dtype == pl.Boolean else column}
    if column.name == "status":
        keys = {"value": column.replace_strict(STATUSES, range(len(STATUSES)), default=None)}
    elif column.dtype == pl.String:
        number = column.str.strip_chars("< %").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        keys = {"number": number, "text": column.str.to_lowercase()}
    ordered = (
        pl.DataFrame(keys).with_row_index().sort(*keys, descending=descending, nulls_last=True, maintain_order=True)
    )
    return ordered["index"]


def report(result: Result) -> str:
    """A list of ReportSection, as JSON."""
    parts = [
        {
            "title": in_words(part.title),
            "text": in_words(part.text),
            "figures": [styled(figure) for figure in part.figures],
        }
        | {"table": None if part.table is None else cells(result, part.table).model_dump()}
        for part in sections(result)
    ]
    return json.dumps(parts, separators=(",", ":"), default=str)
