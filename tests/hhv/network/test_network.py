import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from biocalor.hhv import BackpropagationNetwork
from biocalor.hhv.network.training import Settings, Training, train_networks, untrained

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3))
Y = X[:, 0] + np.sin(2 * X[:, 1])


def gradient(network, row):
    """Of half the squared error on the 0.1-0.9 scale, by central differences."""

    def loss(weights):
        return 0.5 * (0.8 * (replace(network, weights=weights).predict(X[[row]])[0] - Y[row]) / np.ptp(Y)) ** 2

    steps = 1e-6 * np.eye(len(network.weights))
    return np.array([loss(network.weights + step) - loss(network.weights - step) for step in steps]) / 2e-6


@pytest.mark.parametrize("hidden", [(), (4,), (6, 6), (3, 5, 2)])
def test_steps_follow_finite_differences_with_momentum(hidden):
    settings = Settings(hidden, learning_rate=0.3, momentum=0.4, epochs=2)
    start = expected = untrained(X, Y, settings)
    step = 0
    for row in [0, 1, 0, 1]:
        step = -0.3 * gradient(expected, row) + 0.4 * step
        expected = replace(expected, weights=expected.weights + step)
    (trained,) = train_networks(X, Y, [Training(settings, np.arange(2), start)], "")
    assert trained.network.weights - start.weights == pytest.approx(expected.weights - start.weights, abs=1e-8)


def test_networks_trained_side_by_side_do_not_disturb_each_other():
    plans = [
        Training(Settings(learning_rate=0.1 + seed / 20, epochs=50, seed=seed), np.arange(30 + seed))
        for seed in range(10)
    ]
    for plan, together in zip(plans, train_networks(X, Y, plans, ""), strict=True):
        assert together.network.weights == pytest.approx(train_networks(X, Y, [plan], "")[0].network.weights, abs=1e-9)


def test_it_learns_a_curve_on_the_papers_scale():
    model = BackpropagationNetwork().fit(X, Y)
    assert model.score(X, Y) > 0.98
    scaled = model.network_.scaled(np.column_stack([X, Y]))
    assert (scaled.min(axis=0), scaled.max(axis=0)) == (pytest.approx(0.1), pytest.approx(0.9))


def test_the_order_of_the_rows_does_not_matter():
    forward, backward = (BackpropagationNetwork(epochs=20).fit(X[::step], Y[::step]) for step in (1, -1))
    assert forward.predict(X).tolist() == backward.predict(X).tolist()


def test_early_stopping_stops_on_noise():
    assert BackpropagationNetwork(early_stopping=True).fit(X, np.random.default_rng(1).normal(size=40)).n_iter_ < 5000


def test_the_estimator_contract():
    results = check_estimator(BackpropagationNetwork(epochs=200), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_it_trains_with_nowhere_to_cache_the_compiled_loop():
    nowhere = {**os.environ, "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    script = """
from biocalor.hhv import BackpropagationNetwork
from biocalor.hhv.network.backpropagation import backpropagate
print(BackpropagationNetwork(epochs=3).fit([[0], [1]], [0, 1]).n_iter_, backpropagate.stats.cache_path)
"""
    run = subprocess.run([sys.executable, "-c", script], env=nowhere, capture_output=True, text=True)
    assert run.stdout.split() == ["3", "None"], run.stderr
