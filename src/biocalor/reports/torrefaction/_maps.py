"""One feed over all conditions: the contour map and the van Krevelen path."""

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import atomic_ratio
from biocalor.reports.figures import COLOURS, Figure, figure, points, van_krevelen
from biocalor.torrefaction.mixed_model import SeverityModel
from biocalor.torrefaction.quantities import Runs, quantity, title
from biocalor.torrefaction.search import TIMES, estimates, span

BELOW = {"orientation": "h", "y": -0.22}
HHV = title("hhv_dry", unit=True)
STAR = {"symbol": "star", "size": 16, "color": "#ffd34d", "line": {"color": COLOURS[7], "width": 1}}
_RING = {"symbol": "circle", "size": 10, "color": "#ffffff", "line": {"color": COLOURS[2], "width": 2.5}}


def grid(model: SeverityModel) -> tuple[Array, Array]:
    """The temperatures and times of a map, each as times by temperatures. It holds the own runs."""
    low, high = span(model)
    own = model.reactor.conditions[:, 1]
    times = np.unique([own.min(initial=TIMES[0]), *TIMES, own.max(initial=TIMES[-1])])
    temperature, time = np.meshgrid(np.linspace(low, high, int(np.ceil((high - low) / 5)) + 1), times)
    return temperature, time


def contour_map(model: SeverityModel, feed: Runs, mark: tuple[float, float], *lines: Figure) -> Figure:
    """One feed's gross value over temperature and time, with lines of energy yield, the own runs and, last, a star."""
    temperatures, times = grid(model)
    outputs = estimates(model, feed, temperatures.ravel(), times.ravel())
    hhv, energy = (outputs[name].reshape(times.shape) for name in ("hhv_dry", "energy_yield"))
    axes = {"type": "contour", "x": temperatures[0], "y": times[:, 0]}
    words = {"showlabels": True, "coloring": "none", "labelfont": {"color": "#ffffff"}}
    traces = [
        axes
        | {"z": hhv, "name": quantity("hhv").label, "line": {"width": 0}}
        | {"colorscale": [[0, "#b8a06a"], [0.5, "#8a6238"], [1, "#2e2019"]], "contours": {"coloring": "heatmap"}}
        | {"colorbar": {"title": {"text": quantity("hhv").unit}, "thickness": 12}},
        axes
        | {"z": energy, "contours": words, "hoverinfo": "skip"}
        | {"line": {"color": "#ffffff", "width": 1}, "showscale": False, "showlegend": False},
        *(axes | more for more in lines),
    ]
    if len(own := np.unique(model.reactor.conditions, axis=0)):
        traces.append(points(own[:, 0], own[:, 1], "Own runs", marker=_RING, cliponaxis=False, showlegend=True))
    traces.append(points([mark[0]], [mark[1]], "This run", marker=STAR, showlegend=False, cliponaxis=False))
    across, up = (np.append(axis, at) for axis, at in zip((temperatures, times), mark, strict=True))
    xaxis = {"range": [across.min(), across.max()]}
    yaxis = {"type": "log", "tickvals": TIMES, "range": np.log10([up.min(), up.max()])}
    return figure(traces, title("hhv_dry"), "Temperature (°C)", "Time (min)", xaxis=xaxis, yaxis=yaxis, legend=BELOW)


def van_krevelen_path(model: SeverityModel, feed: Runs, time: float, here: dict[str, float]) -> list[Figure]:
    """From the feed through the model's temperatures at ``time``; no figure without the elements."""
    if np.isnan(here["o_c"]):
        return []
    temperatures, (low, high) = grid(model)[0][0], span(model)
    path, degrees = estimates(model, feed, temperatures, np.array(time)), [f"{x:.0f} °C" for x in temperatures]
    traces = [
        atomic(path["o_c"][0], path["h_c"][0], f"{low:g}-{high:g} °C, {time:g} min", mode="lines", text=degrees),
        atomic(feed["oxygen"] / feed["carbon"], feed["hydrogen"] / feed["carbon"], "Feed"),
        atomic(np.array([here["o_c"]]), np.array([here["h_c"]]), "Product", marker=STAR),
    ]
    diagram = van_krevelen(traces)
    diagram["layout"]["legend"] = BELOW
    return [diagram]


def atomic(o_c: Array, h_c: Array, name: str, **trace: object) -> Figure:
    return points(atomic_ratio("oxygen", o_c, np.ones(1)), atomic_ratio("hydrogen", h_c, np.ones(1)), name, **trace)
