"""The multilayer perceptron's forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from biocalor.arrays import Array

SCALED = (0.1, 0.9)  # paper 1, equation 1


@dataclass(frozen=True)
class Network:
    """Logistic units throughout, on inputs and a target scaled so that the training rows span 0.1 to 0.9."""

    sizes: tuple[int, ...]
    weights: Array
    """Layer by layer and unit by unit: the weight of each input, then the bias."""
    low: Array
    """The least training value of each input, then of the target."""
    span: Array

    def __post_init__(self) -> None:
        scales = {self.low.shape, self.span.shape, (self.sizes[0] + 1,)}
        if self.weights.shape != (weight_count(self.sizes),) or len(scales) > 1 or self.sizes[-1] != 1:
            raise ValueError("the weights do not match the layers")

    def scaled(self, values: Array) -> Array:
        """Inputs, with or without the target as a last column, by the paper's equation 1."""
        count = values.shape[1]
        return (values - self.low[:count]) * (SCALED[1] - SCALED[0]) / self.span[:count] + SCALED[0]

    def predict(self, inputs: Array) -> Array:
        signal, start = self.scaled(inputs), 0
        for before, units in pairwise(self.sizes):
            layer = self.weights[start : (start := start + units * (before + 1))].reshape(units, before + 1)
            signal = 0.5 + 0.5 * np.tanh(0.5 * (signal @ layer[:, :-1].T + layer[:, -1]))
        return (signal[:, 0] - SCALED[0]) * self.span[-1] / (SCALED[1] - SCALED[0]) + self.low[-1]


def weight_count(sizes: Sequence[int]) -> int:
    return sum(units * (before + 1) for before, units in pairwise(sizes))
