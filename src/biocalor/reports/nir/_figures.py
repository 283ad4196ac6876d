"""Plots that several NIR reports share."""

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.jobs.result import Result
from biocalor.reports.figures import (
    COLOURS,
    GUIDE,
    MAX_POINTS,
    Figure,
    Trace,
    figure,
    label,
    labels,
    line,
    points,
    thinned,
)
from biocalor.reports.page import Section

MAX_SPECTRA = 120
MAX_SPECTRUM_POINTS = 600
_NAMED_ROWS = 40
WAVELENGTH = "Wavelength (nm)"


def spectra_trace(
    wavelengths: Array, values: Array, name: str = "", colour: str = COLOURS[0], limit: int = MAX_SPECTRA
) -> Trace:
    """Some of the spectra as one trace of separate lines."""
    columns = thinned(np.arange(len(wavelengths)), MAX_SPECTRUM_POINTS)
    shown = values[thinned(np.arange(len(values)), limit)][:, columns]
    x = np.tile(np.append(wavelengths[columns], np.nan), len(shown))
    y = np.column_stack([shown, np.full(len(shown), np.nan)]).ravel()
    return line(x, y, name, line={"width": 1, "color": colour}, opacity=0.65, hoverinfo="x+y+name")


def with_extremes(rows: Indices, x: Array, y: Array, limit: int = MAX_POINTS) -> Indices:
    """Few enough rows to draw, always with those that lie farthest out each way."""
    ranked = [rows[np.argsort(values[rows])] for values in (x, y)]
    return np.unique(np.concatenate([thinned(rows, limit), *(np.append(one[:20], one[-20:]) for one in ranked)]))


def broken(wavelengths: Array, values: Array) -> tuple[Array, Array]:
    """A curve that is not drawn across the gaps between ranges."""
    steps = np.diff(wavelengths)
    gaps = np.flatnonzero(steps > 8 * np.median(steps)) + 1
    return np.insert(wavelengths, gaps, np.nan), np.insert(values, gaps, np.nan)


def flagged_points(x: Array, y: Array, names: pl.Series, flagged: Mask, words: tuple[str, str]) -> list[Trace]:
    """Ordinary and flagged points as two traces, named by ``words``."""
    traces = []
    for chosen, word, colour in zip((~flagged, flagged), words, COLOURS, strict=False):
        if len(rows := with_extremes(np.flatnonzero(chosen & np.isfinite(x) & np.isfinite(y)), x, y)):
            marker = {"size": 7, "opacity": 0.75, "color": colour}
            traces.append(points(x[rows], y[rows], word, text=labels(names.gather(rows)), marker=marker))
    return traces


def influence(t2: Array, q: Array, names: pl.Series, title: str = "Distance from the training set") -> Figure:
    """Q against T², each as a ratio to its limit, with the worst spectrum named.

    The logarithms are drawn on plain axes: ratios can span more digits than a page keeps of a trace.
    """
    x, y = np.log10(np.maximum([t2, q], 1e-3))
    traces = flagged_points(x, y, names, (t2 > 1) | (q > 1), ("within", "flagged"))
    limits = [
        {"type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1, "line": GUIDE},
        {"type": "line", "y0": 0, "y1": 0, "xref": "paper", "x0": 0, "x1": 1, "line": GUIDE},
    ]
    worst = int(np.nan_to_num(np.maximum(x, y), nan=-9).argmax())
    named = {"x": x[worst], "y": y[worst], "text": label(names[worst][:30]), "ax": -40, "ay": 25}
    layout = {"xaxis": _decades(x), "yaxis": _decades(y), "annotations": [named] if max(x[worst], y[worst]) > 0 else []}
    traces = [trace | {"hoverinfo": "text"} for trace in traces]
    return figure(traces, title, "Hotelling's T² / limit", "Q / limit", shapes=limits, **layout)


def _decades(logarithms: Array) -> dict[str, object]:
    known = logarithms[np.isfinite(logarithms)]
    low, high = known.min(initial=-1), known.max(initial=0.3)
    ticks = range(-3, int(high) + 2, 1 + int(high - low) // 8)
    ends = [low - (high - low) / 15, high + (high - low) / 15]
    return {
        "range": ends,
        "tickvals": list(ticks),
        "ticktext": [f"{10.0**tick:g}" for tick in ticks],
        "zeroline": False,
    }


def interval_figure(frame: pl.DataFrame, key: str, names: pl.Series, title: str, y: str) -> Figure:
    """Each row's ``predicted_KEY`` with its interval, coloured by status."""
    value, low, high = (frame[f"predicted_{key}{end}"].to_numpy() for end in ("", "_low", "_high"))
    traces = []
    for status, colour in zip(("ok", "warning"), COLOURS, strict=False):
        if len(rows := thinned(np.flatnonzero((frame["status"] == status).to_numpy()), 1000)):
            bars = {"array": (high - value)[rows], "arrayminus": (value - low)[rows], "thickness": 1, "width": 0}
            text = labels(names.gather(rows))
            traces.append(points(rows + 1, value[rows], status, text=text, error_y=bars, marker={"color": colour}))
    named = len(names) <= _NAMED_ROWS
    ticks = {"tickvals": list(range(1, len(names) + 1)), "ticktext": labels(names.str.head(24))} if named else {}
    return figure(traces, title, "" if named else "Row", y, xaxis=ticks)


def errors(reference: Array, predicted: Array, names: pl.Series, suspect: Mask) -> Figure:
    traces = flagged_points(reference, predicted - reference, names, suspect, ("ordinary", "suspect"))
    return figure(traces, "Errors", "Measured", "Predicted - measured")


def curve(wavelengths: Array, values: Array, title: str, y: str, guide: float | None = None) -> Figure:
    traces = [line(*broken(wavelengths, values), label(y), line={"width": 1.5})]
    if guide is not None:
        traces.append(line(wavelengths[[0, -1]], [guide, guide], line=GUIDE, hoverinfo="skip"))
    return figure(traces, title, WAVELENGTH, y, showlegend=False)


def unmatched(result: Result) -> list[Section]:
    table = result.tables.get("unmatched")
    return [] if table is None else [Section("Names that did not match", "These were left out.", table=table)]
