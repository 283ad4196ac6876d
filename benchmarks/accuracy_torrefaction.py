"""The default torrefaction model against paper 2's forest, on whole studies that neither has seen."""

from collections import defaultdict

import numpy as np
import polars as pl
from harness import DATA, print_table
from sklearn.ensemble import RandomForestRegressor

from biocalor import hhv
from biocalor.fuel.quantities import ELEMENTS
from biocalor.learning.folds import random_split, splits
from biocalor.learning.inputs import take
from biocalor.learning.metrics import coverage, scores
from biocalor.torrefaction.default.chemistry import CONSTANTS, LATENTS, product
from biocalor.torrefaction.default.fitting import FEED_CONSTANTS, HOTTEST, fit_constants, fit_severity
from biocalor.torrefaction.feed import Feed
from biocalor.torrefaction.forest.model import FEATURES, matrix
from biocalor.torrefaction.forest.procedure import TABLE_1, TABLE_4
from biocalor.torrefaction.mixed_model import Limit
from biocalor.torrefaction.quantities import ANALYSIS, OUTPUTS, TARGETS, TEMPERATURE_RANGE, measured, title, unmeasured
from biocalor.torrefaction.reading import read_runs
from biocalor.torrefaction.search import Search

SOLE = ("mass_yield", "product_volatile_matter", "product_hhv", "product_ash")
SEEDS = 5
UNANALYSED = "only the feed's type, ash and gross value"
BETWEEN = "own runs on both sides, up to 60 °C apart"
OPTIONAL = (*FEED_CONSTANTS, "oxygen_power", "volatiles_power")
"""The constants that were kept because they measured better on these folds."""


def load(*, others=False):
    """The runs at 200-300 °C; with ``others`` the rest, which are trained on and scored apart."""
    frame, hotter = (
        pl.read_csv(DATA / "torrefaction" / name, infer_schema_length=None) for name in ("runs.csv", "hotter_runs.csv")
    )
    usual = pl.col("temperature").is_between(*TEMPERATURE_RANGE)
    hotter = hotter.with_columns(fold=pl.col("study") % 10, own_run=False, hhv_calculated=False)
    frame = pl.concat([frame.filter(~usual), hotter], how="diagonal_relaxed") if others else frame.filter(usual)
    feeds = read_runs(frame.drop("sample", "feed").rename({"feedstock": "sample"}), {"basis": "dry"}, {})
    assert not feeds.fuels.notes.failed.any(), "the reader refused a feed"
    products = frame.with_columns(pl.when(~pl.col("hhv_calculated")).then("product_hhv"))
    products = products.select(pl.col("^product_.*$", "energy_yield").cast(pl.Float64))  # as reported, faults and all
    runs = feeds.runs | {column.name: column.to_numpy() for column in products}
    return runs, {name: frame[name].to_numpy() for name in ("study", "feed", "fold", "own_run")}


def joined(*parts):
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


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


def severity(runs, labels, models):
    """For each thing that the model may be told: outputs by (value, low, high) by runs."""
    rows, (temperature, time) = np.arange(len(labels["fold"])), (runs["temperature"], runs["time"])
    found = defaultdict(lambda: np.full((len(OUTPUTS), 3, len(rows)), np.nan))

    def predict(case, model, chosen, **known):
        found[case][:, :, chosen] = list(map(list, model.predict(take(unmeasured(runs) | known, chosen)).values()))

    for model, (_, held) in zip(models, splits(labels["fold"]), strict=True):
        predict("nothing", model, held)
        predict(UNANALYSED, model, held, **dict.fromkeys(set(ANALYSIS) - {"ash"}, np.nan * time))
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
        for row in held:
            series = rows[(labels["feed"] == labels["feed"][row]) & (time == time[row])]
            below, above = (series[way * (temperature[series] - temperature[row]) > 0] for way in (-1, 1))
            if len(below) and len(above):
                sides = [below[temperature[below].argmax()], above[temperature[above].argmin()]]
                if np.ptp(temperature[sides]) <= 60:
                    predict(BETWEEN, model.with_runs(take(runs, sides)), [row])
    return found


def nested(runs, labels, baseline, everything, all_labels):
    """The error as a share of the forest's when each fold picks among OPTIONAL on its own training studies."""

    def predict(training, held, without):
        constants = fit_constants(take(everything, training), all_labels["study"][training], without)
        rows = take(everything, held)
        return product(dict(zip(CONSTANTS, constants, strict=True)), Feed.of(rows), rows, np.zeros((len(LATENTS), 1)))

    def pooled(groups, available, without):
        found = {target: np.full(len(labels["fold"]), np.nan) for target in TARGETS}
        for group in np.unique(groups[available]):
            held = np.flatnonzero((available & (groups == group))[: len(labels["fold"])])
            outputs = predict(available & (groups != group), held, without(group))
            for target in TARGETS:
                found[target][held] = outputs[target]
        actual = {target: measured(runs, target) + 0 * found[target] for target in TARGETS}
        return geometric_mean([scores(y, found[x])["mae"] / scores(y, baseline[x])["mae"] for x, y in actual.items()])

    def chosen(fold):
        """Those that do not help on three inner folds."""
        inner, available = all_labels["fold"] % 3, all_labels["fold"] != fold
        whole = pooled(inner, available, lambda _: ())
        return [name for name in OPTIONAL if pooled(inner, available, lambda _, name=name: [name]) <= whole]

    choices = {"all": lambda _: (), "picked within each fold": chosen, "none": lambda _: OPTIONAL}
    choices |= {f"all but {name}": lambda _, name=name: [name] for name in FEED_CONSTANTS}
    return [[name, pooled(all_labels["fold"], all_labels["fold"] >= 0, without)] for name, without in choices.items()]


