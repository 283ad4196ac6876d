import pytest

from biocalor import InputError, fuel, hhv, torrefaction
from biocalor.tables.files import File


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
    row = fuel.grade({**straw, "hhv": 18.2, "moisture": 15}, origin="straw")
    assert row["predicted_lhv_ar"] == pytest.approx(14.047, abs=0.001)
    assert (row["B_lhv_ar"], row["B_ash_dry"], row["B_chlorine_dry"]) == ("failed", "passed", "not checked")


def test_detection_limits():
    table = File("lab.csv", b"id;C;H;N;S;Cl;Ash\nw1;50,0;6,1;0,2;<0,02;<0,05;0,5")
    row = fuel.grade(table, scheme="ENplus").row(0, named=True)
    assert (row["A1_sulfur_dry"], row["A1_chlorine_dry"], row["A1_moisture"]) == ("passed", "undecided", "not checked")
    assert (row["class"], row["best_possible_class"]) == ("undecided", "A1")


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
    assert fuel.grade({"sample": "Washed straw", **pellets}, scheme="enplus")["class"] == "none"


def test_unconfirmed_limits_are_shown_and_nothing_is_certified(pellets):
    messages = " ".join(fuel.grade.run(pellets, scheme="iso-17225-2").messages)
    assert "A2: net value" in messages and "no certification" in messages


def test_a_contracts_table(pellets):
    contract = File("contract.csv", b"Quantity;Min;Max\nNCV kWh/kg;4,8;\nCl mg/kg;;150\n")
    row = fuel.grade(pellets, limits=contract)
    assert (row["contract_lhv_ar"], row["contract_chlorine_dry"]) == ("failed", "passed")  # 16.98 against 17.28 MJ/kg


def test_a_class_typed_in_two_ways_is_one_class(pellets):
    limits = File("classes.csv", b"class,quantity,max\nGood,ash,1\nGOOD.,sulfur,1\n,moisture,5\nFair,ash,2\n")
    assert fuel.grade(pellets, limits=limits)["class"] == "Fair"


def test_earlier_predictions_are_graded(wood):
    product = torrefaction.predict([{**wood, "moisture": 40}], temperature=300, time=60)
    row = fuel.grade(product, maximum={"volatile_matter": 81, "moisture": 10}, minimum={"hhv": 10}).row(0, named=True)
    assert row["predicted_hhv_dry"] == product["predicted_hhv_dry"][0]
    assert (row["contract_volatile_matter_dry"], row["contract_moisture"]) == ("passed", "not checked")
    by_formula = hhv.predict([wood], model="tillman_modified")
    assert fuel.grade(by_formula, minimum={"hhv": 10})["predicted_hhv_dry"][0] == pytest.approx(21.559, abs=0.001)
