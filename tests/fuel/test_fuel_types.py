import polars as pl
import pytest

from biocalor.fuel.fuel_types import MIXTURE, UNKNOWN, fuel_types, match, match_all
from biocalor.fuel.reading import read_fuels

NAMES = {
    "softwood": "Spruce pellets Müller GmbH|Zrębka sosnowa|pellet di abete|wood, pine|FICHTE 12|spruce and pine",
    "hardwood": "Hackschnitzel Buche|plaquettes de chêne|ash wood|björkved",
    "wood": "Holzpellets A1|träpellets|granulés de bois|wood_chips_01|Sawdust|spruce + beech|wood pellets (ash 0.5%)",
    "bark": "Fichtenrinde|granbark|corteza de pino|bark, spruce and pine|kora sosnowa",
    "straw": "Weizenstroh 3|Słoma pszenna|paglia di grano|wheat and barley straw",
    "rice straw": "Reisstroh|paille de riz",
    "rice husk": "Rice hulls|cascarilla de arroz",
    "shells and pits": "Olive pits|Cáscara de almendra|PKS|palm oil kernel shell",
    "torrefied": "Torrefied wood|spruce pellets, torrefied at 260 °C|bois torréfié",
    "char": "lignite char|Holzkohle",
    "sewage sludge": "Klärschlamm|osady ściekowe",
}


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in NAMES for name in NAMES[kind].split("|")])
def test_clear_names(kind, name):
    assert match(name, stated=False) == match(name) == fuel_types()[kind].code


@pytest.mark.parametrize(
    "name",
    ["Shell Energy lot 4", "Oak Ridge pellets", "Wood & Sons", "Reed Smith", "Coal Creek 2", "Strawberry", "Charge 12"],
)
def test_firms_and_places_are_no_fuels(name):
    assert match(name, stated=False) == UNKNOWN


def test_what_is_made_from_a_fuel_is_not_that_fuel():
    assert {match(name) for name in ("bagasse fly ash", "lignin from poplar", "pine oil")} == {UNKNOWN}


@pytest.mark.parametrize("name", ["wood/straw", "70% pine 30% bark", "torrefied pine + coal", "wood straw pellets"])
def test_mixtures(name):
    assert match(name) == MIXTURE


def test_every_type_answers_to_its_own_name():
    assert [name for name, kind in fuel_types().items() if match(name) != kind.code] == []


def test_many_distinct_names_match_as_they_do_singly():
    names = [f"{chr(97 + i % 26)}{chr(97 + i // 26 % 26)}{chr(97 + i // 676)}" for i in range(1500)]
    names += [name for listed in NAMES.values() for name in listed.split("|")]
    assert list(match_all(pl.Series([*names, None]))) == [*map(match, names), UNKNOWN]


def test_what_is_stated_wins_over_the_name():
    rows = [{"sample": "Straw 1", "fuel_type": kind, "ash": 3} for kind in ("bark", " ", "unobtainium", "wood + coal")]
    fuels = read_fuels(rows)
    assert fuels.types.names.to_list() == ["bark", "straw", None, None]
    assert fuels.notes.columns()["status"].to_list() == ["ok", "ok", "warning", "warning"]
    assert read_fuels(rows, fuel_type="beech").types.names.to_list() == ["bark", "hardwood", None, None]
    assert read_fuels({"sample": "Straw 1", "origin": "wood", "ash": 3}).types.names.to_list() == [None]


def test_an_analysis_that_contradicts_the_type_wins():
    fuels = read_fuels([{"sample": "Pine", "ash": 30}, {"sample": "Pine", "ash": 1, "carbon": 80}, {"sample": "Pine"}])
    assert fuels.types.names.to_list() == [None, None, "softwood"]
    assert fuels.notes.columns()["notes"][0].startswith("The ash does not fit softwood")


def test_a_description_beside_a_code_names_the_fuel():
    rows = [{"sample": "L1", "Type": kind, "ash": 3} for kind in ("wheat straw", "duplicate")]
    assert read_fuels(rows).types.names.to_list() == ["straw", None]
