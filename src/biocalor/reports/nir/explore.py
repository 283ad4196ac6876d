"""The report of ``nir explore``."""

from itertools import cycle

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.jobs.nir.explore import Explored
from biocalor.nir.exploration.discrimination import Discrimination
from biocalor.nir.exploration.scores import Scores
from biocalor.nir.spectra import clean_names
from biocalor.reports.figures import COLOURS, Figure, Trace, figure, label, labels, points
from biocalor.reports.nir._figures import (
    MAX_SPECTRA,
    WAVELENGTH,
    flagged_points,
    influence,
    spectra_trace,
    with_extremes,
)
from biocalor.reports.page import Section

_MAX_CATEGORIES = 24
_MAX_COLOUR_COLUMNS = 12
_SYMBOLS = ("circle", "diamond", "square")
Colouring = Array | pl.Series
"""A number or a category for each spectrum that was used."""


def report(result: Explored) -> list[Section]:
    spectra, rows = result.spectra, result.rows
    names, colourings = spectra.names.gather(rows), _colourings(result)
    first = next(iter(colourings.values()))
    plots = [_spectra(spectra.wavelengths, spectra.values[rows], first, "As read", "Absorbance")]
    if result.recipe.steps:
        plots.append(_spectra(result.treated_wavelengths, result.treated, first, f"After {result.recipe}", ""))
    chosen = result.frame["selection_order"].is_not_null().to_numpy()[rows]
    x, y = _first_two(result.scores["PCA"])
    selection = flagged_points(x, y, names, chosen, ("others", "chosen"))
    flagged = result.frame.filter(pl.col("status") != "ok").select(spectra.name_column, "notes")
    sections = [
        Section("Spectra", f"Up to {MAX_SPECTRA} of the spectra are drawn.", plots),
        Section(
            "Scores",
            "Spectra that are alike lie close together. The menu colours the points by another column.",
            [_scores(kind, scores, names, colourings) for kind, scores in result.scores.items()],
        ),
        Section(
            "Outliers and samples to analyse",
            "Each spectrum is compared with a PCA of other samples: T² says that it is extreme, and Q that it has "
            "features that they lack. The chosen samples span the set (Kennard-Stone), so check any that are outliers.",
            [
                influence(result.t2, result.q, names, "Distance from the other samples"),
                figure(selection, "Samples for reference analysis", "PCA 1", "PCA 2"),
            ],
            flagged if flagged.height else None,
        ),
    ]
    return sections + ([_discrimination(result.discrimination)] if result.discrimination else [])


def _colourings(result: Explored) -> dict[str, Colouring]:
    """The columns that can colour a plot, the one asked for first."""
    table = result.table
    found: dict[str, Colouring] = {}
    others = [column for column in table.columns if column not in (result.colour, result.spectra.name_column)]
    for column in [*filter(None, [result.colour]), *others][:_MAX_COLOUR_COLUMNS]:
        text, numbers = clean_names(table.frame[column]).gather(result.rows), table.numbers(column)
        distinct = text.n_unique()
        if distinct > len(COLOURS) and numbers.unreadable.mean() < 0.1:
            found[column] = numbers.values[result.rows]
        elif 1 < distinct <= _MAX_CATEGORIES or column == result.colour:
            commonest = text.value_counts(sort=True, name=f"{text.name} count").to_series()[:_MAX_CATEGORIES]
            found[column] = text.zip_with(text.is_in(commonest.to_list()), pl.Series(["others"])).replace("", "blank")
    return found or {"spectra": pl.repeat("spectra", len(result.rows), eager=True)}


def _classes(colouring: Colouring) -> dict[str, Indices]:
    """The rows of each category; numbers are cut into thirds."""
    if isinstance(colouring, pl.Series):
        return {name: np.flatnonzero((colouring == name).to_numpy()) for name in colouring.unique().sort()}
    known = np.flatnonzero(np.isfinite(colouring))
    thirds = np.array_split(known[np.argsort(colouring[known])], 3)
    classes = {f"{colouring[rows[0]]:.5g} to {colouring[rows[-1]]:.5g}": rows for rows in thirds if len(rows)}
    return classes | ({"blank": np.flatnonzero(np.isnan(colouring))} if len(known) < len(colouring) else {})


def _spectra(wavelengths: Array, values: Array, colouring: Colouring, title: str, y: str) -> Figure:
    classes = _classes(colouring)
    traces = [
        spectra_trace(wavelengths, values[rows], name, colour, MAX_SPECTRA // len(classes))
        for (name, rows), colour in zip(classes.items(), cycle(COLOURS))
    ]
    return figure(traces, title, WAVELENGTH, y)


def _first_two(scores: Scores) -> Array:
    return np.pad(scores.values, [(0, 0), (0, 2)])[:, :2].T


def _scores(kind: str, scores: Scores, names: pl.Series, colourings: dict[str, Colouring]) -> Figure:
    x, y = _first_two(scores)
    shown = with_extremes(np.arange(len(names)), x, y, 2000)
    x, y, names = x[shown], y[shown], names.gather(shown)
    layers = {column: _coloured(x, y, names, colouring[shown]) for column, colouring in colourings.items()}
    owners = [column for column, layer in layers.items() for _ in layer]
    traces = [trace | {"visible": column == owners[0]} for column, layer in layers.items() for trace in layer]
    buttons = [
        {"label": label(column[:30]), "method": "restyle", "args": [{"visible": [owner == column for owner in owners]}]}
        for column in layers
    ]
    menu = {"buttons": buttons, "x": 1, "y": 1.02, "xanchor": "right", "yanchor": "bottom", "pad": {"r": 4}}
    axes = [f"{kind} {place} ({share:.1%})" for place, share in enumerate([*scores.explained, 0, 0][:2], 1)]
    return figure(traces, kind, *axes, updatemenus=[menu] if len(layers) > 1 else [], margin={"t": 70})


def _coloured(x: Array, y: Array, names: pl.Series, colouring: Colouring) -> list[Trace]:
    if not isinstance(colouring, pl.Series):
        marker = {"size": 8, "color": colouring, "colorscale": "Viridis", "colorbar": {"thickness": 12}}
        return [points(x, y, text=labels(names), marker=marker, showlegend=False)]
    traces = []
    for place, (name, rows) in enumerate(_classes(colouring).items()):
        lap, colour = divmod(place, len(COLOURS))
        marker = {"size": 8, "opacity": 0.8, "color": COLOURS[colour], "symbol": _SYMBOLS[lap % len(_SYMBOLS)]}
        traces.append(points(x[rows], y[rows], name, text=labels(names.gather(rows)), marker=marker))
    return traces


def _discrimination(found: Discrimination) -> Section:
    classes, plots = labels(found.classes), []
    for kind, counts in found.confusion.items():
        trace = {"type": "heatmap", "x": classes, "y": classes, "z": counts, "texttemplate": "%{z}", "showscale": False}
        trace |= {"colorscale": [[0, "#ffffff"], [1, COLOURS[0]]], "xgap": 1, "ygap": 1}
        axes = {"xaxis": {"type": "category"}, "yaxis": {"type": "category", "autorange": "reversed"}}
        plots.append(figure([trace], f"{kind}: {found.accuracy(kind):.0%} right", "Predicted", "True", **axes))
    text = (
        f"Counts of spectra, each classified while its sample was held out, by linear discriminant analysis of the "
        f"first {found.components} scores."
    )
    return Section(f"Telling {found.column} apart", text, plots)
