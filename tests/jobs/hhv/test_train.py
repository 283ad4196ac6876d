import numpy as np
import polars as pl
import pytest

from biocalor import InputError, hhv


def shift(model, table):
    return (hhv.predict(table, model=model)["predicted_hhv_dry"] - hhv.predict(table)["predicted_hhv_dry"]).to_numpy()


def test_a_calorimeter_offset_is_learned_from_five_samples(lab, tmp_path):
    hhv.train(lab.head(5).with_columns(pl.col("hhv") + 1)).model.save(tmp_path / "lab.biocalor")
    assert shift(tmp_path / "lab.biocalor", lab.tail(30)).mean() == pytest.approx(1, abs=0.15)


def test_with_nothing_to_correct_it_changes_nothing_and_says_so(lab):
    result = hhv.train(lab)
    assert np.abs(shift(result.model, lab)).max() < 0.1
    assert "does not help" in result.messages[-1]


def test_one_wrong_result_does_not_move_the_model(lab):
    spoiled = lab.head(12).with_columns(pl.col("hhv") + 6 * (pl.int_range(12) == 3))
    assert np.abs(shift(hhv.train(spoiled).model, lab)).mean() < 0.15


def test_a_pellet_lab_does_not_bend_a_char(lab):
    flat = lab.with_columns(hhv=19.5 + 0.1 * (pl.col("hhv") - 19.5))
    char = [{"ash": 3, "carbon": 85, "hydrogen": 3, "nitrogen": 0.5}]
    assert abs(shift(hhv.train(flat).model, char)[0]) < 0.5


@pytest.fixture
def plant():
    """Simulated spruce pellets, whose gross value scatters by 0.08 MJ/kg."""
    random = np.random.default_rng(0)
    usual = {"ash": (0.45, 0.08), "carbon": (50.6, 0.3), "hydrogen": (6.15, 0.08), "hhv": (20.55, 0.08)}
    return pl.DataFrame({name: random.normal(*both, 230) for name, both in usual.items()}).with_columns(
        fuel_type=pl.lit("spruce pellets")
    )


@pytest.mark.parametrize("unknown_then", [[], ["carbon", "hydrogen"], ["fuel_type"]])
@pytest.mark.parametrize("unknown_now", [[], ["carbon", "hydrogen"], ["fuel_type"]])
def test_own_results_shrink_the_interval_to_the_plants_scatter(plant, unknown_then, unknown_now):
    frame = hhv.predict(plant.tail(200).drop(unknown_now), model=hhv.train(plant.head(30).drop(unknown_then)).model)
    low, high = frame["predicted_hhv_dry_low"], frame["predicted_hhv_dry_high"]
    assert (high - low).median() / 2 < 0.25 and frame["hhv"].is_between(low, high).mean() > 0.85


@pytest.mark.parametrize("unknown", [[], ["carbon", "hydrogen"]])
def test_the_gain_fades_for_other_fuels(plant, straw, unknown):
    others = [straw, {"fuel_type": "beech", "ash": 0.5}, {"ash": 0.5, "carbon": 58, "hydrogen": 5.7}]
    own, plain = hhv.predict(others, model=hhv.train(plant.head(30).drop(unknown)).model), hhv.predict(others)
    widths = [frame["predicted_hhv_dry_high"] - frame["predicted_hhv_dry_low"] for frame in (own, plain)]
    assert (widths[0] > 0.9 * widths[1]).all() and own["notes"].str.contains("unlike").all()
    assert own["predicted_hhv_dry"].is_between(plain["predicted_hhv_dry_low"], plain["predicted_hhv_dry_high"]).all()


@pytest.mark.parametrize("options", [{}, {"method": "linear"}, {"method": "network", "network": {"epochs": 50}}])
def test_the_order_of_the_rows_does_not_matter(lab, options):
    forward, backward = (hhv.train(table, **options) for table in (lab, lab.reverse()))
    assert forward.model.checksum == backward.model.checksum
    assert backward.tables["samples"]["measured"].to_list() == lab["hhv"].reverse().to_list()


@pytest.mark.parametrize("names", [["volatile_matter"], ["fixed_carbon", "ash"], ["carbon"], ["ash"], []])
def test_it_adapts_with_any_analyses(lab, names):
    table = lab.select(*names, hhv=pl.col("hhv") / 10 + 20.5, fuel_type=pl.lit(None if names else "straw", pl.String))
    frame = hhv.predict(table.tail(10), model=hhv.train(table.head(30)).model)
    assert frame["residual_hhv_dry"].abs().mean() < 0.3 < hhv.predict(table)["residual_hhv_dry"].abs().mean()


def test_an_extra_column_is_used(lab):
    lab = lab.with_columns(Lignin=np.random.default_rng(1).uniform(15, 35, len(lab)))
    lab = lab.with_columns(pl.col("hhv") + 0.1 * (pl.col("Lignin") - 25))
    result = hhv.train(lab, inputs=["lignin"])
    assert result.frame["mae"][1] < 0.2 < result.frame["mae"][0]
    with pytest.raises(InputError, match="Lignin"):
        hhv.predict(lab.drop("Lignin"), model=result.model)


def test_a_line_is_recovered(lab):
    exact = lab.with_columns(hhv=0.4 * pl.col("carbon") - 0.1 * pl.col("ash") + 1)
    model = hhv.train(exact, method="linear", inputs=["C", "ash"]).model
    assert model.arrays["coefficients"] == pytest.approx([0.4, -0.1, 1])
    assert hhv.predict({"C": 50, "ash": 2}, model=model)["predicted_hhv_dry"] == pytest.approx(20.8)


def test_a_network_trains_afresh_and_fine_tunes(lab):
    first = hhv.train(lab, method="network", network={"epochs": 1000})
    assert "9-6-6-1" in first.messages[-2] and first.frame["mae"][1] < 0.4
    tuned = hhv.train(lab.with_columns(pl.col("hhv") - 0.8), start=first.model)
    assert tuned.frame["mae"][1] < 0.5 * tuned.frame["mae"][0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda lab: lab.head(4), {}, "4 usable rows, and this needs at least 5"),
        (lambda lab: lab.drop("hhv"), {}, "no measured gross value"),
        (lambda lab: lab.with_columns(batch=1), {"method": "linear", "inputs": ["batch"]}, "same in every row"),
        (lambda lab: lab, {"inputs": ["hhv"]}, "cannot be an input"),
        (lambda lab: lab, {"start": "default"}, "saved network"),
        (lambda lab: lab, {"method": "network", "network": {"momentum": 1}}, "momentum"),
    ],
)
def test_refusals_say_what_is_needed(lab, change, options, message):
    with pytest.raises(InputError, match=message):
        hhv.train(change(lab), **options)


def test_a_slipped_decimal_point_is_left_out(lab):
    result = hhv.train(pl.concat([lab.head(10), lab[10:11].with_columns(pl.col("hhv") / 10)]))
    assert any("Left out: 1 of 11 rows. Row 11" in message for message in result.messages)
    assert shift(result.model, lab) == pytest.approx(shift(hhv.train(lab.head(10)).model, lab))


def test_a_lab_that_reports_only_net_values_gets_those_back():
    rows = [{"fuel_type": "spruce", "ash": 0.4 + 0.01 * n, "NCV dry": 19.5 + 0.02 * (-1) ** n} for n in range(12)]
    answer = hhv.predict({"fuel_type": "spruce", "ash": 0.45}, model=hhv.train(rows).model)
    assert answer["predicted_lhv_dry"] == pytest.approx(19.5, abs=0.1)
