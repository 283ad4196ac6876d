from pathlib import Path

import numpy as np
import polars as pl
import pytest

from biocalor import nir
from biocalor.cli import main
from biocalor.errors import InputError
from biocalor.nir.simulation import SPECIES, WAVELENGTHS, simulated_samples, simulated_scans, spectra_table
from biocalor.nir.standardisation.pds import Window, standardisation, without
from biocalor.nir.standardisation.slope_bias import slope_and_bias

FIXTURES = Path(__file__).parents[2] / "fixtures" / "models"
COARSE = np.arange(997.0, 2510, 7)


def scanned(count, seed):
    """Simulated samples on the first instrument, and on a second with another grid, a shift, a gain and an offset."""
    random = np.random.default_rng(seed)
    samples = simulated_samples((list(SPECIES) * count)[:count], [f"s{seed}_{n}" for n in range(count)], random)
    references = samples.references.select("sample", "ash", "moisture")
    values = 1.15 * simulated_scans(samples, 1, random, COARSE, shift=3) + 0.05
    second = references.hstack(pl.DataFrame(values, [f"{nm:g}" for nm in COARSE]))
    return spectra_table(references, simulated_scans(samples, 1, random)), second


def error(model, spectra, name="ash"):
    found = nir.predict(model, spectra)
    return float(np.sqrt(((found[f"predicted_{name}"] - found[name]) ** 2).mean()))


def coverage(model, spectra, name="ash"):
    return (
        nir.predict(model, spectra)
        .select(pl.col(name).is_between(f"predicted_{name}_low", f"predicted_{name}_high").mean())
        .item()
    )


@pytest.fixture(scope="module")
def model():
    return nir.train(scanned(48, 0)[0], ["ash", "moisture"], method="pls", pretreatment="snv").model


@pytest.fixture(scope="module")
def pairs():
    return scanned(15, 1)


@pytest.fixture(scope="module")
def later():
    return scanned(120, 2)


def test_left_out_errors_equal_those_of_refitting_and_a_shift_is_undone():
    random, axis = np.random.default_rng(0), np.arange(40.0)
    second = random.normal(size=(12, 40))
    first = 2 * np.roll(second, 1, axis=1) + 3
    step, _ = standardisation(axis, first, second, Window(3, 1e-12))
    new = random.normal(size=(1, 40))
    np.testing.assert_allclose(step(new)[0, 1:], 2 * new[0, :-1] + 3, atol=1e-8)
    first += random.normal(size=first.shape)
    errors = standardisation(axis, first, second, Window(3, 1e-12))[1]
    refitted = standardisation(axis, first[1:], second[1:], Window(3, 1e-12))[0]
    np.testing.assert_allclose(errors[0], refitted(second[:1])[0] - first[0], atol=1e-7)


def test_taking_a_sample_out_of_the_spread_matches_the_covariance_without_it():
    values = np.random.default_rng(0).normal(size=(10, 30))
    _, sizes, axes = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    spread = np.vstack([values.mean(axis=0), (axes * sizes[:, None])[:9] / np.sqrt(10)])
    left, rest = without(spread, values[:1], 10)[1:], values[1:] - values[1:].mean(axis=0)
    np.testing.assert_allclose(left.T @ left, rest.T @ rest / 10, atol=1e-10)


def test_a_slope_that_the_samples_do_not_show_stays_one():
    predicted = np.array([10.0, 10.1, 10.2, 10.3, 10.4])
    assert slope_and_bias(predicted, predicted + np.array([1.5, 0.4, 1.0, 0.5, 1.6])) == pytest.approx((1, 1))


@pytest.mark.parametrize("method", ["filtered-pds", "pds"])
def test_standardising_restores_the_error_and_the_intervals(model, pairs, later, method, tmp_path):
    result = nir.transfer(model, pairs[1].drop("ash", "moisture").reverse(), first=pairs[0], method=method)
    result.model.save(path := tmp_path / "second.biocalor")
    assert error(path, later[1]) < error(model, later[1]) / 2
    assert coverage(path, later[1]) > 0.85
    found = nir.predict(path, later[1])
    assert (found["status"] == "ok").mean() > 0.8
    assert not found["notes"].str.contains("Resampled").any()
    assert result.frame["expected_rmsep"][0] == pytest.approx(error(path, later[1]), rel=0.5)
    assert nir.validate(path, later[1])["rmsep"][0] == pytest.approx(error(path, later[1]))


def test_the_filter_does_not_hide_another_material(model, pairs, later):
    moved = nir.transfer(model, pairs[1], first=pairs[0]).model
    plastic = later[1].with_columns(pl.col(f"{nm:g}") + 0.05 for nm in COARSE if 1690 < nm < 1770)
    assert nir.predict(moved, plastic)["notes"].str.contains("Unlike").all()


def test_the_second_instrument_may_use_wavenumbers_and_percent(model, pairs, later):
    def recast(frame):
        columns = [(100 * 10 ** -pl.col(f"{nm:g}")).alias(f"{1e7 / nm:.4f}") for nm in COARSE[::-1]]
        return frame.select("sample", "ash", *columns)

    plain, other = (nir.transfer(model, second, first=pairs[0]).model for second in (pairs[1], recast(pairs[1])))
    assert error(other, recast(later[1])) == pytest.approx(error(plain, later[1]), rel=1e-2)


