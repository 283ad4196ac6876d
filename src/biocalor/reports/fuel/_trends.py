"""Properties over time by supplier, against their limits."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.reports.figures import COLOURS, Figure, figure, label, labels, points, thinned
from biocalor.trade.dates import as_dates
from biocalor.trade.limits import Limit

MOST_FIGURES = 30
_MOST_POINTS = 4000
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star")


def trends(
    days: Array,
    suppliers: pl.Series,
    names: pl.Series,
    answered: Mask,
    values: Mapping[str, tuple[Array, Sequence[Limit]]],
) -> list[Figure]:
    """A figure for each title in ``values``. The suppliers with the fewest rows share the last colour."""
    suppliers = suppliers.fill_null("No supplier").alias("supplier")
    counts = suppliers.value_counts(name="rows").sort("rows", "supplier", descending=[True, False])
    named = sorted(counts["supplier"].head(len(COLOURS) - (len(counts) > len(COLOURS))))
    groups = suppliers.replace_strict(named, range(len(named)), default=len(named)).to_numpy()
    figures = []
    for title, (numbers, limits) in list(values.items())[:MOST_FIGURES]:
        known = np.flatnonzero(answered & ~np.isnan(days) & np.isfinite(numbers))
        if not len(known):
            continue
        rows = _with_extremes(known, numbers)
        marker = {"size": 7 if len(rows) < 300 else 4, "opacity": 0.8}
        traces = [
            points(
                as_dates(days[own]).cast(pl.String).to_list(),
                numbers[own],
                name,
                text=labels(names.gather(own)),
                marker={**marker, "color": COLOURS[place], "symbol": _SYMBOLS[place]},
            )
            for place, name in enumerate([*named, "Others"])
            if len(own := rows[groups[rows] == place])
        ]
        legend = {"showlegend": len(counts) > 1, "legend": {"orientation": "h", "y": -0.14, "yanchor": "top"}}
        if len(rows) < len(known):
            title += f": {len(rows):,} of {len(known):,} rows"
        figures.append(figure(traces, title, xaxis={"type": "date"}, **legend, **_lines(limits, numbers[rows])))
    return figures


def _with_extremes(rows: Indices, numbers: Array) -> Indices:
    """A sample of many rows that keeps the highest and lowest, which are the ones that break limits."""
    if len(rows) <= _MOST_POINTS:
        return rows
    ends = _MOST_POINTS // 40
    ranked = rows[np.argpartition(numbers[rows], [ends, -ends])]
    return np.unique([*thinned(rows, _MOST_POINTS - 2 * ends), *ranked[:ends], *ranked[-ends:]])


def _lines(limits: Sequence[Limit], numbers: Array) -> dict[str, object]:
    """A line for each bound. Those far beyond both the values and the best class's would only squeeze the picture."""
    if not limits:
        return {}
    best = [one.bound for one in limits if one.grade == limits[0].grade]
    low, high = min(numbers.min(), *best), max(numbers.max(), *best)
    margin = 0.15 * (high - low) or 0.1 * abs(high) or 1
    classes: dict[tuple[float, bool], list[str]] = {}
    for one in limits:
        if low - margin < one.bound < high + margin:
            classes.setdefault((one.bound, one.upper), []).append(
                one.grade if one.confirmed else f"{one.grade} (unconfirmed)"
            )
    shapes = [
        {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": bound, "y1": bound}
        | {"line": {"color": COLOURS[5], "dash": "dash", "width": 1}}
        | {
            "label": {
                "text": label(f"{', '.join(grades)}: at {'most' if upper else 'least'} {bound:.4g}"),
                "textposition": "end",
                "yanchor": "bottom" if upper else "top",
                "font": {"size": 11, "color": COLOURS[5]},
            }
        }
        for (bound, upper), grades in classes.items()
    ]
    return {"shapes": shapes, "yaxis": {"range": [low - margin, high + margin]}}


def limited(limits: Sequence[Limit]) -> dict[str, list[Limit]]:
    """The limits by their key."""
    by_key: dict[str, list[Limit]] = {}
    for limit in limits:
        by_key.setdefault(limit.key, []).append(limit)
    return by_key
