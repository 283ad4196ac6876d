"""``hhv train``: a lab's own model, from its bomb results."""

from pathlib import Path
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, read_fuels
from biocalor.hhv.models import ModelChoice, load
from biocalor.hhv.network.training import usual_settings
from biocalor.hhv.regression import NetworkModel
from biocalor.hhv.training import adapt, fit_linear, fit_network, model_file
from biocalor.jobs.definition import training
from biocalor.jobs.hhv._learning import InputColumns, NetworkOptions, bomb_results, input_names, network_settings
from biocalor.jobs.result import Result
from biocalor.learning.metrics import scores
from biocalor.messages import Caution, Finding
from biocalor.options import Hint, option, setting
from biocalor.tables.read import TableSource

Method = Literal["adapt", "network", "linear"]
FINE_TUNING_EPOCHS = 1000


@training
def train(
    table: TableSource,
    *,
    method: Method | None = None,
    inputs: InputColumns = (),
    start: Annotated[ModelChoice, Hint(label="Start from", flags=("--from",))] = None,
    group: Annotated[str | None, Hint(label="Hold out together")] = None,
    early_stopping: bool = False,
    network: NetworkOptions | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Adapt the bundled model to your own bomb results (five or more), or train one afresh.

    Parameters
    ----------
    method
        adapt (the default) corrects the bundled model, and takes the inputs as extra columns.
    start
        A saved network, or network for the bundled one, to fine-tune.
    group
        A column whose rows are held out together; by default the sample name.
    early_stopping
        Hold back a fifth of the rows, and keep the network that does best on them.
    """
    method, network = method or ("adapt" if start is None else "network"), network or {}
    if method != "network" and (start is not None or network or early_stopping):
        raise InputError(f"To use {option('start')} or the network's settings, {setting(method='network')}.")
    before = load(start)
    if start is not None and (not isinstance(before, NetworkModel) or inputs or "hidden" in network):
        raise InputError(f"{option('start')} takes a saved network, and keeps that network's inputs and layers.")
    fuels = read_fuels(table, **options)
    names = before.inputs if start is not None else input_names(fuels, inputs, choose=method != "adapt")
    least = 5 if method == "adapt" or start is not None else max(10, len(names) + 3)
    samples = bomb_results(fuels, names, least, group=group, whole=method != "adapt", varied=start is None)

    unadapted = before.estimate(samples.inputs)
    if method == "adapt":
        fit = adapt(samples)
    elif method == "linear":
        fit = fit_linear(samples)
    elif isinstance(before, NetworkModel):
        settings = network_settings(network, usual_settings(len(samples.hhv), FINE_TUNING_EPOCHS))
        fit = fit_network(samples, settings, before.network, early_stopping or "epochs" not in network)
    else:
        fit = fit_network(samples, network_settings(network, usual_settings(len(samples.hhv))), None, early_stopping)

    earlier = "the default model" if start is None else "the saved network"
    old, new = scores(samples.hhv, unadapted.value), scores(samples.hhv, fit.held_out)
    verdict = f"Mean absolute error on your {len(samples.hhv):,} samples, each held out: {new['mae']:.2f} MJ/kg"
    verdict += f", against {old['mae']:.2f} for {earlier}." if old["rows"] else "."
    ratio = (new["mae"] or 0) / (old["mae"] or np.inf)
    if method == "adapt" and ratio > 0.97:
        verdict += " Adapting does not help the values here, but the intervals are now your own."
    elif ratio > 0.97:
        verdict += f" Training does not help here; {earlier} is {'better' if ratio > 1.1 else 'as good'}."
    model = model_file(samples, fit, {"table": Path(fuels.table.name).name, "samples": len(samples.hhv)})
    rows = {"sample": samples.labels, "measured": samples.hhv, "before": unadapted.value, "after": fit.held_out}
    return Result(
        pl.DataFrame([{"model": f"before ({earlier})", **old}, {"model": "after (cross-validated)", **new}]),
        [*fuels.messages, Finding(fit.message), (Caution if ratio > 1.1 else Finding)(verdict)],
        {"model checksum": model.checksum},
        tables={"samples": pl.DataFrame(rows).fill_nan(None)[samples.table_order]},
        fitted=model,
    )
