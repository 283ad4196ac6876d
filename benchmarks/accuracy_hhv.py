"""Accuracy of the heating value models, on groups that they did not see."""

import runpy

import numpy as np
import polars as pl
from harness import DATA, HERE, print_table
from sklearn.linear_model import HuberRegressor

from biocalor import hhv
from biocalor.fuel.fuel_types import RowTypes
from biocalor.fuel.quantities import ANALYSES, ELEMENTS, PROXIMATE
from biocalor.fuel.reading import read_fuels
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.default.adaptation import fit_adapted
from biocalor.hhv.models import default_model, load
from biocalor.hhv.network.training import Settings, Training, train_networks
from biocalor.hhv.regression import along_line, fit_line
from biocalor.hhv.values import model_inputs
from biocalor.learning.folds import random_split
from biocalor.learning.inputs import take
from biocalor.learning.metrics import coverage, scores

training = runpy.run_path(str(HERE.parent / "training" / "hhv.py"))

ELEMENTAL = ("ash", *ELEMENTS)
GIVEN = {
    "Ash and elements": (ELEMENTAL, "channiwala_parikh"),
    "Both analyses": (ANALYSES, "channiwala_parikh"),
    "C, H, N": (ELEMENTS[:3], "friedl_mean"),
    "Proximate": (PROXIMATE, "parikh_2005"),
}


def mae(errors):
    return float(np.nanmean(np.abs(errors)))


def part(inputs, rows, names=ANALYSES):
    return {name: inputs[name][rows] for name in names}


def fitted_line(held, names):
    """The errors of a robust straight line that is fitted on the same folds."""
    rows, whole, errors = held.fuels.select(names).to_numpy(), held.rows_with(names), []
    for known, unseen in ((known[whole[known]], unseen[whole[unseen]]) for known, unseen in held.folds):
        line = HuberRegressor(max_iter=2000).fit(rows[known], held.measured[known])
        errors += list(line.predict(rows[unseen]) - held.measured[unseen])
    return np.array(errors)


def spanish():
    fuels = pl.read_csv(DATA / "hhv/spanish.csv").filter(pl.col("sample") != "Vegetal coal")
    return fuels.with_columns(pl.col("oxygen") - pl.col("ash"))


def cross_validated(held):
    found = []
    for title, (names, formula) in GIVEN.items():
        whole = held.rows_with(names)
        theirs = (catalogue()[formula].raw(held.inputs(ANALYSES))[0] - held.measured)[whole]
        baselines = [mae(fitted_line(held, names)), f"{mae(theirs):.3f} ({formula})"]
        for typed in (True, False):
            error, _, covered, score = (values[whole] for values in held.answers(names, typed))
            kinds, counts = np.unique(category := held.category[whole], return_counts=True)
            least = min((covered[category == kind].mean(), kind) for kind in kinds[counts >= 50] if kind)
            found.append([title + (", named" if typed else ""), whole.sum(), mae(error), *baselines, score.mean()])
            found[-1] += [covered.mean(), "{:.3f} ({})".format(*least)]
    print_table(
        ["Inputs", "Rows", "MAE", "Fitted line", "Usual formula", "Score", "Coverage", "Lowest category"], found
    )

    inputs = held.inputs(ANALYSES)
    types = RowTypes(np.nan_to_num(inputs["fuel_type"], nan=-1).astype(int), None)
    plants = (
        types.within("biomass")
        & ~types.within("algae")
        & ~types.names.is_in(["biomass", "herbaceous"]).fill_null(False).to_numpy()
    )
    kinds = {"Wood": held.category == "wood", "Grass": held.category == "grass"}
    kinds |= {
        "Stemwood under 1% ash": types.within("wood") & (inputs["ash"] < 1),
        "Raw fuels of a particular type": plants,
    }
    found = []
    for given, names in {"ash and elements": ELEMENTAL, "proximate": PROXIMATE, "ash": ("ash",), "nothing": ()}.items():
        error, width, covered, _ = held.answers(names)
        for kind, rows in kinds.items():
            rows = rows & types.known & held.rows_with(names or ("ash",))
            found.append([kind, given, rows.sum(), mae(error[rows]), np.nanmedian(width[rows]), covered[rows].mean()])
    print_table(["Fuels", "Type and", "Rows", "MAE", "Median half-width", "Coverage"], found)


