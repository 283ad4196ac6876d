import polars as pl
import pytest

from biocalor import InputError, torrefaction


def test_a_chance_of_95_percent_puts_the_interval_s_end_on_the_limit(wood):
    row = torrefaction.design(wood, min_hhv=20.5, chance=95, time=60)
    cooler = torrefaction.predict(wood, temperature=row["temperature"] - 1, time=60)
    assert (row["time"], row["meets_specification"], row["status"]) == (60, True, "ok")
    assert cooler["predicted_hhv_dry_low"] < 20.5 <= row["predicted_hhv_dry_low"] + 1e-3


def test_the_answer_has_the_best_energy_yield_of_a_brute_search(wood):
    grid = pl.DataFrame([wood | {"temperature": t, "time": m} for t in range(200, 301) for m in (10, 30, 60, 180)])
    brute = torrefaction.predict(grid).filter(pl.col("predicted_o_c") <= 0.6)["predicted_energy_yield"].max()
    row = torrefaction.design(wood, max_o_c=0.6, chance=0.5)
    assert row["predicted_o_c"] <= 0.6
    assert row["predicted_energy_yield"] == pytest.approx(brute, abs=0.6)


def test_the_curve_trades_temperature_for_time_and_the_front_energy_for_heating_value(wood):
    result = torrefaction.design.run(wood, min_hhv=23, chance=50)
    curve, front = result.tables["Equally severe conditions"], result.tables["Trade-off front"]
    assert curve.height == len(result.frame["equally_severe"][0].split(";")) == 9
    assert (curve["temperature"].diff().drop_nulls() < 0).all()
    assert curve["predicted_hhv_dry"].to_list() == pytest.approx([23] * 9, abs=0.06)
    assert front["predicted_hhv_dry"].is_sorted()
    assert front["predicted_energy_yield"].is_sorted(descending=True)


def test_own_runs_let_the_same_chance_cost_less_energy(wood):
    expected = torrefaction.predict(wood, temperature=260, time=30)
    own = {"temperature": 260, "time": 30, "mass_yield": expected["predicted_mass_yield"]}
    own["product_hhv"] = expected["predicted_hhv_dry"]
    blind, informed = (torrefaction.design(wood, min_hhv=22, runs=runs) for runs in (None, own))
    assert informed["predicted_energy_yield"] > blind["predicted_energy_yield"] + 3


def test_two_limits_are_met_less_often_than_either(wood):
    surface = torrefaction.design.run(wood, min_hhv=22, min_yield=60).plans[0].surface
    assert (surface.chance <= surface.chances.min(0)).all()
    assert (surface.chance >= surface.chances.sum(0) - 1.001).all()
    assert (surface.chances.min(0) - surface.chance).max() > 0.05


def test_wet_feed_per_tonne_of_product(wood):
    row = torrefaction.design(wood | {"moisture_ar": 40}, min_hhv=21, basis="dry")
    assert row["wet_feed_per_product"] == pytest.approx(1 / 0.6 / (row["predicted_mass_yield"] / 100), abs=1e-3)
    assert torrefaction.design(wood, min_hhv=21)["wet_feed_per_product"] is None


@pytest.mark.parametrize(
    ("limits", "words", "temperatures"),
    [
        ({"min_hhv": 35}, "out of reach: gross heating value at least 35", (300, 300)),
        ({"min_yield": 99}, "out of reach: mass yield", (200, 200)),
        ({"min_hhv": 22, "min_yield": 75}, "not all at once", (210, 290)),
    ],
)
def test_what_cannot_be_met_is_said_with_the_nearest(wood, limits, words, temperatures):
    row = torrefaction.design(wood, **limits)
    assert (row["meets_specification"], row["status"]) == (False, "warning")
    assert words in row["notes"]
    assert temperatures[0] <= row["temperature"] <= temperatures[1]


def test_a_feed_that_lacks_what_a_limit_needs_is_an_error_and_keeps_its_place(wood):
    proximate = {name: wood[name] for name in ("ash", "volatile_matter", "hhv")}
    frame = torrefaction.design([proximate, wood], max_o_c=0.7)
    assert frame["status"].to_list() == ["error", "ok"]
    assert frame["temperature"].is_null().to_list() == [True, False]
    assert torrefaction.design(proximate, max_o_c=0.7)["notes"] == "A limit on O/C needs the feed's carbon."


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "at least one limit"),
        ({"min_hhv": 5000}, "MJ/kg"),
        ({"min_yield": 0.7}, "percent"),
        ({"min_hhv": 21, "chance": 100}, "chance="),
        ({"min_hhv": 21, "time": 0}, "time="),
        ({"min_fuel_ratio": 1, "max_fuel_ratio": 0.5}, "nothing could meet both"),
        ({"min_hhv": 21, "model": "forest"}, "is a forest"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(wood, options, words):
    with pytest.raises(InputError, match=words):
        torrefaction.design(wood, **options)