def test_slope_and_bias_recover_a_known_line_and_can_be_corrected_again(model, later):
    spectra = later[0].head(8).drop("ash", "moisture")
    before = nir.predict(model, spectra)
    references = before.select("sample", ash=1.2 * pl.col("predicted_ash") + 0.5)
    result = nir.transfer(model, spectra, references=references)
    assert result.frame.select("slope", "bias").row(0) == pytest.approx((1.2, 0.5), abs=1e-3)
    assert any("moisture has 0 reference values" in message for message in result.messages)
    after = nir.predict(result.model, spectra)
    assert after["predicted_moisture"].equals(before["predicted_moisture"])
    assert after["predicted_ash_high"].to_numpy() - after["predicted_ash"].to_numpy() == pytest.approx(
        (before["predicted_ash_high"] - before["predicted_ash"]).to_numpy(), abs=1e-3
    )
    again = nir.transfer(result.model, spectra, references=references.with_columns(pl.col("ash") + 1), method="bias")
    assert nir.predict(again.model, spectra)["predicted_ash"].to_numpy() == pytest.approx(
        references["ash"].to_numpy() + 1, abs=1e-3
    )


def test_slope_and_bias_on_another_instrument_get_wider_intervals_that_hold(model, pairs, later):
    moved = nir.transfer(model, pairs[1]).model
    assert coverage(model, later[1]) < 0.6 < 0.8 < coverage(moved, later[1])
    assert (nir.predict(moved, later[1])["status"] == "ok").mean() > 0.8


def test_a_moved_model_can_be_moved_back(model, pairs, later):
    there = nir.transfer(model, pairs[1], first=pairs[0]).model
    back = nir.transfer(there, pairs[0], first=pairs[1]).model
    assert len(back.manifest["provenance"]["transfers"]) == 2
    assert error(back, later[0]) < 2 * error(there, later[1])


def test_swapped_names_are_pointed_out(model, pairs):
    wrong = pairs[1].with_columns(ash=pl.col("ash") + 3 * (pl.col("sample") == "s1_4"))
    assert any("check that s1_4" in message for message in nir.transfer(model, wrong).messages)
    assert nir.transfer(model, wrong, exclude="s1_4").frame["samples"][0] == 14


def test_samples_of_one_kind_are_pointed_out(model, later):
    alike, varied = later[1].gather_every(len(SPECIES)).head(8), later[1].head(12)
    for spectra, expected in ((alike, True), (varied, False)):
        messages = nir.transfer(model, spectra, first=later[0]).messages
        assert any(message.startswith("ash: the samples span") for message in messages) == expected


def test_what_cannot_be_transferred_is_refused(model, pairs):
    first, second = pairs
    for spectra, options, message in [
        (second.head(4), {"first": first}, "4 samples .* needs 5"),
        (second.with_columns(sample="x" + pl.col("sample")), {"first": first}, "named like xs1_0"),
        (second[:, :120], {"first": first}, "cropped"),
        (first, {"first": first}, "same spectra"),
        (second.drop("ash", "moisture"), {}, "first="),
        (second, {"method": "pds"}, "either first="),
        (second.with_columns(pl.col("ash") * 1000), {}, "unit"),
    ]:
        with pytest.raises(InputError, match=message):
            nir.transfer(model, spectra, **options)


def test_command_line_with_both_instruments_in_one_table(model, pairs, tmp_path):
    shifted = pairs[0].with_columns(pl.col(f"{nm:g}") * 1.05 + 0.02 for nm in WAVELENGTHS)
    both = pl.concat(
        frame.select(pl.lit(name).alias("unit"), pl.all()) for name, frame in (("a", pairs[0]), ("b", shifted))
    )
    both.write_csv(table := tmp_path / "both.csv")
    model.save(old := tmp_path / "old.biocalor")
    arguments = ["nir", "transfer", str(old), str(table), "--where", "unit=b", "--first", str(table)]
    arguments += ["--first-where", "unit=a", "--report", str(tmp_path / "report.html"), "-o"]
    assert main([*arguments, str(old)]) == 2
    assert main([*arguments, str(tmp_path / "new.biocalor")]) == 0
    assert error(tmp_path / "new.biocalor", shifted) < 1.3 * error(old, pairs[0])
    assert "Second instrument less first" in (tmp_path / "report.html").read_text("utf-8")


def test_a_saved_transfer_keeps_its_predictions():
    """The fixture is a model of simulated spectra after a standardisation and then a slope and bias correction."""
    expected = pl.read_csv(FIXTURES / "transfer-expected.csv")
    answers = [name for name in expected.columns if name.startswith(("predicted_", "t2_", "q_"))]
    found = nir.predict(FIXTURES / "transfer.biocalor", expected.drop(answers))
    np.testing.assert_allclose(found[answers].to_numpy(), expected[answers].to_numpy(), atol=2e-3, rtol=1e-5)


@pytest.mark.parametrize("instrument", ["mp5", "mp6"])
def test_corn_protein_is_near_a_native_calibration(reference_data, instrument):
    corn = pl.read_csv(reference_data / "nir" / "corn.csv")
    first, second = (corn.filter(instrument=name, split="train") for name in ("m5", instrument))
    test = corn.filter(instrument=instrument, split="test")
    model, native = (nir.train(training, "protein", folds=3).model for training in (first, second))
    for seed in range(3):  # the benchmark's first draws
        chosen = second[np.random.default_rng(seed).permutation(len(second))[:15]]
        moved = nir.transfer(model, chosen, first=first).model
        assert error(moved, test, "protein") <= 1.2 * error(native, test, "protein")
