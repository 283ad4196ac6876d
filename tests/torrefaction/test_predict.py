import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from biocalor import InputError, hhv, torrefaction
from biocalor.messages import Caution
from biocalor.torrefaction.quantities import OUTPUTS, TARGETS

RUN = {"temperature": 270, "time": 30}


def width(row, name):
    return row[f"predicted_{name}_high"] - row[f"predicted_{name}_low"]


def test_wood_comes_out_as_torrefied_wood_does(wood):
    result = torrefaction.predict.run(wood | RUN)
    row = result.frame.row(0, named=True)
    assert all(row[f"predicted_{x}_low"] < row[f"predicted_{x}"] < row[f"predicted_{x}_high"] for x in OUTPUTS)
    assert 60 < row["predicted_mass_yield"] < 80 < row["predicted_energy_yield"] < 92
    hydrogen, others = row["predicted_hydrogen"], row["predicted_oxygen"] + row["predicted_nitrogen"]
    net = row["predicted_hhv_dry"] - 0.2122 * hydrogen - 0.0008 * others
    assert row["predicted_lhv_dry"] == pytest.approx(net, abs=1e-3)
    assert (row["status"], row["notes"]) == ("ok", "")
    assert sum("powders" in message for message in result.messages) == 1


@pytest.mark.parametrize(
    "conditions",
    [{"Temperature (K)": 543.15, "time_h": 0.5}, {"Temp [°F]": 518, "Residence time (s)": 1800}],
)
def test_units_in_headers_are_converted(wood, conditions):
    expected = torrefaction.predict(wood, **RUN)["predicted_mass_yield"]
    assert torrefaction.predict(wood | conditions)["predicted_mass_yield"] == expected


def test_a_feed_as_received_gives_what_the_dry_feed_gives(straw):
    moist = {name: 0.8 * value for name, value in straw.items()} | {"moisture": 20}
    dry, wet = torrefaction.predict(straw, **RUN), torrefaction.predict(moist, **RUN)
    assert [wet[f"predicted_{x}"] for x in OUTPUTS] == pytest.approx([dry[f"predicted_{x}"] for x in OUTPUTS])


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"temperature": 370}, "warning", "Temperature of 370"),
        ({"temperature": 420}, "error", "Fahrenheit"),
        ({"time": 2}, "warning", "Time of 2"),
        ({"particle_size": 30}, "warning", "Particle size of 30"),
        ({"nitrogen": 5.2, "oxygen": 38.18}, "warning", "Nitrogen of 5.2"),
        ({"temperature": 543}, "error", "kelvin"),
        ({"temperature": None}, "error", "no temperature"),
        ({"time": -5}, "error", "time of -5"),
        ({"mass_yield": 120}, "error", "mass yield of 120"),
        ({"carbon": None, "volatile_matter": None, "fixed_carbon": None, "oxygen": None}, "error", "Cannot estimate"),
    ],
)
@pytest.mark.parametrize("model", [None, "forest"])
def test_an_odd_row_is_named_and_the_others_are_answered(wood, change, status, words, model):
    frame = torrefaction.predict(pl.DataFrame([wood | RUN | change, wood | RUN]), model=model)
    assert frame["status"].to_list() == [status, "ok"]
    assert words in frame["notes"][0]
    assert frame["predicted_hhv_dry"].is_null().to_list() == [status == "error", False]


def test_missing_or_impossible_conditions_stop_the_job(wood):
    with pytest.raises(InputError, match="no time column"):
        torrefaction.predict(wood, temperature=250)
    with pytest.raises(InputError, match="cannot be °C"):
        torrefaction.predict(wood, temperature=523, time=30)


def test_given_conditions_replace_the_table_s_and_its_yield(wood):
    row = torrefaction.predict(wood | RUN | {"mass_yield": 50}, temperature=220)
    assert (row["temperature"], row["input_temperature"]) == (220, 270)
    assert row["predicted_mass_yield"] == torrefaction.predict(wood, temperature=220, time=30)["predicted_mass_yield"]


