import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.inspection import partial_dependence

from biocalor.learning.trees import Forest


def made_up(rows, gaps, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4)).round(1)
    y = x[:, 0] * x[:, 1] + np.sin(3 * x[:, 2]) + rng.normal(0, 0.1, rows)
    missing = rng.random(x.shape) < gaps
    return np.where(missing, np.nan, x), y + 3 * missing[:, 0]


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
@pytest.mark.parametrize("training_gaps", [0, 0.2])
def test_a_saved_forest_predicts_exactly_as_scikit_learn(kind, training_gaps):
    fitted = kind(20, max_features=0.5, random_state=0).fit(*made_up(300, training_gaps))
    forest = Forest.from_arrays(Forest.from_sklearn(fitted).to_arrays("a."), 4, "a.")
    x = made_up(4000, 0.2, seed=1)[0]
    x[::2] += 0.05  # on the thresholds, where single precision decides
    np.testing.assert_array_equal(forest.predict(x), fitted.predict(x))
    assert forest.predict(x[:0]).shape == (0,)


def test_a_constant_target_makes_trees_of_one_leaf():
    x = made_up(20, 0)[0]
    forest = Forest.from_sklearn(RandomForestRegressor(3).fit(x, np.full(20, 2.0)))
    assert forest.predict(x).tolist() == [2.0] * 20
    assert forest.partial_dependence(x, {0: np.arange(3.0)}).tolist() == [2.0] * 3


@pytest.mark.parametrize("features", [[0], [2], [1, 0]])
@pytest.mark.parametrize(("rows", "gaps"), [(70, 0), (1100, 0.2)])
def test_partial_dependence_matches_the_brute_method(features, rows, gaps):
    x, y = made_up(rows, gaps)
    fitted = RandomForestRegressor(8, max_features=0.5, random_state=0).fit(x, y)
    grids = {feature: np.linspace(-2.05, 2.15, 7 + 8 * place) for place, feature in enumerate(features)}
    expected = partial_dependence(fitted, x, features, custom_values=grids, method="brute")["average"][0]
    np.testing.assert_allclose(Forest.from_sklearn(fitted).partial_dependence(x, grids), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("features", "numbers"),
    [([5, -1, -1], [0, 1, 2]), ([0, -1], [0, 1]), ([-1, -1, 0], [0, 1, 2]), ([0, -1, -1], [0, 1, np.nan]), ([-1], [])],
)
def test_arrays_that_make_no_forest_are_refused(features, numbers):
    arrays = {"features": np.array(features), "numbers": np.array(numbers), "missing_left": np.zeros(len(features))}
    with pytest.raises(ValueError, match="forest"):
        Forest.from_arrays(arrays, 2)
