"""Times of the NIR workflows, beside ikpls, GridSearchCV and a pandas script doing the same work."""

import pickle
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from accuracy_nir import arrays, load
from chemotools.derivative import SavitzkyGolay
from chemotools.projection import OrthogonalSignalCorrection
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from harness import BIOCALOR, HERE, Timing, time_call, time_process
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS as KernelAlgorithm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from biocalor import nir
from biocalor.learning.folds import splits
from biocalor.nir import simulation
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.regression.kernel_pls import pls_cross_validation
from biocalor.nir.regression.methods import COSTS, EPSILON, GAMMAS, METHODS
from biocalor.nir.regression.tuning import CalibrationSet, tune

SETS = [
    ("sugarcane", None, "adf"),
    ("nirsoil", None, "Ciso"),
    ("tecator", None, "fat"),
    ("corn", "m5", "protein"),
    ("gasoline", None, "octane"),
]
COUNTS = list(range(1, 21))
FIRST, SECOND = SavitzkyGolay(11, 2, 1, mode="interp"), SavitzkyGolay(15, 2, 2, mode="interp")
SCRIPT = "pandas and a pickled pipeline"


def training_set(name, instrument, target):
    training = load(name, instrument, target)[0]
    values, known = arrays(training, target)
    samples = np.unique(training["sample"].to_numpy(), return_inverse=True)[1]
    return CalibrationSet(nir.read_spectra(training).wavelengths, values, known, samples, samples)


def size(data):
    return "{:,} x {:,}".format(*data.values.shape)


def ikpls_loop(algorithm, values, target, folds):
    predicted = np.empty((20, len(target)))
    for training, held_out in splits(folds):
        model = KernelAlgorithm(algorithm, scale_X=False, scale_Y=False).fit(values[training], target[training], 20)
        predicted[:, held_out] = model.predict(values[held_out])[:, :, 0]
    return predicted


def ikpls_fast(algorithm, values, target, folds):
    model = FastPLS(algorithm, scale_X=False, scale_Y=False)
    return model.cross_validate(values, target, 20, folds, lambda _, predicted: predicted, n_jobs=1, verbose=0)


def pls_validation() -> Iterator[Timing]:
    for task in SETS:
        data = training_set(*task)
        work = data.values, data.target, data.folds()
        np.testing.assert_allclose(pls_cross_validation(*work, 20), ikpls_loop(1, *work), atol=1e-5 * data.target.std())
        peers = [partial(way, algorithm, *work) for way in (ikpls_loop, ikpls_fast) for algorithm in (1, 2)]
        with threadpool_limits(1), redirect_stdout(None):
            peer = min(time_call(way, 7) for way in peers)
            ours = time_call(partial(pls_cross_validation, *work, 20), 21)
        yield Timing(
            f"PLS cross-validation, {task[0]}", "Python", size(data), ours, None, "ikpls, its fastest way", peer
        )


class TextbookKernelPLS(RegressorMixin, BaseEstimator):
    """Rosipal & Trejo's algorithm, which scikit-learn lacks, deflating the kernel by rank-one updates."""

    def __init__(self, components=1, gamma=1.0):
        self.components, self.gamma = components, gamma

    def fit(self, values, target):
        self.values_, self.mean_, self.gamma_ = values, target.mean(), self.gamma / (2 * values.var(axis=0).sum())
        self.centring_ = KernelCenterer().fit(kernel := rbf_kernel(values, gamma=self.gamma_))
        kernel = deflated = self.centring_.transform(kernel)
        left, scores, residuals = target - self.mean_, [], []
        for _ in range(self.components):
            residuals.append(left / np.linalg.norm(left))
            score = deflated @ residuals[-1]
            scores.append(score := score / np.linalg.norm(score))
            deflated = deflated - np.outer(score, score @ deflated)
            deflated -= np.outer(deflated @ score, score)
            left = left - score * (score @ left)
        scores, residuals = np.array(scores), np.array(residuals).T
        self.duals_ = residuals @ np.linalg.solve(scores @ kernel @ residuals, scores @ (target - self.mean_))
        return self

    def predict(self, values):
        return self.centring_.transform(rbf_kernel(values, self.values_, gamma=self.gamma_)) @ self.duals_ + self.mean_


