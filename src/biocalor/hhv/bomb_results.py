"""Measured gross values with their fuels' analyses."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.learning.inputs import take


@dataclass(frozen=True)
class BombResults:
    names: tuple[str, ...]
    """The chosen inputs."""
    inputs: dict[str, Array]
    """Those, and every other quantity that is known."""
    hhv: Array
    groups: Indices
    labels: pl.Series
    table_order: Indices
    """Puts the rows back as their table has them."""

    @property
    def matrix(self) -> Array:
        return np.column_stack([self.inputs[name] for name in self.names])

    def part(self, rows: Indices) -> dict[str, Array]:
        return take(self.inputs, rows)
