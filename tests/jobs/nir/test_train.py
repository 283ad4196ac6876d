import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biocalor import InputError, nir
from biocalor.messages import Guess
from biocalor.nir import simulation
from biocalor.nir.calibration.statistics import Margins, calibration_scores
from biocalor.nir.reading.replicates import physical_samples

SPECTRUM = cs.matches(r"^\d")


def said(result):
    return " ".join(result.messages)


def per_sample(frame, values):
    return pl.Series(values).gather(frame["sample"].rle_id())


def test_the_figures_of_a_hand_calculation():
    figures = calibration_scores(np.array([18.0, 19, 20, 21, 22]), np.array([18.3, 19.1, 20.4, 20.9, 22.3]))
    expected = {"rmse": 0.2683, "bias": 0.2, "sep": 0.2, "slope": 1.0041, "rpd": 7.906, "rer": 20.0, "r2": 0.964}
    assert figures == pytest.approx(expected, rel=2e-4)


def test_intervals_follow_errors_that_grow_with_the_level():
    random = np.random.default_rng(0)
    level = random.uniform(1, 10, 6000)
    errors = random.normal(0, 0.1 * level)
    interval = Margins.from_errors((level + errors)[:1000], level[:1000], 1000)
    for part in (level < 4, level > 7):
        assert 0.85 < (np.abs(errors) <= interval(level))[part].mean() < 0.97


def test_the_default_predicts_new_samples_as_well_as_it_says(default_run, deliveries, delivery_references):
    scored = nir.validate(default_run.model, deliveries, references=delivery_references)
    assert scored["target"].to_list() == ["ash", "char"]
    assert (scored["rmsep"] < 2 * default_run.frame["rmsecv"]).all()
    assert (scored["r2"] > 0.9).all()
    target = nir.load_calibration(default_run.model).targets[0]
    assert len(target.members) > 1
    assert sum(member.weight for member in target.members) == pytest.approx(1)
    assert (target.header, target.basis) == ("ash", "dry")


def test_random_references_have_no_skill_though_replicates_agree(simulated, deliveries):
    result = nir.train(simulated.with_columns(ash=per_sample(simulated, np.random.default_rng(0).random(18))), "ash")
    assert result.frame["r2"][0] < 0.1
    assert "no skill" in said(result)
    assert nir.predict(result.model, deliveries)["notes"].str.contains("no skill").all()


def test_a_held_out_prediction_never_sees_its_own_reference(simulated):
    changed = simulated.with_columns(ash=pl.when(sample="hickory_2").then(30).otherwise("ash"))
    runs = [nir.train(frame, "ash", folds=3) for frame in (simulated, changed)]
    own = [run.tables["held-out predictions"].filter(sample="hickory_2")["predicted"] for run in runs]
    np.testing.assert_allclose(*own)


def test_a_wrong_reference_is_named_and_kept_until_it_is_excluded(simulated):
    wrong = simulated.with_columns(ash=pl.when(sample="hickory_2").then(9).otherwise("ash"))
    kept, refitted = (nir.train(wrong, "ash", pretreatment="snv", exclude=names) for names in ((), "hickory_2"))
    assert "check the references of hickory_2." in said(kept)
    assert (kept.frame["samples"][0], refitted.frame["samples"][0]) == (18, 17)
    assert refitted.frame["rmsecv"][0] < kept.frame["rmsecv"][0] / 5


def test_whole_groups_are_held_out(simulated):
    frame = simulated.with_columns(
        batch_effect=pl.col("species").rank("dense").cast(float) % 2, sample=pl.col("sample") + "th"
    )
    by_sample, by_species = (
        nir.train(frame, "batch_effect", method="kpls", pretreatment="d1", group=g).frame for g in (None, "species")
    )
    assert by_species["rmsecv"][0] > 1.5 * by_sample["rmsecv"][0]


