"""The default torrefaction model against paper 2's forest, on whole studies that neither has seen."""

from collections import defaultdict

import numpy as np
import polars as pl
from harness import DATA, print_table
from sklearn.ensemble import RandomForestRegressor

from biocalor.learning.folds import random_split, splits
from biocalor.learning.inputs import take
from biocalor.learning.metrics import coverage, scores
from biocalor.torrefaction.default.mixed_model import fit_severity
from biocalor.torrefaction.forest.model import FEATURES, matrix
from biocalor.torrefaction.forest.procedure import TABLE_1, TABLE_4
from biocalor.torrefaction.quantities import OUTPUTS, TARGETS, TEMPERATURE_RANGE, measured, title, unmeasured
from biocalor.torrefaction.reading import read_runs
from biocalor.torrefaction.search import Limit, Search

SOLE = ("mass_yield", "product_volatile_matter", "product_hhv", "product_ash")
SEEDS = 5


def load():
    frame = pl.read_csv(DATA / "torrefaction" / "runs.csv", infer_schema_length=None)
    frame = frame.filter(pl.col("temperature").is_between(*TEMPERATURE_RANGE))
    feeds = read_runs(frame, {"basis": "dry"}, {})
    assert not feeds.fuels.notes.failed.any(), "the reader refused a feed"
    products = frame.with_columns(pl.when(~pl.col("hhv_calculated")).then("product_hhv"))
    products = products.select(pl.col("^product_.*$", "energy_yield").cast(pl.Float64))  # as reported, faults and all
    runs = feeds.runs | {column.name: column.to_numpy() for column in products}
    return runs, {name: frame[name].to_numpy() for name in ("study", "feed", "fold", "own_run")}


def forest(runs, target, parts):
    """scikit-learn's forest with the paper's Tables 1 and 4, for the held-out rows of ``parts``."""
    x = matrix(runs, TABLE_4.get(target, tuple(name for name in FEATURES if name not in ("moisture", "ash"))))
    y, settings = measured(runs, target), TABLE_1[target]
    predicted = np.full(len(y), np.nan)
    for training, held in parts:
        rows = training[np.isfinite(y[training])]
        model = RandomForestRegressor(settings.trees, max_depth=settings.depth, max_features=settings.features)
        predicted[held] = model.set_params(random_state=0).fit(x[rows], y[rows]).predict(x[held])
    return predicted


def severity(runs, labels):
    """For each thing that the model may be told: outputs by (value, low, high) by runs. Also each fold's model."""
    rows = np.arange(len(labels["fold"]))
    found, models = defaultdict(lambda: np.full((len(OUTPUTS), 3, len(rows)), np.nan)), []

    def predict(case, model, chosen, **known):
        found[case][:, :, chosen] = list(map(list, model.predict(take(unmeasured(runs) | known, chosen)).values()))

    for training, held in splits(labels["fold"]):
        model = fit_severity(take(runs, training), labels["study"][training])
        models.append((model, held))
        predict("nothing", model, held)
        weighed = held[np.isfinite(runs["mass_yield"][held])]
        predict("the row's mass yield", model, weighed, mass_yield=runs["mass_yield"])
        for row in held[labels["own_run"][held]]:
            own, same_feed = take(runs, [row]), labels["feed"] == labels["feed"][row]
            others = rows[same_feed & (rows != row)]
            predict("one own run", model.with_runs(own), others)
            for name in SOLE:
                if np.isfinite(own[name][0]):
                    predict(f"one own run's {name} alone", model.with_runs(unmeasured(own) | {name: own[name]}), others)
            other_feeds = rows[(labels["study"] == labels["study"][row]) & ~same_feed]
            predict("one own run of another feed", model.with_runs(own), other_feeds)
    return found, models


