import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from sklearn.cross_decomposition import PLSRegression

from biocalor import nir
from biocalor.reports.nir._figures import influence

SPECTRUM = cs.matches(r"^\d")


def test_the_tables_of_a_pls_model_are_scikit_learns(simulated):
    result = nir.explain.run(nir.train(simulated, "ash", pretreatment="none", components=4).model)
    theirs = PLSRegression(4, scale=False).fit(simulated.select(SPECTRUM), simulated["ash"])
    np.testing.assert_allclose(result.frame["coefficient"], theirs.coef_[0], atol=1e-5)
    loading = theirs.x_loadings_[:, 1]
    assert abs(result.frame["loading_2"].to_numpy() @ loading) == pytest.approx(np.linalg.norm(loading))
    explained = theirs.y_loadings_[0] ** 2 * (theirs.x_scores_**2).sum(axis=0)
    vip = np.sqrt(len(loading) * theirs.x_weights_**2 @ explained / explained.sum())
    np.testing.assert_allclose(result.frame["vip"], vip, atol=1e-3)
    design = np.column_stack([np.ones(54), theirs.x_scores_])
    hat = np.diag(design @ np.linalg.pinv(design))
    np.testing.assert_allclose(result.tables["samples"]["leverage"].sort(), np.sort(hat), atol=1e-4)


def test_band_weights_find_the_band_that_matters():
    random, wavelengths = np.random.default_rng(0), np.arange(1000, 2000, 10)
    bands = np.exp(-0.5 * ((wavelengths - np.arange(1050, 2000, 100)[:, None]) / 15) ** 2)
    amounts = random.random((60, 10))
    values = 0.3 + amounts @ bands + random.normal(0, 0.01, (60, 100))
    frame = pl.DataFrame(values, [str(nm) for nm in wavelengths], orient="row").with_columns(y=amounts[:, 6])
    table = nir.explain(nir.train(frame, "y", folds=2, scale="absorbance").model)
    for column in ("band_weight", "coefficient"):
        assert abs(table["wavelength"][table[column].arg_max()] - 1650) <= 50


def test_the_worst_outlier_is_drawn_and_named():
    ratios = np.random.default_rng(0).uniform(1, 2, (2, 20_000))
    ratios[1, 7777] = 1e9
    plot = influence(*ratios, pl.Series(map(str, range(20_000))))
    assert plot["data"][0]["y"].max() == 9 < plot["layout"]["yaxis"]["range"][1]
    assert plot["layout"]["annotations"][0]["text"] == "7777"


def test_select_picks_the_material_that_the_model_lacks(simulated):
    model = nir.train(simulated.filter(pl.col("species") != "corn stover", scan=1), "ash", components=4).model
    table = nir.select(model, simulated.filter(pl.col("scan") > 1), count=2)
    assert table["selection_order"].drop_nulls().to_list() == [1, 1, 2, 2]
    assert table["species"][0] == "corn stover"
    assert table.height == 36