@pytest.mark.parametrize("method", ["pcr", "pls", "kpls", "svr"])
def test_a_fixed_recipe_equals_its_estimator(simulated, deliveries, method):
    model = nir.train(simulated, "char", method=method, pretreatment="M4", folds=2).model
    estimator = {"pcr": nir.PCR, "pls": nir.PLS, "kpls": nir.KernelPLS, "svr": nir.SVR}[method](pretreatment="M4")
    estimator.fit(simulated.select(SPECTRUM), simulated["char"], simulated["sample"].rle_id())
    expected = estimator.predict(deliveries.select(SPECTRUM))
    np.testing.assert_allclose(nir.predict(model, deliveries)["predicted_char"], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda frame: frame.filter(scan=1).head(14), {"folds": 50}),
        (lambda frame: frame.filter(scan=1).head(6), {}),
        (lambda frame: frame.filter(scan=1).head(6), {"method": "kpls", "pretreatment": "M3", "components": 40}),
        (lambda frame: frame.filter(scan=1).head(7), {"method": "svr", "folds": 2}),
        (lambda frame: frame.filter(scan=1), {"method": "pcr", "components": 40}),
        (lambda frame: frame.with_columns(pl.lit(0.5).alias(str(nm)) for nm in range(1000, 1400, 4)), {"folds": 2}),
        (lambda frame: frame.with_columns(pl.when(scan=1).then(pl.col("ash", "1500"))), {"folds": 2}),
        (lambda frame: frame.with_columns(ash=(pl.col("sample") == "hickory_1").cast(float)), {"folds": 2}),
        (lambda frame: frame.with_columns(day=pl.col("species") < "i"), {"group": "day"}),
        (lambda frame: frame.select("sample", "ash", "1412", "2204", "1800"), {"folds": 2}),
        (lambda frame: frame, {"before": "splice,bin:8", "crop": "1100-2400", "folds": 2}),
    ],
)
def test_awkward_sets_give_finite_answers(simulated, deliveries, change, options):
    result = nir.train(change(simulated), "ash", **options)
    assert np.isfinite(result.frame["rmsecv"][0])
    answer = nir.predict(result.model, deliveries).select(cs.starts_with("predicted", "q_", "t2_"))
    assert np.isfinite(answer.to_numpy()).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.head(12), {}, "4 distinct samples"),
        (lambda frame: frame.with_columns(ash=None), {}, "0 distinct samples"),
        (lambda frame: frame.with_columns(ash=1), {}, "nothing to calibrate"),
        (lambda frame: frame.drop("ash"), {}, "references="),
        (lambda frame: frame, {"group": "scan"}, "leaves one group"),
        (lambda frame: frame, {"exclude": "oak"}, "names no sample: oak"),
        (lambda frame: frame, {"method": "forest"}, "must be one of"),
        (lambda frame: frame, {"method": "svr", "components": 3}, "components="),
        (lambda frame: frame, {"folds": 1}, "at least 2"),
        (lambda frame: frame, {"before": "osc"}, "learn nothing"),
        (lambda frame: frame, {"crop": "100-200"}, "1000 to 2500 nm"),
    ],
)
def test_what_cannot_be_calibrated_gets_a_plain_message(simulated, change, options, message):
    with pytest.raises(InputError, match=message):
        nir.train(change(simulated), "ash", **options)


@pytest.mark.parametrize("recipe", ["autoscale", "crop:1200-2400,bin:12,M4", "snv,d1"])
def test_the_exported_equation_gives_the_models_predictions(simulated, deliveries, recipe):
    model = nir.train(simulated, "ash", pretreatment=recipe, folds=2).model
    terms, values = nir.equation.run(model).frame, deliveries.select(SPECTRUM).to_numpy()
    if "snv" in recipe:
        assert terms["applies_to"][0] == "absorbance after snv"
        values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    by_hand = terms["coefficient"][0] + values @ terms["coefficient"][1:].to_numpy()
    np.testing.assert_allclose(by_hand, nir.predict(model, deliveries)["predicted_ash"], atol=1e-4)