@pytest.mark.parametrize("written", [88, 0.88])
def test_a_measured_yield_sharpens_its_row(straw, written):
    weighed, plain = torrefaction.predict([straw | RUN | {"mass_yield": written}, straw | RUN]).rows(named=True)
    assert (weighed["predicted_mass_yield"], width(weighed, "mass_yield")) == (88, 0)
    assert weighed["predicted_ash"] == pytest.approx(6.5 / 0.88, abs=1e-4)
    assert all(width(weighed, name) < width(plain, name) for name in ("hhv_dry", "o_c", "fuel_ratio"))


def test_without_a_measured_value_the_feed_s_is_estimated(wood):
    del wood["hhv"]
    estimated = torrefaction.predict(wood, **RUN)
    told = torrefaction.predict(wood | {"hhv": hhv.predict(wood)["predicted_hhv_dry"]}, **RUN)
    assert estimated["predicted_hhv_dry"] == pytest.approx(told["predicted_hhv_dry"], abs=1e-3)
    assert width(estimated, "hhv_dry") > width(told, "hhv_dry")


def test_what_the_feed_does_not_tell_is_left_empty(wood):
    row = torrefaction.predict({name: wood[name] for name in ("ash", "volatile_matter", "hhv")}, **RUN)
    empty = {name for name in OUTPUTS if row[f"predicted_{name}"] is None}
    assert empty == {"lhv_dry", "h_c", "o_c", "carbon", "hydrogen", "nitrogen", "sulfur", "oxygen"}
    assert row["status"] == "warning"


def test_all_chlorine_is_taken_to_stay(straw):
    row = torrefaction.predict(straw | {"chlorine": 0.3}, **RUN)
    assert row["predicted_chlorine"] == pytest.approx(30 / row["predicted_mass_yield"], abs=1e-4)
    assert row["predicted_chlorine_high"] == pytest.approx(30 / row["predicted_mass_yield_low"], abs=1e-4)


@pytest.mark.parametrize(
    "own", [{"mass_yield": 86}, {"product_volatile_matter": 72}, {"product_hhv": 19}, {"product_ash": 7.2}]
)
def test_any_one_measurement_of_a_slow_reactor_corrects_the_model(straw, own):
    before = torrefaction.predict(straw, temperature=280, time=30)
    result = torrefaction.predict.run(straw, temperature=280, time=30, runs=RUN | own)
    after = result.frame.row(0, named=True)
    assert after["predicted_mass_yield"] > before["predicted_mass_yield"] + 4
    assert all(width(after, name) < width(before, name) for name in ("mass_yield", "hhv_dry", "fuel_ratio"))
    assert not any("powders" in message for message in result.messages)


def test_own_runs_predict_the_reactor_s_other_runs(simulated):
    reactor = simulated.filter(study=0)
    hidden = reactor.select(pl.exclude("mass_yield", "^product_.*$"))

    def error(**options):
        return (
            (torrefaction.predict(hidden, **options)["predicted_mass_yield"] - reactor["mass_yield"]).abs()[::2].mean()
        )

    assert error(runs=reactor[1::2]) < min(2.5, error() / 2)


def test_own_runs_find_their_feed_by_name_and_count_less_for_another(wood, straw):
    feeds = pl.DataFrame([{"sample": "Straw"} | straw | RUN, {"sample": "Wood"} | wood | RUN])
    named = torrefaction.predict(feeds, runs={"sample": "wood", **RUN, "mass_yield": 90})
    assert named.equals(torrefaction.predict(feeds, runs=wood | RUN | {"mass_yield": 90}))
    assert ["part of their correction" in note for note in named["notes"]] == [True, False]
    assert named["predicted_mass_yield"][0] < named["predicted_mass_yield"][1] - 4
    with pytest.raises(InputError, match="which feed"):
        torrefaction.predict(feeds, runs=RUN | {"mass_yield": 90})
    with pytest.raises(InputError, match='Row 1: "Bark"'):
        torrefaction.predict(feeds, runs={"sample": "Bark", **RUN, "mass_yield": 90})


def test_two_own_runs_pin_the_heating_value_down_between_them(wood):
    runs = [
        {"temperature": 250, "time": 30, "product_hhv": 21.0},
        {"temperature": 280, "time": 30, "product_hhv": 22.6},
    ]
    rows = torrefaction.predict([wood | {"temperature": x, "time": 30} for x in (250, 265, 280, 310, 340)], runs=runs)
    assert rows["predicted_hhv_dry"][[0, 2]].to_list() == pytest.approx([21.0, 22.6], abs=0.12)
    widths = width(rows, "hhv_dry")
    assert widths[1] < 1.8
    assert widths[2] < widths[3] / 1.5 < widths[4] / 2.25


