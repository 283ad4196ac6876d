"""The physical rules hold for any feed and conditions, also after own runs that make no sense."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor.fuel.quantities import ELEMENTS
from biocalor.torrefaction.default.chemistry import Feed, product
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
    assert all(0 <= out[name] * left <= feed[name] + 1e-9 for name in (*ELEMENTS, "volatile_matter"))
    assert out["energy_yield"] == pytest.approx(out["mass_yield"] * out["hhv_dry"] / feed["hhv"])
    assert estimates["energy_yield"].high[0] <= 100
    assert estimates["mass_yield"].high[0] <= 100
    assert out["fuel_ratio"] == pytest.approx(out["fixed_carbon"] / out["volatile_matter"])
    assert (out["h_c"], out["o_c"]) == pytest.approx((out["hydrogen"] / out["carbon"], out["oxygen"] / out["carbon"]))
    assert all(low[0] <= value[0] <= high[0] for value, low, high in estimates.values())


@given(models(), feeds(), temperatures, times)
def test_yield_falls_smoothly_with_temperature_and_time(model, feed, temperature, time):
    for conditions in (
        {"temperature": np.arange(150.0, 350), "time": time},
        {"temperature": temperature, "time": np.geomspace(1, 1000, 200)},
    ):
        steps = np.diff(model.predict({**feed, **conditions})["mass_yield"].value)
        assert steps.max() <= 0
        assert np.abs(np.diff(steps)).max() < 0.1


@given(models(), feeds())
def test_a_very_mild_run_returns_the_feed(model, feed):
    estimates = model.predict({**feed, "temperature": 100, "time": 1})
    assert estimates["mass_yield"].value[0] > 99.7
    for name, value in feed.items():
        assert estimates[name.replace("hhv", "hhv_dry")].value[0] == pytest.approx(value, abs=0.5)


def test_equal_rates_leave_the_organic_matter_as_it_was():
    feed = {"carbon": 45, "hydrogen": 5.4, "nitrogen": 0.9, "sulfur": 0, "ash": 10, "volatile_matter": 72, "hhv": 18}
    feed = Feed.of({name: np.array([value], float) for name, value in {**feed, "temperature": 250}.items()})
    out = product(feed, np.array([0.5]), np.zeros((6, 1)))
    by_hand = {"mass_yield": 55, "ash": 1000 / 55, "carbon": 2250 / 55, "h_c": 0.12, "energy_yield": 100 * 0.5**0.5}
    by_hand["volatile_matter"] = 4500 / 55 * 0.8 * (0.4 + 0.6 * 0.5)
    assert {name: out[name][0] for name in by_hand} == pytest.approx(by_hand)
