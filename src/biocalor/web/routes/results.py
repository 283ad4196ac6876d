"""Results that the server holds: as JSON, as pages of cells, as figures, and as files."""

import io
from dataclasses import replace
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from biocalor.jobs.result import Result
from biocalor.reports.page import render
from biocalor.tables.read import read_table
from biocalor.web import views
from biocalor.web.problems import Refusal
from biocalor.web.routes.jobs import Limit
from biocalor.web.schema import FromPage, Row
from biocalor.web.workspace import Held

Format = Literal["xlsx", "csv", "json", "parquet"]
Further = Annotated[str | None, Query(description="The title of a further table, in place of the main one.")]

router = APIRouter(tags=["results"])


def attachment(data: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(data, media_type="application/octet-stream", headers={"content-disposition": disposition})


def _written(result: Result, format: str, name: str) -> Response:
    result.write(stream := io.BytesIO(), f".{format}")
    return attachment(stream.getvalue(), f"{name}.{format}")


def _part(result: Result, title: str | None) -> Result:
    if title is None:
        return result
    if title not in result.tables:
        raise Refusal(404, "The result has no table with this title.", "table")
    return replace(result, frame=result.tables[title], tables={}, shown=())


@router.get("/results/{id}", response_model=views.Answer)
def result(id: str, held: Held, page: FromPage, table: Further = None, limit: Limit = None) -> Response:
    return views.answer(_part(held.results.get(id), table), id, limit, page=page)


@router.get("/results/{id}/cells")
def cells(id: str, held: Held, wanted: Annotated[views.Selection, Query()]) -> views.Cells:
    """A page of rows as text to read, filtered and sorted."""
    return views.selected(held.results.get(id), wanted)


@router.get("/results/{id}/sections", response_model=list[views.ReportSection])
def sections(id: str, held: Held) -> Response:
    """The report's text, figures and tables."""
    return Response(views.report(held.results.get(id)), media_type="application/json")


@router.get("/results/{id}/download/{format}", response_class=Response)
def download(id: str, format: Format | Literal["html"], held: Held, table: Further = None) -> Response:
    """The file that the command line's -o writes or, for html, its --report."""
    found = held.results.get(id)
    name = "-".join(f"biocalor {found.job} {table or ''}".split())
    if format == "html":
        return attachment(render(found).encode(), f"{name}.html")
    return _written(_part(found, table), format, name)


@router.post("/export/{format}", response_class=Response)
def export(format: Format, rows: list[Row]) -> Response:
    """Rows that a client has gathered from several answers, as one file."""
    return _written(Result(read_table(rows).frame, job="kept samples"), format, "biocalor-samples")
