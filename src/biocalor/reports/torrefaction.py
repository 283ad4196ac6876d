"""The reports of the torrefaction jobs."""

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.arithmetic import atomic_ratio
from biocalor.reports.figures import COLOURS, Figure, figure, labels, line, points, thinned, van_krevelen
from biocalor.reports.page import Section
from biocalor.reports.torrefaction_study import study, train
from biocalor.torrefaction.prediction import Predictions
from biocalor.torrefaction.process_design import Designs
from biocalor.torrefaction.quantities import LABELS, title
from biocalor.torrefaction.reading import FEED
from biocalor.torrefaction.search import TEMPERATURES, Search, Surface
from biocalor.torrefaction.severity import SeverityModel
from biocalor.workflow import Result

__all__ = ["contour_map", "design", "predict", "study", "train", "van_krevelen_path"]

BELOW = {"orientation": "h", "y": -0.22}
_EVERY_5_DEGREES = slice(None, None, 10)


def predict(result: Result) -> list[Section]:
    """The first feed's map of conditions and path, and every product."""
    found: Predictions = result.details
    sections = []
    if isinstance(found.model, SeverityModel) and len(found.answered):
        row = int(found.answered[0])
        feed = {name: float(found.runs[name][row]) for name in FEED}
        temperature, time = float(found.runs["temperature"][row]), float(found.runs["time"][row])
        surface = Search(found.model).surface(feed)
        here = {name: float(values[row]) for name, values in found.values.items()}
        figures = [
            contour_map(surface, "hhv_dry", (temperature, time)),
            *van_krevelen_path(surface, feed, time, here),
        ]
        about = "The product's dry gross heating value, with energy yield (%) as white lines. The star is this run."
        sections.append(Section(f"Other conditions for {found.fuels.names[row]}", about, figures))
    if len(found.answered) > 1 or not sections:
        sections.append(Section("All products", "Each point is one row.", _all_products(found)))
    return sections


def _all_products(found: Predictions) -> list[Figure]:
    rows, values, figures = thinned(found.answered), found.values, []
    names = labels(found.fuels.names.gather(rows))
    if {"mass_yield", "hhv_dry"} <= values.keys():
        trace = points(values["mass_yield"][rows], values["hhv_dry"][rows], text=names)
        figures.append(figure([trace], "Heating value against yield", title("mass_yield", unit=True), _HHV))
    if {"o_c", "h_c"} <= values.keys():
        feeds = {name: found.runs[name][rows] for name in ("carbon", "hydrogen", "oxygen")}
        traces = [
            _atomic(feeds["oxygen"] / feeds["carbon"], feeds["hydrogen"] / feeds["carbon"], "Feeds", text=names),
            _atomic(values["o_c"][rows], values["h_c"][rows], "Products", text=names),
        ]
        figures.append(van_krevelen(traces))
    return figures


def design(result: Result) -> list[Section]:
    """For each of the first feeds: the map of conditions, the path, the trade-off front and the chance."""
    found: Designs = result.details
    sections = []
    for plan in found.plans:
        surface, (time, temperature) = plan.surface, plan.place
        conditions = float(TEMPERATURES[temperature]), float(surface.times[time])
        whole = plan.surface if len(surface.times) > 1 else found.all_times.surface(plan.feed, plan.errors)
        here = {name: float(values[plan.place]) for name, values in surface.outputs.items()}
        figures = [
            contour_map(whole, "hhv_dry", conditions, found.chance),
            *van_krevelen_path(surface, plan.feed, conditions[1], here),
            _front(surface, here),
            _chances(surface, time, found),
        ]
        verdict = "meets the specification" if plan.met else "is the nearest to the specification, and meets it"
        about = (
            f"{conditions[0]:g} °C for {conditions[1]:g} min (the star) {verdict} with a chance of "
            f"{surface.chance[plan.place]:.0%}. White lines on the map are energy yield (%)."
        )
        sections.append(Section(plan.name, about, figures))
    return sections + [Section(name, table=table) for name, table in result.tables.items()]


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
    traces.append(points([mark[0]], [mark[1]], "This run", marker=_STAR, showlegend=False, cliponaxis=False))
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
        _atomic(o_c, h_c, f"200-300 °C, {surface.times[at]:g} min", mode="lines", text=degrees),
        _atomic(np.array([feed["oxygen"]]) / feed["carbon"], np.array([feed["hydrogen"]]) / feed["carbon"], "Feed"),
        _atomic(np.array([here["o_c"]]), np.array([here["h_c"]]), "Product", marker=_STAR),
    ]
    diagram = van_krevelen(traces)
    diagram["layout"]["legend"] = BELOW
    return [diagram]


def _atomic(o_c: Array, h_c: Array, name: str, **trace: object) -> Figure:
    return points(atomic_ratio("oxygen", o_c, np.ones(1)), atomic_ratio("hydrogen", h_c, np.ones(1)), name, **trace)


def _front(surface: Surface, here: dict[str, float]) -> Figure:
    places = surface.front()
    conditions = [f"{TEMPERATURES[hot]:g} °C, {surface.times[time]:g} min" for time, hot in zip(*places, strict=True)]
    traces = [
        line(surface.outputs["energy_yield"][places], surface.outputs["hhv_dry"][places], text=conditions),
        points([here["energy_yield"]], [here["hhv_dry"]], marker=_STAR),
    ]
    return figure(traces, "Trade-off front", title("energy_yield", unit=True), _HHV, showlegend=False)


def _chances(surface: Surface, time: int, found: Designs) -> Figure:
    each = zip(found.all_times.limits, surface.chances[:, time], strict=True)
    traces = [line(TEMPERATURES, 100 * chance, str(limit), line={"dash": "dot"}) for limit, chance in each]
    traces.append(line(TEMPERATURES, 100 * surface.chance[time], "all at once", line={"color": "#1f2a26"}))
    heading = f"Chance of meeting the limits at {surface.times[time]:g} min"
    return figure(traces, heading, "Temperature (°C)", "Chance (%)", yaxis={"range": [-2, 102]}, legend=BELOW)


_HHV = title("hhv_dry", unit=True)
_STAR = {"symbol": "star", "size": 16, "color": "#ffd34d", "line": {"color": COLOURS[7], "width": 1}}
