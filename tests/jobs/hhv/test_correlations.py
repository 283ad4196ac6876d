import numpy as np
import polars as pl
import pytest

from biocalor import InputError, hhv
from biocalor.hhv.catalogue import catalogue


def test_the_catalogue_matches_the_reference_values(reference_data, wood, straw):
    inputs = {name: np.array([wood[name], straw[name]]) for name in wood}
    reference = pl.read_csv(reference_data / "hhv/correlations.csv")
    assert set(reference["key"]) == set(catalogue())
    for key, status, *values in reference.select("key", "status", "wood_dry", "straw_dry").iter_rows():
        assert catalogue()[key].raw(inputs)[0] == pytest.approx(values, abs=0.001), key
        assert catalogue()[key].status == status


def test_the_listing_says_what_is_known_of_the_paper():
    result = hhv.correlations.run()
    assert (result.frame["paper"] != "").sum() == 15
    assert "54" in result.messages[0]


def test_fractions_give_the_value_of_percent(wood):
    row = hhv.predict({name: value / 100 for name, value in wood.items()}, model="channiwala_parikh")
    assert row["predicted_hhv_dry"] == pytest.approx(20.166, abs=0.001)


def test_absurd_values_are_not_shown_or_averaged(wood):
    row = hhv.correlations(wood)
    assert row["cal13"] is None and {"cal13", "dulong"} <= set(row["outside_range"].split())
    inside = [row[key] for key in catalogue() if key not in row["outside_range"].split()]
    assert row["median_of_correlations"] == pytest.approx(np.median(inside), abs=1e-3)
    ashen = {"C": 2, "H": 0.5, "N": 0.1, "S": 0, "O": 2.4, "ash": 95}
    assert hhv.correlations(ashen)["channiwala_parikh"] is None
    assert hhv.predict(ashen, model="channiwala_parikh")["status"] == "error"


def test_the_formula_that_made_the_values_ranks_first(example):
    table = hhv.predict(example("fuels.csv"), model="boie").select("^.*db.*$", hhv="predicted_hhv_dry")
    ranking = hhv.correlations(table)
    assert ranking["model"][0] == "boie" and ranking["mae"][0] < 1e-3
    assert "biocalor" in ranking["model"]


def test_an_unknown_model_is_refused(wood):
    with pytest.raises(InputError, match="hhv correlations"):
        hhv.predict(wood, model="dulang")
