import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor import fuel
from biocalor.errors import InputError
from biocalor.fuel.quantities import ANALYSES, ELEMENTS
from biocalor.fuel.reading import read_fuels
from biocalor.tables.files import File

ASTM = {"C": 60.08, "H": 5.44, "O": 25.01, "N": 0.88, "S": 0.73, "ash": 7.86, "moisture": 9.0}


def dry(source, names=ANALYSES, **options):
    fuels = read_fuels(source, **options)
    assert not fuels.notes.levels.any(), fuels.notes.columns()["notes"].to_list()
    return {name: fuels.dry[name][-1] for name in names}


def verdict(source, **options):
    return tuple(column[-1] for column in read_fuels(source, **options).notes.columns().values())


def times(values, factor, names=None):
    return {name: value * factor if names is None or name in names else value for name, value in values.items()}


def text(content):
    return File("lab.csv", content.encode())


def test_water_inside_hydrogen_and_oxygen():
    expected = {"carbon": 66.02, "hydrogen": 4.87, "oxygen": 18.70, "nitrogen": 0.97, "sulfur": 0.80, "ash": 8.64}
    assert dry(ASTM, expected, basis="ad") == pytest.approx(expected, abs=0.005)
    assert dry(ASTM, expected, water_in_elements=True) == pytest.approx(expected, abs=0.005)
    assert np.isnan(read_fuels(ASTM, basis="ad").moisture[0])


def test_air_dry_loss_gives_the_published_as_received_values():
    row = fuel.convert({**ASTM, "air_dry_loss": 22}, basis="ad", to="ar", include_water=True)
    expected = {"moisture": 29.02, "carbon": 46.8624, "hydrogen": 6.705, "oxygen": 39.046, "ash": 6.1308}
    assert {name: row[f"{name}_ar"] for name in expected} == pytest.approx(expected, abs=0.001)


def test_the_basis_is_told_from_the_sums(straw):
    assert dry({**straw, "moisture": 15}) == pytest.approx(straw)
    assert dry({**times(straw, 0.85), "moisture": 15}) == pytest.approx(straw)
    assert dry({**times(straw, 0.92), "moisture_ad": 8, "moisture_ar": 40}) == pytest.approx(straw)
    assert dry({**times(straw, 0.85, ANALYSES[:3]), "moisture": 15}) == pytest.approx(straw)
    assert dry(times(straw, 1 / 0.935, ANALYSES[1:])) == pytest.approx(straw)


def test_bases_mixed_between_columns_rows_and_groups_of_columns():
    expected = pytest.approx({"ash": 10, "carbon": 45})
    for content in (
        "M,Ash (ar),C (daf)\n20,8,50",
        "M,Ash,C\n%,% ar,% db\n20,8,45",
        "Basis,M,Ash,C\ndry,5,1,50\nas received,20,8,36",
        ",As received,,Dry basis,\nSample,M,Ash,C,H\nx,20,8,45,6",
        "All values as received\nSample,M,Ash,C\nx,20,8,36",
    ):
        assert dry(text(content), ["ash", "carbon"]) == expected


def test_two_readings_are_both_named_and_each_option_picks_one(straw):
    held = {**straw, "oxygen": straw["oxygen"] + straw["ash"]}
    status, note = verdict(held)
    assert status == "error" and "oxygen_holds_ash=True" in note and 'ultimate_basis="daf"' in note
    assert dry(held, oxygen_holds_ash=True) == pytest.approx(straw)
    assert dry(times(straw, 1 / 0.935, ELEMENTS), ultimate_basis="daf") == pytest.approx(straw)


def test_a_value_by_difference_is_no_evidence():
    row = {"C": 45, "H": 5.5, "N": 0.3, "ash": 2, "VM": 72, "moisture": 10}
    status, note = verdict(row)
    assert status == "error" and 'basis="dry"' in note and 'basis="ar"' in note
    assert dry(row, ["oxygen", "fixed_carbon"], basis="dry") == pytest.approx({"oxygen": 47.2, "fixed_carbon": 26})


