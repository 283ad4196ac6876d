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
    with pytest.raises(InputError, match="Row 2"):
        fuel.blend([{**feed, "share": 50} for feed in feeds])
