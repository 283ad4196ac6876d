"""The look of every figure, and the plots that several jobs share.

A figure is plotly's plain ``{"data": [...], "layout": {...}}``; ``plotly.graph_objects.Figure(figure)`` opens one in
a notebook.
"""

import html
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from biocalor.arrays import Array, Indices

Figure = dict[str, Any]
Trace = dict[str, Any]

COLOURS = ["#1f6f5c", "#c2571a", "#3565a8", "#8a4f9e", "#a8861b", "#b23a55", "#4a9fb0", "#66706b"]
GUIDE = {"color": "#8b948f", "dash": "dash", "width": 1}
MAX_POINTS = 5000

_AXIS = {
    "gridcolor": "#e8ebe8",
    "zerolinecolor": "#c9cfcb",
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
}
TEMPLATE = {
    "layout": {
        "colorway": COLOURS,
        "font": {"family": "system-ui, sans-serif", "color": "#1f2a26", "size": 13},
        "margin": {"l": 60, "r": 20, "t": 45, "b": 50},
        "title": {"x": 0.01, "font": {"size": 15}},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def label(text: object) -> str:
    """Users' text for a figure, where plotly would otherwise read tags."""
    return html.escape(str(text), quote=False)


def labels(texts: Iterable[object]) -> list[str]:
    return [label(text) for text in texts]


def figure(traces: list[Trace], title: str, x: Any = "", y: Any = "", **layout: Any) -> Figure:
    """A figure with a title and axis titles; ``layout`` adds plotly's layout keys."""
    for axis, text in (("xaxis", x), ("yaxis", y)):
        layout[axis] = {"title": {"text": label(text)}, **layout.get(axis, {})}
    return {"data": traces, "layout": {"title": {"text": label(title)}, **layout}}


def points(x: Any, y: Any, name: str = "", **trace: Any) -> Trace:
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": label(name), **trace}


def line(x: Any, y: Any, name: str = "", **trace: Any) -> Trace:
    return points(x, y, name, **{"mode": "lines", **trace})


def thinned(rows: Indices, limit: int = MAX_POINTS) -> Indices:
    """At most ``limit`` of the rows, evenly spread, so that a page of a large table stays quick."""
    return rows if len(rows) <= limit else rows[np.linspace(0, len(rows) - 1, limit).astype(np.intp)]


def parity(series: Mapping[str, tuple[Array, Array]], title: str, unit: str = "", names: Any = None) -> Figure:
    """Predicted against measured, for each named pair of (measured, predicted), with the line of equality."""
    traces, ends = [], []
    for name, (measured, predicted) in series.items():
        rows = thinned(np.flatnonzero(np.isfinite(measured) & np.isfinite(predicted)))
        text = None if names is None else labels(names[int(row)] for row in rows)
        traces.append(points(measured[rows], predicted[rows], name, text=text, marker={"size": 7, "opacity": 0.75}))
        ends += [*measured[rows], *predicted[rows]]
    span = [min(ends, default=0), max(ends, default=1)]
    traces.append(line(span, span, line=GUIDE, showlegend=False, hoverinfo="skip"))
    unit = f" ({unit})" if unit else ""
    return figure(traces, title, f"Measured{unit}", f"Predicted{unit}", showlegend=len(series) > 1)


def bars(names: Iterable[object], values: Any, title: str, x: str) -> Figure:
    """Horizontal bars, the first at the top; negative ones have their own colour."""
    colours = [COLOURS[1] if value is not None and value < 0 else COLOURS[0] for value in values]
    trace = {"type": "bar", "orientation": "h", "y": labels(names), "x": list(values), "marker": {"color": colours}}
    return figure([trace], title, x, yaxis={"autorange": "reversed", "type": "category"})


def correlation_map(names: Iterable[object], matrix: Array, title: str = "Pearson correlation") -> Figure:
    axis = labels(names)
    scale = [[0, COLOURS[2]], [0.5, "#ffffff"], [1, COLOURS[5]]]
    trace = {"type": "heatmap", "x": axis, "y": axis, "z": matrix, "zmin": -1, "zmax": 1, "colorscale": scale}
    return figure([{**trace, "texttemplate": "%{z:.2f}"}], title, yaxis={"autorange": "reversed"}, height=560)


def van_krevelen(traces: list[Trace], title: str = "Van Krevelen diagram") -> Figure:
    """Traces of atomic O/C (x) and H/C (y), over rough regions of the usual fuels."""
    regions = {"biomass": (0.55, 0.9, 1.3, 1.8), "peat": (0.35, 0.55, 1.0, 1.35), "lignite": (0.17, 0.35, 0.75, 1.1)}
    regions["coal"] = (0.01, 0.17, 0.3, 0.95)
    shapes = [
        {"type": "circle", "x0": x0, "x1": x1, "y0": y0, "y1": y1, "layer": "below", "fillcolor": "#eef1ee"}
        | {"line": {"width": 0}, "label": {"text": name, "textposition": "top center", "font": {"color": "#5a655f"}}}
        for name, (x0, x1, y0, y1) in regions.items()
    ]
    return figure(traces, title, "Atomic O/C", "Atomic H/C", shapes=shapes, showlegend=len(traces) > 1)
