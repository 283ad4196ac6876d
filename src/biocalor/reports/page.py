"""A result as one self-contained HTML page."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from biocalor.jobs.result import Result
from biocalor.reports.display import SUMMARY_ROWS, readable
from biocalor.reports.figures import TEMPLATE, Figure
from biocalor.reports.headings import column_heading, in_words
from biocalor.reports.remarks import remarks_on
from biocalor.tables.files import PathLike, atomic_write, check_destination, check_report_name

PAGE_ROWS = 500
STYLE = Path(__file__).with_name("page.css")


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    figures: Sequence[Figure] = ()
    """Shown two abreast, except those that set their own height."""
    table: pl.DataFrame | None = None


def sections(result: Result) -> list[Section]:
    """The report of the job ``AREA VERB`` is the function ``report`` in ``reports/AREA/VERB.py``, if there is one."""
    return _part(result, "report") or []


def _part(result: Result, function: str) -> Any:
    """That module may also have ``sheets``, which gives HTML for the end of the downloaded page."""
    module = f"biocalor.reports.{result.job.replace(' ', '.')}"
    found = getattr(import_module(module), function, None) if find_spec(module) else None
    return found and found(result)


def plain(value: Any) -> Any:
    """A figure, or a part of one, in JSON's types."""
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items() if entry is not None}
    if isinstance(value, np.ndarray | pl.Series):
        array = np.asarray(value)
        if array.dtype.kind != "f":
            return plain(array.tolist()) if array.dtype.kind == "O" else array.tolist()
        with np.errstate(all="ignore"):
            decimals = 6 - int(np.log10(np.abs(array[np.isfinite(array)]).max(initial=1e-30)))
        return np.where(np.isfinite(array), array.astype(float).round(decimals), None).tolist()  # type: ignore[call-overload]
    if isinstance(value, list | tuple | range):
        return [plain(entry) for entry in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value


def styled(figure: Figure) -> Figure:
    """A figure ready for plotly.js, with its titles in words."""
    layout = plain({**figure["layout"], "template": TEMPLATE})
    for part in (layout, layout.get("xaxis", {}), layout.get("yaxis", {})):
        if "text" in part.get("title", {}):
            part["title"]["text"] = in_words(part["title"]["text"])
    return {"data": plain(figure["data"]), "layout": layout}


def plotly_figures(result: Result) -> list[Any]:
    from plotly import graph_objects

    return [graph_objects.Figure(styled(figure)) for section in sections(result) for figure in section.figures]


def summary_html(result: Result) -> str:
    """A result as a notebook shows it."""
    remarks = "".join(f"<p>{escape(line)}</p>" for line in remarks_on(result).foremost)
    return f"<p><b>biocalor {result.job}</b></p>{_table(result, result.frame, result.shown, SUMMARY_ROWS)}{remarks}"


def render(result: Result) -> str:
    """The job's sections, then its table and how it came about."""
    from plotly.offline import get_plotlyjs

    names = [*result.shown, "notes"] if result.shown and "notes" in result.frame.columns else result.shown
    parts, figures = [], []
    for section in sections(result):
        parts.append(
            f"<h2>{escape(in_words(section.title))}</h2><p>{escape(in_words(section.text))}</p><div class=figures>"
        )
        for figure in section.figures:
            height = figure["layout"].get("height")
            parts.append(
                f'<div class="figure wide" style="height:{height}px"></div>' if height else "<div class=figure></div>"
            )
            figures.append(styled(figure))
        parts.append("</div>" + ("" if section.table is None else _table(result, section.table)))
    parts.append(f"<h2>Results</h2>{_table(result, result.frame, names)}<h2>About this report</h2><dl>")
    for key, text in result.about.items():
        lines = [text] if isinstance(text, str) else text
        parts.append(f"<dt>{escape(key)}</dt><dd>{'<br>'.join(map(escape, lines))}</dd>")
    data = json.dumps(figures, separators=(",", ":"), default=str).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,"><title>biocalor {result.job}</title><style>{STYLE.read_text("utf-8")}</style>
<main><h1>biocalor {result.job}</h1>{"".join(parts)}</dl>{_part(result, "sheets") or ""}</main>
<script>{get_plotlyjs() if figures else ""}</script>
<script>const places = document.querySelectorAll(".figure"), config = {{responsive: true, displaylogo: false,
  showSendToCloud: false}};
{data}.forEach((figure, i) => Plotly.newPlot(places[i], {{...figure, config}}));
</script></html>"""


def save_report(result: Result, path: PathLike) -> None:
    check_report_name(path)
    check_destination(path, result.inputs)
    page = render(result).encode()
    with atomic_write(path) as stream:
        stream.write(page)


def _table(result: Result, frame: pl.DataFrame, names: Sequence[str] = (), most: int = PAGE_ROWS) -> str:
    columns = []
    for column in readable(frame.head(most), names or frame.columns):
        kind = " class=number" if column.numeric else ""
        header = escape(column_heading(column.name, result)) + ("<br>with 90% interval" if column.interval else "")
        columns.append([f"<th{kind}>{header}</th>", *(f"<td{kind}>{escape(cell)}</td>" for cell in column.cells)])
    rows = zip(*columns, strict=True)
    more = f"<p>The first {most} of {frame.height:,} rows.</p>" if frame.height > most else ""
    return f"<div class=table tabindex=0><table><tr>{'</tr><tr>'.join(map(''.join, rows))}</tr></table></div>{more}"
