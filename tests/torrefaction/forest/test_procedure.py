import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biocalor.torrefaction.forest.model import matrix
from biocalor.torrefaction.forest.procedure import TABLE_1, TABLE_4, Recipe, fit_forest, fit_target, inliers, screen
from biocalor.torrefaction.forest.tuning import Grid, Settings, cross_validate
from biocalor.torrefaction.pearson import correlations


def test_tuning_gives_grid_search_s_errors():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 4))
    y = x[:, 0] ** 2 + x[:, 1]
    x[rng.random(x.shape) < 0.1] = np.nan
    grid, folds = Grid((5, 20), (2, 40), (0.3, 0.4, 1.0)), list(KFold(3).split(x))
    options = {"n_estimators": grid.trees, "max_depth": grid.depths, "max_features": grid.features}
    search = GridSearchCV(RandomForestRegressor(random_state=0), options, scoring="neg_mean_squared_error", cv=folds)
    expected = -search.fit(x, y).cv_results_["mean_test_score"].reshape(2, 3, 2).transpose(1, 0, 2)
    errors = cross_validate(x, y, folds, grid)
    np.testing.assert_allclose(errors[:, 1], expected[:, 1])
    np.testing.assert_allclose(errors[:, 0], expected[:, 0], rtol=0.25)  # trees cut off draw other features
    best = search.best_params_
    assert grid.best(errors) == Settings(best["n_estimators"], best["max_depth"], best["max_features"])


def test_correlations_with_gaps_match_pandas():
    rng = np.random.default_rng(1)
    columns = rng.normal(50, 2, size=(40, 4)).cumsum(1)
    columns[rng.random(columns.shape) < 0.2] = np.nan
    columns[:, 3] = 0.1
    np.testing.assert_allclose(correlations(columns), pd.DataFrame(columns).corr(), atol=1e-9)


def test_screening_drops_ash_when_it_mirrors_volatile_matter():
    rng = np.random.default_rng(2)
    runs = {name: rng.normal(50, 5, 200) for name in ("temperature", "time", "volatile_matter", "moisture")}
    kept, dropped = screen({**runs, "ash": 100 - runs["volatile_matter"] + rng.normal(0, 2, 200)})
    assert kept == ("temperature", "time", "volatile_matter", "moisture")
    assert dropped == {"ash": ("volatile_matter", pytest.approx(-0.93, abs=0.03))}


def test_outliers_are_judged_by_the_training_rows_alone():
    runs = {"temperature": np.array([250, 251, 252, 253, 399.0, 250, 250, 250, 250])}
    runs["product_hhv"] = np.array([20, 21, 22, 21, 21, 225.5, np.nan, 200, 300])
    assert inliers(runs, "hhv_dry", np.arange(7), "target").tolist() == [0, 1, 2, 3, 4]
    assert inliers(runs, "hhv_dry", np.arange(7), "all").tolist() == [0, 1, 2, 3]
    assert inliers(runs, "hhv_dry", np.arange(7), "none").tolist() == [0, 1, 2, 3, 4, 5]


def test_a_forest_on_z_scores_matches_a_scikit_learn_pipeline(simulated_runs):
    runs = {**simulated_runs, "carbon": np.where(np.arange(56) % 5, simulated_runs["carbon"], np.nan)}
    features = ("temperature", "time", "carbon")
    forest, fitted = fit_forest(runs, "hhv_dry", features, Settings(10, 6, 0.7), seed=3)
    x, y = matrix(runs, features), runs["product_hhv"]
    assert fitted.get_params() == RandomForestRegressor(10, max_depth=6, max_features=0.7, random_state=3).get_params()
    pipeline = make_pipeline(StandardScaler().fit(x), fitted)
    np.testing.assert_allclose(forest.predict(runs), pipeline.predict(x) * y.std() + y.mean())
    grids = {"temperature": np.array([210.0, 255, 290]), "time": np.array([16.0, 50])}
    expected = partial_dependence(pipeline, x, [0, 1], custom_values=dict(enumerate(grids.values())))["average"][0]
    np.testing.assert_allclose(forest.partial_dependence(runs, grids), expected * y.std() + y.mean())


def test_the_preset_is_the_paper_s_tables(simulated_runs):
    fit = fit_target(simulated_runs, "nitrogen", np.arange(56), Recipe(preset=True))
    assert (fit.settings, fit.reduced.forest.trees) == (Settings(97, 41, 0.596), 97)
    assert fit.reduced.features == ("volatile_matter", "fixed_carbon", "nitrogen", "temperature")
    assert [len(TABLE_4[target]) for target in TABLE_1 if target in TABLE_4] == [4, 5, 5, 5, 4]


def test_tuning_and_selection_find_what_drives_the_target(simulated_runs):
    fit = fit_target(simulated_runs, "mass_yield", np.arange(56), Recipe(grid=Grid((20,), (1, 8), (0.9,))))
    assert fit.settings.depth == 8
    assert fit.reduced.features[0] == "temperature"
    assert sum(fit.importances.values()) == pytest.approx(1)
    assert fit.out_of_bag["full"] > 0.7
