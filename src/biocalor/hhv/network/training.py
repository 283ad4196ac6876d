"""Training one network, or many."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from itertools import pairwise

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.hhv.network.perceptron import Network, weight_count
from biocalor.learning.folds import random_split
from biocalor.learning.metrics import rmse
from biocalor.learning.parallel import parallel_map
from biocalor.progress import track

MAX_UNITS, MAX_LAYERS, MAX_EPOCHS = 500, 10, 10_000_000
_MOST_SHOWN = 3_000_000  # rows times epochs; the paper's are 1.1 million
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


def usual_settings(rows: int, epochs: int = Settings.epochs) -> Settings:
    """The paper's, with fewer epochs for a large table."""
    return Settings(epochs=max(1, min(epochs, _MOST_SHOWN // rows)))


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
    held_back = max(1, len(rows) // 5) if early_stopping else 0
    taught, watched = random_split(len(rows), len(rows) - held_back, seed=settings.seed)
    return Training(settings, rows[taught], start, rows[watched] if early_stopping else None)


@dataclass
class Trained:
    network: Network
    epochs: int = 0
    snapshots: dict[int, Network] = field(default_factory=dict)


def train_networks(inputs: Array, target: Array, trainings: Sequence[Training], description: str) -> list[Trained]:
    """Train each network, on all cores."""
    if not find_spec("numba"):
        raise InputError("Training a network needs numba. On an Intel Mac, numba needs Python 3.13 or older.")
    run = partial(_train, inputs, target, description)
    return [run(trainings[0])] if len(trainings) == 1 else parallel_map(run, trainings, description)


def _train(inputs: Array, target: Array, description: str, plan: Training) -> Trained:
    from biocalor.hhv.network.backpropagation import backpropagate  # numba takes half a second to import

    settings, epochs = plan.settings, plan.settings.epochs
    start = plan.start or untrained(inputs[plan.rows], target[plan.rows], settings)
    rows = start.scaled(np.column_stack([inputs[plan.rows], target[plan.rows]]))
    sizes, weights, steps = np.array(start.sizes), start.weights.copy(), np.zeros(len(start.weights))
    stride = max(1, int(_STEPS_AT_ONCE / (len(rows) * len(weights))))
    stride = stride if plan.watched is None else min(stride, 50)
    stops = sorted({*range(stride, epochs, stride), *(epoch for epoch in plan.snapshots if 0 < epoch < epochs), epochs})

    def watched_error(network: Network) -> float:
        return 0.0 if plan.watched is None else rmse(network.predict(inputs[plan.watched]) - target[plan.watched])

    best, least = Trained(start, 0, {0: start} if 0 in plan.snapshots else {}), watched_error(start)
    for before, epoch in track(pairwise([0, *stops]), description, len(stops)):
        backpropagate(sizes, weights, steps, rows, settings.learning_rate, settings.momentum, epoch - before)
        network = replace(start, weights=weights.copy())
        if epoch in plan.snapshots:
            best.snapshots[epoch] = network
        if (error := watched_error(network)) < least or plan.watched is None:
            best.network, best.epochs, least = network, epoch, error
        if epoch - best.epochs >= max(100, epochs // 10):
            break
    return best
