import csv
import re

import polars as pl
import pytest

from biocalor import InputError, fuel, hhv, torrefaction
from biocalor.reports.page import render, sections
from biocalor.tables.files import File
from biocalor.trade.schemes import choose_limits

DT = "Ash deformation temperature (°C)"


@pytest.fixture
def pellets(wood):
    return {**wood, "hhv": 20, "moisture": 8, "chlorine": 0.01}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "A1"),
        ({"moisture": 10}, "A1"),
        ({"moisture": 10.1}, "none"),
        ({"chlorine": 0.03}, "B"),
        ({"chlorine": 0.08}, "I3"),
    ],
)
def test_wood_classes(pellets, change, expected):
    assert fuel.grade({**pellets, **change}, origin="wood")["class"] == expected


def test_net_is_not_mistaken_for_gross(straw):
    row = fuel.grade({**straw, "hhv": 18.2, "moisture": 15}, minimum={"lhv": 14.5})
    assert row["predicted_lhv_ar"] == pytest.approx(14.047, abs=0.001)
    assert (row["contract_lhv_ar"], row["class"]) == ("failed", "none")


def test_detection_limits():
    table = File("lab.csv", b"id;C;H;N;S;Cl;Ash\nw1;50,0;6,1;0,2;<0,02;<0,05;0,5")
    row = fuel.grade(table, scheme="ENplus").row(0, named=True)
    assert (row["A1_sulfur_dry"], row["A1_chlorine_dry"], row["A1_moisture"]) == ("passed", "undecided", "not checked")
    assert (row["class"], row["best_possible_class"]) == (None, "A1")
    assert "chlorine <0.05% (at most 0.02)" in row["reason"]


def test_a_prediction_that_straddles_a_limit_is_undecided(wood):
    verdicts = [
        fuel.grade({**wood, "moisture": 10}, minimum={"lhv": least})["contract_lhv_ar"] for least in (14, 16.5, 19)
    ]
    assert verdicts == ["passed", "undecided", "failed"]


def test_straw_is_never_graded_as_wood(pellets):
    with pytest.raises(InputError, match="origin="):
        fuel.grade(pellets)
    with pytest.raises(InputError, match="not for straw"):
        fuel.grade(pellets, scheme="enplus", origin="straw")
    with pytest.raises(InputError, match="No scheme is for torrefied"):
        fuel.grade(pellets, origin="torrefied wood")
    for told in (
        {"fuel_type": "wheat straw", "ash": 1.5, "oxygen": None, "fixed_carbon": None},
        {"origin": "non-woody"},
    ):
        row = fuel.grade({**pellets, **told}, scheme="enplus", basis="dry")
        assert row["class"] == "none" and "non-woody" in row["reason"]
    assert fuel.grade({"sample": "Shell Energy lot 4", **pellets}, scheme="enplus")["class"] == "A1"
    assert fuel.grade({"sample": "Almond shells", "origin": "wood", **pellets}, scheme="enplus")["class"] == "A1"


def test_an_unconfirmed_limit_fails_nothing_and_passes_nothing_unmarked(straw):
    lot = {**straw, "hhv": 18.2, "moisture": 9, "chlorine": 0.2}
    result = fuel.grade.run([lot, {**lot, "moisture": 30}], origin="straw")
    within, wet = result.frame.rows(named=True)
    assert (within["class"], within["B_ash_dry"], within["status"]) == ("B", "passed (unconfirmed)", "warning")
    assert (wet["class"], wet["B_moisture"]) == (None, "undecided")
    assert "unconfirmed" in within["reason"] and "unconfirmed" in wet["reason"]
    assert "no certification" in " ".join(result.messages)


def test_a_contracts_table(pellets):
    contract = File("contract.csv", b"Quantity;Min;Max\nNCV kWh/kg;4,8;\nCl mg/kg;;150\n")
    row = fuel.grade(pellets, limits=contract)
    assert (row["contract_lhv_ar"], row["contract_chlorine_dry"]) == ("failed", "passed")  # 16.98 against 17.28 MJ/kg


def test_a_class_typed_in_two_ways_is_one_class(pellets):
    limits = File("classes.csv", b"class,quantity,max\nGood,ash,1\nGOOD.,sulfur,1\n,moisture,5\nFair,ash,2\n")
    assert fuel.grade(pellets, limits=limits)["class"] == "Fair"


def test_earlier_predictions_are_graded(wood):
    product = torrefaction.predict([{**wood, "moisture": 40}], temperature=300, time=60)
    row = fuel.grade(product, maximum={"volatile_matter": 81}, minimum={"hhv": 10}).row(0, named=True)
    assert row["predicted_hhv_dry"] == product["predicted_hhv_dry"][0]
    assert row["contract_volatile_matter_dry"] == "passed"
    with pytest.raises(InputError, match="no column of moisture"):  # the feed's is not the product's
        fuel.grade(product, maximum={"moisture": 10})
    by_formula = hhv.predict([wood], model="tillman_modified")
    assert fuel.grade(by_formula, minimum={"hhv": 10})["predicted_hhv_dry"][0] == pytest.approx(21.559, abs=0.001)


