"""The report of ``torrefaction predict``."""

from biocalor.jobs.torrefaction.predict import Predictions
from biocalor.learning.inputs import take
from biocalor.reports.figures import Figure, figure, labels, points, thinned, van_krevelen
from biocalor.reports.page import Section
from biocalor.reports.torrefaction._maps import HHV, atomic, contour_map, van_krevelen_path
from biocalor.torrefaction.mixed_model import SeverityModel
from biocalor.torrefaction.quantities import title, unmeasured


def report(found: Predictions) -> list[Section]:
    """The first feed's map of conditions and path, and every product."""
    sections = []
    if isinstance(found.predictor, SeverityModel) and len(found.answered):
        row = int(found.answered[0])
        feed = take(unmeasured(found.runs), slice(row, row + 1))
        temperature, time = float(found.runs["temperature"][row]), float(found.runs["time"][row])
        here = {name: float(values[row]) for name, values in found.values.items()}
        figures = [
            contour_map(found.predictor, feed, (temperature, time)),
            *van_krevelen_path(found.predictor, feed, time, here),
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
        figures.append(figure([trace], "Heating value against yield", title("mass_yield", unit=True), HHV))
    if {"o_c", "h_c"} <= values.keys():
        feeds = {name: found.runs[name][rows] for name in ("carbon", "hydrogen", "oxygen")}
        traces = [
            atomic(feeds["oxygen"] / feeds["carbon"], feeds["hydrogen"] / feeds["carbon"], "Feeds", text=names),
            atomic(values["o_c"][rows], values["h_c"][rows], "Products", text=names),
        ]
        figures.append(van_krevelen(traces))
    return figures
