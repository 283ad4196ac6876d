"""Rebuild the bundled heating value models from the reference data: python training/hhv.py"""

import os
from pathlib import Path

import numpy as np
import polars as pl

from biocalor.fuel.fuel_types import RowTypes, fuel_types, identify
from biocalor.fuel.quantities import ANALYSES, ELEMENTS
from biocalor.fuel.reading import read_fuels
from biocalor.hhv.bomb_results import BombResults
from biocalor.hhv.catalogue import catalogue
from biocalor.hhv.default.calibration import Reference, fit_default
from biocalor.hhv.default.model import KIND
from biocalor.hhv.estimate import margins
from biocalor.hhv.network.training import Settings
from biocalor.hhv.regression import along_line, fit_line
from biocalor.hhv.training import fit_network, model_file
from biocalor.learning.folds import splits
from biocalor.learning.inputs import take
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import scores
from biocalor.learning.model_file import BUNDLED, SUFFIX, ModelFile
from biocalor.tables.notes import Notes

DATA = Path(os.environ.get("BIOCALOR_DATA", Path(__file__).resolve().parents[2] / "shared" / "data")) / "hhv"
COAL_STEP = 40
HYDROGEN_INPUTS = [("ash", "fixed_carbon"), ("ash", "carbon"), ("volatile_matter",), ("ash",), ()]


