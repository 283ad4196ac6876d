import pytest

from biocalor import hhv


def test_the_study_has_every_part_of_the_paper(lab):
    result = hhv.study.run(lab.head(33), external=lab.tail(7), repeats=3, network={"epochs": 150})
    tables = result.tables
    assert result.frame.filter(model="network")["rows"].to_list() == [8, 25, 33]
    assert tables["statistics"]["mean"][-1] == pytest.approx(lab["hhv"].head(33).mean())
    assert set(tables["training"]["hidden_layers"]) == {1, 2, 3} and tables["training"]["epoch"].max() == 300
    paper = tables["sweeps"].filter(width=6, momentum=0.4, learning_rate=0.3)
    assert paper["test_mae"][0] == pytest.approx(result.frame["mae"][0])
    assert {"network", "linear regression", "biocalor default", "dulong"} <= set(tables["external"]["model"])
    test = tables["samples"].filter(set="test")
    assert (test["network"] - test["measured"]).abs().mean() == pytest.approx(result.frame["mae"][0])
