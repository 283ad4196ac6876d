import numpy as np
import polars as pl
import pytest

from biocalor import InputError, fuel, torrefaction


@pytest.fixture
def feeds(wood, straw):
    return [
        {"sample": "wood", **wood, "hhv": 20, "moisture": 40, "price": 100, "stock": 900},
        {"sample": "straw", **straw, "hhv": 18.2, "moisture": 10, "price": 60, "stock": 200},
    ]


def test_a_given_mix_by_hand(feeds):
    blend = fuel.blend(feeds, shares={"Wood": 1, "straw": 1}, maximum={"ash": 4}).row(-1, named=True)
    assert blend["moisture_ar"] == 25
    assert blend["ash_dry"] == pytest.approx((0.6 * 0.5 + 0.9 * 6.5) / 1.5)
    assert blend["predicted_lhv_ar"] == pytest.approx((10.225 + 15.017) / 2, abs=0.001)
    assert blend["cost_per_gj"] == pytest.approx(80 / 12.621, abs=0.001)
    assert blend["status"] == "warning" and "Failed: ash" in blend["notes"]


def test_the_cheapest_mix_by_hand(feeds):
    # At 2.5% ash, 0.6 w (2.5 - 0.5) = 0.9 s (6.5 - 2.5), so w = 3 s.
    assert fuel.blend(feeds, maximum={"ash": 2.5})["share"].to_list() == [75, 25, 100]
    assert fuel.blend(feeds, maximum={"ash": 2.5}, tonnes=1000)["tonnes"].to_list() == [800, 200, 1000]


def test_cheapest_per_tonne_and_per_gj_can_differ(feeds):
    feeds[1]["price"] = 120
    assert fuel.blend(feeds)["share"].to_list() == [100, 0, 100]
    assert fuel.blend(feeds, per="gj")["share"].to_list() == [0, 100, 100]


def test_a_predicted_limit_keeps_a_margin(feeds):
    feeds = [{**feed, "hhv": None, "price": feed["stock"] ** -1} for feed in feeds]
    bare, safe = (fuel.blend(feeds, minimum={"lhv": 12}, chance=chance).row(-1, named=True) for chance in (0.5, 0.9))
    assert bare["predicted_lhv_ar"] == pytest.approx(12)
    half_width = safe["predicted_lhv_ar"] - safe["predicted_lhv_ar_low"]
    assert safe["predicted_lhv_ar"] == pytest.approx(12 + half_width * 1.2816 / 1.6449, abs=0.001)
    assert safe["status"] == "ok"


def test_a_detection_limit_counts_in_full(feeds):
    feeds[0]["chlorine"], feeds[1]["chlorine"] = "<0.02", 0.1
    assert fuel.blend(feeds, maximum={"Cl": 0.068})["share"].to_list() == [50, 50, 100]


def test_a_feeds_price_is_carried_over_to_its_torrefied_product(feeds):
    product = torrefaction.predict([{**feeds[0], "mass_yield": 80}], temperature=270, time=30)
    assert fuel.blend(product, moisture=4)["cost_per_tonne"][0] == pytest.approx(100 / (0.6 * 0.8 / 0.96))


def test_conflicting_limits_are_named(feeds):
    with pytest.raises(InputError) as refusal:
        fuel.blend(feeds, maximum={"ash": 2, "moisture": 20, "nitrogen": 5})
    assert "ash" in str(refusal.value) and "moisture" in str(refusal.value) and "nitrogen" not in str(refusal.value)
    with pytest.raises(InputError, match="2,000 t from the stock"):
        fuel.blend(feeds, tonnes=2000)


def test_a_bad_feed_is_left_out_of_a_search_but_spoils_a_given_mix(feeds):
    feeds[1]["carbon"] = "?!"
    assert fuel.blend(feeds)["status"].to_list() == ["ok", "error", "ok"]
    with pytest.raises(InputError, match=r"No mix.*Not counted: Row 2"):
        fuel.blend(feeds, maximum={"moisture": 20})
    with pytest.raises(InputError, match="Row 2"):
        fuel.blend([{**feed, "share": 50} for feed in feeds])


def offers(**columns):
    """Chips at 35% moisture and pellets at 7%, with a column for each of ``columns``."""
    table = {"sample": ["chips", "pellets"], "moisture": [35, 7], "ash dry": [1.5, 0.5], "NCV ar (MJ/kg)": [11.4, 17.5]}
    return {**table, "Bulk density (kg/m3)": [250, 650], **columns}


