"""The report of paper 2's study."""

from typing import Any

import numpy as np

from biocalor.arrays import Array
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction.study import Study
from biocalor.reports.figures import COLOURS, Figure, correlation_map, figure, line, thinned
from biocalor.reports.page import Section
from biocalor.reports.torrefaction._checks import importances, parities
from biocalor.torrefaction.quantities import title


def report(result: Study) -> list[Section]:
    tables = result.tables
    violins = [_violin(name, values) for name, values in result.columns.items()]
    curves = [_curves(target, curves) for target, curves in result.dependence.items()]
    maps = [_interaction(target, *interaction) for target, interaction in result.interactions.items()]
    return [
        Section(
            "Random splits beside unseen groups",
            "A random split puts runs of one feed on both sides, so it flatters. The score on unseen groups is what to "
            "expect for a new study or feed. Both use the settings of the paper's Table 1.",
            [_comparison(result)],
            tables["Random splits beside unseen groups"],
        ),
        Section("Statistics", "Analyses are on a dry basis.", table=tables["Statistics"]),
        Section("Distributions", "Points lie over 1.5 interquartile ranges outside the box.", violins),
        Section(
            "Correlations",
            "Of two features with |r| over 0.7, screening keeps one.",
            [correlation_map([_name(name) for name in result.columns], result.correlations)],
        ),
        Section("Settings and selected features", table=tables["Settings and selected features"]),
        Section("Feature importance", "Mean decrease in impurity.", importances(result.checks)),
        Section(
            "Full against reduced forests",
            "The reduced forest keeps the selected features. The last table of this page has every score.",
            [_full_and_reduced(result, part) for part in ("random test", "unseen groups")],
        ),
        Section("Predicted against measured", result.checks.how, parities(result.checks)),
        Section(
            "Partial dependence",
            "The reduced forest's mean prediction as one feature moves from its 5th to its 95th percentile.",
            curves,
        ),
        Section("Partial dependence on two features", "The two most important of each reduced forest.", maps),
    ]


def _name(name: str, *, unit: bool = False) -> str:
    plain = name.removeprefix("target ")
    return title(plain, unit=unit) + (" of product" if name == "target nitrogen" else "")


def _violin(name: str, values: Array) -> Figure:
    trace = {
        "type": "violin",
        "x": values[thinned(np.flatnonzero(np.isfinite(values)))],
        "name": "",
        "spanmode": "hard",
    }
    trace |= {"box": {"visible": True}, "marker": {"symbol": "diamond"}, "hoveron": "points"}
    trace |= {"line": {"color": COLOURS[name.startswith("target ")]}}
    return figure([trace], _name(name), _name(name, unit=True), yaxis={"visible": False})


def _grouped_bars(targets: list[str], series: dict[str, list[float]], heading: str, **layout: Any) -> Figure:
    traces = [{"type": "bar", "x": [title(x) for x in targets], "y": r2, "name": name} for name, r2 in series.items()]
    return figure(traces, heading, y="R²", legend={"orientation": "h", "y": -0.25}, **layout)


def _comparison(result: Result) -> Figure:
    table = result.tables["Random splits beside unseen groups"]
    names = {
        "random_r2": "Forest, random splits",
        "unseen_r2": "Forest, unseen groups",
        "severity_unseen_r2": "Severity model, unseen groups",
    }
    series = {words: table[name].to_list() for name, words in names.items() if name in table.columns}
    return _grouped_bars(table["target"].to_list(), series, "Variance explained", height=420)


def _full_and_reduced(result: Result, part: str) -> Figure:
    rows = {name: result.frame.filter(scored_on=part, model=f"{name} forest") for name in ("full", "reduced")}
    series = {name.capitalize(): frame["r2"].to_list() for name, frame in rows.items()}
    return _grouped_bars(rows["full"]["target"].to_list(), series, part.capitalize())


def _curves(target: str, curves: dict[str, tuple[Array, Array]]) -> Figure:
    """Side by side on one vertical scale, each feature in its own unit."""
    traces, axes = [], dict[str, Any]()
    for place, (name, (grid, values)) in enumerate(curves.items()):
        suffix = str(place + 1) if place else ""
        traces.append(line(grid, values, title(name), xaxis=f"x{suffix}", line={"color": COLOURS[0]}))
        domain = [place / len(curves), (place + 0.9) / len(curves)]
        axes[f"xaxis{suffix}"] = {"domain": domain, "anchor": "y", "title": {"text": title(name, unit=True)}}
    return figure(traces, title(target), y=title(target, unit=True), showlegend=False, height=380, **axes)


def _interaction(target: str, grids: dict[str, Array], values: Array) -> Figure:
    (first, x), (second, y) = grids.items()
    trace = {"type": "contour", "x": x, "y": y, "z": values.T, "colorscale": "Viridis", "colorbar": {"thickness": 12}}
    return figure([trace], title(target, unit=True), title(first, unit=True), title(second, unit=True))
