"""One feed over all conditions: the contour map and the van Krevelen path."""

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import atomic_ratio
from biocalor.reports.figures import COLOURS, Figure, figure, points, van_krevelen
from biocalor.torrefaction.quantities import LABELS, title
from biocalor.torrefaction.search import TEMPERATURES, Surface

BELOW = {"orientation": "h", "y": -0.22}
_EVERY_5_DEGREES = slice(None, None, 10)


def contour_map(surface: Surface, output: str, mark: tuple[float, float], chance: float | None = None) -> Figure:
    """An output over temperature and time, with lines of energy yield and a star at (temperature, time).

    With ``chance``, a line also bounds the conditions that meet the surface's limits.
    """
    grid = {"type": "contour", "x": TEMPERATURES[_EVERY_5_DEGREES], "y": surface.times}
    words = {"showlabels": True, "coloring": "none", "labelfont": {"color": "#ffffff"}}
    traces = [
        grid
        | {"z": surface.outputs[output][:, _EVERY_5_DEGREES], "name": LABELS[output][0], "line": {"width": 0}}
        | {"colorscale": [[0, "#b8a06a"], [0.5, "#8a6238"], [1, "#2e2019"]], "contours": {"coloring": "heatmap"}}
        | {"colorbar": {"title": {"text": LABELS[output][1]}, "thickness": 12}},
        grid
        | {"z": surface.outputs["energy_yield"][:, _EVERY_5_DEGREES], "contours": words, "hoverinfo": "skip"}
        | {"line": {"color": "#ffffff", "width": 1}, "showscale": False, "showlegend": False},
    ]
    if chance is not None and (surface.chance >= chance).any():
        traces.append(  # plotly shades where the constraint fails
            grid
            | {"x": TEMPERATURES, "z": surface.chance, "name": f"Chance of {chance:.0%} or more", "hoverinfo": "skip"}
            | {"contours": {"type": "constraint", "operation": "<", "value": chance}, "showscale": False}
            | {"fillcolor": "rgba(90, 220, 170, 0.3)", "line": {"color": "#5adcaa", "width": 2}, "showlegend": True}
        )
    traces.append(points([mark[0]], [mark[1]], "This run", marker=STAR, showlegend=False, cliponaxis=False))
    times = {"type": "log", "tickvals": surface.times}
    return figure(traces, title(output), "Temperature (°C)", "Time (min)", yaxis=times, legend=BELOW)


def van_krevelen_path(surface: Surface, feed: dict[str, float], time: float, here: dict[str, float]) -> list[Figure]:
    """From the feed through 200-300 °C at the surface's time nearest to ``time``; no figure without the elements."""
    if np.isnan(here["o_c"]):
        return []
    at = int(np.abs(np.log(surface.times / time)).argmin())
    o_c, h_c = (surface.outputs[name][at, _EVERY_5_DEGREES] for name in ("o_c", "h_c"))
    degrees = [f"{temperature:g} °C" for temperature in TEMPERATURES[_EVERY_5_DEGREES]]
    traces = [
        atomic(o_c, h_c, f"200-300 °C, {surface.times[at]:g} min", mode="lines", text=degrees),
        atomic(np.array([feed["oxygen"]]) / feed["carbon"], np.array([feed["hydrogen"]]) / feed["carbon"], "Feed"),
        atomic(np.array([here["o_c"]]), np.array([here["h_c"]]), "Product", marker=STAR),
    ]
    diagram = van_krevelen(traces)
    diagram["layout"]["legend"] = BELOW
    return [diagram]


def atomic(o_c: Array, h_c: Array, name: str, **trace: object) -> Figure:
    return points(atomic_ratio("oxygen", o_c, np.ones(1)), atomic_ratio("hydrogen", h_c, np.ones(1)), name, **trace)


HHV = title("hhv_dry", unit=True)
STAR = {"symbol": "star", "size": 16, "color": "#ffd34d", "line": {"color": COLOURS[7], "width": 1}}
