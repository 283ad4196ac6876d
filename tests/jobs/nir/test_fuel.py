from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from biocalor import fuel, hhv, nir, torrefaction
from biocalor.cli import main
from biocalor.errors import InputError
from biocalor.nir.calibration.statistics import Margins
from biocalor.nir.simulation import example_tables

TABLES = example_tables()
NEW = TABLES["nir_simulated_new.csv"]
WOOD = {"hhv": (20.0, 0.0), "hydrogen": (6.1, 0.0), "nitrogen": (0.2, 0.0), "oxygen": (43.18, 0.0)}
FEED = {
    "ash": (0.5, 0.0),
    "volatile_matter": (82.0, 0.0),
    "carbon": (50.0, 0.0),
    "hydrogen": (6.1, 0.0),
    "nitrogen": (0.2, 0.0),
}


@pytest.fixture(scope="module")
def giving():
    """Makes a model that gives every spectrum a fixed value and half-width for each header."""
    trained = nir.load_calibration(nir.train(TABLES["nir_simulated.csv"], "ash", pretreatment="snv").model)

    def model(answers, basis="dry"):
        targets = [
            replace(trained.targets[0], name=name, header=name, basis=basis, slope=0, bias=value)
            for name, (value, _) in answers.items()
        ]
        targets = [
            replace(target, margins=Margins(np.zeros(1), np.array([width])), reference_range=(0.9 * value, 1.1 * value))
            for target, (value, width) in zip(targets, answers.values(), strict=True)
        ]
        return replace(trained, targets=tuple(targets))

    return model


def first(model, **options):
    return nir.predict_fuel(model, NEW.head(1), **options).row(0, named=True)


def half(row, name):
    return (row[f"predicted_{name}_high"] - row[f"predicted_{name}_low"]) / 2


def test_net_value_and_its_error_match_a_hand_calculation(giving):
    row = first(giving({**WOOD, "hhv": (20.0, 0.3), "hydrogen": (6.1, 0.5), "moisture": (40.0, 1.0)}))
    values = [row[f"predicted_{name}"] for name in ("hhv_dry", "lhv_dry", "hhv_ar", "lhv_ar")]
    assert values == pytest.approx([20, 18.671, 12, 10.225], abs=1e-3)
    dry = np.hypot(0.3, 0.2122 * 0.5)
    assert [half(row, "hhv_dry"), half(row, "lhv_dry")] == pytest.approx([0.3, dry], abs=1e-3)
    assert half(row, "lhv_ar") == pytest.approx(np.hypot(0.6 * dry, 0.18671 + 0.02443), abs=1e-3)


def test_every_way_of_recording_the_same_wood_gives_the_same_net_value(giving):
    moist = {name: (0.6 * value, 0.0) for name, (value, _) in WOOD.items()}
    analysed = {name: (0.92 * value, 0.0) for name, (value, _) in WOOD.items()}
    ash_free = {name: (value / 0.995, 0.0) for name, (value, _) in WOOD.items()}
    elements = {name: pair for name, pair in WOOD.items() if name != "hhv"}
    for model, options in [
        (giving({**moist, "moisture": (40, 0)}, "ar"), {}),
        (giving(moist, None), {"basis": "ar", "moisture": 40}),
        (giving({**analysed, "moisture": (8, 0)}, "ad"), {"moisture": 40}),
        (giving({**ash_free, "ash": (0.5, 0), "moisture": (40, 0)}, "daf"), {}),
        (giving({**WOOD, "moisture": (66.6667, 0)}), {"moisture_per_dry_mass": True}),
        (giving({**elements, "GCV (kcal/kg, ar)": (0.6 * 4776.9, 0), "Water %": (40, 0)}), {}),
        (giving({**elements, "energy": (20_000, 0), "moisture": (40, 0)}), {"columns": {"hhv": "energy"}}),
        ([giving(WOOD), giving({"moisture": (40, 0)}, None)], {}),
    ]:
        assert first(model, **options)["predicted_lhv_ar"] == pytest.approx(10.225, abs=1e-3), options


