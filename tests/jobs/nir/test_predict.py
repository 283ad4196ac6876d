import copy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import pytest
from scipy.stats import linregress
from sklearn.cross_decomposition import PLSRegression

from biocalor import InputError, nir
from biocalor.learning.model_file import ModelFile
from biocalor.nir import simulation
from biocalor.nir.calibration.iso_12099 import chance_limits

SPECTRUM = cs.matches(r"^\d")
FIXTURES = Path(__file__).parents[2] / "fixtures" / "models"


def scanned_at(wavelengths):
    """The same samples, scatter and all, on any grid."""
    random = np.random.default_rng(5)
    samples = simulation.simulated_samples(list(simulation.SPECIES), list("abcdef"), random)
    return simulation.spectra_table(
        samples.references, simulation.simulated_scans(samples, 1, random, wavelengths), wavelengths
    )


def test_a_result_does_not_depend_on_its_batch(default_run, deliveries):
    strangers = deliveries.with_columns(SPECTRUM.sqrt()), deliveries.with_columns(SPECTRUM * -1 + 1)
    together = nir.predict(default_run.model, pl.concat([deliveries, *strangers]))
    for row in (0, 7, 13):
        alone = nir.predict(default_run.model, pl.concat([deliveries, *strangers])[row])
        pd.testing.assert_frame_equal(pd.DataFrame(alone.to_dicts()), pd.DataFrame(together[row].to_dicts()), atol=2e-5)


def test_t2_and_q_are_those_of_the_pls_model(simulated, deliveries):
    calibration = nir.load_calibration(nir.train(simulated, "ash", pretreatment="none", components=4).model)
    values, new = (frame.select(SPECTRUM).to_numpy() for frame in (simulated, deliveries))
    theirs = PLSRegression(4, scale=False).fit(values, simulated["ash"])
    scores, ours = theirs.transform(new), calibration.predict(new)["ash"]
    np.testing.assert_allclose(ours.t2, (scores**2 / theirs.x_scores_.var(axis=0, ddof=1)).sum(axis=1))
    np.testing.assert_allclose(ours.q, ((new - theirs.inverse_transform(scores)) ** 2).sum(axis=1))


def test_ordinary_spectra_pass_and_strange_ones_are_flagged(pls_model, deliveries):
    assert (nir.predict(pls_model, deliveries)["status"] == "ok").all()
    contaminated = deliveries.with_columns(cs.matches(r"^17[0-4]") + 0.03)
    assert nir.predict(pls_model, contaminated)["notes"].str.contains("Far outside.*Q is|impossible").all()
    assert nir.predict(pls_model, deliveries.with_columns(SPECTRUM + 0.3))["notes"].str.contains("overall level").all()


def test_another_grid_is_resampled_with_a_warning(pls_model):
    same, other = (
        nir.predict(pls_model, scanned_at(grid)) for grid in (simulation.WAVELENGTHS, np.arange(991.0, 2510, 3))
    )
    np.testing.assert_allclose(other["predicted_ash"], same["predicted_ash"], atol=0.25)
    assert other["notes"].str.contains("needs a transfer").all()
    assert (other["status"] == "warning").all()


@pytest.mark.parametrize(
    "grid", [np.arange(1100.0, 2501, 4), np.r_[1000:1400:4.0, 1600:2501:4.0], np.arange(1000.0, 2501, 100)]
)
def test_a_grid_that_does_not_cover_the_model_is_refused(pls_model, grid):
    with pytest.raises(InputError, match="do not cover the model's 1000 to 2500 nm"):
        nir.predict(pls_model, scanned_at(grid))


@pytest.mark.parametrize(("scale", "stored"), [("reflectance", 10**-SPECTRUM), ("percent", 100 * 10**-SPECTRUM)])
def test_another_scale_is_refused_until_it_is_named(pls_model, deliveries, scale, stored):
    frame = deliveries.with_columns(stored.name.keep())
    with pytest.raises(InputError, match=f"another scale.*scale=.{scale}"):
        nir.predict(pls_model, frame)
    expected = nir.predict(pls_model, deliveries)["predicted_ash"]
    np.testing.assert_allclose(nir.predict(pls_model, frame, scale=scale)["predicted_ash"], expected)


def test_a_model_of_percent_reflectance_expects_it(simulated, deliveries, pls_model):
    percent = (100 * 10**-SPECTRUM).name.keep()
    model = nir.train(simulated.with_columns(percent), "ash", pretreatment="d1").model
    expected = nir.predict(pls_model, deliveries)["predicted_ash"]
    np.testing.assert_allclose(nir.predict(model, deliveries.with_columns(percent))["predicted_ash"], expected)
    for other in (deliveries, deliveries.with_columns(percent / 100), deliveries.with_columns(SPECTRUM * 1e4)):
        with pytest.raises(InputError, match="another scale"):
            nir.predict(model, other)


def test_averaging_leaves_out_a_bad_scan_and_says_so(pls_model, deliveries):
    broken = deliveries.with_columns(pl.when(pl.int_range(pl.len()) > 2).then(SPECTRUM))
    scans, samples = (nir.predict(pls_model, broken, average=average) for average in (False, True))
    assert scans["status"].to_list()[:4] == ["error", "error", "error", "ok"]
    assert samples["status"].to_list()[:3] == ["error", "warning", "ok"]
    assert samples["scans"].to_list() == [0, 1, 2, 2, 2, 2]
    assert "A scan was left out" in samples["notes"][1]
    expected = scans.group_by("sample", maintain_order=True).agg(pl.mean("predicted_ash"))["predicted_ash"]
    np.testing.assert_allclose(samples["predicted_ash"], expected, atol=1e-4)