def test_a_combination_has_no_equation(default_run):
    with pytest.raises(InputError, match="pls or pcr"):
        nir.equation(default_run.model)


def test_tecator_fat_beats_tuned_pls_with_honest_intervals(reference_data):
    path = reference_data / "nir" / "tecator.csv"
    model = nir.train(path, "fat", where={"split": "train"}).model
    scored = nir.validate(model, path, where={"split": "test"}).row(0, named=True)
    assert scored["rmsep"] < 0.55
    assert scored["coverage"] > 0.85
    assert scored["flagged"] < 0.08


@pytest.mark.parametrize("naming", ["{name}_{scan}", "{name} ({scan})", "{name}-{letter}", "{row}"])
def test_scans_of_one_sample_are_found_whatever_their_names(simulated, naming):
    numbers = per_sample(simulated, np.arange(100, 118))
    names = [naming.format(name=n, scan=row % 3 + 1, letter="abc"[row % 3], row=row) for row, n in enumerate(numbers)]
    plain, renamed = (
        nir.train(frame, "ash", method="pls") for frame in (simulated, simulated.with_columns(sample=pl.Series(names)))
    )
    assert renamed.frame.equals(plain.frame)
    assert any(isinstance(text, Guess) and "count as 18 samples" in text for text in renamed.messages)


def test_sugarcane_scans_named_apart_are_57_samples(reference_data):
    frame = pl.read_csv(reference_data / "nir" / "sugarcane.csv", infer_schema_length=None)
    apart = frame.with_columns(sample=pl.format("{}_{}", "sample", "replicate"))
    plain, *others = (
        nir.train(one, "total_sugar", method="pls") for one in (frame, apart, frame.drop("sample", "split"))
    )
    assert plain.frame["samples"][0] == 57
    assert all(other.frame.equals(plain.frame) for other in others)


def test_the_order_of_rows_changes_nothing(simulated, default_run):
    shuffled = nir.train(simulated.sample(fraction=1, shuffle=True, seed=1), ["ash", "char"], folds=5, basis="dry")
    assert shuffled.model.checksum == default_run.model.checksum


def test_the_default_shrugs_off_a_gross_reference_error(deliveries, delivery_references):
    random = np.random.default_rng(0)
    samples = simulation.simulated_samples(list(simulation.SPECIES) * 7, [f"s{n}th" for n in range(42)], random)
    frame = simulation.spectra_table(samples.references, simulation.simulated_scans(samples, 1, random))
    wrong = frame.with_columns(ash=pl.when(sample="s0th").then(8).otherwise("ash"))
    default, pls = (
        nir.validate(nir.train(wrong, "ash", folds=2, **how).model, deliveries, references=delivery_references)
        for how in ({}, {"method": "pls"})
    )
    assert default["rmsep"][0] < pls["rmsep"][0] / 2


def test_adding_samples_equals_training_on_all_and_compares_old_with_new(simulated, tmp_path):
    first, later = simulated.filter(pl.col("species") != "bagasse"), simulated.filter(species="bagasse")
    nir.train(first, "ash", pretreatment="snv,d1", components=4, basis="dry").model.save(
        path := tmp_path / "old.biocalor"
    )
    added, whole = nir.train(later, start=path), nir.train(simulated, "ash", pretreatment="snv,d1", components=4)
    assert added.frame["samples"][0] == 18
    assert added.frame["rmsecv"][0] == pytest.approx(whole.frame["rmsecv"][0], rel=1e-3)
    before = nir.validate(path, later)["rmsep"][0]
    assert added.frame["old_on_added"][0] == pytest.approx(before, abs=1e-4)
    assert added.frame["new_on_added"][0] < before
    assert nir.load_calibration(added.model).targets[0].basis == "dry"
    again = nir.train(later.with_columns(pl.col("ash") + 1), start=added.model, exclude="hickory_1")
    assert again.frame["spectra"][0] == 51
    assert again.tables["held-out predictions"].filter(sample="bagasse_1")["reference"][0] == later["ash"][0] + 1
    with pytest.raises(InputError, match="unit"):
        nir.train(later.with_columns(pl.col("ash") * 1000), start=path)


