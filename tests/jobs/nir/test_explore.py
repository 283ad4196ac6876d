import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from biocalor import InputError, nir
from biocalor.nir.exploration.discrimination import nearest_class
from biocalor.nir.exploration.selection import kennard_stone

SPECTRUM = cs.matches(r"^\d")


def test_scores_equal_scikit_learn(simulated):
    table, values = nir.explore(simulated.drop("species"), pretreatment="none"), simulated.select(SPECTRUM).to_numpy()
    kernel = KernelPCA(3, kernel="rbf", gamma=1 / (2 * values.var(axis=0).sum()))
    for prefix, theirs in (("pc", PCA(3)), ("kpc", kernel)):
        ours = table.select(f"{prefix}{place}" for place in (1, 2, 3)).to_numpy()
        np.testing.assert_allclose(np.abs(ours), np.abs(theirs.fit_transform(values)), atol=1e-6)


def test_kennard_stone_equals_the_plain_algorithm():
    values = np.random.default_rng(0).random((50, 6))
    distances = cdist(values, values)
    chosen = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(chosen) < 15:
        chosen.append(distances[chosen].min(axis=0).argmax())
    assert kennard_stone(values, 15).tolist() == chosen


def test_samples_are_selected_with_all_their_scans(simulated):
    chosen = nir.explore(simulated.drop("species"), select=5).drop_nulls("selection_order")
    assert (chosen.height, chosen["sample"].n_unique()) == (15, 5)


def test_a_strange_spectrum_is_the_only_outlier(simulated):
    band = cs.matches(r"^17[0-4]")
    table = nir.explore(simulated.drop("species").with_columns(band + 0.2 * (pl.int_range(pl.len()) == 10)))
    assert np.flatnonzero(table["status"] != "ok").tolist() == [10]


def test_the_classifier_is_linear_discriminant_analysis():
    random, labels = np.random.default_rng(0), np.arange(90) % 3
    scores = random.normal(size=(190, 4)) + np.r_[labels, np.arange(100) % 3][:, None] * [1, 0.5, 0, -1]
    theirs = LinearDiscriminantAnalysis().fit(scores[:90], labels).predict(scores[90:])
    assert (nearest_class(labels, scores) == theirs).mean() > 0.98


def test_species_are_told_apart_and_made_up_classes_are_not(simulated):
    found = nir.explore.run(simulated)
    made_up = nir.explore.run(simulated.with_columns(lot=pl.col("sample").str.tail(1)), classes="lot")
    for kind in ("PCA", "kernel PCA"):
        assert found.tables[f"confusion {kind}"].drop("class").sum_horizontal().to_list() == [9] * 6
        assert found.discrimination.accuracy(kind) > 0.8
        assert made_up.discrimination.accuracy(kind) < 0.6


def test_metadata_comes_from_the_references_too(deliveries, delivery_references):
    result = nir.explore.run(deliveries, references=delivery_references, colour="ash", exclude="delivery_1")
    assert result.frame["ash"].to_list() == delivery_references["ash"].to_numpy().repeat(2).tolist()
    assert result.frame["pc1"].null_count() == 2


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (6, {}, "three different"),
        (54, {"classes": "hhv_x"}, "no column"),
        (54, {"pretreatment": "M3"}, "needs a target"),
    ],
)
def test_what_cannot_be_explored_is_refused(simulated, rows, options, message):
    with pytest.raises(InputError, match=message):
        nir.explore(simulated.head(rows), **options)
