"""The report of ``torrefaction balance``."""

from biocalor.jobs.torrefaction.balance import UNCHECKED, Balances
from biocalor.reports.figures import COLOURS, Figure, figure
from biocalor.reports.page import Section

PICTURED_FEEDS = 12
FUEL, WATER, HEAT, LOST = COLOURS[0], COLOURS[2], COLOURS[1], COLOURS[7]

Link = tuple[str, str, float, str]
"""From, to, how much, and the colour."""


def report(found: Balances) -> list[Section]:
    """Sankey diagrams of mass and of heat for each of the first feeds."""
    sections = []
    for row in found.answered[:PICTURED_FEEDS].tolist():
        flows = found.frame.row(row, named=True)
        figures = [_sankey(_mass(flows), "Mass", "kg/h"), _sankey(_heat(flows), "Heat", "kW")]
        sections.append(Section(found.names[row], _in_words(flows), figures))
    return [Section("About the balance", f"{UNCHECKED} Here {found.provenance['plant']}."), *sections]


def _in_words(flows: dict[str, float]) -> str:
    outside, moisture = flows["external_heat_kw"], flows["self_sufficient_moisture"]
    heat = f"needs {outside:,.0f} kW from outside" if outside > 0 else f"has {-outside:,.0f} kW to spare"
    alone = (
        f"It heats itself up to a feed moisture of {moisture:.0f}%."
        if moisture
        else "Even dry feed needs outside heat."
    )
    return f"The plant makes {flows['product_kg_h']:,.0f} kg/h of dry product and {heat}. {alone}"


def _mass(flows: dict[str, float]) -> list[Link]:
    return [
        ("Wet feed", "Dry feed", flows["product_kg_h"] + flows["gas_kg_h"], FUEL),
        ("Wet feed", "Water", flows["water_kg_h"], WATER),
        ("Dry feed", "Product", flows["product_kg_h"], FUEL),
        ("Dry feed", "Gas", flows["gas_kg_h"], HEAT),
    ]


def _heat(flows: dict[str, float]) -> list[Link]:
    return [
        ("Dry feed", "Product", flows["product_kw"], FUEL),
        ("Dry feed", "Burner", flows["gas_kw"], HEAT),
        ("Outside heat", "Burner", flows["external_heat_kw"], HEAT),
        ("Burner", "Drying", flows["drying_kw"], WATER),
        ("Burner", "Heating", flows["heating_kw"], HEAT),
        ("Burner", "Water in the gas", -flows["gas_kw"], WATER),
        ("Burner", "Losses", flows["losses_kw"], LOST),
        ("Burner", "Surplus", -flows["external_heat_kw"], HEAT),
    ]


def _sankey(links: list[Link], heading: str, unit: str) -> Figure:
    sources, targets, values, colours = zip(links[0], *(link for link in links[1:] if link[2] > 0), strict=True)
    nodes = list(dict.fromkeys([*sources, *targets]))
    totals = [
        max(sum(value for end, value in zip(ends, values, strict=True) if end == node) for ends in (sources, targets))
        for node in nodes
    ]
    trace = {
        "type": "sankey",
        "valuesuffix": f" {unit}",
        "valueformat": ",.0f",
        "node": {"label": [f"{node} {total:,.0f}" for node, total in zip(nodes, totals, strict=True)], "color": LOST}
        | {"pad": 22, "thickness": 10, "line": {"width": 0}},
        "link": {"source": list(map(nodes.index, sources)), "target": list(map(nodes.index, targets)), "value": values}
        | {"color": [f"{colour}66" for colour in colours]},
    }
    return figure([trace], f"{heading} ({unit})")