def other_sources():
    runs = pl.read_csv(DATA / "torrefaction/runs.csv", infer_schema_length=None).filter(~pl.col("hhv_calculated"))
    feeds = runs.unique("feed", keep="first")
    coals = pl.read_csv(DATA / "hhv/coal_as_received.csv").filter(pl.int_range(pl.len()) % training["COAL_STEP"] > 0)
    tables = {
        "Spanish biomass": (read_fuels(spanish()), ANALYSES),
        "Torrefaction feeds": (read_fuels(feeds), ANALYSES),
        "Torrefied products": (read_fuels(runs, prefix="product_"), ANALYSES),
        "Coals": (read_fuels(coals), ANALYSES),
        "Coals, proximate and type": (read_fuels(coals, fuel_type="coal"), PROXIMATE),
    }
    rows = []
    for title, (fuels, names) in tables.items():
        theirs = catalogue()["channiwala_parikh"].raw(fuels.dry)[0] - fuels.dry["hhv"]
        scored = np.isfinite(theirs)
        inputs, measured = model_inputs(fuels, default_model()), fuels.dry["hhv"][scored]
        value, low, high = default_model().estimate(part(inputs, scored, (*names, "fuel_type"))).interval
        rows.append([title, scored.sum(), mae(value - measured), mae(theirs), coverage(measured, low, high)])
    print_table(["Set", "Rows", "MAE", "Channiwala-Parikh", "Coverage"], rows)


def own_lab(held):
    table, found = spanish(), []
    values, truth = model_inputs(read_fuels(table, basis="dry"), default_model()), table["hhv"].to_numpy()
    values |= {name: table[name].to_numpy() for name in ANALYSES}  # also of the row that does not close
    for seed in range(30):
        own, rest = random_split(99, 30, seed=seed)
        value, low, high = load(hhv.train(table[own], basis="dry").model).estimate(take(values, rest)).interval
        found.append([mae(default_model().estimate(take(values, rest)).value - truth[rest]), mae(value - truth[rest])])
        found[-1] += [mae(np.median(truth[own]) - truth[rest]), coverage(truth[rest], low, high)]
    print_table(["Spanish, 30 own samples: MAE unadapted", "Adapted", "Their median", "Coverage"], [np.mean(found, 0)])

    found, inputs, groups = [], held.inputs(ANALYSES), held.fuels["group"].to_numpy()
    for group in np.flatnonzero(np.bincount(groups) >= 20):
        rows = np.flatnonzero(groups == group)
        base = held.models[held.fuels["fold"][int(rows[0])]]
        for seed in range(3):
            own, rest = (rows[half] for half in random_split(len(rows), 10, seed=seed))
            model, _ = fit_adapted(base, take(inputs, own), held.measured[own], own, ())
            before, after = (one.estimate(take(inputs, rest)).interval for one in (base, model))
            truth = held.measured[rest]
            found.append([before.value - truth, after.value - truth, (after.low <= truth) & (truth <= after.high)])
    row = np.abs(np.hstack(found)).mean(axis=1)
    print_table(["Groups, 10 own samples: MAE unadapted", "Adapted", "Coverage"], [row])


def steady_plant():
    """Simulated: spruce pellets whose gross value scatters by 0.08 MJ/kg about what their ash explains."""
    found = []
    for names in (ELEMENTAL[:4], ("ash",)):
        figures = []
        for random in map(np.random.default_rng, range(20)):
            usual = {"ash": (0.45, 0.08), "carbon": (50.6, 0.3), "hydrogen": (6.15, 0.08), "nitrogen": (0.1, 0.02)}
            table = pl.DataFrame({name: random.normal(*usual[name], 230) for name in names})
            truth = 20.5 * (1 - table["ash"].to_numpy() / 100) + random.normal(0, 0.08, 230)
            model = hhv.train(table.with_columns(hhv=truth).head(30), fuel_type="spruce").model
            frame = hhv.predict(table.tail(200), model=model, fuel_type="spruce")
            low, high = (frame[f"predicted_hhv_dry_{end}"].to_numpy() for end in ("low", "high"))
            figures.append([np.median(high - low) / 2, coverage(truth[30:], low, high)])
        found.append([", ".join(names), *np.mean(figures, axis=0)])
    print_table(["Simulated plant, 30 own results", "Half-width", "Coverage"], found)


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
    cross_validated(held := training["HeldOut"]())
    other_sources()
    own_lab(held)
    steady_plant()
    papers_network()


if __name__ == "__main__":
    main()