def reference(fuels):
    """The fuels with their types, which are model-labelled: from their names, and from the categories of treated ones.

    Only ten of them are coals with a proximate analysis, so every 40th of the US coals teaches that type's lines too.
    """
    analyses = {name: fuels[name].to_numpy() for name in ANALYSES}
    named = identify(fuels["name"], None, [], None, analyses, Notes(len(fuels)))
    types, treated = named.codes.copy(), named.within("torrefied") | named.within("char")
    for kind in ("torrefied", "char"):
        types[(fuels["category"] == kind).fill_null(False).to_numpy() & ~treated] = fuel_types()[kind].code
    coals = read_fuels(DATA / "coal_as_received.csv").dry
    rows = np.flatnonzero(np.isfinite(coals["hhv"]) & (np.arange(len(coals["hhv"])) % COAL_STEP == 0))
    shown = ("ash", "volatile_matter", "fixed_carbon", "hydrogen")
    analyses = {name: np.r_[x, coals[name][rows] if name in shown else rows * np.nan] for name, x in analyses.items()}
    return Reference(
        analyses,
        np.r_[fuels["hhv"], coals["hhv"][rows]],
        np.r_[fuels["group"], fuels["group"].max() + 1 + np.arange(len(rows)) // 16],
        np.r_[types, np.full(len(rows), fuel_types()["coal"].code)],
        np.r_[named.known & (types == named.codes), np.ones(len(rows), dtype=bool)],
        np.arange(len(fuels) + len(rows)) < len(fuels),
    )


def typical(fuels):
    """Each type's count, and the median and the 5% and 95% points of its contents."""
    types = RowTypes(fuels.types, fuels.named)
    for kind in fuel_types():
        found = {"samples": int((rows := types.within(kind)).sum())}
        for name, values in fuels.analyses.items():
            known = values[rows & np.isfinite(values)]
            for end, share in (("", 0.5), ("_low", 0.05), ("_high", 0.95)):
                found[name + end] = round(float(np.quantile(known, share)), 2) if len(known) >= 5 else None
        yield kind, found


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


class HeldOut:
    """The reference fuels, and for each of their ten folds a model that never saw it."""

    def __init__(self):
        self.fuels = fuels = pl.read_csv(DATA / "fuels.csv", infer_schema_length=None)
        self.measured, self.category = fuels["hhv"].to_numpy(), fuels["category"].fill_null("").to_numpy()
        self.folds, known = splits(fuels["fold"].to_numpy()), reference(fuels)
        coals = np.flatnonzero(~known.for_lattices)
        self.models = [fit_default(known.part(np.r_[rows, coals])) for rows, _ in self.folds]

    def inputs(self, names, typed=True):
        """These analyses, and the type that the name gives beside them."""
        shown = {name: self.fuels[name].to_numpy() + (0 if name in names else np.nan) for name in ANALYSES}
        codes = identify(self.fuels["name"], None, [], None, shown, Notes(len(self.fuels))).codes
        return {**shown, "fuel_type": np.where(typed & (codes >= 0), codes, np.nan)}

    def answers(self, names, typed=True):
        """Each row's error, half-width, whether it is covered, and its interval score."""
        inputs, ends = self.inputs(names, typed), np.empty((3, len(self.measured)))
        for model, (_, unseen) in zip(self.models, self.folds, strict=True):
            ends[:, unseen] = list(model.estimate(take(inputs, unseen)).interval)
        value, low, high = ends
        miss = np.maximum(np.maximum(low - self.measured, self.measured - high), 0)
        return value - self.measured, (high - low) / 2, miss == 0, high - low + 20 * miss

    def rows_with(self, names):
        return np.isfinite(self.fuels.select(names).to_numpy()).all(axis=1)


def validation():
    held_out, names = HeldOut(), ("ash", *ELEMENTS)
    errors, rows = held_out.answers(names)[0], held_out.rows_with(names)
    found = scores(held_out.measured[rows], (held_out.measured + errors)[rows])
    return {"cross-validated": found, "given": "ash and elements"}


def default():
    fuels = pl.read_csv(DATA / "fuels.csv", infer_schema_length=None)
    inputs, hhv = {name: fuels[name].to_numpy() for name in ANALYSES}, fuels["hhv"].to_numpy()
    model = fit_default(known := reference(fuels))
    parameters, arrays = model.stored()
    parameters["typical"] = dict(typical(known))
    parameters["hydrogen"] = list(hydrogen_lines(inputs, fuels["fold"].to_numpy()))
    parameters["correlation_margins"] = correlation_margins(inputs, hhv)
    raw = fuels.filter(pl.col("category").is_in(["wood", "grass", "straw", "husk or shell"]))
    parameters["realistic"] = {"biomass": realistic_region(raw), "any fuel": realistic_region(fuels)}
    manifest = {
        "description": "Gross heating value of dry fuel, from the fuel type and whichever analyses a row has.",
        "inputs": list(ANALYSES),
        "targets": ["hhv"],
        "units": {"hhv": "MJ/kg, dry", "analyses": "wt%, dry"},
        "training_range": model.ranges,
        "validation": validation(),
        "provenance": {
            "samples": len(known.hhv),
            "data": "Binns 2026 (mostly Phyllis2, TNO); Nhuchhen & Afzal 2017; Kijkarncharoensin 2021; US coals",
        },
        "parameters": parameters,
    }
    return ModelFile(KIND, manifest, arrays)


def network():
    """Paper 1's network on its 99 samples. Their oxygen holds the ash, which is taken out."""
    fuels = pl.read_csv(DATA / "spanish.csv").filter(pl.col("sample") != "Vegetal coal")
    fuels = fuels.with_columns(pl.col("oxygen") - pl.col("ash"))
    inputs = {name: fuels[name].to_numpy() for name in ANALYSES}
    samples = BombResults(
        ANALYSES, inputs, fuels["hhv"].to_numpy(), np.arange(len(fuels)), fuels["sample"], np.arange(len(fuels))
    )
    provenance = {"samples": len(fuels), "data": "García, Pizarro, Lavín & Bueno 2014, Fuel 117"}
    return model_file(samples, fit_network(samples, Settings(), None, early_stopping=False), provenance)


if __name__ == "__main__":
    for build in (default, network):
        model = build()
        model.save(BUNDLED / f"hhv-{build.__name__}{SUFFIX}")
        print(model.kind, model.manifest["validation"])
