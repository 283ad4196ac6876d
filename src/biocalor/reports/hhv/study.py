"""The report of ``hhv study``: paper 1's figures."""

import numpy as np
import polars as pl

from biocalor.fuel.quantities import SYMBOLS, spoken
from biocalor.jobs.hhv.study import Study
from biocalor.reports.figures import COLOURS, Figure, bars, correlation_map, figure, labels, line, parity, thinned
from biocalor.reports.page import Section

_MEASURES = {"rmse": "RMSE (MJ/kg)", "mae": "MAE (MJ/kg)", "r2": "R²", "r": "Pearson r"}
_UNIT = "MJ/kg, dry"


def report(result: Study) -> list[Section]:
    tables, samples = result.tables, result.samples
    short = [SYMBOLS.get(name, name) for name in (*samples.names, "hhv")]
    pearson = correlation_map(short, tables["pearson"].drop("quantity").to_numpy())
    importance = tables["importance"]
    found = [
        Section(
            "Scores",
            "One split of a small table says little; the spread over many splits says more.",
            _spread(tables["splits"]),
        ),
        Section(
            "The samples",
            "",
            [_pairs(short, np.column_stack([samples.matrix, samples.hhv])), pearson],
            tables["statistics"],
        ),
        Section(
            "Through training",
            "Solid lines are training rows, and dotted ones test rows.",
            [_weights(tables["weights"]), *_curves(tables["training"])],
        ),
        Section(
            "Width, momentum and learning rate",
            "Each point is one network, on the first split.",
            _sweeps(tables["sweeps"]),
            tables["sweeps"],
        ),
        Section(
            "Against other methods",
            "On the test rows of the first split.",
            _comparison(tables["samples"], tables["comparison"]),
            tables["comparison"],
        ),
        Section("Each sample", "", [_errors(tables["samples"])], tables["samples"]),
        Section(
            "Importance",
            "The network's Index of Relative Importance, over all samples.",
            [bars(map(spoken, importance["input"]), importance["mean"], "Mean index", "")],
            importance,
        ),
    ]
    if "external" in tables:
        rows = tables["external samples"]
        pairs = {name: (rows["measured"].to_numpy(), rows[name].to_numpy()) for name in ("network", "biocalor default")}
        found.append(
            Section(
                "The external set",
                "",
                [parity(pairs, "Samples from elsewhere", _UNIT, rows["sample"])],
                tables["external"],
            )
        )
    return found


def _spread(splits: pl.DataFrame) -> list[Figure]:
    tests = splits.filter(pl.col("set") == "test").partition_by("model", as_dict=True)
    return [
        figure(
            [{"type": "box", "y": rows[key], "name": name, "boxpoints": "all"} for (name,), rows in tests.items()],
            f"Test {title} over the splits",
            y=title,
            showlegend=False,
        )
        for key, title in _MEASURES.items()
        if key in ("r2", "mae")
    ]


def _pairs(names: list[str], values: np.ndarray) -> Figure:
    """Each pair's scatter below the diagonal, and each quantity's histogram on it."""
    rows, count = values[thinned(np.arange(len(values)), 400)], min(len(names), 12)
    traces, layout = [], {}
    for row in range(count):
        for place in range(row + 1):
            axis = row * count + place + 1
            suffix = "" if axis == 1 else str(axis)
            x, y = (-1 if index == count - 1 else index for index in (place, row))  # hhv stays last
            kind = {"type": "histogram"} if place == row else {"type": "scatter", "mode": "markers", "y": rows[:, y]}
            colour = {"color": COLOURS[-1]} if place == row else {"color": COLOURS[0], "size": 3}
            traces.append(
                {**kind, "x": rows[:, x], "xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "marker": colour, "name": ""}
            )
            for letter, index, start, edge in (
                ("x", x, place, row == count - 1),
                ("y", y, count - 1 - row, place == 0),
            ):
                title = {"title": {"text": labels([names[index]])[0]}} if edge else {}
                other = {"x": "y", "y": "x"}[letter] + suffix
                domain = [(start + 0.06) / count, (start + 0.94) / count]
                layout[f"{letter}axis{suffix}"] = {
                    "domain": domain,
                    "anchor": other,
                    "showticklabels": edge,
                    "nticks": 3,
                    "zeroline": False,
                    **title,
                }
    return figure(traces, "Pair plot", showlegend=False, height=900, **layout)


def _weights(weights: pl.DataFrame) -> Figure:
    edges = np.histogram_bin_edges(weights.to_numpy(), 30)
    traces = [line(edges[:-1], np.histogram(column, edges)[0], column.name, line={"shape": "hv"}) for column in weights]
    return figure(traces, "Histograms of the weights, two hidden layers", "Weight", "Count", height=380)


def _curves(training: pl.DataFrame) -> list[Figure]:
    by_depth = training.filter(pl.col("epoch") > 0).partition_by("hidden_layers", as_dict=True)
    return [
        figure(
            [
                line(
                    rows["epoch"],
                    rows[f"{part}_{key}"],
                    f"{depth} hidden",
                    line={"color": COLOURS[depth - 1], "dash": dash},
                    showlegend=part == "training",
                )
                for (depth,), rows in by_depth.items()
                for part, dash in (("training", "solid"), ("test", "dot"))
            ],
            f"{title} by depth",
            "Epoch",
            title,
        )
        for key, title in _MEASURES.items()
    ]


def _sweeps(sweeps: pl.DataFrame) -> list[Figure]:
    figures = []
    for swept, fixed in (("momentum", "learning_rate"), ("learning_rate", "momentum")):
        usual = sweeps[fixed].mode()[0]
        series = sweeps.filter(pl.col(fixed) == usual).sort(swept, "width").partition_by(swept, as_dict=True)
        for part in ("training", "test"):
            traces = [
                line(rows["width"], rows[f"{part}_mae"], f"{value:g}", mode="lines+markers")
                for (value,), rows in series.items()
            ]
            title = f"{part.capitalize()} error by {spoken(swept)} ({spoken(fixed)} {usual:g})"
            figures.append(figure(traces, title, "Units in each hidden layer", _MEASURES["mae"]))
    return figures


def _comparison(samples: pl.DataFrame, ranking: pl.DataFrame) -> list[Figure]:
    own = ("network", "linear regression", "biocalor default")
    parts = samples.partition_by("set", as_dict=True)
    plots = [
        parity(
            {
                part: (parts[part,]["measured"].to_numpy(), parts[part,][name].to_numpy())
                for part in ("training", "test")
            },
            name.capitalize(),
            _UNIT,
        )
        for name in own
    ]
    best = ranking.filter((pl.col("rank") <= 12) | pl.col("model").is_in(own))
    return [*plots, bars(best["model"], best["mae"], "The best on the test rows", _MEASURES["mae"])]


def _errors(samples: pl.DataFrame) -> Figure:
    rows = (
        samples[thinned(np.arange(len(samples)), 1000)]
        .sort("set", descending=True, maintain_order=True)
        .with_row_index("place", 1)
    )
    traces = [
        {
            "type": "bar",
            "x": part["place"],
            "y": part["network_error_percent"],
            "name": name,
            "hovertext": labels(part["sample"]),
        }
        for (name,), part in rows.group_by("set", maintain_order=True)
    ]
    return figure(traces, "The network's error", "Sample", "Percent of the measured value", height=380)
