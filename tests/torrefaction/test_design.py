import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from biocalor import InputError, hhv, torrefaction
from biocalor.torrefaction.mixed_model import Limit
from biocalor.torrefaction.quantities import OUTPUTS
from biocalor.torrefaction.search import Search


def test_a_chance_of_95_percent_puts_the_interval_s_end_on_the_limit(wood):
    row = torrefaction.design(wood, min_hhv=20.5, chance=95, time=60)
    cooler = torrefaction.predict(wood, temperature=row["temperature"] - 1, time=60)
    assert (row["time"], row["meets_specification"], row["status"]) == (60, True, "ok")
    assert cooler["predicted_hhv_dry_low"] < 20.5 <= row["predicted_hhv_dry_low"] + 1e-3


def test_the_answer_just_meets_the_limit_and_its_range_is_where_the_interval_s_ends_do(wood):
    row = torrefaction.design(wood, min_hhv=22)
    at = [row[name] for name in ("temperature", "temperature_low", "temperature_high")]
    made = torrefaction.predict([wood | {"temperature": x, "time": 30} for x in at])
    assert 22 <= row["predicted_hhv_dry"] == made["predicted_hhv_dry"][0] < 22.04
    assert [made["predicted_hhv_dry_high"][1], made["predicted_hhv_dry_low"][2]] == pytest.approx([22, 22], abs=0.15)
    assert at[1] < row["trial_temperature"] < at[2]


def test_the_cautious_setting_is_the_answer_with_a_chance(wood):
    best, sure = (torrefaction.design(wood, min_hhv=22, chance=chance) for chance in (None, 90))
    assert best["cautious_temperature"] == sure["temperature"] > best["temperature"]
    assert best["cautious_yield_cost"] == pytest.approx(
        best["predicted_mass_yield"] - sure["predicted_mass_yield"], abs=0.01
    )
    assert 90 <= sure["chance"] < 91


def test_the_answer_lies_between_the_own_runs_that_bracket_it(wood):
    runs = [
        {"temperature": 260, "time": 40, "product_hhv": 21.6},
        {"temperature": 280, "time": 40, "product_hhv": 22.9},
    ]
    row = torrefaction.design(wood, min_hhv=22, runs=runs)
    assert (row["temperature"], row["time"]) == (pytest.approx(266.5, abs=2), 40)
    assert 235 < row["temperature_low"] < row["temperature"] < row["temperature_high"] < 282


def test_the_trial_run_narrows_the_range_more_than_one_at_either_end(wood):
    def range_after(temperature):
        run = {"temperature": temperature, "time": 30}
        run["product_hhv"] = torrefaction.predict(wood | run)["predicted_hhv_dry"]
        row = torrefaction.design(wood, min_hhv=23, runs=run)
        return row["temperature_high"] - row["temperature_low"]

    row = torrefaction.design(wood, min_hhv=23)
    assert range_after(row["trial_temperature"]) < min(
        map(range_after, (row["temperature_low"], row["temperature_high"]))
    )


def test_a_feed_that_meets_the_specification_is_not_roasted(wood):
    row = torrefaction.design(wood, min_hhv=20)
    assert (row["temperature"], row["meets_specification"], row["predicted_mass_yield"]) == (None, True, 100)
    assert (row["predicted_hhv_dry"], row["chance"], row["status"]) == (20, 100, "ok")
    assert "no roasting" in row["notes"]


def test_an_estimated_feed_value_may_need_roasting_only_to_be_sure(wood):
    del wood["hhv"]
    limit = hhv.predict(wood)["predicted_hhv_dry"] - 0.1
    row = torrefaction.design(wood, min_hhv=limit)
    assert (row["temperature"], 50 < row["chance"] < 90) == (None, True)
    assert torrefaction.design(wood, min_hhv=limit, chance=90)["temperature"] == row["cautious_temperature"] > 200


def test_the_row_s_time_is_kept_unless_only_another_will_do(wood):
    usual, hard = (torrefaction.design(wood | {"time": 12}, min_hhv=limit) for limit in (22, 27.6))
    assert usual["time"] == 12
    assert (hard["time"] > 12, hard["meets_specification"], "another time" in hard["notes"]) == (True, True, True)
    assert not torrefaction.design(wood, min_hhv=27.6, time=12)["meets_specification"]


def test_a_least_yield_alone_gives_the_hardest_roast_that_keeps_it(wood):
    row = torrefaction.design(wood, min_yield=70)
    assert 70 <= row["predicted_mass_yield"] < 70.4
    assert row["cautious_temperature"] < row["temperature"]


def test_the_curve_trades_temperature_for_time_and_the_front_energy_for_heating_value(wood):
    result = torrefaction.design.run(wood, min_hhv=23)
    curve, front = result.tables["Equally severe conditions"], result.tables["Trade-off front"]
    assert curve.height == len(result.frame["equally_severe"][0].split(";")) == 9
    assert (curve["temperature"].diff().drop_nulls() < 0).all()
    assert curve["predicted_hhv_dry"].to_list() == pytest.approx([23] * 9, abs=0.06)
    assert front["predicted_hhv_dry"].is_sorted()
    assert front["predicted_energy_yield"].is_sorted(descending=True)


def test_own_runs_let_the_same_chance_cost_less_yield(wood):
    expected = torrefaction.predict(wood, temperature=260, time=30)
    own = {"temperature": 260, "time": 30, "product_hhv": expected["predicted_hhv_dry"]}
    blind, informed = (torrefaction.design(wood, min_hhv=22, runs=runs) for runs in (None, own))
    assert informed["cautious_yield_cost"] < blind["cautious_yield_cost"] - 3


def test_the_joint_chance_is_the_gaussian_copula_s():
    model = torrefaction.severity_model()
    r = model.error_correlations[OUTPUTS.index("hhv_dry"), OUTPUTS.index("mass_yield")]
    search = Search(model, [Limit("hhv_dry", 22, True), Limit("mass_yield", 60, True)])
    expected = multivariate_normal([0, 0], [[1, r], [r, 1]]).cdf(norm.ppf([0.7, 0.8]))
    assert search.together(np.array([[0.7], [0.8]]))[0] == pytest.approx(expected, abs=0.015)


def test_wet_feed_per_tonne_of_product(wood):
    row = torrefaction.design(wood | {"moisture_ar": 40}, min_hhv=21, basis="dry")
    assert row["wet_feed_per_product"] == pytest.approx(1 / 0.6 / (row["predicted_mass_yield"] / 100), abs=1e-3)
    assert torrefaction.design(wood, min_hhv=21)["wet_feed_per_product"] is None


@pytest.mark.parametrize(
    ("limits", "words", "temperatures"),
    [
        ({"min_hhv": 35}, "out of reach: gross value at least 35", (350, 350)),
        ({"min_yield": 99.5}, "out of reach: mass yield", (200, 200)),
        ({"min_hhv": 23, "min_yield": 85}, "not all at once", (210, 290)),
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