def test_an_edited_analysis_beats_the_predictions_beside_it():
    lot = {"fuel_type": "spruce", "ash": 0.5, "carbon": 50.0, "hydrogen": 6.1, "nitrogen": 0.2, "moisture": 8.0}
    edit, limit = {"ash": 3.0, "carbon": 48.0, "moisture": 12.0}, {"minimum": {"lhv": 5}, "basis": "dry"}
    afresh = fuel.grade({**lot, **edit}, **limit)["predicted_lhv_ar"]
    by_default, by_formula = (hhv.predict(lot, model=model, basis="dry") for model in (None, "tillman_modified"))
    assert fuel.grade({**by_default, **edit}, **limit)["predicted_lhv_ar"] == afresh
    row = fuel.grade({**by_formula, **edit}, **limit)
    assert (row["predicted_lhv_ar"], row["status"]) == (afresh, "warning") and "model=" in row["notes"]
    wetter = fuel.grade({**by_formula, "moisture": 50.0}, **limit)["predicted_lhv_ar"]
    assert wetter == pytest.approx(by_formula["predicted_lhv_dry"] / 2 - 0.02443 * 50, abs=1e-3)


@pytest.mark.parametrize(
    ("column", "cell", "expected", "reason"),
    [
        ("Mechanical durability %", 98.8, "A1", "Within 7 limits"),
        ("Mechanical durability %", 95.0, "none", "durability 95% (at least 97.5)"),
        ("Mechanische Festigkeit (Ma.-%)", "97,6", "A2", "Fails A1: durability 97.6% (at least 98)"),
        ("Fines < 3.15 mm (%)", 3.5, "none", "fines 3.5%"),
        ("Fines %", "<0.1", "A1", "Within"),
        ("Fines, bagged (%)", 0.7, "B", "fines in bags"),
        ("Bulk density (kg/m3)", 540, "none", "at least 600"),
        ("Bulk density (kg/m3)", "643.333", "A1", "Within"),
        ("Bulk density (lb/ft3)", 48, "none", "768.9 kg/m3 (at most 750)"),
        (DT, 1150, "A2", "at least 1200"),
        (DT, "> 1,500", "A1", "Within"),
        (DT, ">1150", "A2", "Possibly A1"),
        ("Diameter (mm)", "D08", "A1", "closest is net value"),
        ("Diameter (in)", 0.4, "none", "10.16 mm"),
        ("Zn (mg/kg, dry)", 120, "none", "zinc"),
        ("Hg mg/kg ar", 0.095, "none", "mercury 0.1033"),
        ("Cadmium (ppm)", "<1", None, "undecided on cadmium <1 mg/kg"),
        ("Durability", None, None, "Possibly A1: no durability"),
        ("Durability", 0.985, None, "Check its unit"),
        ("sulfur", None, None, "no sulfur"),
        ("sulfur", 0.045, "none", "at most 0.04"),
    ],
)
def test_enplus_on_everything_in_the_file(pellets, column, cell, expected, reason):
    row = fuel.grade({**pellets, column: cell}, scheme="enplus")
    assert row["class"] == expected and reason in row["reason"]


def test_what_is_missing_checked_and_closest(pellets):
    row = fuel.grade({"moisture": 9.9, "ash dry": 0.3, "NCV ar": 17.5, "durability": 98.5}, scheme="enplus")
    assert (row["class"], row["best_possible_class"], row["missing_analyses"]) == (
        None,
        "A1",
        "nitrogen, sulfur, chlorine",
    )
    assert (row["limits_checked"], row["closest_limit"]) == (4, "moisture 9.9% (at most 10)")
    assert fuel.grade.run({"lot": "7a", **pellets}, scheme="enplus").shown == ["lot", "class", "reason"]


def test_pfi_and_chips():
    # 1.05% dry is 0.987% as received; 310 mg/kg dry is 291
    lot = {"moisture": 6, "ash dry": 1.05, "Cl mg/kg dry": 310}
    assert fuel.grade(lot, scheme="pfi")["class"] == "Premium"
    assert fuel.grade({**lot, "GCV Btu/lb as received": 7700}, scheme="PFI 2022")["class"] == "Standard"
    assert fuel.grade({"moisture": 50, "ash dry": 2.5, "Cl dry": 0.01, "fines": 8}, scheme="baltpool")["class"] == "SM2"