def interval_score(actual, low, high):
    return float(np.nanmean(high - low + 20 * (np.maximum(low - actual, 0) + np.maximum(actual - high, 0))))


def disagreement(runs, predictions, model):
    """MJ/kg between the product's gain and the gain that ``hhv predict`` finds in its elements."""
    made = {name: predictions[OUTPUTS.index(name), 0] for name in OUTPUTS}
    after, before = (
        hhv.predict(pl.DataFrame({x: fuel[x] for x in (*ELEMENTS, "ash")}, nan_to_null=True), basis="dry", model=model)
        for fuel in (made, runs)
    )
    of_elements = (after["predicted_hhv_dry"] - before["predicted_hhv_dry"]).to_numpy()
    return float(np.nanmean(np.abs(made["hhv_dry"] - runs["hhv"] - of_elements)))


def compare(runs, baseline, predictions, target):
    """The error as a share of the forest's on the same rows, and the coverage."""
    value, low, high = predictions[OUTPUTS.index(target)]
    actual = measured(runs, target) + 0 * value
    return scores(actual, value)["mae"] / scores(actual, baseline[target])["mae"], coverage(actual, low, high)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def design_chances(runs, labels, models):
    """Stated chances and outcomes, for limits set 5-15% to the easy side of each held-out run's prediction."""
    stated, met = [], []
    for model, (_, held) in zip(models, splits(labels["fold"]), strict=True):
        for row in held[np.isfinite(sum(measured(runs, name)[held] for name in ("hhv_dry", "o_c", "mass_yield")))]:
            feed = take(unmeasured(runs), [row])
            value = {name: estimate.value[0] for name, estimate in model.predict(feed).items()}
            for slack in (0.5, 1, 2):
                limits = [
                    Limit("hhv_dry", value["hhv_dry"] * (1 - 0.07 * slack), True),
                    Limit("o_c", value["o_c"] * (1 + 0.2 * slack), False),
                    Limit("mass_yield", value["mass_yield"] * (1 - 0.15 * slack), True),
                ]
                stated.append(Search(model, limits).together(model.chances(feed, {}, limits))[0])
                met.append(all((measured(runs, x.output)[row] >= x.value) == x.least for x in limits))
    return np.array(stated), np.array(met)


def main():
    runs, labels = load()
    total = len(labels["fold"])
    baseline = {target: forest(runs, target, splits(labels["fold"])) for target in TARGETS}
    others, other_labels = load(others=True)
    everything, all_labels = joined(runs, others), joined(labels, other_labels)
    models = [fit_severity(take(everything, rows), all_labels["study"][rows]) for rows, _ in splits(all_labels["fold"])]
    found = severity(runs, labels, models)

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
        targets = ["hhv_dry", "mass_yield"] if case == UNANALYSED else targets
        ratios, covered = zip(*(compare(runs, baseline, predictions, target) for target in targets), strict=True)
        rows.append([case, geometric_mean(ratios), float(np.mean(covered)), min(covered), max(covered)])
    print_table(["The model is told", "MAE / forest", "Coverage, mean", "Least", "Most"], rows)

    def covered(case, output):
        value, low, high = found[case][OUTPUTS.index(output)]
        return coverage(measured(runs, output) + 0 * value, low, high)

    rows = [[title(output), covered("nothing", output), covered("one own run", output)] for output in OUTPUTS]
    print_table(["Output", "Coverage", "With one own run"], rows)

    rows = []
    cases = ("nothing", UNANALYSED, "one own run", BETWEEN)
    for case, output in [(case, x) for case in cases for x in ("hhv_dry", "mass_yield")]:
        value, low, high = found[case][OUTPUTS.index(output)]
        actual = measured(runs, output) + 0 * value
        half = float(np.nanmedian((high - low) / 2 + 0 * actual))
        rows.append(
            [
                case,
                title(output),
                int(np.isfinite(actual).sum()),
                half,
                interval_score(actual, low, high),
                coverage(actual, low, high),
            ]
        )
    print_table(["The model is told", "Output", "Runs", "Median half-width", "Interval score", "Coverage"], rows)

    rows = [[model or "default", disagreement(runs, found["nothing"], model)] for model in (None, "channiwala_parikh")]
    print_table(["Heating value model", "Gain against that of the elements, MJ/kg apart"], rows)
    print_table(["Optional constants", "MAE / forest"], nested(runs, labels, baseline, everything, all_labels))

    hot, rows = (others["temperature"] >= 300) & (others["temperature"] <= HOTTEST), []
    parts = [(model, np.flatnonzero(hot & (other_labels["fold"] == fold))) for fold, model in enumerate(models)]
    order = np.concatenate([held for _, held in parts])
    made = [model.predict(take(unmeasured(others), held)) for model, held in parts]
    for output in ("mass_yield", "o_c", "hhv_dry"):
        (value, low, high), actual = np.hstack([list(part[output]) for part in made]), measured(others, output)[order]
        figures = scores(actual, value)
        rows.append(
            [title(output), figures["rows"], figures["mae"], figures["bias"], coverage(actual + 0 * value, low, high)]
        )
    print_table(["Other runs, 300-350 °C", "Runs", "MAE", "Bias", "Coverage"], rows)

    stated, met = design_chances(runs, labels, models)
    bands = {
        f"{low:.0%} to {high:.0%}": (low <= stated) & (stated < high)
        for low, high in [(0, 0.6), (0.6, 0.85), (0.85, 1)]
    }
    rows = [[band, int(at.sum()), float(stated[at].mean()), float(met[at].mean())] for band, at in bands.items()]
    print_table(["Stated chance of three limits at once", "Cases", "Mean stated", "Met"], rows)


if __name__ == "__main__":
    main()
