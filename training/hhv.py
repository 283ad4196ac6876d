"""Rebuild the bundled heating value models from the reference data: python training/hhv.py"""

import os
from pathlib import Path

import numpy as np
import polars as pl

from biocalor.fuel.quantities import ANALYSES
from biocalor.hhv.bomb_results import BombResults
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.default.fitting import fit_default
from biocalor.hhv.default.model import KIND
from biocalor.hhv.estimate import margins
from biocalor.hhv.network.training import Settings
from biocalor.hhv.regression import along_line, fit_line
from biocalor.hhv.training import fit_network, model_file
from biocalor.learning.folds import splits
from biocalor.learning.intervals import half_width
from biocalor.learning.model_file import BUNDLED, SUFFIX, ModelFile

DATA = Path(os.environ.get("BIOCALOR_DATA", Path(__file__).resolve().parents[2] / "shared" / "data")) / "hhv"
HYDROGEN_INPUTS = [("ash", "fixed_carbon"), ("ash", "carbon"), ("volatile_matter",), ("ash",), ()]


def hydrogen_lines(inputs, folds):
    """Lines for a missing hydrogen, best first, each with its 90% margin on unseen groups."""
    for names in HYDROGEN_INPUTS:
        columns = np.column_stack([inputs[name] for name in ("hydrogen", *names)])
        whole = np.isfinite(columns).all(axis=1)
        hydrogen, rows = columns[whole, 0], columns[whole, 1:]
        errors = [along_line(fit_line(rows[a], hydrogen[a]), rows[b]) - hydrogen[b] for a, b in splits(folds[whole])]
        *slopes, intercept = fit_line(rows, hydrogen).tolist()
        margin = half_width(np.concatenate(errors))
        yield {"slopes": dict(zip(names, slopes, strict=True)), "intercept": intercept, "margin": margin}


def correlation_margins(inputs, hhv):
    """Each formula's interval, from its errors on all the fuels that it gives a possible value for."""
    return {key: list(margins(entry.apply(inputs)[0] - hhv).values()) for key, entry in catalogue().items()}


def realistic_region(fuels):
    """Walls a·x ≤ b that leave 2% of the fuels outside each way, along each ash-free content and each main axis of
    their variation. A wall on ash-free contents is linear in the dry ones, so the region is convex."""
    rows = fuels.select(ANALYSES).drop_nulls().to_numpy()
    ash_free = rows[:, 1:] / (1 - rows[:, :1] / 100)
    spread = ash_free.std(axis=0)
    axes = np.linalg.svd((ash_free - ash_free.mean(axis=0)) / spread, full_matrices=False)[2][:-2] / spread
    walls = [
        [1, *[0] * len(spread), np.quantile(rows[:, 0], 0.99)],
        [-1, *[0] * len(spread), -np.quantile(rows[:, 0], 0.01)],
    ]
    for direction in [*np.eye(len(spread)), *axes]:
        for side in (direction, -direction):
            most = np.quantile(ash_free @ side, 0.98)
            walls.append([most / 100, *side, most])
    return np.round(walls, 5).tolist()


def default():
    fuels = pl.read_csv(DATA / "fuels.csv", infer_schema_length=None)
    inputs, hhv = {name: fuels[name].to_numpy() for name in ANALYSES}, fuels["hhv"].to_numpy()
    model = fit_default(inputs, hhv, fuels["group"].to_numpy())
    parameters, arrays = model.stored()
    parameters["hydrogen"] = list(hydrogen_lines(inputs, fuels["fold"].to_numpy()))
    parameters["correlation_margins"] = correlation_margins(inputs, hhv)
    raw = fuels.filter(pl.col("category").is_in(["wood", "grass", "straw", "husk or shell"]))
    parameters["realistic"] = {"biomass": realistic_region(raw), "any fuel": realistic_region(fuels)}
    manifest = {
        "description": "Gross heating value of dry fuel, from whichever analyses a row has.",
        "inputs": list(ANALYSES),
        "targets": ["hhv"],
        "units": {"hhv": "MJ/kg, dry", "analyses": "wt%, dry"},
        "training_range": model.ranges,
        "validation": {
            "half the 90% interval at an average fuel, on unseen groups": {
                ", ".join(name for name in ANALYSES if name in model.needs(level)): round(level.margin, 2)
                for level in model.levels
            }
        },
        "provenance": {
            "samples": len(hhv),
            "data": "Binns 2026 (mostly Phyllis2, TNO); Nhuchhen & Afzal 2017; Kijkarncharoensin 2021",
        },
        "parameters": parameters,
    }
    return ModelFile(KIND, manifest, arrays)


def network():
    """Paper 1's network on its 99 samples. Their oxygen holds the ash, which is taken out."""
    fuels = pl.read_csv(DATA / "spanish.csv").filter(pl.col("sample") != "Vegetal coal")
    fuels = fuels.with_columns(pl.col("oxygen") - pl.col("ash"))
    inputs = {name: fuels[name].to_numpy() for name in ANALYSES}
    samples = BombResults(ANALYSES, inputs, fuels["hhv"].to_numpy(), np.arange(len(fuels)), fuels["sample"])
    provenance = {"samples": len(fuels), "data": "García, Pizarro, Lavín & Bueno 2014, Fuel 117"}
    return model_file(samples, fit_network(samples, Settings(), None, early_stopping=False), provenance)


if __name__ == "__main__":
    for build in (default, network):
        model = build()
        model.save(BUNDLED / f"hhv-{build.__name__}{SUFFIX}")
        print(model.kind, model.manifest["validation"])
