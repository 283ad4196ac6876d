import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from biocalor import InputError, torrefaction
from biocalor.learning.metrics import coverage
from biocalor.learning.model_file import read_model
from biocalor.reports.page import render, sections
from biocalor.torrefaction.default.validation import severity_on_unseen_groups
from biocalor.torrefaction.models import FILES
from biocalor.torrefaction.quantities import measured
from biocalor.torrefaction.reading import read_measured

FIXTURES = Path(__file__).parent.parent / "fixtures" / "models"
RELEASED = json.loads(Path(__file__).with_name("released_values.json").read_text("utf-8"))
"""What each release predicted with the model files that it saved: 0.2.0 for the change model, else 0.1.0."""
RUN = {"temperature": 270, "time": 30}


def hidden(runs):
    return runs.select(pl.exclude("mass_yield", "^product_.*$"))


def test_a_saved_adapted_model_predicts_as_runs_does(simulated, tmp_path):
    own, feeds = simulated.filter(study=1), hidden(simulated)
    result = torrefaction.train.run(own)
    result.model.save(path := tmp_path / "plant.biocalor")
    assert torrefaction.predict(feeds, model=path).equals(torrefaction.predict(feeds, runs=own))
    errors = dict(result.frame.filter(target="mass_yield").select("model", "mae").rows())
    assert errors["adapted"] < errors["before"]
    again = torrefaction.train.run(own[0], model=path).model
    assert torrefaction.severity_model(again).plant.runs == 8


def test_runs_that_contradict_each_other_get_a_caution(wood):
    runs = [wood | RUN | {"mass_yield": x} for x in (60, 90)]
    assert any("more than the model that it adapts" in message for message in torrefaction.train(runs).messages)


def test_a_model_fitted_afresh_holds_on_a_new_study(simulated):
    result = torrefaction.train.run(simulated, method="severity")
    assert result.frame.filter(target="mass_yield")["r2"].item() > 0.85
    assert result.frame.filter(target="hhv_dry")["mae"].item() < 0.7
    frame = torrefaction.predict(hidden(simulated), model=result.model)
    ends = (frame[f"predicted_mass_yield_{end}"].to_numpy() for end in ("low", "high"))
    assert coverage(simulated["mass_yield"].to_numpy(), *ends) > 0.85


def test_a_forest_takes_moisture_and_gaps_and_only_the_targets_at_hand(simulated, tmp_path):
    moisture = np.random.default_rng(0).uniform(5, 50, simulated.height)
    runs = hidden(simulated).with_columns(moisture_ar=moisture, mass_yield=simulated["mass_yield"] - moisture / 2)
    runs = runs.with_columns(pl.when(pl.col("study") != 2).then("nitrogen"))
    result = torrefaction.train.run(runs, method="forest", basis="dry")
    result.model.save(path := tmp_path / "forest.biocalor")
    assert result.model.manifest["targets"] == ["mass_yield"]
    assert result.model.manifest["inputs"][:1] + result.model.manifest["inputs"][-1:] == ["temperature", "moisture"]
    predicted = torrefaction.predict(runs.drop("mass_yield"), model=path, basis="dry")["predicted_mass_yield"]
    assert np.corrcoef(predicted, runs["mass_yield"])[0, 1] > 0.95


def test_the_study_has_every_part(simulated):
    runs = hidden(simulated).with_columns(simulated["mass_yield", "product_hhv"])
    result = torrefaction.study.run(runs, preset="paper")
    statistics = result.tables["Statistics"].filter(quantity="temperature").row(0, named=True)
    assert (statistics["count"], statistics["median"]) == (56, 250)
    assert statistics["std"] == pytest.approx(runs["temperature"].std(), abs=1e-4)
    curve = result.tables["Partial dependence"].filter(target="mass_yield", feature="temperature")["mean_prediction"]
    assert curve[0] > curve[-1] + 15
    assert set(result.frame["scored_on"]) == {"training", "out of bag", "random test", "unseen groups"}
    kinds = {trace["type"] for part in sections(result) for figure in part.figures for trace in figure["data"]}
    assert kinds == {"bar", "violin", "heatmap", "scatter", "contour"}
    assert "Severity unseen R²" in render(result)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (10, {"method": "forest"}, "no target in 15"),
        (21, {"method": "severity"}, "3 groups"),
        (7, {"preset": "paper"}, 'method="forest"'),
        (7, {"method": "tree"}, "must be one of"),
        (56, {"method": "forest", "group": "lab"}, 'no column "lab"'),
    ],
)
def test_training_that_cannot_work_is_refused(simulated, rows, options, words):
    with pytest.raises(InputError, match=words):
        torrefaction.train(simulated.head(rows), **options)


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["case"])
def test_saved_models_give_every_value_that_their_release_did(wood, straw, case):
    feeds = [wood | RUN, straw | {"temperature": 225, "time": 90, "mass_yield": 88}]
    frame = torrefaction.predict(feeds, model=FIXTURES / case["model"], runs=case["runs"] and wood | case["runs"])
    for name, values in case["values"].items():
        assert frame[name].to_list() == pytest.approx(values, abs=1.1e-4), name


def test_a_model_of_the_first_kind_still_designs_and_takes_more_runs(wood, tmp_path):
    first = FIXTURES / "torrefaction-severity.biocalor"
    assert torrefaction.design(wood, model=first, min_hhv=21, chance=90, time=30)["temperature"] == 275
    run = wood | RUN | {"mass_yield": 85}
    torrefaction.train(run, model=first).model.save(path := tmp_path / "adapted.biocalor")
    assert torrefaction.predict(wood | RUN, model=path) == torrefaction.predict(wood | RUN, model=first, runs=run)


@pytest.mark.parametrize(
    ("name", "array", "change"),
    [
        ("severity", "coefficients", lambda values: values[1:]),
        ("severity", "covariance", np.negative),
        ("change", "sizes", np.negative),
        ("change", "plant_conditions", np.zeros_like),
        ("adapted", "plant_feeds", lambda values: values[:0]),
        ("forest", "o_c.features", lambda values: values * 9),
        ("forest", "o_c.scaling", np.zeros_like),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(name, array, change):
    file = read_model(FIXTURES / f"torrefaction-{name}.biocalor")
    with pytest.raises(InputError, match="damaged"):
        torrefaction.open_model(replace(file, arrays={**file.arrays, array: change(file.arrays[array])}))


def test_the_bundled_models_are_small():
    assert sum(path.stat().st_size for path in FILES.values()) < 5e6


def test_on_unseen_studies_the_default_beats_the_paper_s_forest(reference_data):
    forest = {"fuel_ratio": 0.244, "h_c": 0.0116, "o_c": 0.125, "hhv_dry": 2.23, "nitrogen": 0.350, "mass_yield": 9.04}
    runs = pl.read_csv(reference_data / "torrefaction" / "runs.csv", infer_schema_length=None)
    data = read_measured(runs.filter(pl.col("temperature").is_between(200, 300)), {}, "study")
    unseen = severity_on_unseen_groups(data.runs, data.groups)
    ratios = [np.nanmean(np.abs(unseen[name] - measured(data.runs, name))) / mae for name, mae in forest.items()]
    assert max(ratios) < 1
    assert np.exp(np.log(ratios).mean()) < 0.79
