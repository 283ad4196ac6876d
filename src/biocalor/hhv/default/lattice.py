"""A heating value as a straight line plus a table of corrections, interpolated between its nodes.

Interpolation keeps whatever order the nodes have, so a table that rises with carbon gives a model that does. Beyond
the nodes the correction stays constant and the line carries on.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array
from biocalor.learning.inputs import Inputs

_CHUNK = 8192  # keeps the corners of a chunk in the processor's cache


def coordinates(inputs: Inputs, names: tuple[str, ...]) -> tuple[Array, Array]:
    """The named contents, ash-free where ash is among them, and the share of the fuel that they then describe."""
    share = 1 - inputs["ash"] / 100 if "ash" in names else np.ones(len(inputs[names[0]]))
    share = np.maximum(share, 1e-6)
    return np.array([inputs[name] if name == "ash" else inputs[name] / share for name in names]), share


@dataclass(frozen=True)
class Lattice:
    names: tuple[str, ...]
    knots: list[Array]
    line: Array
    """The slope along each coordinate, then the intercept."""
    spread: Array
    """The length along each coordinate that counts as a distance of one."""
    nodes: NDArray[np.float32]
    """At each node, the correction and the distance from the training data (1 is the edge)."""

    def __post_init__(self) -> None:
        shape = (*(len(knots) for knots in self.knots), 2)
        rising = all(len(knots) > 1 and (np.diff(knots) > 0).all() for knots in self.knots)
        sizes = {len(self.names), len(self.knots), len(self.line) - 1, len(self.spread)}
        if self.nodes.shape != shape or not rising or len(sizes) > 1 or not np.isfinite(self.nodes).all():
            raise ValueError("the nodes do not match the knots")

    def evaluate(self, inputs: Inputs) -> tuple[Array, Array]:
        """Each row's value and its distance from the training data."""
        points, share = coordinates(inputs, self.names)
        found = np.empty((len(share), 2))
        for start in range(0, len(share), _CHUNK):
            found[start : start + _CHUNK] = self._interpolate(points[:, start : start + _CHUNK])
        return share * (self.line[:-1] @ points + self.line[-1] + found[:, 0]), found[:, 1]

    def _interpolate(self, points: Array) -> Array:
        corners = np.zeros((1, points.shape[1]), dtype=np.intp)
        weights, beyond = [], np.zeros(points.shape[1])
        for knots, spread, point in zip(self.knots, self.spread, points, strict=True):
            place = np.interp(point, knots, np.arange(len(knots)))
            cell = np.minimum(place.astype(np.intp), len(knots) - 2)
            lower = corners * len(knots) + cell
            corners = np.concatenate([lower, lower + 1])
            weights.append(place - cell)
            beyond += np.abs(point - np.clip(point, knots[0], knots[-1])) / spread
        found = []
        for channel in self.nodes.reshape(-1, 2).T:
            values = channel[corners].astype(np.float64)
            for weight in reversed(weights):
                low, high = np.split(values, 2)
                values = low + weight * (high - low)
            found.append(values[0])
        return np.column_stack([found[0], found[1] + beyond])
