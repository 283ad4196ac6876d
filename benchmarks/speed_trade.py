"""Speed of the fuel jobs, on simulated loads and lots."""

import io
import runpy
import sys
from contextlib import redirect_stdout
from datetime import date
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl
from harness import BIOCALOR, HERE, Timing, time_call, time_process
from speed_web import serving

from biocalor import fuel

SUPPLIERS = [f"Supplier {letter}" for letter in "ABCDEFGHIJKL"]
FUELS = ["spruce chips", "bark", "forest residues"]
LOTS = {  # mean and standard deviation
    **{"moisture": (8, 1), "ash_dry": (0.7, 0.15), "carbon_dry": (50.5, 0.5), "hydrogen_dry": (6.1, 0.1)},
    **{"nitrogen_dry": (0.25, 0.05), "sulfur_dry": (0.025, 0.005), "chlorine_dry": (0.015, 0.003)},
    **{"durability": (98.3, 0.3), "fines": (0.6, 0.12), "bulk_density": (650, 25)},
}
JOBS = {
    "convert": ("--to ar", {"to": "ar"}),
    "grade": ("--scheme enplus", {"scheme": "enplus"}),
    "blend": (
        "--max ash=0.7 --min lhv=17 --tonnes 1000",
        {"maximum": {"ash": 0.7}, "minimum": {"lhv": 17}, "tonnes": 1000},
    ),
}


def year(rows):
    """A year of loads, and a monthly analysis of each supplier's fuels."""
    random = np.random.default_rng(rows)
    loads = {
        "ticket": np.arange(rows),
        "date": np.datetime64("2025-01-01") + np.sort(random.integers(0, 365, rows)),
        "supplier": random.choice(SUPPLIERS, rows),
        "fuel_type": random.choice(FUELS, rows),
        "tonnes": random.normal(25, 2, rows).round(2),
        "moisture": random.uniform(30, 55, rows).round(1),
        "price per MWh": random.integers(40, 60, rows) / 2,
    }
    keys = [(date(2025, month, 1), one, kind) for month in range(1, 13) for one in SUPPLIERS for kind in FUELS]
    results = {"ash_dry": (2, 0.4), "carbon_dry": (51, 0.5), "hydrogen_dry": (6, 0.1), "hhv_dry": (20.4, 0.2)}
    lab = pl.DataFrame(keys, ["date", "supplier", "fuel_type"], orient="row")
    return pl.DataFrame(loads), lab.with_columns(
        **{name: random.normal(*spread, len(lab)).round(2) for name, spread in results.items()}
    )


def lots(rows):
    random = np.random.default_rng(rows)
    table = pl.DataFrame({name: random.normal(*spread, rows).clip(0, 2000).round(3) for name, spread in LOTS.items()})
    return table.select(
        ("L" + pl.int_range(rows).cast(pl.String)).alias("sample"),
        pl.all(),
        lhv_ar=(18.9 - 0.213 * pl.col("moisture") + random.normal(0, 0.15, rows)).round(2),
        price=random.integers(150, 250, rows),
        stock=random.integers(100, 400, rows),
    )


def run_here(script):
    with patch.object(sys, "argv", script), redirect_stdout(io.StringIO()):
        runpy.run_path(script[0])


def interfaces(name, rows, files, flags, options, server, peer=None):
    """File to file as a command and in Python, beside the peer's script; and over HTTP, with every row."""
    work, size, repeats = f"fuel {name}", f"{rows:,} rows", 7 if rows <= 20_000 else 3
    first, *others = files.values()
    out = first.with_name("out.csv")
    script = [str(path) for path in (HERE / f"peers/{name}.py", *files.values(), out)]
    theirs = (peer, time_process([sys.executable, *script], repeats)[0]) if peer else ()
    command = [*BIOCALOR, "fuel", name, first, *(["--analyses", *others] if others else []), *flags.split(), "-o", out]
    yield Timing(work, "command", size, *time_process(command, repeats), *theirs)
    theirs = (peer, time_call(partial(run_here, script), repeats)) if peer else ()
    ours = time_call(lambda: getattr(fuel, name).run(**files, **options).save(out), repeats)
    yield Timing(work, "Python", size, ours, None, *theirs)
    if rows < 1_000_000:
        uploads = {key: path.read_bytes() for key, path in files.items()}
        yield server.timed(work, size, partial(server.whole_job, f"fuel/{name}", uploads, options), 3)


def measure(folder):
    source, lab = folder / "in.csv", folder / "lab.csv"
    with serving(folder) as server:
        for rows in (20, 20_000, 200_000, 1_000_000):
            loads, analyses = year(rows)
            loads.write_csv(source)
            analyses.write_csv(lab)
            files = {"loads": source, "analyses": lab}
            yield from interfaces("deliveries", rows, files, "", {}, server, "pandas merge_asof")
            if rows == 20_000:
                outputs = ["-o", folder / "out.xlsx", "--report", folder / "out.html"]
                command = [*BIOCALOR, "fuel", "deliveries", source, "--analyses", lab, *outputs]
                yield Timing("fuel deliveries, workbook and report", "command", "20,000 rows", *time_process(command))
        for rows in (20, 10_000, 100_000):
            lots(rows).write_csv(source)
            for name, (flags, options) in JOBS.items():
                peer = "pandas and linprog" if name == "blend" else None
                yield from interfaces(name, rows, {"table": source}, flags, options, server, peer)
