"""A model's inputs as named columns, and the ranges that it was trained on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from biocalor.arrays import Array, Indices, Mask

Inputs = Mapping[str, Array]
"""Equally long columns by name; NaN or absent where unknown."""

Ranges = Mapping[str, tuple[float, float]]


def count(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def column(inputs: Inputs, name: str) -> Array:
    """A column, all NaN if it is absent."""
    return inputs[name] if name in inputs else np.full(count(inputs), np.nan)


def take(inputs: Inputs, rows: Indices | Mask | slice) -> dict[str, Array]:
    return {name: values[rows] for name, values in inputs.items()}


def ranges_of(inputs: Inputs) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each column that has any."""
    known = {name: values[np.isfinite(values)] for name, values in inputs.items()}
    return {name: (float(values.min()), float(values.max())) for name, values in known.items() if len(values)}


def stored_ranges(stored: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """Ranges from a model file's manifest."""
    return {name: (float(low), float(high)) for name, (low, high) in stored.items()}
