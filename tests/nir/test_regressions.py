import numpy as np
import polars as pl
import pytest
from ikpls.numpy import PLS as IKPLS
from scipy.optimize import approx_fprime
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from biocalor import nir
from biocalor.learning.folds import group_folds, splits
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.regression import gaussian_process
from biocalor.nir.regression.kernel_pls import pls_cross_validation
from biocalor.nir.regression.methods import METHODS, settings
from biocalor.nir.regression.pls import fit_pcr, fit_pls
from biocalor.nir.regression.tuning import CalibrationSet, cross_validate


def made_up(rows, points, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, points)).cumsum(axis=1)
    return values, np.sin(values[:, 3] / 2) + 0.2 * values[:, -1] + random.normal(0, 0.05, rows)


X, Y = made_up(40, 30)
NEW = made_up(7, 30, seed=1)[0]
GAMMA = 1 / (2 * X.var(axis=0).sum())


def test_pls_and_pcr_equal_scikit_learn():
    np.testing.assert_allclose(nir.PLS(6).fit(X, Y).predict(NEW), PLSRegression(6, scale=False).fit(X, Y).predict(NEW))
    theirs = make_pipeline(PCA(6), LinearRegression()).fit(X, Y)
    np.testing.assert_allclose(nir.PCR(6).fit(X, Y).predict(NEW), theirs.predict(NEW))


