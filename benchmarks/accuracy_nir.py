"""Accuracy of NIR calibrations: the default against tuned PLS, intervals, flags, and published figures."""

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
    ("corn", "m5", "protein"),
    ("gasoline", None, "octane"),
]
OTHER_TASKS = {
    "sugarcane, three other instruments": [
        (f"sugarcane_{name}", None, target)
        for name in ("micronir2200", "nirone22", "nirscan_nano")
        for target in (*SUGARCANE, "ivomd")
    ],
    "corn m5, other targets": [("corn", "m5", target) for target in ("moisture", "oil", "starch")],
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

    @property
    def ratio(self):
        return self.rmsep / self.baseline


def score(name, instrument, target):
    training, test = load(name, instrument, target)
    model = nir.train(training, target).model
    answer = nir.predict(model, test)
    covered = answer[target].is_between(answer[f"predicted_{target}_low"], answer[f"predicted_{target}_high"])
    error = rmse(answer[f"predicted_{target}"].to_numpy(), answer[target].to_numpy())
    flagged = (answer["status"] != "ok").to_numpy()
    return Score(tuned_pls(training, test, target), error, covered.to_numpy(), flagged, model)


def pooled(scores):
    return [f"{np.concatenate([getattr(one, name) for one in scores]).mean():.1%}" for name in ("covered", "flagged")]


def the_eight():
    scores = {task: score(*task) for task in TASKS}
    rows = [
        [f"{name}, {target}", f"{one.baseline:.3g}", f"{one.rmsep:.3g}", one.ratio, *pooled([one])]
        for (name, _, target), one in scores.items()
    ]
    others = [one for (name, _, _), one in scores.items() if name != "corn"]
    for label, some in (("All eight", list(scores.values())), ("Without corn", others)):
        rows.append([label, "", "", geometric_mean([one.ratio for one in some]), *pooled(some)])
    print_table(["Task", "Tuned PLS", "Default", "Ratio", "In the 90% interval", "Flagged"], rows)

    soil, corn = scores["nirsoil", None, "Ciso"].model, scores["corn", "m5", "protein"].model
    foreign = [
        ("soil carbon", "corn", soil, load("corn", "m5")[1]),
        ("corn protein", "soil", corn, load("nirsoil")[1]),
        ("corn protein", "corn on another instrument", corn, load("corn", "mp5")[1]),
    ]
    print_table(
        ["Model", "Spectra", "Flagged"],
        ([of, on, f"{(nir.predict(model, frame)['status'] != 'ok').mean():.0%}"] for of, on, model, frame in foreign),
    )


def the_others():
    def row(label, tasks):
        scores = [score(*task) for task in tasks]
        ratios = [one.ratio for one in scores]
        return [label, len(tasks), geometric_mean(ratios), max(ratios), *pooled(scores)]

    headers = ["Other tasks", "Count", "Ratio", "Worst ratio", "In the 90% interval", "Flagged"]
    print_table(headers, (row(label, tasks) for label, tasks in OTHER_TASKS.items()))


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
    the_eight()
    the_others()
    published()


if __name__ == "__main__":
    main()