@pytest.mark.parametrize("last", [nir.PLS(5), nir.KernelPLS(4, gamma=0.1), nir.SVR(100, gamma=0.1), nir.Combination()])
def test_a_pipeline_becomes_a_model_file_that_predicts_the_same(simulated, deliveries, last, tmp_path):
    pipeline = make_pipeline(nir.Crop(1100, 2400), nir.MSC(), nir.SavitzkyGolay(11, 2, 1), last)
    frame = simulated.filter(scan=1).with_columns(sample=pl.col("sample") + "th")
    nir.train(frame, "ash", pipeline=pipeline, folds=2).model.save(tmp_path / "own.biocalor")
    expected = pipeline.fit(frame.select(SPECTRUM), frame["ash"]).predict(deliveries.select(SPECTRUM))
    np.testing.assert_allclose(nir.predict(tmp_path / "own.biocalor", deliveries)["predicted_ash"], expected, atol=1e-3)
    with pytest.raises(InputError, match="StandardScaler"):
        nir.train(frame, "ash", pipeline=make_pipeline(StandardScaler(), last))


def test_several_ranges_are_each_derived_on_their_own(simulated, deliveries):
    model = nir.train(simulated, "ash", crop="1100-1400, 2000-2400", pretreatment="d1", folds=2).model
    outside = deliveries.with_columns(cs.matches(r"^1[5-9]") + 0.1)
    assert nir.predict(model, outside)["predicted_ash"].equals(nir.predict(model, deliveries)["predicted_ash"])
    parts = [
        nir.convert(deliveries, pretreatment=f"crop:{one},d1").select(SPECTRUM) for one in ("1100-1400", "2000-2400")
    ]
    both = nir.convert(deliveries, pretreatment="crop:1100-1400,2000-2400,d1").select(SPECTRUM)
    np.testing.assert_allclose(both.to_numpy(), np.hstack([part.to_numpy() for part in parts]), atol=1e-12)


def test_too_many_spectra_for_svr_are_refused_before_any_search(simulated, monkeypatch):
    monkeypatch.setattr("biocalor.nir.regression.methods.MAX_KERNEL_ROWS", 50)
    monkeypatch.setattr("biocalor.nir.calibration.fitting.search", None)
    with pytest.raises(InputError, match="at most 50 spectra, not 54"):
        nir.train(simulated, "ash", method="svr")


def test_every_name_that_did_not_match_is_listed(simulated):
    references = simulated.filter(scan=1).select(pl.col("sample").replace("hickory_1", "hikory_1"), "ash")
    result = nir.train(simulated.drop("ash"), "ash", references=references, components=3, folds=2)
    assert result.tables["unmatched"]["sample"].to_list() == ["hickory_1", "hikory_1"]


def test_rounded_references_alone_join_no_samples():
    random = np.random.default_rng(0)
    samples = simulation.simulated_samples(list(simulation.SPECIES) * 300, list(map(str, range(1800))), random)
    names, ash = samples.references["sample"], samples.references["ash"].to_numpy()
    assert physical_samples(names, simulation.simulated_scans(samples, 1, random), ash).max() > 1750


def test_numbered_scans_find_their_sample_in_a_labs_long_export(simulated):
    scans = simulated.select(pl.format("{}-{}", "sample", "scan").alias("sample"), SPECTRUM)
    results = simulated.unique("sample", maintain_order=True).select(
        "sample", analyte=pl.lit("Asche"), result="ash", unit=pl.lit("% wf")
    )
    joined = nir.train(scans, "ash", references=results, pretreatment="d1")
    assert joined.frame.equals(nir.train(simulated, "ash", pretreatment="d1").frame)
    assert "red_oak_1-1 is of red_oak_1" in said(joined)