@pytest.mark.parametrize("shape", [(30, 100), (400, 12)])
def test_all_folds_at_once_equal_ikpls_fold_by_fold(shape):
    values, target = made_up(*shape)
    folds = group_folds(np.arange(len(target)) // 2, 5)
    ours = pls_cross_validation(values, target, folds, 8)
    for training, held_out in splits(folds):
        theirs = IKPLS(1, scale_X=False, scale_Y=False).fit(values[training], target[training], 8)
        np.testing.assert_allclose(ours[:, held_out], theirs.predict(values[held_out])[:, :, 0], atol=1e-8)


def test_kernel_pls_with_a_linear_kernel_equals_pls():
    for count in (1, 4, 12):
        kernel, plain = nir.KernelPLS(count, kernel="linear"), nir.PLS(count)
        np.testing.assert_allclose(kernel.fit(X, Y).predict(NEW), plain.fit(X, Y).predict(NEW), atol=1e-9)


def test_kernel_pls_equals_pls_in_the_kernels_own_features():
    centring = KernelCenterer().fit(kernel := rbf_kernel(X, gamma=GAMMA))
    variances, vectors = np.linalg.eigh(centring.transform(kernel))
    basis = vectors[:, 1:] / np.sqrt(variances[1:])
    theirs = PLSRegression(5, scale=False).fit(centring.transform(kernel) @ basis, Y)
    expected = theirs.predict(centring.transform(rbf_kernel(NEW, X, gamma=GAMMA)) @ basis)
    np.testing.assert_allclose(nir.KernelPLS(5, gamma=1).fit(X, Y).predict(NEW), expected, atol=1e-8)


@pytest.mark.parametrize("cost", [0.5, 10, 1e4])
def test_svr_equals_libsvm(cost):
    theirs = SVR(C=cost, gamma=GAMMA, epsilon=0.05, tol=1e-8).fit(X, (Y - Y.mean()) / Y.std())
    expected = theirs.predict(NEW) * Y.std() + Y.mean()
    np.testing.assert_allclose(nir.SVR(cost, gamma=1).fit(X, Y).predict(NEW), expected, atol=1e-3)


@pytest.mark.parametrize("preset", ["M1", "M2", "M3", "M4"])
@pytest.mark.parametrize(
    ("name", "estimator"), [("pcr", nir.PCR), ("pls", nir.PLS), ("kpls", nir.KernelPLS), ("svr", nir.SVR)]
)
def test_the_grid_equals_a_pipeline_refitted_in_every_fold(preset, name, estimator):
    groups = np.arange(40) // 2
    data, grid = CalibrationSet(np.arange(30.0), X, Y, groups, groups), METHODS[name].grid
    every = cross_validate(data, Recipe.parse(preset), {name: grid}, data.folds(4))[name]
    pipeline = make_pipeline(nir.Pretreatment(preset), estimator(**settings(grid)[7]))
    np.testing.assert_allclose(every[7], cross_val_predict(pipeline, X, Y, cv=splits(data.folds(4))), atol=1e-6)


def test_tuning_keeps_groups_whole():
    random = np.random.default_rng(0)
    groups = np.arange(90) // 3
    values, noise = (
        random.normal(size=(30, 200))[groups] + random.normal(0, 0.01, (90, 200)),
        random.normal(size=30)[groups],
    )
    assert nir.PLS().fit(values, noise).rmsecv_ < 0.3 * noise.std()
    assert nir.PLS().fit(values, noise, groups).rmsecv_ > 0.85 * noise.std()


def test_an_autoscaled_model_gives_its_equation_in_the_original_units():
    model = nir.PLS(2, pretreatment="autoscale").fit([[1, 100], [2, 300], [3, 200], [4, 500]], [4, 8, 9, 14])
    np.testing.assert_allclose([model.intercept_, *model.coef_], [1, 2, 0.01])
    np.testing.assert_allclose(model.predict([[5, 400]]), [15])


@pytest.mark.parametrize("estimator", [nir.PLS(50), nir.PCR(50), nir.KernelPLS(50, kernel="linear")])
def test_more_components_than_the_data_has_give_least_squares(estimator):
    values, new = (np.column_stack([part[:, :3], part[:, 0], np.ones(len(part))]) for part in (X, NEW))
    np.testing.assert_allclose(estimator.fit(values, Y).predict(new), LinearRegression().fit(values, Y).predict(new))
    held_out = pls_cross_validation(values, Y, np.arange(40) % 4, 20)
    np.testing.assert_allclose(held_out[-1], held_out[2], atol=1e-8)


def test_vip_follows_its_definition():
    theirs = PLSRegression(4, scale=False).fit(X, Y)
    explained = (theirs.x_scores_**2).sum(axis=0) * theirs.y_loadings_[0] ** 2
    np.testing.assert_allclose(fit_pls(X, Y, 4).vip, np.sqrt(30 * theirs.x_weights_**2 @ explained / explained.sum()))


def test_the_gradient_of_the_posterior():
    random = np.random.default_rng(0)
    at, arguments = random.normal(-0.5, 0.5, 3 + 7), (X - X.mean(axis=0), Y, random.normal(size=(30, 7)))
    numerical = approx_fprime(at, lambda p: gaussian_process.negative_log_posterior(p, *arguments)[0], 1e-6)
    np.testing.assert_allclose(gaussian_process.negative_log_posterior(at, *arguments)[1], numerical, atol=1e-3)


@pytest.mark.parametrize("size", [1, 3, 17])
def test_leave_group_out_errors_equal_refitting(size):
    groups = np.arange(40) // size
    errors = gaussian_process._ridge(X[:, :8].T, Y, groups, 2.0)[1]
    expected = cross_val_predict(Ridge(2, fit_intercept=False), X[:, :8], Y, cv=splits(groups))
    np.testing.assert_allclose(errors, expected - Y, atol=1e-9)


@pytest.mark.parametrize("centres", [1000, 80])
def test_the_combination_learns_a_curve_that_pls_cannot(centres, monkeypatch):
    monkeypatch.setattr(gaussian_process, "MAX_CENTRES", centres)
    random = np.random.default_rng(0)
    amounts = random.random((220, 3))
    values = amounts @ np.exp(-(((np.arange(60) - np.array([[12], [30], [47]])) / 6) ** 2)) + random.normal(
        0, 1e-3, (220, 60)
    )
    target = np.sin(5 * amounts[:, 0]) * amounts[:, 1]
    errors = [
        np.std(model.fit(values[:150], target[:150]).predict(values[150:]) - target[150:])
        for model in (nir.Combination(), nir.PLS())
    ]
    assert errors[0] < 0.2 * errors[1]


def test_estimators_work_in_a_grid_search():
    search = GridSearchCV(make_pipeline(nir.SavitzkyGolay(5), nir.PLS()), {"pls__components": [1, 5]}).fit(X, Y)
    assert search.best_params_ == {"pls__components": 5}


@parametrize_with_checks([nir.PLS(), nir.PCR(), nir.KernelPLS(folds=3), nir.SVR(10, gamma=0.3)])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def split(frame, target):
    return [(nir.read_spectra(part).values, part[target].to_numpy()) for part in frame]


def test_the_published_gasoline_errors(reference_data):
    frame = pl.read_csv(reference_data / "nir" / "gasoline.csv")
    training, (new, measured) = split([frame.filter(split="train"), frame.filter(split="test")], "octane")
    errors = [np.sqrt(np.mean((nir.PLS(count).fit(*training).predict(new) - measured) ** 2)) for count in range(1, 11)]
    published = [1.1696, 0.2445, 0.2341, 0.3287, 0.2780, 0.2703, 0.3301, 0.3571, 0.4090, 0.6116]
    np.testing.assert_allclose(errors, published, atol=5e-5)


def test_the_published_tecator_error(reference_data):
    frame = pl.read_csv(reference_data / "nir" / "tecator.csv")
    parts = [frame.filter(part="C"), frame.filter(split="train"), frame.filter(split="test")]
    calibration, (values, known), (new, measured) = split(parts, "fat")
    axes = fit_pcr(*calibration, 10).weights.T
    predicted = nir.PCR(10).fit(values @ axes, known).predict(new @ axes)
    assert np.sqrt(np.mean((predicted - measured) ** 2)) == pytest.approx(2.78, abs=0.005)
