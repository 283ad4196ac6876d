import pytest

from biocalor import InputError, torrefaction
from biocalor.reports.page import sections

RUN = {"temperature": 280, "time": 30}


def balance(feed, **options):
    return torrefaction.balance(feed, **{"feed_rate": 3600, "moisture": 50} | options)


def test_a_measured_run_matches_a_hand_calculation(wood):
    """3,600 kg/h at 50% moisture is 0.5 kg/s each of dry feed and water."""
    feed = wood | RUN | {"mass_yield": 70}
    row, made = balance(feed | {"energy_yield": 90}, dryer_heat=3.0, losses=20), torrefaction.predict(feed)
    assert [row[f"{name}_kg_h"] for name in ("product", "water", "gas")] == [1260, 1800, 540]
    hydrogen_in_gas = 0.061 - 0.7 * made["predicted_hydrogen"] / 100
    gas = 500 * (0.1 * 20 - 21.22 * hydrogen_in_gas)
    heating = 0.5 * 260 * (0.1031 + 0.003867 * 423.15)
    assert (row["drying_kw"], row["heating_kw"]) == (1500, pytest.approx(heating, abs=0.01))
    assert row["gas_kw"] == pytest.approx(gas, abs=10)  # oxygen's share of the net value is left out here
    assert row["external_heat_kw"] == pytest.approx((1500 + heating) / 0.8 - row["gas_kw"], abs=0.02)
    assert row["gas_kw_low"] == row["gas_kw"] == row["gas_kw_high"]


def test_the_usual_split_leaves_a_third_of_the_heating_value_in_the_gas(wood):
    """70% of the mass and 90% of the energy stay (Tumuluru et al. 2011), so the gas has 6.7 MJ/kg gross."""
    row = balance(wood | RUN | {"mass_yield": 70, "product_hhv": 20 * 0.9 / 0.7})
    assert 3.6 * row["gas_gross_kw"] / row["gas_kg_h"] == pytest.approx(6.67, abs=0.01)


def test_predicted_yields_hold_the_published_splits(wood):
    """Wood chips in a pilot plant for 10 min left 94% solid at 280 °C and 82% at 320 °C (Gibier et al. 2022).

    Chips react more slowly than the model's powders, so the first run serves as an own run.
    """
    own = {"temperature": 280, "time": 10, "mass_yield": 94}
    row = balance(wood | {"temperature": 320, "time": 10}, runs=own)
    assert row["product_kg_h_low"] < 0.82 * 1800 < row["product_kg_h_high"]
    assert row["product_kg_h"] == pytest.approx(0.82 * 1800, rel=0.05)


def test_at_the_self_sufficient_moisture_no_outside_heat_is_needed(straw):
    row = balance(straw | RUN)
    assert row["external_heat_kw_low"] < row["external_heat_kw"] < row["external_heat_kw_high"]
    assert row["feed_kw"] == pytest.approx(row["product_kw"] + row["gas_kw"], abs=0.02)
    assert balance(straw | RUN, moisture=row["self_sufficient_moisture"])["external_heat_kw"] == pytest.approx(0, abs=1)


def test_a_row_may_hold_its_own_rates(wood):
    rates = {"Feed rate (t/h)": 2, "moisture_ar": 40, "product_kg_h": 1000, "product_moisture": 4}
    row = torrefaction.balance(wood | RUN | rates, basis="dry")
    assert (row["product_kg_h"], row["water_kg_h"], row["gas_kg_h"]) == (960, 800, 240)


def test_the_sankey_diagrams_balance_at_every_node(wood):
    table = [wood | RUN, wood | RUN | {"temperature": 340}, wood | RUN | {"mass_yield": 90, "energy_yield": 100}]
    parts = sections(torrefaction.balance.run(table, feed_rate=1000, moisture=30))
    diagrams = [figure["data"][0]["link"] for part in parts for figure in part.figures]
    assert len(diagrams) == 6
    for link in diagrams:
        for node in set(link["source"]) & set(link["target"]):
            into, out = (
                sum(x for x, at in zip(link["value"], link[end], strict=True) if at == node)
                for end in ("target", "source")
            )
            assert into == pytest.approx(out, abs=0.05)


def test_a_feed_without_moisture_is_an_error_and_the_others_are_answered(wood):
    frame = torrefaction.balance([wood | RUN, wood | RUN | {"moisture_ar": 30}], feed_rate=100, basis="dry")
    assert frame["status"].to_list() == ["error", "ok"]
    assert frame["water_kg_h"].to_list() == [None, 30]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"feed_rate": None}, "feed_rate="),
        ({"feed_rate": -5}, "feed_rate= must be"),
        ({"losses": 100}, "losses="),
        ({"dryer_heat": 3600}, "dryer_heat="),
        ({"model": "forest"}, "is a forest"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(wood, options, words):
    with pytest.raises(InputError, match=words):
        balance(wood | RUN, **options)
