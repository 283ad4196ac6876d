"""Accuracy of NIR calibrations: the default against tuned PLS and nirs4all, intervals, flags, and published figures."""

import time
from dataclasses import dataclass

import numpy as np
import polars as pl
from harness import DATA, print_table
from scipy.signal import savgol_filter
from sklearn.model_selection import GroupKFold

from biocalor import nir
from biocalor.learning.folds import group_folds
from biocalor.nir.regression.kernel_pls import pls_cross_validation
from biocalor.nir.regression.pls import fit_pcr

SUGARCANE = ("adf", "crude_protein", "total_sugar")
TASKS = [
    *(("sugarcane", None, target) for target in SUGARCANE),
    ("nirsoil", None, "Ciso"),
    ("nirsoil", None, "Nt"),
    ("tecator", None, "fat"),
    ("gasoline", None, "octane"),
]
WIDER_TASKS = [
    ("fossil_fuel", None, "heating_value"),
    ("fossil_fuel", None, "moisture"),
    ("organic_soil", None, "organic_matter"),
    ("fescue", None, "carbon"),
    ("fescue", None, "nitrogen"),
    ("dry_leaves", None, "lignin"),
    ("dry_leaves", None, "carbon"),
    ("cassava_carotene", None, "beta_carotene"),
]
OTHER_TASKS = {
    "sugarcane, three other instruments": [
        (f"sugarcane_{name}", None, target)
        for name in ("micronir2200", "nirone22", "nirscan_nano")
        for target in (*SUGARCANE, "ivomd")
    ],
    "corn mp5 and mp6": [
        ("corn", name, target) for name in ("mp5", "mp6") for target in ("moisture", "oil", "protein", "starch")
    ],
    "tecator, other targets": [("tecator", None, "moisture"), ("tecator", None, "protein")],
    "nirsoil, CEC": [("nirsoil", None, "CEC")],
    "bundleflower": [("bundleflower", None, f"{name}_pct") for name in ("moisture", "crude_protein", "adf", "ndf")],
    "wood moisture": [("wood_moisture", None, "moisture_pct_dry_basis")],
}
GASOLINE = [1.1696, 0.2445, 0.2341, 0.3287, 0.2780, 0.2703, 0.3301, 0.3571, 0.4090, 0.6116]


def snv(values):
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


SIX = [
    lambda values: values,
    snv,
    lambda values: savgol_filter(values, 11, 2, 1),
    lambda values: savgol_filter(values, 15, 2, 2),
    lambda values: savgol_filter(snv(values), 11, 2, 1),
    lambda values: snv(savgol_filter(values, 15, 2, 2)),
]


def load(name, instrument=None, target=None):
    """A set's rows that have the target. One without a split gets a quarter of its samples as the test."""
    frame = pl.read_csv(DATA / "nir" / f"{name}.csv", infer_schema_length=None)
    frame = frame.filter(instrument=instrument) if instrument else frame
    frame = frame.drop_nulls(target) if target else frame
    if "split" not in frame.columns:
        frame = frame.with_columns(split=np.where(group_folds(frame["sample"].to_numpy(), 4) == 0, "test", "train"))
    return frame.filter(split="train"), frame.filter(split="test")


def arrays(frame, target):
    return nir.read_spectra(frame).values, frame[target].to_numpy()


def rmse(predicted, measured):
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(ratios))))


def tuned_pls(training, test, target):
    """Test RMSEP of the best of 1 to 20 components and six pretreatments, by ten-fold grouped cross-validation."""
    (values, known), (new, measured) = arrays(training, target), arrays(test, target)
    folds = np.empty(len(known), dtype=int)
    for fold, (_, held_out) in enumerate(GroupKFold(10).split(values, groups=training["sample"].to_numpy())):
        folds[held_out] = fold
    errors = np.array([((pls_cross_validation(f(values), known, folds, 20) - known) ** 2).mean(axis=1) for f in SIX])
    best, components = np.unravel_index(errors.argmin(), errors.shape)
    return rmse(nir.PLS(components + 1).fit(SIX[best](values), known).predict(SIX[best](new)), measured)


@dataclass
class Score:
    baseline: float
    rmsep: float
    covered: np.ndarray
    flagged: np.ndarray
    model: object
    seconds: float

    @property
    def ratio(self):
        return self.rmsep / self.baseline


def score(name, instrument, target, parts=load):
    training, test = parts(name, instrument, target)
    start = time.process_time()
    model = nir.train(training, target).model
    seconds = time.process_time() - start
    answer = nir.validate.run(model, test).tables["predictions"]  # which, unlike predict, withholds no value
    covered, flagged = answer["reference"].is_between(answer["low"], answer["high"]), answer["status"] != "ok"
    error = rmse(answer["predicted"].to_numpy(), answer["reference"].to_numpy())
    return Score(tuned_pls(training, test, target), error, covered.to_numpy(), flagged.to_numpy(), model, seconds)


def pooled(scores):
    return [f"{np.concatenate([getattr(one, name) for one in scores]).mean():.1%}" for name in ("covered", "flagged")]


