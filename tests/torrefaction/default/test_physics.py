"""The physical rules hold for any feed and conditions, also after own runs that make no sense."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor.fuel.quantities import ELEMENTS
from biocalor.hhv.catalogue import catalogue
from biocalor.torrefaction.default.chemistry import CONSTANTS, LATENTS, product
from biocalor.torrefaction.feed import Feed
from biocalor.torrefaction.models import open_model

DEFAULT = open_model(None)[0]


@st.composite
def feeds(draw):
    ash, carbon, hydrogen, nitrogen, sulfur, volatiles, hhv = (
        draw(st.floats(*ends)) for ends in [(0, 50), (35, 65), (3, 10), (0, 8), (0, 2), (50, 98), (14, 28)]
    )
    organic = {"carbon": carbon, "hydrogen": hydrogen, "nitrogen": nitrogen, "sulfur": sulfur}
    organic |= {"oxygen": 100 - sum(organic.values()), "volatile_matter": volatiles, "fixed_carbon": 100 - volatiles}
    return {name: value * (1 - ash / 100) for name, value in {**organic, "hhv": hhv}.items()} | {"ash": ash}


temperatures, times = st.floats(20, 400), st.floats(0.1, 2000)


@st.composite
def models(draw):
    if draw(st.booleans()):
        return DEFAULT
    ends = {"temperature": (200, 300), "time": (10, 120), "mass_yield": (55, 100), "product_hhv": (12, 32)}
    ends |= {"product_nitrogen": (0, 5), "product_volatile_matter": (20, 95)}
    runs = {name: np.array([draw(st.floats(*span)) for _ in range(2)]) for name, span in ends.items()}
    return DEFAULT.with_runs({name: np.full(2, value) for name, value in draw(feeds()).items()} | runs)


@given(models(), feeds(), temperatures, times, st.none() | st.floats(51, 100))
def test_the_balances_hold(model, feed, temperature, time, mass_yield):
    estimates = model.predict({**feed, "temperature": temperature, "time": time, "mass_yield": mass_yield})
    out = {name: estimate.value[0] for name, estimate in estimates.items()}
    left = out["mass_yield"] / 100
    assert sum(out[name] for name in ELEMENTS) + out["ash"] == pytest.approx(100)
    assert out["volatile_matter"] + out["fixed_carbon"] + out["ash"] == pytest.approx(100)
    assert out["ash"] * left == pytest.approx(feed["ash"], abs=1e-9)
    conserved = ("carbon", "hydrogen", "oxygen") if model.plant else ELEMENTS
    assert all(0 <= out[name] * left <= feed[name] + 1e-9 for name in (*conserved, "volatile_matter"))
    assert out["energy_yield"] == pytest.approx(out["mass_yield"] * out["hhv_dry"] / feed["hhv"])
    assert estimates["energy_yield"].high[0] <= 100 + 1e-9
    assert estimates["mass_yield"].high[0] <= 100
    assert out["fuel_ratio"] == pytest.approx(out["fixed_carbon"] / out["volatile_matter"])
    assert (out["h_c"], out["o_c"]) == pytest.approx((out["hydrogen"] / out["carbon"], out["oxygen"] / out["carbon"]))
    assert all(-1e-9 <= low[0] <= value[0] <= high[0] for value, low, high in estimates.values())


@given(models(), feeds(), temperatures, times)
def test_yield_falls_smoothly_with_temperature_and_time(model, feed, temperature, time):
    for conditions in (
        {"temperature": np.arange(150.0, 350), "time": time},
        {"temperature": temperature, "time": np.geomspace(1, 1000, 200)},
    ):
        steps = np.diff(model.predict({**feed, **conditions})["mass_yield"].value)
        assert steps.max() <= 1e-4
        assert np.abs(np.diff(steps)).max() < 0.3


@given(models(), feeds())
def test_a_very_mild_run_returns_the_feed(model, feed):
    estimates = model.predict({**feed, "temperature": 100, "time": 1})
    assert estimates["mass_yield"].value[0] > 99.7
    for name, value in feed.items():
        assert estimates[name.replace("hhv", "hhv_dry")].value[0] == pytest.approx(value, abs=0.5)


@given(feeds(), st.floats(20, 350), times)
def test_without_own_runs_no_interval_crosses_the_feed(feed, temperature, time):
    out = DEFAULT.predict({**feed, "temperature": temperature, "time": time})
    assert (
        out["hhv_dry"].low[0]
        >= feed["hhv"] * (1 - feed["ash"] / out["mass_yield"].low[0]) / (1 - feed["ash"] / 100) - 1e-3
    )
    assert out["o_c"].high[0] <= feed["oxygen"] / feed["carbon"] + 1e-9
    assert out["volatile_matter"].high[0] <= feed["volatile_matter"] + 1e-9
    assert out["ash"].low[0] >= feed["ash"] - 1e-9


def test_intervals_vanish_toward_the_feed_and_lean_away_from_it(wood):
    value, low, high = DEFAULT.predict({**wood, "temperature": [120, 160, 200, 260], "time": 30})["hhv_dry"]
    assert (np.diff(high - low) > 0).all()
    assert high[0] - low[0] < 0.02
    assert (low > 19.95).all()
    assert (high - value > 2 * (value - low))[2:].all()


@given(feeds(), st.floats(200, 350))
def test_the_heating_value_gains_what_channiwala_and_parikh_find_in_the_elements(feed, temperature):
    def formula(fuel):
        return catalogue()["channiwala_parikh"].raw({x: np.atleast_1d(fuel[x]) for x in (*ELEMENTS, "ash")})[0][0]

    out = {
        name: x.value[0]
        for name, x in DEFAULT.predict(feed | {"hhv": formula(feed), "temperature": temperature, "time": 30}).items()
    }
    if out["energy_yield"] < 99.99:
        assert out["hhv_dry"] == pytest.approx(
            formula(out), abs=0.01 + 0.0211 * (out["ash"] - feed["ash"]) / (1 - feed["ash"] / 100)
        )


def test_the_equations_by_hand():
    """With all constants zero, half of logistic(1) is lost, and the decay is 0.4549."""
    runs = {"carbon": 45, "hydrogen": 5.4, "nitrogen": 0, "sulfur": 0, "ash": 10, "volatile_matter": 72, "hhv": 18}
    runs = {name: np.array([value], float) for name, value in {**runs, "temperature": 300, "time": 30}.items()}
    out = product(dict.fromkeys(CONSTANTS, 0.0), Feed.of(runs), runs, np.zeros((len(LATENTS), 1)))
    by_hand = {"mass_yield": 67.10, "ash": 14.90, "o_c": 0.88 * 0.6345, "h_c": 0.12 * 0.7226, "carbon": 51.73}
    by_hand["volatile_matter"] = 85.10 * 0.8 * 0.8017
    assert {name: out[name][0] for name in by_hand} == pytest.approx(by_hand, rel=1e-3)
