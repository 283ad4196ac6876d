"""The report of ``torrefaction design``."""

from biocalor.jobs.torrefaction.design import Designs
from biocalor.reports.figures import Figure, figure, line, points
from biocalor.reports.page import Section
from biocalor.reports.torrefaction._maps import BELOW, HHV, STAR, contour_map, van_krevelen_path
from biocalor.torrefaction.quantities import title
from biocalor.torrefaction.search import TEMPERATURES, Surface


def report(found: Designs) -> list[Section]:
    """For each of the first feeds: the map of conditions, the path, the trade-off front and the chance."""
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
    return sections + [Section(name, table=table) for name, table in found.tables.items()]


def _front(surface: Surface, here: dict[str, float]) -> Figure:
    places = surface.front()
    conditions = [f"{TEMPERATURES[hot]:g} °C, {surface.times[time]:g} min" for time, hot in zip(*places, strict=True)]
    traces = [
        line(surface.outputs["energy_yield"][places], surface.outputs["hhv_dry"][places], text=conditions),
        points([here["energy_yield"]], [here["hhv_dry"]], marker=STAR),
    ]
    return figure(traces, "Trade-off front", title("energy_yield", unit=True), HHV, showlegend=False)


def _chances(surface: Surface, time: int, found: Designs) -> Figure:
    each = zip(found.all_times.limits, surface.chances[:, time], strict=True)
    traces = [line(TEMPERATURES, 100 * chance, str(limit), line={"dash": "dot"}) for limit, chance in each]
    traces.append(line(TEMPERATURES, 100 * surface.chance[time], "all at once", line={"color": "#1f2a26"}))
    heading = f"Chance of meeting the limits at {surface.times[time]:g} min"
    return figure(traces, heading, "Temperature (°C)", "Chance (%)", yaxis={"range": [-2, 102]}, legend=BELOW)