def against_the_peers():
    from nirs4all.operators.models import AOMRidgeRegressor

    rows, scores = [], {}
    score(*TASKS[-1])  # so that no task pays for the imports
    for label, tasks in (("The seven first tasks", TASKS), ("The eight wider tasks", WIDER_TASKS)):
        peers = []
        for task in tasks:
            name, _, target = task
            scores[task] = one = score(*task)
            (values, known), (new, measured) = (arrays(part, target) for part in load(*task))
            start = time.process_time()
            peer = AOMRidgeRegressor().fit(values, known)
            seconds = time.process_time() - start
            peers.append(rmse(peer.predict(new).ravel(), measured) / one.baseline)
            errors = f"{one.baseline:.3g}", f"{one.ratio:.2f}", f"{peers[-1]:.2f}"
            rows.append([f"{name}, {target}", len(known), *errors, *pooled([one]), f"{one.seconds / seconds:.2f}"])
        some = [scores[task] for task in tasks]
        rows.append(
            [label, "", "", geometric_mean([one.ratio for one in some]), geometric_mean(peers), *pooled(some), ""]
        )
    print_table(
        ["Task", "Spectra", "Tuned PLS", "Default", "nirs4all", "Coverage", "Flagged", "CPU over nirs4all's"], rows
    )

    soil, corn = scores["nirsoil", None, "Ciso"].model, score("corn", "m5", "protein").model
    foreign = [
        ("soil carbon", "corn", soil, load("corn", "m5")[1]),
        ("corn protein", "soil", corn, load("nirsoil")[1]),
        ("corn protein", "corn on another instrument", corn, load("corn", "mp5")[1]),
    ]
    print_table(
        ["Model", "Spectra", "Flagged"],
        ([of, on, f"{(nir.predict(model, frame)['status'] != 'ok').mean():.0%}"] for of, on, model, frame in foreign),
    )


def with_a_bad_reference(name, instrument, target):
    """Forty training samples, of which one is wrong by two standard deviations."""
    training, test = load(name, instrument, target)
    drawn = np.random.default_rng(0).permutation(training["sample"].unique().sort().to_numpy())[:40].tolist()
    error = 2 * training[target].std() * (pl.col("sample") == drawn[0])
    return training.filter(pl.col("sample").is_in(drawn)).with_columns(pl.col(target) + error), test


def in_file_order(name, instrument, target):
    """The training part's first two thirds, and its last third: another year, site or run of the instrument."""
    training = load(name, instrument, target)[0]
    early = pl.col("sample").rle_id() < training["sample"].n_unique() * 2 // 3
    return training.filter(early), training.filter(~early)


def selection():
    """From 30 random samples, 15 more by nir select or at random, out of the rest of the training part."""
    ratios = []
    for name, _, target in [TASKS[3], TASKS[5], *WIDER_TASKS]:
        training, test = load(name, None, target)
        for seed in range(3):
            shuffled = training.sample(fraction=1, shuffle=True, seed=seed)
            start, pool = nir.train(shuffled.head(30), target, folds=2).model, shuffled[30:]
            picked = nir.select(start, pool, count=15).drop_nulls("selection_order")["sample"].to_list()
            added = (
                pool.filter(pl.col("sample").is_in(picked)).unique("sample", maintain_order=True).head(15),
                pool.head(15),
            )
            chosen, drawn = (
                nir.validate(nir.train(one, start=start, folds=2).model, test)["rmsep"][0] for one in added
            )
            ratios.append(chosen / drawn)
    print_table(
        ["Trials", "RMSEP after nir select over random", "Better in"],
        [[len(ratios), geometric_mean(ratios), f"{np.mean(np.less(ratios, 1)):.0%}"]],
    )


def the_others():
    def row(label, tasks, parts=load):
        scores = [score(*task, parts) for task in tasks]
        ratios = [one.ratio for one in scores]
        return [label, len(tasks), geometric_mean(ratios), max(ratios), *pooled(scores)]

    headers = ["Other tasks", "Count", "Ratio", "Worst ratio", "Coverage", "Flagged"]
    rows = [row(label, tasks) for label, tasks in OTHER_TASKS.items()]
    rows.append(row("the 15 tasks, 40 samples, one bad reference", TASKS + WIDER_TASKS, with_a_bad_reference))
    rows.append(row("the 15 tasks, early rows against late", TASKS + WIDER_TASKS, in_file_order))
    print_table(headers, rows)


def published():
    (values, known), (new, measured) = (arrays(part, "octane") for part in load("gasoline"))
    errors = [rmse(nir.PLS(count).fit(values, known).predict(new), measured) for count in range(1, 11)]
    rows = [["Gasoline, PLS, 1 to 10 components", *(" ".join(f"{e:.4f}" for e in line) for line in (GASOLINE, errors))]]
    training, test = load("tecator")
    basis = fit_pcr(*arrays(training.filter(part="C"), "fat"), 10)
    (values, known), (new, measured) = arrays(training, "fat"), arrays(test, "fat")
    predicted = nir.PCR(10).fit(values @ basis.weights.T, known).predict(new @ basis.weights.T)
    rows.append(["Tecator fat, 10 principal components", "2.78", f"{rmse(predicted, measured):.2f}"])
    print_table(["Test RMSEP", "Published", "biocalor"], rows)


def main():
    against_the_peers()
    the_others()
    selection()
    published()


if __name__ == "__main__":
    main()