def test_a_contract_limits_any_column_of_numbers(pellets):
    lot = {"sample": "a", **pellets, "K2O (% of ash)": "12,5", "Oversize": 3}
    row = fuel.grade(lot, maximum={"k2o": 12, "OVERSIZE": "5"})
    assert (row["contract_K2O (% of ash)"], row["contract_Oversize"]) == ("failed", "passed")
    for name in ("Na2O", "sample", "durability", "zinc"):
        with pytest.raises(InputError, match="no column"):
            fuel.grade(lot, maximum={name: 90})


def test_a_limit_is_read_as_a_cell_is():
    lots = [{"moisture": 12, "NCV ar (kcal/kg)": net} for net in (3800, 4300)]
    assert fuel.grade(lots, minimum={"lhv kcal/kg": "4,200"})["class"].to_list() == ["none", "contract"]
    contract = File("c.csv", b"quantity;unit;min\nNCV;kcal/kg;4.200\n")
    assert fuel.grade(lots, limits=contract)["class"].to_list() == ["none", "contract"]


def test_the_bundled_limits_are_the_sources(reference_data):
    names = {"net_calorific_value": "lhv", "gross_calorific_value": "hhv", "longer_than_38.1_mm": "overlong"}
    sizes = {"Btu/lb": 0.002326, "lb/ft3": 16.0185}
    rows = list(csv.DictReader((reference_data / "limits.csv").read_text("utf-8").splitlines()))
    ours = {
        name: choose_limits(name.removesuffix(" wood chips"), None, None, []) for name in {r["scheme"] for r in rows}
    }
    for row in (row for row in rows if not row["property"].startswith("diameter_")):
        name = names.get(row["property"], row["property"])
        size = 1e-4 if (name, row["unit"]) == ("chlorine", "mg/kg") else sizes.get(row["unit"], 1)
        for end in filter(row.get, ("min", "max")):
            one = next(
                o for o in ours[row["scheme"]] if (o.grade, o.name, o.upper) == (row["class"], name, end == "max")
            )
            assert one.bound == pytest.approx(float(row[end]) * size, rel=1e-5)
            assert one.confirmed == (row["confirmed"] != "0") and one.key.endswith("_dry") == (row["basis"] == "dry")


def test_the_report_has_trends_and_a_sheet_for_each_lot(example):
    lots = pl.read_csv(example("lots.csv"), skip_rows=1, infer_schema=False).with_columns("<i>" + pl.col("Lot"))
    result = fuel.grade.run(lots.rename({"literal": "sample"}, strict=False), scheme="enplus")
    ash = next(f for s in sections(result) for f in s.figures if f["layout"]["title"]["text"].startswith("Ash, dry"))
    assert {trace["name"]: list(trace["y"]) for trace in ash["data"]}["South Mill"] == [0.55, 0.85, 0.68]
    assert 0.7 in [shape["y0"] for shape in ash["layout"]["shapes"]]
    sheets = re.findall(r"<section class=sheet.*?</section>", render(result))
    assert len(sheets) == 6 and all("no certification" in sheet and "<i>" not in sheet for sheet in sheets)
    assert re.search(r"Ash<td>%<td class=number>0.7769<td class=number>0.85<td>measured<td>≤ 1.2 dry", sheets[3])


def test_doubtful_dates_hold_back_only_the_trends(pellets):
    result = fuel.grade.run({**pellets, "date": "03/04/2025"}, scheme="enplus")
    assert result.frame["class"][0] == "A1" and 'date_order="mdy"' in " ".join(result.messages)
    assert "Over time" not in [section.title for section in sections(result)]


SOUND = {"Moisture": 7, "Ash db": 0.4, "NCV ar": 17.3, "N db": 0.1, "S db": 0.01, "Cl db": 0.01}


def test_a_contract_as_it_is_worded():
    limits = [("Moisture", "≤ 10"), ("Net calorific value", "16.5 min"), ("K mg/kg", "100 - 800")]
    limits = [{"Parameter": name, "Limit": text} for name, text in limits]
    lots = [{**SOUND, "K (mg/kg)": potassium} for potassium in (50, 500, 900)]
    assert fuel.grade(lots, limits=limits)["class"].to_list() == ["none", "contract", "none"]
    with pytest.raises(InputError, match="a least or a most"):
        fuel.grade(lots, limits=[{"Parameter": "Moisture", "Limit": "10"}])


def test_a_range_of_lengths_must_lie_within_the_limits():
    lots = [{**SOUND, "Length (mm)": text} for text in ("5-30", "45 - 60")]
    assert fuel.grade(lots, scheme="enplus")["class"].to_list() == ["A1", "none"]


def test_numbers_that_are_not_understood_and_an_impossible_net_value_are_named():
    result = fuel.grade.run({**SOUND, "Lot no": 7, "fuel_type": "wood", "Abrieb %": 4, "NCV ar": 25}, scheme="enplus")
    assert any("not checked: Abrieb %." in message for message in result.messages)
    assert "Check its unit" in result.frame["notes"][0]
