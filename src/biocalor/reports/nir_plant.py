"""The reports of ``nir convert``, ``transfer``, ``watch`` and ``predict --fuel``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.nir.spectra import Spectra, clean_names
from biocalor.nir.watch_drift import BASELINE, Monitor
from biocalor.reports.figures import COLOURS, GUIDE, Figure, figure, labels, line, parity, points
from biocalor.reports.nir_figures import WAVELENGTH, interval_figure, spectra_trace
from biocalor.reports.nir_results import predict
from biocalor.reports.page import Section
from biocalor.workflow import Result

if TYPE_CHECKING:
    from biocalor.nir.transferring import Transferred
    from biocalor.nir.watching import Watched

CHART_ROWS = 2000
_BELOW = {"orientation": "h", "y": -0.22}
_LIMIT = {"color": COLOURS[5], "dash": "dash", "width": 1}
_FUEL_TITLES = {
    "hhv_dry": ("Gross value, dry", "MJ/kg"),
    "lhv_dry": ("Net value, dry", "MJ/kg"),
    "hhv_ar": ("Gross value, as received", "MJ/kg"),
    "lhv_ar": ("Net value, as received", "MJ/kg"),
}
_PRODUCT_TITLES = {
    "mass_yield": ("Mass yield", "% of the dry feed"),
    "energy_yield": ("Energy yield", "%"),
    "product_hhv_dry": ("Gross value of the product, dry", "MJ/kg"),
    "product_carbon": ("Carbon of the product", "% dry"),
}


def convert(result: Result) -> list[Section]:
    spectra: Spectra = result.details
    trace = spectra_trace(spectra.wavelengths, spectra.values[~spectra.notes.failed])
    return [Section("Spectra", figures=[figure([trace], "Spectra", WAVELENGTH, "Absorbance", height=460)])]


def transfer(result: Result) -> list[Section]:
    details: Transferred = result.details
    wanted = "Reference" if details.differences is None else "Predicted on the first instrument"
    sections = []
    for moved, figures in zip(details.moved, result.frame.iter_rows(named=True), strict=True):
        name = moved.target.name
        pair = []
        for word, values in (("before", moved.before), ("after, each sample left out", moved.after)):
            pair.append(plot := parity({word: (moved.wanted, values)}, f"{name}, {word}", names=moved.names))
            plot["layout"]["xaxis"]["title"]["text"] = wanted
        text = (
            f"The root mean square difference goes from {figures['error_before']:.4g} to {figures['error_after']:.4g}. "
            f"Against the laboratory, expect an RMSEP of about {figures['expected_rmsep']:.4g}; the new model's 90% "
            f"interval is ±{figures['interval_half_width']:.4g}."
        )
        sections.append(Section(name, " ".join([text, *moved.findings]), pair))
    if details.differences is not None:
        traces = [
            spectra_trace(details.wavelengths, values, word, colour)
            for values, word, colour in zip(details.differences, ("before", "after"), COLOURS[1::-1], strict=True)
        ]
        plot = figure(traces, "Second instrument less first", WAVELENGTH, "Absorbance", height=420)
        text = "Each line after standardisation comes from a fit that left its sample out."
        sections.append(Section("Spectra", text, [plot]))
    return sections


def watch(result: Result) -> list[Section]:
    details: Watched = result.details
    history = details.history.with_row_index("row", 1)
    monitor, states = Monitor(details.targets), []
    for row in (usable := history.filter(pl.col("status") != "error")).iter_rows(named=True):
        monitor.add(row)
        states.append(
            [
                (c.values.centre, c.values.limit, c.values.level, c.distances.level, c.distance_limit)
                for c in monitor.charts
            ]
        )
    standing = [warning for chart in monitor.charts for warning in chart.warnings]
    unread = history.filter(pl.col("status") == "error")
    text = f"The table has {history.height:,} rows, {unread.height:,} of them errors. "
    text += " ".join(standing) or "No drift is seen at the latest sample."
    latest = unread.select("time", "file", "notes").tail(20) if unread.height else None
    sections = [Section("Now", text, table=latest)]
    for place, name in enumerate(details.targets if states else []):
        figures = _control_charts(name, usable.tail(CHART_ROWS), np.array(states[-CHART_ROWS:])[:, place].T)
        text = (
            f"The first {BASELINE} samples set the centre and the limits. These are for the trend, a weighted mean "
            "of recent samples; single samples may lie outside them."
        )
        sections.append(Section(name, text, figures))
    return sections


def _control_charts(name: str, rows: pl.DataFrame, states: Array) -> list[Figure]:
    centre, limit, trend, distance, distance_limit = states
    x, text = rows["row"].to_numpy(), labels(rows["sample"].fill_null("") + ", " + rows["time"].fill_null(""))

    def samples(y: Array) -> list[dict[str, Any]]:
        drifting = rows["drift"].fill_null(False).to_numpy()
        return [
            points(
                x[chosen],
                y[chosen],
                word,
                text=np.array(text)[chosen],
                marker={"size": 6, "color": colour},
                opacity=0.6,
            )
            for chosen, word, colour in (
                (~drifting, "sample", COLOURS[0]),
                (drifting, "drift", COLOURS[1]),
            )
            if chosen.any()
        ]

    values = samples(rows[f"predicted_{name}"].to_numpy())
    if not np.isnan(centre).all():
        values += [
            line(x, trend, "trend", line={"color": COLOURS[2]}),
            line(x, centre, "centre", line=GUIDE),
            line(x, centre + limit, "limits", line=_LIMIT),
            line(x, centre - limit, "limits", line=_LIMIT, showlegend=False),
        ]
    ratios = np.fmax(np.fmax(rows[f"t2_ratio_{name}"].to_numpy(), rows[f"q_ratio_{name}"].to_numpy()), 1e-3)
    distances = [*samples(ratios), line(x, np.exp(distance), "trend", line={"color": COLOURS[2]})]
    distances.append(line(x, np.exp(distance_limit), "limit", line=_LIMIT))
    axis = {"type": "log", "tickvals": [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000, 10_000]}
    return [
        figure(values, f"Control chart of {name}", "Row", name, legend=_BELOW),
        figure(
            distances, "Distance from the training set", "Row", "Larger of T² and Q / limit", yaxis=axis, legend=_BELOW
        ),
    ]


def fuel(result: Result) -> list[Section]:
    frame, names = result.frame, clean_names(result.frame[result.shown[0]])

    def plots(titles: dict[str, tuple[str, str]]) -> list[Figure]:
        return [
            interval_figure(frame, key, names, *words) for key, words in titles.items() if f"predicted_{key}" in frame
        ]

    classes = [name for name in result.shown if name.startswith(("class", "best_possible_class"))]
    counts = frame.drop_nulls(classes).group_by(classes).len("spectra").sort(classes)
    text = (
        "A class is met by the whole interval of each quantity that was checked; the best possible class is one that "
        "no interval rules out. This is no certification."
    )
    sections = [
        Section("Heating value", "Bars are 90% intervals, and hold the calibrations' errors.", plots(_FUEL_TITLES)),
        Section("Pellet class", text, table=counts),
    ]
    if "predicted_product_hhv_dry" in frame:
        text = f"After {frame['time'][0]:g} min at {frame['temperature'][0]:g} °C."
        sections.append(Section("Torrefied product", text, plots(_PRODUCT_TITLES)))
    return sections + [section for answer in result.details.answers for section in predict(answer)]
