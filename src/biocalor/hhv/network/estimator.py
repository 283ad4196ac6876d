"""Paper 1's network as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from biocalor.arrays import Array
from biocalor.hhv.network.training import Settings, plan_training, train_networks


class BackpropagationNetwork(RegressorMixin, BaseEstimator):
    """Logistic units throughout, trained sample by sample with momentum. The defaults are the paper's.

    Inputs and target are scaled to 0.1-0.9 by the training rows. With ``early_stopping``, a fifth of the rows is held
    back, and the network that did best on them is kept. The order of the rows does not matter.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (6, 6),
        *,
        learning_rate: float = 0.3,
        momentum: float = 0.4,
        epochs: int = 15_000,
        early_stopping: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.epochs = epochs
        self.early_stopping = early_stopping
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64, ensure_min_samples=2)
        seed = (
            self.random_state
            if isinstance(self.random_state, int)
            else check_random_state(self.random_state).randint(2**31 - 1)
        )
        settings = Settings(tuple(self.hidden_layer_sizes), self.learning_rate, self.momentum, self.epochs, seed)
        training = plan_training(settings, np.lexsort([*rows.T, target]), None, self.early_stopping)
        (trained,) = train_networks(rows, target.astype(np.float64), [training], "Training the network")
        self.network_, self.n_iter_ = trained.network, trained.epochs
        return self

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return self.network_.predict(validate_data(self, X, reset=False, dtype=np.float64))