class ScaledSVR(RegressorMixin, BaseEstimator):
    """scikit-learn's SVR with our scaling of the target and of gamma."""

    def __init__(self, cost=1.0, gamma=1.0):
        self.cost, self.gamma = cost, gamma

    def fit(self, values, target):
        self.mean_, self.spread_ = target.mean(), target.std()
        self.machine_ = SVR(C=self.cost, gamma=self.gamma / (2 * values.var(axis=0).sum()), epsilon=EPSILON)
        self.machine_.fit(values, (target - self.mean_) / self.spread_)
        return self

    def predict(self, values):
        return self.machine_.predict(values) * self.spread_ + self.mean_


def grid_search(pipeline, grid, data, folds, jobs=1):
    """The search's time, and its best pooled error."""

    def squares(model, values, target):
        return -((model.predict(values).ravel() - target) ** 2).sum()

    start = time.perf_counter()
    search = GridSearchCV(pipeline, grid, scoring=squares, cv=splits(data.folds(folds)), n_jobs=jobs)
    search.fit(data.values, data.target)
    return time.perf_counter() - start, np.sqrt(-search.best_score_ * folds / len(data.target))


def paper_grid() -> Iterator[Timing]:
    """Every setting of each regression after M1 to M4, in five folds: what `nir study` does in each of its own."""
    centre, osc = StandardScaler(with_std=False), OrthogonalSignalCorrection(1, method="fearn")
    chains = {"M1": [], "M2": [MultiplicativeScatterCorrection(), centre], "M3": [centre, osc], "M4": [SECOND, osc]}
    peers = {
        "pcr": (make_pipeline(PCA(svd_solver="full"), LinearRegression()), {"pca__n_components": COUNTS}),
        "pls": (PLSRegression(scale=False), {"n_components": COUNTS}),
        "kpls": (TextbookKernelPLS(), {"components": COUNTS, "gamma": GAMMAS}),
        "svr": (ScaledSVR(), {"cost": COSTS, "gamma": GAMMAS}),
    }
    data = training_set("gasoline", None, "octane")
    for name, (model, grid) in peers.items():
        ours = peer = 0
        with threadpool_limits(1):
            for preset, steps in chains.items():
                pipeline = Pipeline([*((f"step{i}", step) for i, step in enumerate(steps)), ("model", model)])
                seconds, error = grid_search(pipeline, {f"model__{key}": grid[key] for key in grid}, data, 5)
                work = partial(tune, data, Recipe.parse(preset), {name: METHODS[name].grid}, 5)
                np.testing.assert_allclose(work()[name].error, error, rtol=0.02 if name == "svr" else 1e-4)
                ours, peer = ours + time_call(work), peer + seconds
        yield Timing(f"Paper 3's grid, {METHODS[name].label}", "Python", size(data), ours, None, "GridSearchCV", peer)


def soil_training(folder: Path) -> Iterator[Timing]:
    load("nirsoil", None, "Ciso")[0].write_csv(table := folder / "soil.csv")
    data, snv = training_set("nirsoil", None, "Ciso"), StandardNormalVariate()
    six = ["passthrough", snv, FIRST, SECOND, make_pipeline(snv, FIRST), make_pipeline(SECOND, snv)]
    pipeline = Pipeline([("treat", "passthrough"), ("pls", PLSRegression(scale=False))])
    peer, _ = grid_search(pipeline, {"treat": six, "pls__n_components": COUNTS}, data, 10, jobs=-1)
    command = [*BIOCALOR, "nir", "train", table, "--target", "Ciso", "-o", folder / "soil.biocalor"]
    yield Timing("nir train, nirsoil", "command", size(data), *time_process(command, 1), "GridSearchCV of PLS", peer)


