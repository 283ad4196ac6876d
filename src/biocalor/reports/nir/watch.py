"""The report of ``nir watch``."""

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.jobs.nir.watch import Watched
from biocalor.nir.monitoring.ewma import BASELINE, Monitor
from biocalor.reports.figures import COLOURS, GUIDE, Figure, Trace, figure, labels, line, points
from biocalor.reports.page import Section

CHART_ROWS = 2000
_BELOW = {"orientation": "h", "y": -0.22}
_LIMIT = {"color": COLOURS[5], "dash": "dash", "width": 1}


def report(result: Watched) -> list[Section]:
    history = result.history.with_row_index("row", 1)
    monitor, states = Monitor(result.targets), []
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
    for place, name in enumerate(result.targets if states else []):
        figures = _control_charts(name, usable.tail(CHART_ROWS), np.array(states[-CHART_ROWS:])[:, place].T)
        text = (
            f"The first {BASELINE} samples set the centre. The limits allow for loads being alike, "
            "and are for the trend, a weighted mean of recent samples; single ones may lie outside."
        )
        sections.append(Section(name, text, figures))
    return sections


def _control_charts(name: str, rows: pl.DataFrame, states: Array) -> list[Figure]:
    centre, limit, trend, distance, distance_limit = states
    x, text = rows["row"].to_numpy(), labels(rows["sample"].fill_null("") + ", " + rows["time"].fill_null(""))

    def samples(y: Array) -> list[Trace]:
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
