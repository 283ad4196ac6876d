"""``fuel types``: the kinds of fuel, with their typical values."""

import numpy as np
import polars as pl

from biocalor.fuel.fuel_types import fuel_types
from biocalor.hhv.models import bundled_file, default_model
from biocalor.hhv.values import hydrogen_content, latent_heat
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result, predicted_columns
from biocalor.messages import Finding


@job
def types() -> Result:
    """The fuel types, with their typical values, ranges and sample counts.

    Heating values are those that the model gives for the type alone. Contents are the median of the reference fuels,
    and the range that holds nine in ten of them; they are blank for a type with under five.
    """
    kinds, model = fuel_types().values(), default_model()
    seen = bundled_file("default").manifest["parameters"]["typical"]
    estimate = model.estimate({"fuel_type": np.arange(len(kinds), dtype=float)})
    contents = pl.DataFrame([seen[kind.name] for kind in kinds], infer_schema_length=None)
    hydrogen, _ = hydrogen_content({"hydrogen": np.full(len(kinds), np.nan)}, estimate.hydrogen)
    latent = latent_heat({"ash": contents["ash"].to_numpy()}, hydrogen)
    columns = {
        "fuel_type": [kind.name for kind in kinds],
        "parent": [next(iter(kind.lineage[1:]), None) for kind in kinds],
        "origin": [kind.origin for kind in kinds],
        "samples": contents["samples"],
        **predicted_columns("hhv_dry", estimate.interval, decimals=2),
        **predicted_columns("lhv_dry", estimate.interval.map(lambda gross: gross - latent), decimals=2),
    }
    message = Finding(
        "Values are MJ/kg and wt% of dry fuel. A type includes those below it, and borrows from its parent where it "
        "has few samples. Species and trade names work too, such as spruce pellets, Weizenstroh or PKS."
    )
    shown = ["fuel_type", "parent", "samples", "predicted_hhv_dry", "predicted_lhv_dry", "ash", "ash_low", "ash_high"]
    return Result(pl.DataFrame(columns).hstack(contents.drop("samples")), [message], model.provenance, shown=shown)