def test_an_own_run_takes_the_model_as_far_as_it_goes(wood):
    row = torrefaction.predict(wood, temperature=420, time=30, runs={"temperature": 420, "time": 30, "mass_yield": 31})
    assert (row["status"], row["predicted_mass_yield"]) == ("ok", pytest.approx(31, abs=1))


def test_own_runs_of_two_feeds_each_hold(wood, straw):
    runs = [wood | RUN | {"mass_yield": 70}, straw | RUN | {"mass_yield": 82}]
    found = torrefaction.predict([wood | RUN, straw | RUN], runs=runs)["predicted_mass_yield"]
    assert found.to_list() == pytest.approx([70, 82], abs=3)


@pytest.mark.parametrize(
    "rates",
    [
        {"feed_rate": 2000, "moisture": 40, "product_rate": 1000, "product_moisture": 4},
        {"Feed (t/h)": 2, "Feed moisture (%)": 40, "Product (kg/h)": 1000, "Product moisture (%)": 4},
        {"feed_kg_h": 1920, "product_kg_h": 960},
    ],
)
def test_a_yield_may_be_given_as_weighed_rates(wood, rates):
    feed = wood | RUN | {"moisture_ar": 37.5}
    expected = torrefaction.predict(feed, basis="dry", runs=RUN | {"mass_yield": 80})["predicted_hhv_dry"]
    assert torrefaction.predict(feed, basis="dry", runs=RUN | rates)["predicted_hhv_dry"] == expected


def test_rates_without_the_feed_s_moisture_are_refused(wood):
    with pytest.raises(InputError, match="needs the feed's moisture"):
        torrefaction.predict(wood | RUN, runs=RUN | {"feed_rate": 1000, "product_rate": 500})


def test_softwood_keeps_more_mass_than_hardwood_and_straw_less(wood, straw):
    feeds = [wood | {"sample": "Pine"}, wood | {"sample": "Willow"}, straw, straw | {"sample": "Wheat straw"}]
    frame = torrefaction.predict(feeds, **RUN)
    assert frame["fuel_type_used"].to_list() == ["softwood", "hardwood", None, "straw"]
    assert (frame["predicted_mass_yield"].diff().drop_nulls() < -1).all()


def test_a_long_log_of_yields_leaves_the_rest_of_the_product_sound(wood):
    temperature = np.linspace(240, 300, 3000)
    log = pl.DataFrame({"temperature": temperature, "time": 30, "mass_yield": 95 - (temperature - 240) / 3})
    logged, weighed = torrefaction.predict(wood | RUN, runs=log), torrefaction.predict(wood | RUN | {"mass_yield": 85})
    assert logged["predicted_mass_yield"] == pytest.approx(85, abs=1)
    assert logged["predicted_hhv_dry"] == pytest.approx(weighed["predicted_hhv_dry"], abs=0.5)


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([RUN | {"mass_yield": 95, "product_hhv": 24}], "more energy than its feed"),
        ([RUN | {"mass_yield": x} for x in (80, 81, 79, 80, 45)], "(45 measured"),
    ],
)
def test_an_own_run_that_cannot_be_followed_gets_a_caution(wood, runs, words):
    messages = torrefaction.predict.run(wood | RUN, runs=runs).messages
    assert sum(isinstance(message, Caution) and words in message for message in messages) == 1


def test_a_clean_wood_s_ash_stays_low_over_its_whole_interval(wood):
    assert torrefaction.predict(wood | RUN)["predicted_ash_high"] < 1.5


def test_an_unusable_own_run_is_named(wood):
    good, bad = RUN | {"mass_yield": 80}, RUN | {"mass_yield": 180}
    result = torrefaction.predict.run(wood | RUN, runs=[good, bad])
    assert any("Row 2 is left out" in message for message in result.messages)
    assert result.frame.equals(torrefaction.predict.run(wood | RUN, runs=good).frame)
    with pytest.raises(InputError, match="Nothing measured"):
        torrefaction.predict(wood | RUN, runs=RUN)
    with pytest.raises(InputError, match="is a forest"):
        torrefaction.predict(wood | RUN, runs=good, model="forest")


