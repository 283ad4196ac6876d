"""Speed of the hhv jobs, on the reference fuels resampled with a little noise."""

import pickle
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from harness import BIOCALOR, DATA, HERE, Timing, time_call, time_process
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor

from biocalor import hhv
from biocalor.fuel.quantities import ANALYSES

JOBS = {"hhv correlations": hhv.correlations, "hhv explain": hhv.explain}


def samples(rows):
    random = np.random.default_rng(rows)
    fuels = pl.read_csv(DATA / "hhv/fuels.csv", infer_schema_length=None).drop_nulls([*ANALYSES, "hhv"])
    drawn = fuels[random.integers(0, len(fuels), rows)]
    return drawn.select(
        sample=drawn["name"].fill_null("S") + " " + pl.int_range(rows).cast(pl.String),
        moisture=pl.Series(random.uniform(5, 45, rows).round(1)),
        **{name: (pl.col(name) * random.normal(1, 0.001, rows)).round(2) for name in (*ANALYSES, "hhv")},
        price=pl.Series(random.integers(40, 250, rows)),
    )


def messy(frame):
    """As a lab might save it: gaps, detection limits, decimal commas and its own headers."""
    random = np.random.default_rng(0)
    text = frame.select(pl.all().cast(pl.String).str.replace(".", ",", literal=True))
    odd = {"sulfur": "<0,02", "hydrogen": "n.d.", "volatile_matter": None, "oxygen": None}
    text = text.with_columns(
        pl.when(random.random(len(text)) > 0.15).then(name).otherwise(pl.lit(cell)).alias(name)
        for name, cell in odd.items()
    )
    return text.rename({"carbon": "C (wt%, db)", "ash": "Asche", "volatile_matter": "VM"})


def prediction(folder):
    known = pd.read_csv(DATA / "hhv/fuels.csv").dropna(subset="carbon")
    forest = RandomForestRegressor(100, random_state=0, n_jobs=-1).fit(known[["ash", *ANALYSES[3:]]], known["hhv"])
    (folder / "forest.pickle").write_bytes(pickle.dumps(forest))
    source, out = folder / "in.csv", folder / "out.csv"
    for rows in (20, 2000, 100_000, 1_000_000):
        frame, repeats, size = samples(rows).drop("hhv", "price"), 7 if rows < 10_000 else 3, f"{rows:,} rows"
        frame.write_csv(source)
        peer = time_process([sys.executable, HERE / "peers/hhv.py", folder / "forest.pickle", source, out], repeats)[0]
        ours = time_process([*BIOCALOR, "hhv", "predict", source, "-o", out], repeats)
        yield Timing("hhv predict", "command", size, *ours, "pandas and a forest", peer)
        table = pd.read_csv(source)
        peer = time_call(partial(forest.predict, table[forest.feature_names_in_]), repeats)
        yield Timing(
            "hhv predict", "Python", size, time_call(partial(hhv.predict, table), repeats), None, "forest.predict", peer
        )
        source.write_text("Lab report\n\n" + messy(frame).write_csv(separator=";"), "cp1252", newline="\r\n")
        yield Timing(
            "hhv predict, messy CSV", "command", size, *time_process([*BIOCALOR, "hhv", "predict", source, "-o", out])
        )
        if rows <= 100_000:
            frame.write_excel(book := folder / "in.xlsx")
            script = [sys.executable, HERE / "peers/hhv.py", folder / "forest.pickle", book, folder / "out.xlsx"]
            ours = time_process([*BIOCALOR, "hhv", "predict", book, "-o", folder / "out.xlsx"], repeats)
            peer = time_process(script, repeats)[0]
            yield Timing("hhv predict, xlsx to xlsx", "command", size, *ours, "pandas and a forest", peer)


def both_interfaces(work, size, arguments, function):
    function()
    yield Timing(work, "command", size, *time_process([*BIOCALOR, *work.split()[:2], *arguments], 1))
    yield Timing(work, "Python", size, time_call(function, 1))


def other_jobs(folder):
    source, out = folder / "in.csv", folder / "out.csv"
    for rows in (100, 1000, 10_000, 100_000):
        samples(rows).write_csv(source)
        size = f"{rows:,} rows"
        for work, job in JOBS.items():
            yield from both_interfaces(work, size, [source, "-o", out], partial(job, source))
        for method in ("adapt", "linear", "network"):
            arguments = [source, "--method", method, "-o", folder / "own.biocalor"]
            yield from both_interfaces(
                f"hhv train --method {method}", size, arguments, partial(hhv.train, source, method=method)
            )
    yield from both_interfaces("hhv maximize", "", [], hhv.maximize)
    samples(99).write_csv(source)
    yield from both_interfaces(
        "hhv study", "99 rows", [source, "--report", folder / "out.html"], partial(hhv.study, source)
    )


def network():
    frame = samples(75)
    rows, target = frame.select("moisture", *ANALYSES).to_numpy(), frame["hhv"].to_numpy()
    hhv.BackpropagationNetwork(epochs=1).fit(rows, target)
    ours = time_call(lambda: hhv.BackpropagationNetwork().fit(rows, target))
    theirs = MLPRegressor(
        hidden_layer_sizes=(6, 6), activation="logistic", solver="sgd", batch_size=1, max_iter=100, n_iter_no_change=100
    )
    with warnings.catch_warnings(action="ignore"):
        peer = 150 * time_call(lambda: theirs.fit((rows - rows.mean(0)) / rows.std(0), target / 40))
    yield Timing("One network, 15,000 epochs", "Python", "75 rows", ours, None, "MLPRegressor, 100 epochs × 150", peer)


def refusals(folder):
    with (folder / "5 GB.csv").open("wb") as stream:
        stream.truncate(5_000_000_000)
    (folder / "6,000,000 rows.csv").write_text("C,H\n" + "50,6\n" * 6_000_000)
    for size in ("5 GB", "6,000,000 rows"):
        command = [*BIOCALOR, "hhv", "predict", folder / f"{size}.csv"]
        yield Timing("A file past the limit, refused", "command", size, *time_process(command, statuses=[2]))


def measure(folder):
    numpy_alone = time_process([sys.executable, "-c", "import numpy"], 9)[0]
    yield Timing("--help", "command", "", *time_process([*BIOCALOR, "--help"], 9), "import numpy", numpy_alone)
    yield from prediction(folder)
    yield from other_jobs(folder)
    yield from network()
    yield from refusals(folder)
