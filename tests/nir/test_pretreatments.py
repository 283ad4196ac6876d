import numpy as np
import pandas as pd
import pytest
from chemotools.projection import OrthogonalSignalCorrection
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from sklearn.utils.estimator_checks import parametrize_with_checks

from biocalor import InputError, nir
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.pretreatment.steps import linear_map

RANDOM = np.random.default_rng(0)
X, NEW, Y = RANDOM.random((20, 130)).cumsum(axis=1), RANDOM.random((4, 130)).cumsum(axis=1), RANDOM.random(20)
NM = np.arange(1000.0, 1130)


@pytest.mark.parametrize(("window", "order", "derivative"), [(11, 2, 0), (11, 2, 1), (15, 2, 2), (7, 4, 2), (3, 1, 1)])
def test_savitzky_golay_equals_scipy_up_to_the_edges(window, order, derivative):
    ours = nir.SavitzkyGolay(window, order, derivative).fit_transform(X)
    np.testing.assert_allclose(ours, savgol_filter(X, window, order, derivative, mode="interp"), atol=1e-9)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(nir.SNV(), StandardNormalVariate()), (nir.MSC(), MultiplicativeScatterCorrection())]
)
def test_scatter_corrections_equal_chemotools(ours, theirs):
    np.testing.assert_allclose(ours.fit(X).transform(NEW), theirs.fit(X).transform(NEW), atol=1e-9)


def test_osc_equals_chemotools_and_removes_nothing_related_to_the_target():
    ours, theirs = nir.OSC(2).fit(X, Y), OrthogonalSignalCorrection(2, method="fearn").fit(X, Y)
    np.testing.assert_allclose(ours.transform(NEW), theirs.transform(NEW) - X.mean(axis=0), atol=1e-8)
    np.testing.assert_allclose((Y - Y.mean()) @ ours.transform(X), (Y - Y.mean()) @ X, atol=1e-9)
    assert ours.transform(X).var() < 0.5 * X.var(axis=0).mean()


def test_the_msc_reference_passes_through_earlier_steps_and_is_kept():
    fitted = nir.Pretreatment("difference,msc").fit([[1, 2, 4, 7, 11]])
    np.testing.assert_allclose(fitted.transform([[5, 7, 11, 17, 25], [9, 1, 4, 2, 8]])[0], [1, 2, 3, 4])


def test_binning_averages_1_nm_to_4_nm():
    binning = nir.Binning(4, NM).fit(X)
    np.testing.assert_allclose(binning.transform(X)[:, :32], X[:, :128].reshape(20, 32, 4).mean(axis=2))
    np.testing.assert_allclose(binning.transform(X)[:, 32], X[:, 128:].mean(axis=1))
    assert binning.wavelengths_[:2].tolist() == [1001.5, 1005.5]


def test_crop_takes_wavelengths_from_a_frame():
    cropped = nir.Crop(1010, 1012).set_output(transform="pandas").fit_transform(pd.DataFrame(X, columns=NM.astype(str)))
    assert list(cropped.columns) == ["1010", "1011", "1012"]
    np.testing.assert_array_equal(cropped, X[:, 10:13])
    with pytest.raises(InputError, match="Pass wavelengths"):
        nir.Crop(1010, 1012).fit(X)


def test_detrend_leaves_the_residual_of_a_parabola():
    expected = X[0] - np.polyval(np.polyfit(NM - 1000, X[0], 2), NM - 1000)
    np.testing.assert_allclose(nir.Detrend(2, NM).fit_transform(X)[0], expected, atol=1e-9)


def test_splice_correction_joins_the_outer_detectors_to_the_second():
    true = 0.3 + 0.001 * (NM - 1000)
    seen = true + 0.05 * (NM <= 1030) - 0.02 * (NM > 1100)
    np.testing.assert_allclose(nir.SpliceCorrection((1030, 1100), NM).fit_transform([seen])[0], true)


def test_absorbance():
    np.testing.assert_allclose(nir.Absorbance().fit_transform([[0.1, 0.01]]), [[1, 2]])
    with pytest.raises(InputError, match="above zero"):
        nir.Absorbance("percent").fit_transform([[0, 50]])


@pytest.mark.parametrize(
    ("preset", "steps"), [("M1", "none"), ("m2", "msc,center"), ("M3", "center,osc"), ("M4", "d2,osc")]
)
def test_the_papers_presets(preset, steps):
    assert str(Recipe.parse(preset)) == steps


@pytest.mark.parametrize(
    "recipe", ["wavelet", "d1:10", "d2:5:1", "d1:301", "crop:1-2", "snv:3", "bin:0", "osc:0", "splice:5"]
)
def test_an_impossible_recipe_is_refused_by_name(recipe):
    with pytest.raises(InputError, match=recipe.split(":")[0]):
        nir.Pretreatment(recipe, NM).fit(X, Y)


@pytest.mark.parametrize("recipe", ["snv", "msc", "autoscale", "osc:3", "d2,snv"])
def test_flat_spectra_give_no_nan(recipe):
    assert np.isfinite(nir.Pretreatment(recipe).fit(np.ones((5, 30)), np.arange(5)).transform(np.ones((2, 30)))).all()


@given(st.integers(1, 120), st.integers(1, 9), st.integers(0, 1000))
def test_a_banded_map_equals_its_dense_matrix(outputs, band, seed):
    random = np.random.default_rng(seed)
    weights, starts, offset = (
        random.random((outputs, band)),
        random.integers(0, 131 - band, outputs),
        random.random(outputs),
    )
    expected = [[w @ row[s : s + band] for w, s in zip(weights, starts, strict=True)] for row in NEW] + offset
    np.testing.assert_allclose(linear_map("map", np.arange(outputs), weights, starts, offset)(NEW), expected)


@parametrize_with_checks([nir.SNV(), nir.MSC(), nir.Center(), nir.OSC(), nir.Detrend(0), nir.Pretreatment("autoscale")])
def test_scikit_learns_contract(estimator, check):
    check(estimator)