def prediction(folder: Path) -> Iterator[Timing]:
    """After `soil_training`, whose default model it also times."""
    training, test = load("nirsoil", None, "Ciso")
    nir.train(training, "Ciso", pretreatment="snv,d1", components=15).model.save(model := folder / "pls.biocalor")
    pipeline = make_pipeline(StandardNormalVariate(), FIRST, PLSRegression(15, scale=False))
    (pickled := folder / "pls.pickle").write_bytes(pickle.dumps(pipeline.fit(*arrays(training, "Ciso"))))
    table, out, default = folder / "spectra.csv", folder / "answers.csv", folder / "soil.biocalor"
    for rows, repeats in [(1, 5), (2000, 5), (20_000, 7)]:
        test.sample(rows, with_replacement=True, seed=rows).write_csv(table)
        count = f"{rows:,} x 700"
        peer, _ = time_process([sys.executable, HERE / "peers" / "nir.py", pickled, table, out], repeats)
        expected = pl.read_csv(out)["predicted"]
        figures = time_process([*BIOCALOR, "nir", "predict", model, table, "-o", out], repeats)
        np.testing.assert_allclose(pl.read_csv(out)["predicted_Ciso"], expected, atol=1e-3)
        yield Timing("nir predict, PLS", "command", count, *figures, SCRIPT, peer)
        figures = time_process([*BIOCALOR, "nir", "predict", default, table, "-o", out], repeats)
        yield Timing("nir predict, default model", "command", count, *figures, SCRIPT, peer)
        work = partial(nir.predict.run, nir.load_calibration(default), table)
        yield Timing("nir predict, default model", "Python", count, time_call(work, 21 if rows == 1 else 1))
    one = nir.read_spectra(test.head(1))
    work = partial(nir.predict.run, nir.load_calibration(default), nir.Scans("one", one.wavelengths, one.values, ["1"]))
    yield Timing("nir predict, default model, from arrays", "Python", "1 x 700", time_call(work, 21))


def simulated(samples: int, scans: int, wavelengths: np.ndarray) -> pl.DataFrame:
    random = np.random.default_rng(samples)
    species = random.choice(list(simulation.SPECIES), samples).tolist()
    drawn = simulation.simulated_samples(species, [f"S{number}" for number in range(samples)], random)
    return simulation.spectra_table(
        drawn.references, simulation.simulated_scans(drawn, scans, random, wavelengths), wavelengths
    )


def growth(folder: Path) -> Iterator[Timing]:
    """Simulated spectra, for sizes that no public set reaches."""
    table, model, out = folder / "simulated.parquet", folder / "simulated.biocalor", folder / "out.csv"
    for samples in (18, 180):
        simulated(samples, 3, simulation.WAVELENGTHS).write_parquet(table)
        jobs = {
            "train": [table, "--target", "ash", "-o", model],
            "validate": [model, table, "-o", out],
            "explain": [model, "-o", out],
            "explore": [table, "-o", out, "--report", folder / "page.html"],
            "study": [table, "--target", "ash", "-o", out, "--no-random-split", *["--folds", 3] * (samples > 18)],
        }
        for job, arguments in jobs.items():
            figures = time_process([*BIOCALOR, "nir", job, *arguments], 1)
            yield Timing(f"nir {job}", "command", f"{3 * samples:,} x 376", *figures)
    for rows in (2000, 5000):
        simulated(rows, 1, np.arange(350.0, 2501)).write_csv(table := folder / "simulated.csv")
        command = [*BIOCALOR, "nir", "train", table, "--target", "ash", "-o", model]
        yield Timing("nir train", "command", f"{rows:,} x 2,151", *time_process(command, 1))


def measure(folder: Path) -> Iterator[Timing]:
    yield from pls_validation()
    yield from paper_grid()
    yield from soil_training(folder)
    yield from prediction(folder)
    yield from growth(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for timing in measure(Path(scratch)):
            print(timing, flush=True)