@pytest.mark.parametrize(
    ("header", "per_tonne"),
    [
        ("Price", 30),
        ("Preis €/t atro", 30 * 0.65),
        ("Price (EUR/m3)", 30 * 4),
        ("Price ($/MMBtu)", 30 * 11.4 / 1.055056),
        ("Pris kr/MWh", 30 * 11.4 / 3.6),
        ("Cost, ct/kWh", 0.3 * 11.4 / 0.0036),
        ("Delivered price USD per short ton", 30 / 0.907185),
        ("Tonne price", 30),
    ],
)
def test_units_of_price(header, per_tonne):
    assert fuel.blend(offers(**{header: [30, 1e5]}))["cost_per_tonne"][0] == pytest.approx(per_tonne, abs=1e-3)


def test_what_is_not_understood_is_refused_and_can_be_corrected():
    for header, message in [("Price EUR/fm", '"fm"'), ("Price $/ton", "metric or short"), ("Stock price", '"price"')]:
        with pytest.raises(InputError, match=message):
            fuel.blend(offers(**{header: [30, 65]}))
    with pytest.raises(InputError, match="bulk density"):
        fuel.blend(offers(**{"Price (EUR/m3)": [30, 65]}), columns={"bulk_density": ""})
    for columns in ({"price": "Tariff (EUR/GJ)"}, {"price per GJ": "Tariff (EUR/GJ)"}):
        assert fuel.blend(offers(**{"Tariff (EUR/GJ)": [5, 9]}), columns=columns)["cost_per_gj"][-1] == 5


@pytest.mark.parametrize("header", ["Tonnes available", "Available (t)", "Lagerbestand", "stock"])
def test_a_stock_is_no_share(header):
    mix = fuel.blend(offers(price=[60, 200], **{header: [400, 1600]}), tonnes=1000, maximum={"ash": 2})
    assert (mix["tonnes"].to_list(), mix["cost_per_tonne"][-1]) == ([400, 600, 1000], 144)


def test_tonnes_beside_a_price_may_be_the_mix_or_the_stock():
    table = offers(price=[60, 200], Tonnes=[400, 1600])
    assert fuel.blend(table)["share"].to_list() == [20, 80, 100]
    with pytest.raises(InputError, match="the mix or the stock"):
        fuel.blend(table, tonnes=1000)
    assert fuel.blend(table, tonnes=1000, columns={"stock": "Tonnes"})["share"][0] == 40


@pytest.mark.parametrize(
    ("header", "chips", "pellets"),
    [("Share (% of energy)", 1 / 11.4, 1 / 17.5), ("Share, vol %", 250, 650), ("Share (% dry)", 1 / 0.65, 1 / 0.93)],
)
def test_shares_of_heat_volume_and_dry_mass(header, chips, pellets):
    assert fuel.blend(offers(**{header: [50, 50]}))["share"][0] == pytest.approx(
        100 * chips / (chips + pellets), abs=1e-3
    )


def test_least_and_most_shares():
    assert fuel.blend(offers(price=[60, 200]), min_share={"pellets": 25})["share"].to_list() == [75, 25, 100]
    result = fuel.blend.run(offers(price=[60, 200], **{"Max share (%)": [70, None]}))
    assert result.frame["share"][0] == 70 and result.tables["limits"]["shadow_price"][0] == pytest.approx(1.4)
    by_heat = fuel.blend(offers(price=[60, 200], **{"Max share (% of heat)": [50, None]}))
    assert by_heat["share"][0] == pytest.approx(100 * 17.5 / (17.5 + 11.4), abs=1e-3)
    with pytest.raises(InputError, match=r"ash.*the least shares"):
        fuel.blend(offers(price=[60, 200]), min_share={"chips": 90}, maximum={"ash": 1})
    assert fuel.blend(offers(share=[80, 20]), max_share={"chips": 70})["status"][0] == "warning"


