"""Paper 1's network: its arithmetic, and training one or many of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.learning.folds import random_split
from biocalor.learning.parallel import parallel_map
from biocalor.progress import track

SCALED = (0.1, 0.9)
MAX_UNITS, MAX_LAYERS, MAX_EPOCHS = 500, 10, 10_000_000
_STEPS_AT_ONCE = 2e8  # weight updates between looks at progress, early stopping and Ctrl-C


@dataclass(frozen=True)
class Settings:
    """The paper's hyperparameters are the defaults."""

    hidden: tuple[int, ...] = (6, 6)
    learning_rate: float = 0.3
    momentum: float = 0.4
    epochs: int = 15_000
    seed: int = 0

    def __post_init__(self) -> None:
        if len(self.hidden) > MAX_LAYERS or not all(1 <= units <= MAX_UNITS for units in self.hidden):
            raise InputError(f"A network takes up to {MAX_LAYERS} hidden layers of 1 to {MAX_UNITS} units each.")
        if not (0 < self.learning_rate <= 10 and 0 <= self.momentum < 1):
            raise InputError("The learning rate must be above 0 and at most 10, and the momentum from 0 to below 1.")
        if not 1 <= self.epochs <= MAX_EPOCHS or self.seed < 0:
            raise InputError(f"Epochs must be from 1 to {MAX_EPOCHS:,}, and the seed must not be negative.")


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


def untrained(inputs: Array, target: Array, settings: Settings) -> Network:
    """Small random weights, with the scaling of these rows."""
    sizes, data = (inputs.shape[1], *settings.hidden, 1), np.column_stack([inputs, target])
    weights = np.random.default_rng(settings.seed).uniform(-0.5, 0.5, weight_count(sizes))
    span = np.ptp(data, axis=0)
    return Network(sizes, weights, data.min(axis=0), np.where(span > 0, span, 1))


@dataclass(frozen=True)
class Training:
    """One network to train on some rows of a table."""

    settings: Settings
    rows: Indices
    start: Network | None = None
    """A trained network to go on from, with its scaling."""
    watched: Indices | None = None
    """Rows that are not trained on; training stops once their error no longer falls."""
    snapshots: Sequence[int] = ()
    """Epochs after which the network is kept."""


def plan_training(settings: Settings, rows: Indices, start: Network | None, early_stopping: bool) -> Training:
    """A training on the rows in a seeded order. Early stopping watches a fifth of them."""
    taught, watched = random_split(len(rows), len(rows) - max(1, len(rows) // 5) * early_stopping, seed=settings.seed)
    return Training(settings, rows[taught], start, rows[watched] if early_stopping else None)


@dataclass
class Trained:
    network: Network
    epochs: int = 0
    snapshots: dict[int, Network] = field(default_factory=dict)


def train_networks(inputs: Array, target: Array, trainings: Sequence[Training], description: str) -> list[Trained]:
    """Train each network. Those of one shape share the processor's vector lanes, and such batches share its cores."""
    from biocalor.hhv.backpropagation import LANES

    alike: dict[object, list[int]] = {}
    for place, training in enumerate(trainings):
        shape = training.start.sizes[1:-1] if training.start else training.settings.hidden
        key = shape, training.settings.epochs, tuple(training.snapshots), training.watched is None
        alike.setdefault(key, []).append(place)
    batches = [places[i : i + LANES] for places in alike.values() for i in range(0, len(places), LANES)]
    work = [[trainings[place] for place in batch] for batch in batches]
    run = partial(_train_batch, inputs, target, description)
    done = [run(work[0])] if len(work) == 1 else parallel_map(run, work, description)
    results = {
        place: one for batch, many in zip(batches, done, strict=True) for place, one in zip(batch, many, strict=True)
    }
    return [results[place] for place in range(len(trainings))]


def _train_batch(inputs: Array, target: Array, description: str, batch: list[Training]) -> list[Trained]:
    from biocalor.hhv.backpropagation import Batch

    first, data = batch[0], np.column_stack([inputs, target])
    starts = [one.start or untrained(inputs[one.rows], target[one.rows], one.settings) for one in batch]
    trainer = Batch(
        starts,
        [start.scaled(data[one.rows]) for start, one in zip(starts, batch, strict=True)],
        [one.settings for one in batch],
    )
    epochs = first.settings.epochs
    stride = max(1, int(_STEPS_AT_ONCE / (len(first.rows) * len(starts[0].weights) * len(batch) ** 0.5)))
    stride = min(stride, 50) if first.watched is not None else stride
    stops = sorted(
        {*range(stride, epochs, stride), *(epoch for epoch in first.snapshots if 0 < epoch < epochs), epochs}
    )
    results = [Trained(start, 0, {0: start} if 0 in first.snapshots else {}) for start in starts]
    least = [_error(start, inputs, target, one.watched) for start, one in zip(starts, batch, strict=True)]
    for before, epoch in track(pairwise([0, *stops]), description, len(stops)):
        weights = trainer.run(epoch - before)
        for place, (one, result) in enumerate(zip(batch, results, strict=True)):
            network = replace(starts[place], weights=weights[place])
            if epoch in one.snapshots:
                result.snapshots[epoch] = network
            error = _error(network, inputs, target, one.watched)
            if one.watched is None or (error < least[place] and before - result.epochs < _patience(epochs)):
                result.network, result.epochs, least[place] = network, epoch, error
        if all(epoch - result.epochs >= _patience(epochs) for result in results):
            break
    return results


def _patience(epochs: int) -> int:
    return max(100, epochs // 10)


def _error(network: Network, inputs: Array, target: Array, rows: Indices | None) -> float:
    return 0.0 if rows is None else float(np.mean((network.predict(inputs[rows]) - target[rows]) ** 2))