def test_the_forest_gives_its_six_targets_and_pandas_comes_back(wood):
    frame = torrefaction.predict(pd.DataFrame([wood | RUN], index=["a"]), model="forest")
    assert frame.index.tolist() == ["a"]
    assert {name for name in OUTPUTS if f"predicted_{name}" in frame} == set(TARGETS)
    assert 20 < frame["predicted_hhv_dry"].item() < 26


def test_arrays_need_no_table_and_the_feed_s_errors_widen_the_intervals(wood):
    model, runs = torrefaction.severity_model(), wood | {"temperature": np.linspace(200, 300, 5000), "time": 30}
    exact, unsure = model.predict(runs)["carbon"], model.predict(runs, errors={"carbon": 2.0})["carbon"]
    assert exact.value[-1] == pytest.approx(
        torrefaction.predict(wood, temperature=300, time=30)["predicted_carbon"], 1e-5
    )
    np.testing.assert_array_equal(exact.value, unsure.value)
    assert (unsure.high > exact.high).all()


def test_predicting_imports_neither_scikit_learn_nor_scipy(wood):
    code = f"""import sys; from biocalor import torrefaction as t
t.predict({wood | RUN}, runs={RUN | {"mass_yield": 80}}); t.predict({wood | RUN}, model="forest")
t.design({wood}, min_hhv=21); print(sorted({{"sklearn", "scipy"}} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_own_runs_have_reading_options_of_their_own(wood):
    expected = torrefaction.predict(wood | RUN, runs=RUN | {"mass_yield": 90})
    renamed = {"heat": 270, "time": 30, "mass_yield": 90}
    assert torrefaction.predict(wood | RUN, runs=renamed, runs_reading={"columns": {"temperature": "heat"}}) == expected
    with pytest.raises(InputError, match=r'pass runs_reading=\{"columns"'):
        torrefaction.predict(wood | RUN, runs=renamed)


def test_a_runs_analysis_that_may_be_the_products_is_asked_about(wood):
    feed = {"sample": "pine", **wood, **RUN}
    lone = [{**RUN, "mass_yield": 80, "HHV": 22}]
    changing = [{"sample": "pine", **RUN, "mass_yield": 80, "VM": volatiles} for volatiles in (75, 72)]
    for runs in (lone, changing):
        with pytest.raises(InputError, match="of the product or of the feed"):
            torrefaction.predict(feed, runs=runs)


def test_a_run_as_a_plant_logs_it(wood):
    feed, product = {**wood, **RUN}, {"product_hydrogen": 5.8, "product_oxygen": 38}
    plain = torrefaction.predict(feed, runs=[{**RUN, "mass_yield": 80, "product_hhv": 22, **product}])
    net = 22 - 0.2122 * 5.8 - 0.0008 * 38
    logged = [{"temperature": 270, "Time (h)": "30 min", "Mass loss (%)": 20, "Product NCV": net, **product}]
    for name in ("predicted_mass_yield", "predicted_hhv_dry"):
        assert torrefaction.predict(feed, runs=logged)[name] == pytest.approx(plain[name], abs=1e-3)


def test_an_error_in_the_feed_of_an_own_run_is_named(wood):
    feeds = [{"sample": "pine", **wood, "ash": "#N/A"}, *({"sample": n, **wood, "hhv": 19 + n} for n in (0, 1))]
    with pytest.raises(InputError, match="#N/A"):
        torrefaction.predict(feeds, **RUN, runs=[{"sample": "pine", **RUN, "mass_yield": 80}])


def test_a_plant_without_an_analyser_gets_yield_and_value_from_the_type(wood):
    conditions = {"temperature": 270, "time": 30, "fuel_type": "pine"}
    whole = torrefaction.predict({**wood, "hhv": 20.0}, **conditions)
    rough = torrefaction.predict({"ash": wood["ash"], "hhv": 20.0}, **conditions)
    assert rough["predicted_mass_yield"] == pytest.approx(whole["predicted_mass_yield"], abs=1)
    assert rough["predicted_hhv_dry"] == pytest.approx(whole["predicted_hhv_dry"], abs=0.3)
    assert rough["predicted_carbon"] is None
    assert torrefaction.predict({"ash": 30}, **conditions | {"fuel_type": "sewage sludge"})["status"] == "error"
