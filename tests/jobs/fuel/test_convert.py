import pytest

from biocalor import fuel

BURNING = ("oxygen_demand_kg", "air_kg", "air_m3", "dry_flue_gas_m3", "water_vapour_m3", "co2_kg")


def test_combustion_of_the_reference_fuels(wood, straw):
    row = fuel.convert({**wood, "hhv": 20})
    assert [row[name] for name in BURNING] == pytest.approx([1.385, 5.982, 4.629, 4.594, 0.678, 1.832], abs=0.001)
    assert (row["co2_in_dry_gas_percent"], row["co2_g_per_mj"]) == pytest.approx((20.31, 98.1), abs=0.03)
    assert fuel.convert({**straw, "hhv": 18.2, "moisture": 40})["co2_g_per_mj"] == pytest.approx(108.8, abs=0.05)
    assert fuel.convert(wood, air_ratio=1.5)["dry_flue_gas_m3"] == pytest.approx(4.594 + 4.629 / 2, abs=0.002)


def test_units_bases_and_ratios(wood):
    measured = {**wood, "hhv": 20, "moisture": 40}
    assert fuel.convert(measured, unit="btu/lb")["hhv_dry_btu_per_lb"] == pytest.approx(8598.5, abs=0.1)
    assert fuel.convert(measured, to="daf")["hhv_daf"] == pytest.approx(20.101, abs=0.001)
    row = fuel.convert(measured, to="ar")
    assert (row["hhv_ar"], row["lhv_ar"], row["carbon_ar"]) == pytest.approx((12, 10.225, 30), abs=0.001)
    assert (row["h_c"], row["h_c_atomic"], row["o_c_atomic"]) == pytest.approx((0.122, 1.4537, 0.6483), abs=1e-4)


def test_a_measured_net_value_gives_the_gross_one(wood):
    assert fuel.convert({**wood, "NCV ar": 10.2254, "moisture": 40})["hhv_dry"] == pytest.approx(20, abs=0.001)


def test_no_moisture_no_as_received_values(wood):
    row = fuel.convert(wood, to="ar")
    assert row["status"] == "error" and "moisture" in row["notes"]


def test_a_detection_limit_stays_one_on_every_basis():
    lots = [{"moisture": 40, "carbon dry": 50, "ash dry": 0.5, "S dry": cell} for cell in ("<0,01", "0,02")]
    converted = fuel.convert(lots, to="ar")
    assert converted["sulfur_ar"].to_list() == ["<0.006", "0.012"]
    again = fuel.grade(converted.select("moisture_ar", "sulfur_ar"), maximum={"S": 0.008})
    assert again["contract_sulfur_dry"].to_list() == ["undecided", "failed"]


@pytest.mark.parametrize("to", ["dry", "ar"])
def test_our_output_is_read_back_with_the_users_edit(to):
    lot = {
        "Moisture %": 8.0,
        "Ash % (dry)": 0.5,
        "C % (dry)": 50.6,
        "H % (dry)": 6.1,
        "N % (dry)": 0.12,
        "GCV dry": 20.3,
    }
    edited = {**fuel.convert(lot, to=to), "GCV dry": 19.0}
    assert fuel.grade(edited, scheme="enplus")["predicted_lhv_ar"] == pytest.approx(16.06, abs=0.005)