def compare(runs, baseline, predictions, target):
    """The error as a share of the forest's on the same rows, and the coverage."""
    value, low, high = predictions[OUTPUTS.index(target)]
    actual = measured(runs, target) + 0 * value
    return scores(actual, value)["mae"] / scores(actual, baseline[target])["mae"], coverage(actual, low, high)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def design_chances(runs, models):
    """Stated chances and outcomes, for limits set 5-15% to the easy side of each held-out run's prediction."""
    stated, met = [], []
    for model, held in models:
        for row in held[np.isfinite(sum(measured(runs, name)[held] for name in ("hhv_dry", "o_c", "mass_yield")))]:
            feed = {name: float(values[row]) for name, values in unmeasured(runs).items()}
            value = {name: estimate.value[0] for name, estimate in model.predict(feed).items()}
            for slack in (0.5, 1, 2):
                limits = [
                    Limit("hhv_dry", value["hhv_dry"] * (1 - 0.07 * slack), True),
                    Limit("o_c", value["o_c"] * (1 + 0.2 * slack), False),
                    Limit("mass_yield", value["mass_yield"] * (1 - 0.15 * slack), True),
                ]
                surface = Search(model, limits, [feed["time"]]).surface(feed)
                stated.append(surface.chance[0, round(2 * (feed["temperature"] - 200))])
                met.append(all((measured(runs, x.output)[row] >= x.value) == x.least for x in limits))
    return np.array(stated), np.array(met)


def main():
    runs, labels = load()
    total = len(labels["fold"])
    baseline = {target: forest(runs, target, splits(labels["fold"])) for target in TARGETS}
    found, models = severity(runs, labels)

    rows = []
    for target in TARGETS:
        actual = measured(runs, target)
        parts = [random_split(total, round(0.8 * total), seed=seed) for seed in range(SEEDS)]
        random = float(np.mean([scores(actual, forest(runs, target, [part]))["r2"] for part in parts]))
        theirs, ours = scores(actual, baseline[target]), scores(actual, found["nothing"][OUTPUTS.index(target), 0])
        ratios = [compare(runs, baseline, found[case], target)[0] for case in ("nothing", "one own run")]
        rows.append(
            [
                title(target, unit=True),
                ours["rows"],
                random,
                theirs["r2"],
                ours["r2"],
                theirs["mae"],
                ours["mae"],
                *ratios,
            ]
        )
    rows.append(["Geometric mean", *[None] * 6, *(geometric_mean([row[at] for row in rows]) for at in (-2, -1))])
    headers = ["Target", "Runs", "Forest R², random", "Forest R²", "Default R²", "Forest MAE", "Default MAE"]
    print_table([*headers, "Default / forest", "With one own run"], rows)

    rows = []
    for case, predictions in found.items():
        targets = [target for target in TARGETS if (target, case) != ("mass_yield", "the row's mass yield")]
        ratios, covered = zip(*(compare(runs, baseline, predictions, target) for target in targets), strict=True)
        rows.append([case, geometric_mean(ratios), float(np.mean(covered)), min(covered), max(covered)])
    print_table(["The model is told", "MAE / forest", "Coverage, mean", "Least", "Most"], rows)

    def covered(case, output):
        value, low, high = found[case][OUTPUTS.index(output)]
        return coverage(measured(runs, output) + 0 * value, low, high)

    rows = [[title(output), covered("nothing", output), covered("one own run", output)] for output in OUTPUTS]
    print_table(["Output", "Coverage", "With one own run"], rows)

    stated, met = design_chances(runs, models)
    bands = {
        f"{low:.0%} to {high:.0%}": (low <= stated) & (stated < high)
        for low, high in [(0, 0.6), (0.6, 0.85), (0.85, 1)]
    }
    rows = [[band, int(at.sum()), float(stated[at].mean()), float(met[at].mean())] for band, at in bands.items()]
    print_table(["Stated chance of three limits at once", "Cases", "Mean stated", "Met"], rows)


if __name__ == "__main__":
    main()