def test_pandas_comes_back_with_its_index_and_one_mapping_as_a_dict(pls_model, deliveries):
    frame = pd.DataFrame(deliveries.to_dicts(), index=range(100, 112))
    answer = nir.predict(pls_model, frame)
    assert list(answer.index) == list(frame.index)
    assert list(answer.columns[:3]) == ["sample", "scan", "predicted_ash"]
    bare = nir.predict(pls_model, frame.drop(columns=["sample", "scan"]))
    assert bare["predicted_ash"].equals(answer["predicted_ash"])
    one = nir.predict(pls_model, deliveries.select(SPECTRUM).row(0, named=True))
    assert one["predicted_ash"] == answer["predicted_ash"].iloc[0]


def test_validation_finds_a_bias_and_notices_training_spectra(pls_model, simulated):
    result = nir.validate.run(pls_model, simulated.with_columns(lab=pl.col("ash") - 1), columns={"ash": "lab"})
    assert result.frame["bias"][0] == pytest.approx(1, abs=0.01)
    assert result.frame["coverage"][0] == 0
    assert any("more than chance" in message for message in result.messages)
    assert any("54 of these spectra were in the training set" in message for message in result.messages)
    with pytest.raises(InputError, match="references="):
        nir.validate(pls_model, simulated.drop("ash"))


def test_a_saved_model_predicts_without_scipy_or_scikit_learn(default_run, deliveries, tmp_path):
    default_run.model.save(tmp_path / "model.biocalor")
    deliveries.write_csv(tmp_path / "new.csv")
    code = (
        "import sys; from biocalor import nir; print(nir.predict('model.biocalor', 'new.csv')['predicted_ash'][0]);"
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(run.stdout) == pytest.approx(nir.predict(default_run.model, deliveries)["predicted_ash"][0], abs=2e-5)


@pytest.mark.parametrize("kind", ["nir", "nir-2"])
def test_a_released_model_file_still_predicts_the_same(kind):
    """Of simulated data. They hold every kind of step and member, a transfer, and a slope and bias."""
    answer = nir.predict(FIXTURES / f"{kind}.biocalor", FIXTURES / f"{kind}_expected.csv")
    for column in answer.select(cs.starts_with("predicted_")):
        np.testing.assert_allclose(column, answer[f"input_{column.name}"], atol=1e-4)
    assert answer["status"].equals(answer["input_status"])


def test_a_model_whose_parts_do_not_fit_is_refused():
    whole = nir.load_calibration(FIXTURES / "nir.biocalor").file
    for name, array in whole.arrays.items():
        for damaged in (array[None], np.concatenate([array, array[..., -2:]], axis=-1)):
            if array.size and name != whole.manifest["parameters"]["seen"]:
                with pytest.raises(InputError, match="damaged"):
                    nir.load_calibration(replace(whole, arrays={**whole.arrays, name: damaged}))
    for change in ({"transfer": [-1]}, {"transfer": [9999]}, {"targets": []}, {"intake": {}}):
        manifest = copy.deepcopy(whole.manifest)
        manifest["parameters"] |= change
        with pytest.raises(InputError, match="damaged"):
            nir.load_calibration(ModelFile("nir", manifest, whole.arrays))


def test_the_limits_of_a_validation_are_those_of_the_textbook_tests():
    random = np.random.default_rng(0)
    predicted = random.uniform(10, 20, 20)
    reference = 1.1 * predicted + random.normal(0, 1, 20)
    limits, line = chance_limits(reference, predicted, 20, 1.0, 101), linregress(predicted, reference)
    assert limits.bias == pytest.approx(2.093 * (predicted - reference).std(ddof=1) / 20**0.5, rel=1e-3)  # t(19)
    assert limits.sep == pytest.approx(1.30, abs=0.005)  # the root of F(19, 100)
    assert limits.slope == pytest.approx(2.101 * line.stderr, rel=1e-3)  # t(18)


def test_validation_finds_a_wrong_slope(pls_model, simulated):
    tilted = simulated.with_columns(ash=1.3 * pl.col("ash") - 0.3 * pl.mean("ash"))
    sound, wrong = (nir.validate.run(pls_model, frame) for frame in (simulated, tilted))
    assert (sound.frame["passed"][0], wrong.frame["passed"][0]) == (True, False)
    assert any("slope of 1.30" in message and "bias" not in message for message in wrong.messages)


def test_an_impossible_value_is_an_error_but_still_counts_in_a_validation(pls_model, simulated):
    spoilt = simulated.head(3).with_columns(cs.matches(r"^17[0-4]") + 0.3)
    found = nir.predict(pls_model, spoilt)
    assert found["status"].to_list() == ["error"] * 3
    assert found["predicted_ash"].count() == 0
    assert "impossible" in found["notes"][0]
    assert nir.validate(pls_model, spoilt)["bias"][0] < -1


def test_intervals_widen_where_the_members_disagree(default_run, deliveries):
    def widths(frame):
        return nir.load_calibration(default_run.model).predict(frame.select(SPECTRUM).to_numpy())["ash"].half_width

    assert (widths(deliveries.with_columns(cs.matches(r"^17[0-4]") + 0.03)) > 2 * widths(deliveries)).all()
