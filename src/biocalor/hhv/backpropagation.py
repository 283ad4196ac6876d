"""Sample-by-sample backpropagation with momentum, compiled.

Each step depends on the last, so one network cannot be vectorised. Several can: every array here has the networks as
its last axis, and each operation acts on all of them in the processor's vector lanes.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
import numpy as np

from biocalor.arrays import Array
from biocalor.hhv.lanes import at_most, load, store
from biocalor.hhv.network import Network, Settings

LANES = 8


class Batch:
    """Networks of one shape in training, each with its own rows (scaled, the target last) and settings."""

    def __init__(self, networks: Sequence[Network], rows: Sequence[Array], settings: Sequence[Settings]) -> None:
        self.count = len(networks)
        lanes = 1 if self.count == 1 else LANES
        self.kernel = _kernel(lanes)
        self.sizes = np.array(networks[0].sizes)
        self.weights = np.zeros((len(networks[0].weights), lanes))
        self.steps = np.zeros_like(self.weights)
        longest = max(map(len, rows))
        self.data = np.zeros((longest, rows[0].shape[1], lanes))
        self.rate, self.momentum = np.zeros((2, longest, lanes))
        self.active = np.zeros((longest, lanes))
        for lane, (network, own, setting) in enumerate(zip(networks, rows, settings, strict=True)):
            self.weights[:, lane] = network.weights
            self.data[: len(own), :, lane] = own
            self.rate[: len(own), lane] = setting.learning_rate
            self.momentum[:, lane] = np.where(np.arange(longest) < len(own), setting.momentum, 1)
            self.active[: len(own), lane] = 1

    def run(self, epochs: int) -> Array:
        """Train on, and give each network's weights."""
        self.kernel(self.sizes, self.weights, self.steps, self.data, self.rate, self.momentum, self.active, epochs)
        return self.weights.T[: self.count].copy()


@numba.njit(inline="always")
def _logistic(x: Any) -> Any:
    """1 / (1 + exp(-x)) to about 1e-12, from a series to the 64th power, since the library's exp takes one value."""
    t = at_most(0.0 - at_most(x, 36.0), 36.0) * (1 / 64)
    t2 = t * t
    t4 = t2 * t2
    low = (1.0 + t) + t2 * (1 / 2 + t * (1 / 6))
    e = low + t4 * ((1 / 24 + t * (1 / 120)) + t2 * (1 / 720 + t * (1 / 5040)) + t4 * (1 / 40320 + t * (1 / 362880)))
    for _ in range(6):
        e = e * e
    return 1.0 / (1.0 + e)


@cache
def _kernel(lanes: int) -> Any:
    @numba.njit(cache=True, nogil=True)
    def train(
        sizes: Any, weights: Any, steps: Any, data: Any, rate: Any, momentum: Any, active: Any, epochs: int
    ) -> None:
        units = sizes.sum() + len(sizes)  # each layer ends in a constant 1, for the next one's biases
        signal, blame = np.ones((units, lanes)), np.zeros((units, lanes))
        zero, inputs = load(blame, 0, lanes), sizes[0]
        for _ in range(epochs):
            for row in range(len(data)):
                for i in range(inputs):
                    store(signal, i, load(data, row * (inputs + 1) + i, lanes))
                weight, source = 0, 0
                for layer in range(1, len(sizes)):
                    fan = sizes[layer - 1] + 1
                    for unit in range(source + fan, source + fan + sizes[layer]):
                        total = zero
                        for i in range(fan):
                            total = total + load(weights, weight + i, lanes) * load(signal, source + i, lanes)
                        store(signal, unit, total)
                        store(blame, unit, zero)
                        weight += fan
                    source += fan
                    for unit in range(source, source + sizes[layer]):
                        store(signal, unit, _logistic(load(signal, unit, lanes)))

                store(blame, source, load(data, row * (inputs + 1) + inputs, lanes) - load(signal, source, lanes))
                pace, carried, moves = load(rate, row, lanes), load(momentum, row, lanes), load(active, row, lanes)
                for layer in range(len(sizes) - 1, 0, -1):
                    fan = sizes[layer - 1] + 1
                    source -= fan
                    for unit in range(source + fan + sizes[layer] - 1, source + fan - 1, -1):
                        weight -= fan
                        output = load(signal, unit, lanes)
                        delta = load(blame, unit, lanes) * (output * (1.0 - output))
                        for i in range(fan):
                            old = load(weights, weight + i, lanes)
                            if layer > 1:
                                store(blame, source + i, load(blame, source + i, lanes) + delta * old)
                            step = pace * delta * load(signal, source + i, lanes) + carried * load(
                                steps, weight + i, lanes
                            )
                            store(steps, weight + i, step)
                            store(weights, weight + i, old + moves * step)

    return train