def test_each_column_mixes_in_its_own_way():
    table = offers(share=[1, 1], **{"Sand %": [2, 0], "K (mg/kg dry)": [900, 300], "K2O": [20, 10], "DU": [90, 99]})
    mix = fuel.blend(table, maximum={"Sand": 5, "K": 1000, "K2O": 50, "bulk density": 700}).row(-1, named=True)
    assert mix["blend_Sand %"] == 1
    assert mix["blend_K (mg/kg dry)"] == pytest.approx((0.65 * 900 + 0.93 * 300) / 1.58)
    assert mix["blend_K2O"] == pytest.approx((0.975 * 20 + 0.465 * 10) / 1.44, abs=1e-4)
    assert mix["bulk_density"] == pytest.approx(2 / (1 / 250 + 1 / 650))
    for name in ("durability", "Ash flow temperature"):
        with pytest.raises(InputError, match="does not mix linearly"):
            fuel.blend(table, minimum={name: 95})


def test_shadow_and_entry_prices_by_hand(feeds):
    # With a limit of b% ash, straw's share is s = 0.6 (b - 0.5) / (5.55 - 0.3 b), and a tonne costs 100 - 40 s.
    # At b = 2.5, ds/db = 3.24 / 4.8². A tonne of wood leaves 1.2 of room for ash and one of straw takes 3.6, so room is
    # worth 40 / 4.8; husks take 0.9 (4.5 - 2.5) = 1.8, and are worth 100 - 3.0 * 40 / 4.8 = 75.
    husks = {"sample": "husks", "ash": 4.5, "hhv": 19, "moisture": 10, "price": 80}
    result = fuel.blend.run([*feeds, husks], maximum={"ash": 2.5, "moisture": 50})
    ash, moisture = result.tables["limits"].rows(named=True)
    assert (ash["binds"], ash["shadow_price"], ash["saving_without"]) == (True, pytest.approx(40 * 3.24 / 4.8**2), 30)
    assert (moisture["binds"], moisture["shadow_price"]) == (False, 0)
    assert result.frame["entry_price"].to_list() == [None, None, 75, None]
    stock = fuel.blend.run(feeds, tonnes=1000).tables["limits"].row(0, named=True)
    assert (stock["limit"], stock["shadow_price"]) == ("stock of straw: 200 t", 40)


@pytest.mark.parametrize(("per", "cost"), [("tonne", "cost_per_tonne"), ("gj", "cost_per_gj")])
@pytest.mark.parametrize("seed", range(4))
def test_prices_agree_with_solving_again(per, cost, seed):
    draw = np.random.default_rng(seed).uniform
    table = {"moisture": draw(8, 45, 8), "ash dry": np.linspace(0.5, 6, 8), "hhv dry": draw(18, 21, 8)}
    table |= {"Price per MWh": 45 - 4 * table["ash dry"] + draw(0, 8, 8), "stock": np.full(8, 250.0)}

    def plan(ash=2.5, **changes):
        return fuel.blend.run(pl.DataFrame({**table, **changes}), maximum={"ash": ash}, tonnes=1000, per=per)

    found = plan()
    saved = (found.frame[cost][-1] - plan(2.51).frame[cost][-1]) / 0.01
    assert found.tables["limits"]["shadow_price"][0] == pytest.approx(saved, abs=0.02, rel=0.01)
    for feed, entry in enumerate(found.frame["entry_price"][:-1]):
        for step in (-0.01, 0.01) if entry is not None else ():
            prices = np.where(np.arange(8) == feed, entry + step, table["Price per MWh"])
            assert (plan(**{"Price per MWh": prices}).frame["share"][feed] > 0) == (step < 0)


def test_prices_where_the_stocks_make_just_the_amount():
    table = {"moisture": [10] * 3, "ash dry": [1] * 3, "price": [50, 70, 100], "stock": [400, 600, 500]}
    result = fuel.blend.run(table, tonnes=1000)
    assert result.frame["entry_price"][2] == 70 and result.tables["limits"]["shadow_price"].to_list() == [20]


def test_an_earlier_blend_does_not_outvote_an_edit():
    first = fuel.blend(offers(Mix=[50, 50]), maximum={"bulk density": 700})
    edited = first.with_columns(pl.Series("Mix", [25, 75, None]), pl.Series("Bulk density (kg/m3)", [500, 500, None]))
    again = fuel.blend(edited, maximum={"bulk density": 700})
    assert (again["share"].to_list(), again["bulk_density"][-1]) == ([25, 75, 100], 500)
    dearer = fuel.blend(offers(price=[60, 200]), tonnes=10).with_columns(price=pl.Series([300, 200, None]))
    with pytest.raises(InputError, match="earlier blend"):
        fuel.blend(dearer, tonnes=10)
    assert fuel.blend(dearer, tonnes=10, columns={"share": ""})["share"].to_list() == [0, 100, 100]
