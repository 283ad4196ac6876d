"""Plots that several NIR reports share."""

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.reports.figures import COLOURS, GUIDE, Figure, Trace, figure, label, labels, line, points, thinned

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


def flagged_points(x: Array, y: Array, names: pl.Series, flagged: Mask, words: tuple[str, str]) -> list[Trace]:
    """Ordinary and flagged points as two traces, named by ``words``."""
    traces = []
    for chosen, word, colour in zip((~flagged, flagged), words, COLOURS, strict=False):
        if len(rows := thinned(np.flatnonzero(chosen & np.isfinite(x) & np.isfinite(y)))):
            marker = {"size": 7, "opacity": 0.75, "color": colour}
            traces.append(points(x[rows], y[rows], word, text=labels(names.gather(rows)), marker=marker))
    return traces


def influence(t2: Array, q: Array, names: pl.Series, title: str = "Distance from the training set") -> Figure:
    """Q against T², each as a ratio to its limit."""
    traces = flagged_points(np.maximum(t2, 1e-3), np.maximum(q, 1e-3), names, (t2 > 1) | (q > 1), ("within", "flagged"))
    limits = [
        {"type": "line", "x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1, "line": GUIDE},
        {"type": "line", "y0": 1, "y1": 1, "xref": "paper", "x0": 0, "x1": 1, "line": GUIDE},
    ]
    axis = {"type": "log", "dtick": 1, "exponentformat": "none", "autorangeoptions": {"include": [0.08, 2]}}
    return figure(traces, title, "Hotelling's T² / limit", "Q / limit", xaxis=axis, yaxis=axis, shapes=limits)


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
    traces = [line(wavelengths, values, label(y), line={"width": 1.5})]
    if guide is not None:
        traces.append(line(wavelengths[[0, -1]], [guide, guide], line=GUIDE, hoverinfo="skip"))
    return figure(traces, title, WAVELENGTH, y, showlegend=False)
