"""The report of ``torrefaction design``."""

import numpy as np

from biocalor.jobs.torrefaction.design import Designs
from biocalor.learning.inputs import take
from biocalor.learning.intervals import LEVEL
from biocalor.reports.figures import Figure, figure, line, points
from biocalor.reports.page import Section
from biocalor.reports.torrefaction._maps import BELOW, HHV, STAR, contour_map, grid, van_krevelen_path
from biocalor.torrefaction.quantities import Runs, title
from biocalor.torrefaction.search import Curves, Search

PICTURED_FEEDS = 12


def report(found: Designs) -> list[Section]:
    """For each of the first feeds: the map of conditions, the chance, the trade-off front and the path."""
    sections, search, names = [], found.search, found.feeds.fuels.names
    for row in found.plans.answered[:PICTURED_FEEDS].tolist():
        plan = {name: float(values[row]) for name, values in found.plans.columns.items()}
        if np.isnan(plan["temperature"]):
            sections.append(Section(names[row], "The raw feed meets the specification, so it needs no roasting."))
            continue
        feed, errors = (take(part, slice(row, row + 1)) for part in (found.feeds.runs, found.feeds.errors))
        here = {name: float(interval.value[row]) for name, interval in found.plans.product.items()}
        curves = search.curves(feed, errors, np.array([plan["time"]]))
        figures = [
            contour_map(search.model, feed, (plan["temperature"], plan["time"]), *_sure_region(search, feed, errors)),
            _chances(search, curves, plan),
            _front(search, curves, here),
            *van_krevelen_path(search.model, feed, plan["time"], here),
        ]
        sections.append(Section(names[row], _in_words(plan, found.plans.verdicts["meets_specification"][row]), figures))
    return sections + [Section(name, table=table) for name, table in found.tables.items()]


def _in_words(plan: dict[str, float], met: bool) -> str:
    verdict = "meets the specification" if met else "is the nearest to the specification, and meets it"
    words = [
        f"{plan['temperature']:g} °C for {plan['time']:g} min (the star) {verdict}",
        f"with a chance of {plan['chance']:.0f}%.",
    ]
    if met:
        words.append(
            f"What just meets it lies between {plan['temperature_low']:g} and {plan['temperature_high']:g} °C."
        )
    if np.isfinite(plan["cautious_temperature"] + plan["cautious_yield_cost"]):
        words.append(
            f"The cautious {plan['cautious_temperature']:g} °C costs {plan['cautious_yield_cost']:.1f} points of yield."
        )
    words.append(f"A trial at {plan['trial_temperature']:g} °C would tell most. White lines are energy yield (%).")
    return " ".join(words)


def _sure_region(search: Search, feed: Runs, errors: Runs) -> list[Figure]:
    (temperatures, times), wanted = grid(search.model), search.wanted or LEVEL
    chance = search.together(search.chances(feed, errors, temperatures.ravel(), times.ravel())).reshape(times.shape)
    if not (chance >= wanted).any():
        return []
    return [  # plotly shades where the constraint fails
        {"z": chance, "name": f"Chance of {wanted:.0%} or more", "hoverinfo": "skip", "showscale": False}
        | {"contours": {"type": "constraint", "operation": "<", "value": wanted}, "showlegend": True}
        | {"fillcolor": "rgba(90, 220, 170, 0.3)", "line": {"color": "#5adcaa", "width": 2}}
    ]


def _front(search: Search, curves: Curves, here: dict[str, float]) -> Figure:
    energy, hhv = (curves.outputs[name][0, search.allowed] for name in ("energy_yield", "hhv_dry"))
    traces = [
        line(energy, hhv, text=[f"{temperature:.0f} °C" for temperature in search.temperatures[search.allowed]]),
        points([here["energy_yield"]], [here["hhv_dry"]], marker=STAR),
    ]
    return figure(traces, "Trade-off front", title("energy_yield", unit=True), HHV, showlegend=False)


def _chances(search: Search, curves: Curves, plan: dict[str, float]) -> Figure:
    temperatures, several = search.temperatures[search.allowed], len(search.limits) > 1
    traces = [
        line(temperatures, 100 * chance[0, search.allowed], str(limit), line={"dash": "dot" if several else "solid"})
        for limit, chance in zip(search.limits, curves.chances, strict=True)
    ]
    if several:
        traces.append(
            line(temperatures, 100 * curves.chance[0, search.allowed], "all at once", line={"color": "#1f2a26"})
        )
    traces.append(points([plan["temperature"]], [plan["chance"]], marker=STAR, showlegend=False))
    heading = f"Chance of meeting the limits at {plan['time']:g} min"
    return figure(
        traces, heading, "Temperature (°C)", "Chance (%)", yaxis={"range": [-2, 102]}, legend=BELOW, showlegend=True
    )
