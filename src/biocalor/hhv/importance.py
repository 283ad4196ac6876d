"""Paper 1's Index of Relative Importance, and response curves."""

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.hhv.estimate import Model
from biocalor.learning.inputs import Inputs, column

STEP = 0.03  # paper 1 moves each input by 3%
_CURVE_SAMPLES, _CURVE_POINTS = 200, 25


def relative_importance(model: Model, inputs: Inputs, step: float = STEP) -> dict[str, Array]:
    """Our reading of paper 1's index: [f(x + d) - f(x - d)] / (range of f), where d is ``step`` of the input's range.

    A content cannot fall below zero, so near zero the same span starts there.
    """
    indices = {}
    for name in model.inputs:
        if name in model.ranges and not np.isnan(values := column(inputs, name)).all():
            low, high = model.ranges[name]
            shift = step * (high - low)
            lower = np.maximum(values - shift, 0 if low >= 0 else -np.inf)
            down, up = (model.estimate({**inputs, name: moved}).value for moved in (lower, lower + 2 * shift))
            indices[name] = np.where(np.isnan(values), np.nan, (up - down) / np.ptp(model.ranges["hhv"]))
    return indices


def summary(indices: dict[str, Array]) -> pl.DataFrame:
    """Each input's mean index, mean size and extremes, the weightiest first."""
    known = {name: index[~np.isnan(index)] for name, index in indices.items()}
    rows = [(name, x.mean(), np.abs(x).mean(), x.min(), x.max()) for name, x in known.items() if len(x)]
    schema = {"input": pl.String(), **dict.fromkeys(["mean", "mean_size", "least", "greatest"], pl.Float64())}
    return pl.DataFrame(rows, schema=schema, orient="row").sort("mean_size", descending=True)


def response_curves(model: Model, inputs: Inputs, value: Array) -> pl.DataFrame:
    """The table's mean value as each input alone sweeps its samples' span, widened by a tenth of the training range."""
    answered = np.flatnonzero(~np.isnan(value))
    answered = answered[:: len(answered) // _CURVE_SAMPLES + 1]
    curves = [pl.DataFrame(schema={"input": pl.String, "value": pl.Float64, "hhv_dry": pl.Float64})]
    for name in model.inputs:
        rows = answered[~np.isnan(column(inputs, name)[answered])]
        if name in model.ranges and len(rows):
            own, (low, high) = inputs[name][rows], model.ranges[name]
            reach = 0.1 * (high - low)
            grid = np.linspace(
                max(own.min() - reach, min(low, own.min())), min(own.max() + reach, max(high, own.max())), _CURVE_POINTS
            )
            swept = {key: np.tile(values[rows], len(grid)) for key, values in inputs.items()}
            response = model.estimate({**swept, name: np.repeat(grid, len(rows))}).value.reshape(len(grid), -1)
            curves.append(pl.DataFrame({"input": name, "value": grid, "hhv_dry": response.mean(axis=1)}))
    return pl.concat(curves).fill_nan(None)