def test_moisture_beside_the_spectra_is_used_only_where_no_model_predicts_it(giving):
    spectra = NEW.head(3).select(pl.Series("Moisture (%)", ["40", None, "140"]), pl.all())
    found = nir.predict_fuel(giving(WOOD), spectra, moisture=10)
    assert found["predicted_lhv_ar"].to_list()[:2] == pytest.approx([10.225, 16.560], abs=1e-3)
    assert found["status"].to_list() == ["ok", "ok", "error"]
    found = nir.predict_fuel(giving({**WOOD, "moisture": (20, 0)}), spectra)
    assert found["predicted_lhv_ar"].to_list() == pytest.approx([14.448] * 3, abs=1e-3)
    assert "predicted_lhv_ar" not in first(giving(WOOD))


def test_exact_predictions_give_what_a_lab_table_gives_and_errors_widen_it(giving):
    lab, conditions = {name: value for name, (value, _) in FEED.items()}, {"temperature": 270, "time": 30}
    exact, rough = (first(giving({**FEED, "carbon": (50.0, width)}), **conditions) for width in (0, 4))
    heat, product = hhv.predict(lab), torrefaction.predict(lab, **conditions)
    for end in ("", "_low", "_high"):
        assert exact[f"predicted_hhv_dry{end}"] == pytest.approx(heat[f"predicted_hhv_dry{end}"], abs=1e-3)
        assert exact[f"predicted_mass_yield{end}"] == pytest.approx(product[f"predicted_mass_yield{end}"], abs=1e-2)
        assert exact[f"predicted_product_hhv_dry{end}"] == pytest.approx(product[f"predicted_hhv_dry{end}"], abs=1e-2)
    for name in ("hhv_dry", "lhv_dry", "product_carbon", "product_hhv_dry"):
        assert rough[f"predicted_{name}"] == exact[f"predicted_{name}"]
        assert half(rough, name) > 1.01 * half(exact, name)


def test_the_fuel_type_counts_as_in_a_lab_table(giving):
    row = first(giving(FEED), fuel_type="spruce")
    lab = hhv.predict({name: value for name, (value, _) in FEED.items()}, fuel_type="spruce")
    assert row["fuel_type_used"] == "softwood"
    assert row["predicted_hhv_dry_low"] == pytest.approx(lab["predicted_hhv_dry_low"], abs=1e-3)


def test_an_interval_across_a_limit_leaves_the_class_undecided(giving):
    lot = {**WOOD, "sulfur": (0.01, 0), "chlorine": (0.01, 0)}
    sure, unsure = (giving({**lot, "ash": (0.6, width), "moisture": (7, 0.2)}) for width in (0.05, 0.3))
    assert first(sure, origin="wood")["class"] == "A1"
    row = first(unsure, scheme="enplus")
    assert (row["class"], row["best_possible_class"], row["A1_ash_dry"]) == ("A2", "A1", "undecided")
    row = first(giving({**WOOD, "ash": (0.6, 0.05), "moisture": (7, 0.2)}), scheme="enplus")
    assert row["class"] is None and "Not checked: sulfur" in row["class_notes"]
    row = first(giving({**lot, "ash": (5, 0.3), "moisture": (7, 0.2)}))
    assert (row["class_if_wood"], row["class_if_non_woody"]) == ("none", "A")


def test_what_would_need_a_guess_is_refused(giving):
    for model, options, message in [
        (giving(WOOD, None), {}, "does not record the basis"),
        (giving(WOOD, "ar"), {}, "without the total moisture"),
        (giving({"heating_value": (20, 0)}), {}, "hhv.*TARGET"),
        (giving({"hhv": (4777, 0)}), {}, "kcal/kg"),
        (giving({**WOOD, "moisture": (120, 0)}), {}, "moisture_per_dry_mass=True"),
        (giving({**WOOD, "moisture": (0.4, 0)}), {}, "percent or a fraction"),
        (giving(WOOD), {"temperature": 270}, "both"),
        (giving(WOOD), {"temperature": 270, "time": 30}, "carbon or of volatile matter"),
        (giving(FEED), {"temperature": 543, "time": 30}, "543"),
        ([giving(WOOD), giving(FEED)], {}, "same target"),
    ]:
        with pytest.raises(InputError, match=message):
            first(model, **options)


def test_a_bad_spectrum_is_an_error_row_with_nothing_predicted(giving):
    spectra = pl.concat([NEW.head(1), NEW.head(1).select(sample=pl.lit("blank"))], how="diagonal")
    found = nir.predict_fuel([giving(FEED), giving({"moisture": (9, 1)})], spectra, temperature=270, time=30)
    assert found["status"].to_list() == ["ok", "error"]
    assert found["notes"][1].count("blank") == 1
    assert set(found.select("^predicted_.*$", "class_if_wood").row(1)) == {None}


