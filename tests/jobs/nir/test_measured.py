"""On measurements that come with chemotools, so that these run wherever the tests do."""

import numpy as np
import polars as pl
import pytest
from chemotools.datasets import load_coffee, load_fermentation_train
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from biocalor import nir


@pytest.fixture(scope="module")
def glucose():
    """Mid-infrared spectra of 21 mixtures of glucose, xylose and ethanol, with glucose in g/L."""
    spectra, known = load_fermentation_train()
    wavenumbers = [column for column in spectra.columns if 950 <= float(column) <= 1550]
    frame = pl.DataFrame(spectra[wavenumbers].to_numpy(), [f"{float(n):g} cm-1" for n in wavenumbers], orient="row")
    return frame.with_columns(glucose=known.to_numpy().ravel())


def test_the_validation_of_pls_is_scikit_learns(glucose):
    result = nir.train(glucose, "glucose", pretreatment="none", components=5)
    values, known = glucose.drop("glucose").to_numpy(), glucose["glucose"].to_numpy()
    theirs = cross_val_predict(PLSRegression(5, scale=False), values, known, cv=LeaveOneOut())
    assert result.frame["rmsecv"][0] == pytest.approx(np.sqrt(np.mean((theirs - known) ** 2)))


def test_the_default_predicts_held_out_mixtures_within_its_intervals(glucose):
    held_out = pl.int_range(pl.len()) % 3 == 0
    scored = nir.validate(nir.train(glucose.filter(~held_out), "glucose").model, glucose.filter(held_out))
    assert scored["rmsep"][0] < glucose["glucose"].std() / 4
    assert scored["coverage"][0] > 0.7


def test_three_origins_of_coffee_are_told_apart():
    spectra, origins = load_coffee()
    names = [f"{1000 + point}" for point in range(spectra.shape[1])]  # the set has no axis
    frame = pl.DataFrame(spectra.to_numpy(), names, orient="row").with_columns(
        origin=pl.Series(origins.iloc[:, 0].tolist())
    )
    found = nir.explore.run(frame, classes="origin", scale="absorbance")
    assert found.discrimination.accuracy("PCA") > 0.9