def test_without_moisture_it_is_dry_and_says_so():
    assert any("Basis: dry (assumed" in message for message in read_fuels({"C": 50, "H": 6}).messages)


def test_fractions_are_announced(wood):
    assert dry(times(wood, 0.01)) == pytest.approx(wood)
    assert any("fractions" in message for message in read_fuels(times(wood, 0.01)).messages)
    assert read_fuels({**times(wood, 0.01), "moisture": 0.4}).moisture[0] == pytest.approx(40)


def test_moisture_in_doubtful_units_is_not_guessed(wood):
    rows = [{**wood, "moisture": value} for value in (0.08, 0.1, 0.45)]
    assert "fraction" in verdict(rows)[1]
    assert read_fuels(rows, columns={"moisture fraction": "moisture"}).moisture.tolist() == pytest.approx([8, 10, 45])


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("GCV (kcal/kg)", "4,777"),
        ("Btu/lb", 8598.5),
        ("HHV kWh/kg", 5.5556),
        ("hhv", 20000),
        ("hhv", 4776.9),
        ("hhv", "8,598"),
    ],
)
def test_energy_units(wood, header, cell):
    assert dry({**wood, header: cell}, ["hhv"])["hhv"] == pytest.approx(20, abs=0.002)


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"oxygen": 44.1}, "ok", ""),
        ({"oxygen": 45.18}, "warning", "102"),
        ({"oxygen": 47.18}, "error", "104"),
        ({"fixed_carbon": 10}, "error", "92.5"),
        ({"nitrogen": -1}, "error", "negative"),
        ({"sulfur": 200}, "error", "mg/kg"),
        ({"carbon": "fifty"}, "error", '"fifty"'),
        ({"moisture": 100}, "error", "moisture_per_dry_mass=True"),
    ],
)
def test_row_checks(wood, change, status, words):
    found, note = verdict([wood, wood, wood, {**wood, **change}])
    assert found == status and words in note


def test_columns_can_be_named_and_twins_must_be():
    twins = {"Carbon": 50, "C": 40, "X": 6}
    assert dry(twins, ["carbon", "hydrogen"], columns={"hydrogen": "x"}) == {"carbon": 50, "hydrogen": 6}
    with pytest.raises(InputError, match="columns="):
        read_fuels({"Kohlenstoff": 50, "C": 40})
    with pytest.raises(InputError, match="no column that holds a fuel quantity"):
        read_fuels({"colour": "red"})


def test_real_coals_are_read_as_received_with_water_inside(reference_data):
    fuels = read_fuels(reference_data / "hhv/coal_as_received.csv")
    assert fuels.dry["hydrogen"][1] == pytest.approx((5.9 - 0.1119 * 27.7) / 0.723)
    assert {"K0096", "K4979", "K5000"} <= set(fuels.names.filter(fuels.notes.failed))
    assert fuels.notes.failed.sum() < 20


@given(st.floats(0, 40), st.floats(44, 85), st.floats(1, 60), st.sampled_from(["ar", "ad", "daf"]), st.booleans())
def test_basis_round_trip(ash, carbon, moisture, basis, water):
    organic = {"carbon": carbon, "hydrogen": 5, "nitrogen": 1, "sulfur": 0.2, "oxygen": 93.8 - carbon, "hhv": 25}
    start = {**times(organic, 1 - ash / 100), "ash": ash}
    wet = {"moisture_ar": moisture, "moisture_ad": moisture / 3 + 1}
    water = water and basis != "daf"
    there = fuel.convert({**start, **wet}, basis="dry", to=basis, include_water=water)
    back = {name: there.get(f"{name}_{basis}", ash) for name in start}
    assert dry({**back, **wet}, start, basis=basis, water_in_elements=water) == pytest.approx(start, abs=1e-4)