def test_a_target_with_the_name_of_an_added_column_appears_once_in_our_unit(giving):
    row = first(giving({"hhv_dry": (20_000, 300), "hydrogen": (6.1, 0)}, None), basis="dry")
    assert (row["predicted_hhv_dry"], row["predicted_hhv_dry_high"]) == (20, 20.3)
    assert not any(name.startswith("input_") for name in row)


def test_pandas_comes_back_as_pandas(giving):
    pandas = pytest.importorskip("pandas")
    found = nir.predict_fuel(giving(WOOD), pandas.DataFrame(NEW.head(2).to_dict(as_series=False), index=["a", "b"]))
    assert found.loc["b", "predicted_hhv_dry"] == 20


def test_the_simulated_example_from_the_command_line(tmp_path):
    models = []
    for targets in (["ash", "volatile_matter", "carbon", "hydrogen", "nitrogen"], ["moisture"]):
        models.append(str(tmp_path / f"{targets[0]}.biocalor"))
        nir.train(TABLES["nir_simulated.csv"], targets, pretreatment="snv", basis="dry").model.save(models[-1])
    NEW.write_csv(spectra := tmp_path / "new.csv")
    options = ["--fuel", "--also", models[1], "--average", "--temperature", "260", "--time", "30"]
    outputs = ["-o", str(tmp_path / "out.csv"), "--report", str(tmp_path / "out.html")]
    assert main(["nir", "predict", models[0], str(spectra), *options, *outputs]) == 0
    found = pl.read_csv(tmp_path / "out.csv").join(TABLES["nir_simulated_new_references.csv"], on="sample")
    assert found.select(pl.col("hhv").is_between("predicted_hhv_dry_low", "predicted_hhv_dry_high")).sum().item() == 6
    assert (found["predicted_product_hhv_dry"] > found["predicted_hhv_dry"]).all()
    assert "Torrefied product" in (tmp_path / "out.html").read_text("utf-8")


def test_cereal_heating_values_are_read_in_their_own_unit(reference_data):
    cereal = pl.read_csv(reference_data / "nir" / "cereal_fuel.csv")
    model = nir.train(cereal, "heating_value,carbon,hydrogen,ash", method="pls", basis="dry").model
    own, composed = (nir.predict_fuel(model, cereal, columns=columns) for columns in ({"hhv": "heating_value"}, {}))
    calibrated = nir.predict(model, cereal)["predicted_heating_value"]  # J/g
    np.testing.assert_allclose(own["predicted_hhv_dry"], calibrated / 1000, atol=1e-4)
    contents = composed.select(pl.col(f"predicted_{name}").alias(name) for name in ("carbon", "hydrogen", "ash"))
    expected = hhv.predict(contents.with_columns(cereal["species"]), basis="dry")["predicted_hhv_dry"]
    np.testing.assert_allclose(composed["predicted_hhv_dry"], expected, atol=1e-3)


@pytest.mark.parametrize("average", [False, True])
def test_an_impossible_or_far_prediction_gets_no_class_and_no_product(giving, average):
    options = {"origin": "wood", "temperature": 270, "time": 30, "average": average}
    model = giving({**FEED, "hhv": (20, 0.1), "moisture": (7, 0.2)})
    negative = replace(model, targets=(replace(model.targets[0], bias=-58), *model.targets[1:]))
    strange = NEW.head(2).with_columns(pl.selectors.matches(r"^17[0-4]") + pl.Series([0.0, 0.1]))
    assert first(model, **options)["best_possible_class"] == "A1"
    for row in (first(negative, **options), nir.predict_fuel(model, strange, **options).row(-1, named=True)):
        assert row["status"] == "error"
        assert [row[name] for name in ("class", "predicted_lhv_ar", "predicted_mass_yield")] == [None] * 3


def test_a_saved_far_prediction_is_not_graded_or_blended_later(giving):
    strange = NEW.head(2).with_columns(pl.selectors.matches(r"^17[0-4]") + pl.Series([0.0, 0.1]))
    table = nir.predict(giving({**FEED, "hhv": (20, 0.1), "moisture": (7, 0.2)}), strange)
    assert fuel.grade(table, origin="wood")["best_possible_class"].to_list() == ["A1", None]
    assert fuel.blend(table.with_columns(price=pl.Series([2, 1])), maximum={"ash": 1})["share"][0] == 100
