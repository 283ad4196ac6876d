"""Times of the torrefaction workflows, beside pandas and scikit-learn doing the same work."""

import pickle
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from accuracy_torrefaction import load
from harness import BIOCALOR, DATA, HERE, Timing, time_call, time_process
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV

from biocalor import torrefaction
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.trees import Forest
from biocalor.reports.page import sections
from biocalor.torrefaction.forest.model import matrix
from biocalor.torrefaction.forest.procedure import FOLDS, TABLE_1, TABLE_4, present
from biocalor.torrefaction.forest.tuning import Grid, cross_validate, grow
from biocalor.torrefaction.quantities import TARGETS, measured
from biocalor.torrefaction.reading import FEED

PEER = "pandas and six pickled forests"


def feeds(runs, rows: int) -> pl.DataFrame:
    """The reference feeds, drawn again and again, at random conditions."""
    rng = np.random.default_rng(rows)
    drawn = rng.integers(len(runs["time"]), size=rows)
    columns = {name: runs[name][drawn].round(2) for name in FEED}
    columns |= {"temperature": rng.integers(200, 301, rows), "time": rng.integers(10, 121, rows)}
    names = pl.format("S{}", pl.int_range(pl.len())).alias("sample")
    return pl.DataFrame(columns, nan_to_null=True).select(names, pl.all())


def training_rows(runs, target, features):
    known = np.isfinite(measured(runs, target))
    return matrix(runs, features)[known], measured(runs, target)[known]


def prediction(runs, folder: Path) -> Iterator[Timing]:
    forests = {}
    for target in TARGETS:
        features = TABLE_4.get(target, tuple(name for name in present(runs) if name != "ash"))
        forests[target] = list(features), grow(*training_rows(runs, target, features), TABLE_1[target], 0)
    (pickled := folder / "forests.pickle").write_bytes(pickle.dumps(forests))
    table, out = folder / "feeds.csv", folder / "products.csv"
    for rows, repeats in [(20, 5), (100_000, 1), (1_000_000, 1)]:
        feeds(runs, rows).write_csv(table)
        command = [*BIOCALOR, "torrefaction", "predict", table, "-o", out]
        peer, _ = time_process([sys.executable, HERE / "peers" / "torrefaction.py", pickled, table, out], repeats)
        yield Timing("torrefaction predict", "command", f"{rows:,} rows", *time_process(command, repeats), PEER, peer)
        if rows <= 100_000:
            figures = time_process([*command, "--model", "forest"], repeats)
            yield Timing("torrefaction predict, forest", "command", f"{rows:,} rows", *figures, PEER, peer)


def interaction(runs) -> Iterator[Timing]:
    one = feeds(runs, 1)
    own = one.with_columns(mass_yield=75.0)
    calls = {
        "torrefaction predict": lambda: torrefaction.predict(one),
        "torrefaction predict, with its figures": lambda: sections(torrefaction.predict.run(one)),
        "torrefaction predict, one own run": lambda: torrefaction.predict(one, runs=own),
    }
    for work, call in calls.items():
        yield Timing(work, "Python", "1 row", time_call(call, 21))
    for rows in (1, 100, 1000):
        call = partial(torrefaction.design, feeds(runs, rows), min_hhv=20, max_o_c=0.8, min_yield=50)
        yield Timing("torrefaction design", "Python", f"{rows} feed{'s' * (rows > 1)}", time_call(call))
    for rows in (1000, 100_000):
        call = partial(torrefaction.predict, feeds(runs, rows))
        yield Timing("torrefaction predict", "Python", f"{rows:,} rows", time_call(call))
        call = partial(torrefaction.balance, feeds(runs, rows), feed_rate=5000, moisture=40)
        yield Timing("torrefaction balance", "Python", f"{rows:,} rows", time_call(call))


def design(runs, folder) -> Iterator[Timing]:
    for rows in (10, 100):
        feeds(runs, rows).write_csv(table := folder / "feeds.csv")
        command = [*BIOCALOR, "torrefaction", "design", table, "--min-hhv", 20, "--report", folder / "design.html"]
        yield Timing("torrefaction design, with a report", "command", f"{rows} feeds", *time_process(command))


def tuning(runs) -> Iterator[Timing]:
    x, y = training_rows(runs, "o_c", present(runs))
    grid, folds = Grid(), splits(group_folds(np.arange(len(y)), FOLDS))
    options = {"n_estimators": grid.trees, "max_depth": grid.depths, "max_features": grid.features}
    model = RandomForestRegressor(random_state=0)
    search = GridSearchCV(model, options, scoring="neg_mean_squared_error", cv=folds, n_jobs=-1, refit=False)
    errors = cross_validate(x, y, folds, grid)  # this also starts the worker processes, which both sides use
    ours, peer = time_call(lambda: cross_validate(x, y, folds, grid), 1), time_call(lambda: search.fit(x, y), 1)
    deepest = -search.cv_results_["mean_test_score"].reshape(len(grid.depths), len(grid.features), -1)[-1]
    np.testing.assert_allclose(errors[:, -1], deepest)
    yield Timing("forest tuning", "Python", f"{errors.size} settings, {len(y)} runs", ours, None, "GridSearchCV", peer)


def dependence(runs) -> Iterator[Timing]:
    x, y = training_rows(runs, "o_c", TABLE_4["o_c"])
    fitted = grow(x, y, TABLE_1["o_c"], 0)
    for features, points in [([4], 100), ([2, 4], 20)]:
        grids = {at: np.linspace(*np.percentile(x[:, at], [5, 95]), points) for at in features}

        def ours(grids=grids):
            return Forest.from_sklearn(fitted).partial_dependence(x, grids)

        peer = partial(partial_dependence, fitted, x, features, custom_values=grids, method="brute")
        np.testing.assert_allclose(ours(), peer()["average"][0])
        size = " x ".join([str(points)] * len(features)) + " points"
        yield Timing(
            "partial dependence", "Python", size, time_call(ours), None, "scikit-learn, brute", time_call(peer, 1)
        )


def fitting(folder: Path) -> Iterator[Timing]:
    table, model = DATA / "torrefaction" / "runs.csv", folder / "model.biocalor"
    commands = {
        "train": ["train", table, "-o", model],
        "train --method severity": ["train", table, "--method", "severity", "-o", model],
        "study": ["study", table, "--report", folder / "study.html"],
    }
    for work, words in commands.items():
        yield Timing(
            f"torrefaction {work}", "command", "480 runs", *time_process([*BIOCALOR, "torrefaction", *words], 1)
        )


def measure(folder: Path) -> Iterator[Timing]:
    runs, _ = load()
    for timings in (
        prediction(runs, folder),
        interaction(runs),
        design(runs, folder),
        tuning(runs),
        dependence(runs),
        fitting(folder),
    ):
        yield from timings


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for timing in measure(Path(scratch)):
            print(timing, flush=True)
