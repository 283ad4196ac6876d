import shutil
from pathlib import Path

import polars as pl
import pytest

import biocalor
from biocalor import torrefaction
from biocalor.cli import main
from biocalor.reports.page import render


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("feeds.csv", "own_runs.csv", "simulated_runs.csv"):
        shutil.copy(Path(biocalor.__file__).with_name("examples") / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(words):
    return main(["torrefaction", *words.split()])


def test_predict_writes_what_python_gives(folder):
    assert run("predict feeds.csv --runs own_runs.csv --time 45 -o out.csv --report out.html") == 0
    expected = torrefaction.predict("feeds.csv", runs="own_runs.csv", time=45)
    assert pl.read_csv("out.csv")["predicted_hhv_dry"].to_list() == expected["predicted_hhv_dry"].to_list()
    assert "Other conditions for Pine" in (folder / "out.html").read_text("utf-8")


def test_design_prints_the_range_and_draws_the_own_runs(folder, capsys):
    assert run("design feeds.csv --min-hhv 21 --max-o-c 0.8 --runs own_runs.csv --report out.html") == 0
    assert "temperature (90% interval)" in capsys.readouterr().out
    assert '"x":[260.0,285.0],"y":[30.0,30.0],"name":"Own runs"' in (folder / "out.html").read_text("utf-8")


def test_train_saves_a_model_that_design_uses(folder):
    assert run("train own_runs.csv --feeds feeds.csv -o plant.biocalor --report out.html") == 0
    assert run("design feeds.csv --min-hhv 21 --time 30 --model plant.biocalor -o a.csv") == 0
    assert run("design feeds.csv --min-hhv 21 --time 30 --runs own_runs.csv -o b.csv") == 0
    assert pl.read_csv("a.csv").equals(pl.read_csv("b.csv"))


def test_own_runs_are_never_overwritten(folder, capsys):
    assert run("predict feeds.csv --runs own_runs.csv -o own_runs.csv") == 2
    assert "never overwritten" in capsys.readouterr().err


@pytest.mark.parametrize(
    "feed", [{"carbon": 48, "hydrogen": 6, "hhv": 19}, {"volatile_matter": 80, "hhv": 19}, {"ash": 3}]
)
def test_reports_take_partial_feeds_and_keep_names_as_text(feed):
    table = [{"sample": "<img src=x>", **feed, "temperature": 250, "time": 30}] * 2
    results = [torrefaction.predict.run(table), torrefaction.design.run(table, min_hhv=20, time=25)]
    for result in [*results, torrefaction.balance.run(table, feed_rate=100, moisture=30)]:
        page = render(result)
        assert "<img src=x>" not in page
        assert "&lt;img src=x&gt;" in page
