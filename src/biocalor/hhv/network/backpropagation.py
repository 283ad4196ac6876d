"""Sample-by-sample backpropagation with momentum. Each step depends on the last, so the loop is compiled."""

import math
from contextlib import suppress

import numba
import numpy as np

from biocalor.arrays import Array, Indices


@numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})
def backpropagate(
    sizes: Indices, weights: Array, steps: Array, rows: Array, rate: float, momentum: float, epochs: int
) -> None:
    """Update ``weights`` and their last ``steps`` in place. ``rows`` are scaled, with the target last."""
    one, inputs = np.uintp(1), np.uintp(sizes[0])  # unsigned indices spare numba's test for negative ones
    units = sizes.sum() + len(sizes)  # each layer ends in a constant 1, for the next one's biases
    signal, error = np.ones(units), np.zeros(units)
    for _ in range(epochs):
        for row in range(len(rows)):
            for i in range(inputs):
                signal[i] = rows[row, i]
            weight = source = np.uintp(0)
            for layer in range(1, len(sizes)):
                fan, width = np.uintp(sizes[layer - 1] + 1), np.uintp(sizes[layer])
                for unit in range(source + fan, source + fan + width):
                    total = 0.0
                    for i in range(fan):
                        total += weights[weight + i] * signal[source + i]
                    signal[unit], error[unit] = total, 0.0
                    weight += fan
                source += fan
                for unit in range(source, source + width):  # apart from the sums, so that the processor overlaps them
                    signal[unit] = 1 / (1 + math.exp(-signal[unit]))

            error[source] = rows[row, inputs] - signal[source]
            for layer in range(len(sizes) - 1, 0, -1):
                fan, width = np.uintp(sizes[layer - 1] + 1), np.uintp(sizes[layer])
                source -= fan
                for place in range(width):
                    last, weight = source + fan + width - one - place, weight - fan
                    delta = error[last] * signal[last] * (1 - signal[last])
                    for i in range(fan):
                        old = weights[weight + i]
                        if layer > 1:
                            error[source + i] += delta * old
                        step = rate * delta * signal[source + i] + momentum * steps[weight + i]
                        steps[weight + i], weights[weight + i] = step, old + step


with suppress(RuntimeError):  # with no folder to write to, each process compiles it anew
    backpropagate.enable_caching()
