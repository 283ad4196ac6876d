"""Accuracy of the heating value models, on groups that they did not see."""

import numpy as np
import polars as pl
from harness import DATA, print_table

from biocalor import hhv
from biocalor.fuel.quantities import ANALYSES, ELEMENTS, PROXIMATE
from biocalor.fuel.reading import read_fuels
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.default.adaptation import fit_correction
from biocalor.hhv.default.fitting import fit_default
from biocalor.hhv.models import default_model, load
from biocalor.hhv.network.training import Settings, Training, train_networks
from biocalor.hhv.regression import along_line, fit_line
from biocalor.learning.folds import random_split, splits
from biocalor.learning.metrics import scores

GIVEN = {
    "Both analyses": (ANALYSES, "channiwala_parikh"),
    "Ash and elements": (("ash", *ELEMENTS), "channiwala_parikh"),
    "C, H, N": (ELEMENTS[:3], "friedl_mean"),
    "Proximate": (PROXIMATE, "parikh_2005"),
}


def mae(errors):
    return float(np.nanmean(np.abs(errors)))


def part(inputs, rows, names=ANALYSES):
    return {name: inputs[name][rows] for name in names}


def spanish():
    fuels = pl.read_csv(DATA / "hhv/spanish.csv").filter(pl.col("sample") != "Vegetal coal")
    return fuels.with_columns(pl.col("oxygen") - pl.col("ash"))


def cross_validated(fuels, inputs, measured):
    folds, groups = splits(fuels["fold"].to_numpy()), fuels["group"].to_numpy()
    models = [fit_default(part(inputs, known), measured[known], groups[known]) for known, _ in folds]

    def held_out(names):
        value, margin = np.empty((2, len(measured)))
        for model, (_, unseen) in zip(models, folds, strict=True):
            estimate = model.estimate(part(inputs, unseen, names))
            value[unseen], margin[unseen] = estimate.value, estimate.margin
        return value, margin

    rows = []
    for title, (names, formula) in GIVEN.items():
        whole = np.isfinite(np.column_stack([inputs[name] for name in names])).all(axis=1)
        value, margin = held_out(names)
        error, theirs = (value - measured)[whole], (catalogue()[formula].raw(inputs)[0] - measured)[whole]
        covered = pl.DataFrame({"category": fuels["category"].filter(whole), "in": np.abs(error) <= margin[whole]})
        shares = covered.drop_nulls().group_by("category").agg(pl.mean("in"), pl.len()).filter(pl.col("len") >= 50)
        category, least, _ = shares.sort("in").row(0)
        rows.append([title, whole.sum(), mae(error), f"{mae(theirs):.3f} ({formula})", covered["in"].mean()])
        rows[-1].append(f"{least:.3f} ({category})")
    print_table(["Inputs", "Rows", "MAE", "Usual formula", "Coverage", "Lowest category"], rows)
    return held_out(ANALYSES)[0]


def other_sources():
    runs = pl.read_csv(DATA / "torrefaction/runs.csv", infer_schema_length=None).filter(~pl.col("hhv_calculated"))
    tables = {
        "Spanish biomass": read_fuels(spanish()),
        "Torrefaction feeds": read_fuels(runs.unique("feed", keep="first")),
        "Torrefied products": read_fuels(runs, prefix="product_"),
        "Coals": read_fuels(DATA / "hhv/coal_as_received.csv"),
    }
    rows = []
    for title, fuels in tables.items():
        theirs = catalogue()["channiwala_parikh"].raw(fuels.dry)[0] - fuels.dry["hhv"]
        scored = np.isfinite(theirs)
        estimate = default_model().estimate(part(fuels.dry, scored))
        error = estimate.value - fuels.dry["hhv"][scored]
        ratio, covered = mae(error) / mae(theirs), float((np.abs(error) <= estimate.margin).mean())
        rows.append([title, scored.sum(), mae(error), mae(theirs), ratio, covered])
    print_table(["Set", "Rows", "MAE", "Channiwala-Parikh", "Ratio", "Coverage"], rows)


def own_lab(fuels, inputs, measured, unseen_value):
    table, found = spanish(), []
    values, truth = {name: table[name].to_numpy() for name in ANALYSES}, table["hhv"].to_numpy()
    for seed in range(30):
        own, rest = random_split(99, 30, seed=seed)
        estimate = load(hhv.train(table[own], basis="dry").model).estimate(part(values, rest))
        error = estimate.value - truth[rest]
        found.append([mae(default_model().estimate(part(values, rest)).value - truth[rest]), mae(error)])
        found[-1] += [mae(np.median(truth[own]) - truth[rest]), np.mean(np.abs(error) <= estimate.margin)]
    print_table(["Spanish, 30 own samples: MAE unadapted", "Adapted", "Their median", "Coverage"], [np.mean(found, 0)])

    before, after, learned = [], [], []
    groups = fuels["group"].to_numpy()
    for group in np.flatnonzero(np.bincount(groups) >= 20):
        rows = np.flatnonzero(groups == group)
        for seed in range(5):
            own, rest = (rows[half] for half in random_split(len(rows), 10, seed=seed))
            plain, shifted = (
                fit_correction(part(inputs, own), unseen_value[own], measured[own] + offset)(
                    part(inputs, rest), unseen_value[rest]
                )[0]
                for offset in (0, 1)
            )
            before += list(unseen_value[rest] - measured[rest])
            after += list(unseen_value[rest] + plain - measured[rest])
            learned += list(shifted - plain)
    row = [mae(np.array(before)), mae(np.array(after)), float(np.mean(learned))]
    print_table(["Groups, 10 own samples: MAE unadapted", "Adapted", "Share of a 1 MJ/kg offset learned"], [row])


def papers_network():
    table = spanish()
    rows, truth = table.select(ANALYSES).to_numpy(), table["hhv"].to_numpy()
    halves = [random_split(99, 75, seed=seed) for seed in range(50)]
    trainings = [Training(Settings(seed=seed), known) for seed, (known, _) in enumerate(halves)]
    predictions = {
        "Network": [trained.network.predict(rows) for trained in train_networks(rows, truth, trainings, "Training")],
        "Linear": [along_line(fit_line(rows[known], truth[known]), rows) for known, _ in halves],
    }
    found = []
    for title, predicted in predictions.items():
        tests = [scores(truth[test], values[test]) for values, (_, test) in zip(predicted, halves, strict=True)]
        figures = {"test R²": [s["r2"] for s in tests], "test MAE": [s["mae"] for s in tests]}
        figures["R² over all 99"] = [scores(truth, values)["r2"] for values in predicted]
        found += [
            [f"{title}, {name}", *np.quantile(values, [0.1, 0.5, 0.9]), max(values)] for name, values in figures.items()
        ]
    print_table(["50 splits", "10%", "Median", "90%", "Highest"], found)


def main():
    fuels = pl.read_csv(DATA / "hhv/fuels.csv", infer_schema_length=None)
    inputs, measured = {name: fuels[name].to_numpy() for name in ANALYSES}, fuels["hhv"].to_numpy()
    unseen_value = cross_validated(fuels, inputs, measured)
    other_sources()
    own_lab(fuels, inputs, measured, unseen_value)
    papers_network()


if __name__ == "__main__":
    main()
