"""``hhv train``: a lab's own model, from its bomb results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, read_fuels
from biocalor.hhv.adapted import UNITS, fit_correction
from biocalor.hhv.estimate import margins
from biocalor.hhv.models import ModelChoice, default_model, load
from biocalor.hhv.network import Network, Settings, plan_training, train_networks
from biocalor.hhv.regression import NetworkModel, along_line, fit_line
from biocalor.hhv.samples import Samples, input_names, measured_samples
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import ranges_of
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import scores
from biocalor.learning.model_file import ModelFile
from biocalor.tables.read import TableSource
from biocalor.workflow import Result

Method = Literal["adapt", "network", "linear"]
FINE_TUNING_EPOCHS = 1000
_PRIOR_SAMPLES = 4  # the default interval counts as this many of the lab's own errors


@dataclass(frozen=True)
class Fit:
    kind: str
    inputs: tuple[str, ...]
    held_out: Array
    """Each sample's prediction by a model fitted without it."""
    parameters: dict[str, Any]
    arrays: Mapping[str, Any]
    message: str


def train(
    table: TableSource,
    *,
    method: Method | None = None,
    inputs: Sequence[str] = (),
    start: ModelChoice = None,
    group: str | None = None,
    early_stopping: bool = False,
    network: Mapping[str, Any] | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Fit a model to a table with measured values; ``result.model.save(path)`` keeps it.

    ``adapt`` (the default) corrects the bundled model, and ``inputs`` adds columns to that. ``network`` and ``linear``
    train afresh on ``inputs``, by default the analyses that the table has. ``start`` is a saved network to fine-tune.
    ``network`` holds ``hidden``, ``learning_rate``, ``momentum``, ``epochs`` or ``seed``. Rows with the same ``group``
    (by default, the same sample name) are held out together.
    """
    method = method or ("adapt" if start is None else "network")
    if method not in ("adapt", "network", "linear"):
        raise InputError(f'The method "{method}" is none of adapt, network and linear.')
    if method != "network" and (start is not None or network or early_stopping):
        raise InputError("--from and the network's settings need --method network.")
    before = load(start)
    if start is not None and (not isinstance(before, NetworkModel) or inputs or "hidden" in (network or {})):
        raise InputError("--from takes a saved network, and keeps that network's inputs and layers.")
    fuels = read_fuels(table, **options)
    names = before.inputs if start is not None else input_names(fuels, inputs, choose=method != "adapt")
    least = 5 if method == "adapt" or start is not None else max(10, len(names) + 3)
    samples = measured_samples(fuels, names, least, group=group, whole=method != "adapt", varied=start is None)

    unadapted = before.estimate(samples.inputs)
    if method == "adapt":
        fit = _adapt(samples, unadapted.value, unadapted.margin)
    elif method == "linear":
        fit = _linear(samples)
    else:
        initial = before.network if isinstance(before, NetworkModel) else None
        settings = Settings(**{**({"epochs": FINE_TUNING_EPOCHS} if initial else {}), **(network or {})})
        fit = fit_network(
            samples, settings, initial, early_stopping or (initial is not None and "epochs" not in (network or {}))
        )
    return _result(samples, fit, unadapted.value, "the saved network" if start is not None else "the default model")


def _adapt(samples: Samples, value: Array, margin: Array) -> Fit:
    extras = tuple(name for name in samples.names if name not in UNITS)
    held_out = np.empty(len(value))
    for known, unseen in splits(group_folds(samples.groups, 20 if len(value) < 500 else 5)):
        correction = fit_correction(samples.part(known), value[known], samples.hhv[known], extras)
        held_out[unseen] = value[unseen] + correction(samples.part(unseen), value[unseen])[0]
    own = half_width((held_out - samples.hhv) / margin)
    count = len(np.unique(samples.groups))
    factor = float(np.sqrt((count * own**2 + _PRIOR_SAMPLES) / (count + _PRIOR_SAMPLES)))
    correction = fit_correction(samples.inputs, value, samples.hhv, extras)
    base, arrays = default_model().stored()
    parameters = {
        "base": base,
        "names": list(correction.names),
        "offset": float(correction.offset),
        "margin_factor": factor,
    }
    parts = np.array([correction.centre, correction.step, correction.low, correction.high, correction.slopes])
    message = (
        f"The correction at your typical sample is {correction.offset:+.2f} MJ/kg, "
        f"and intervals are {factor:.2f} times the default's."
    )
    return Fit("hhv-adapted", correction.names, held_out, parameters, {**arrays, "correction": parts}, message)


def _linear(samples: Samples) -> Fit:
    rows, held_out = samples.matrix, np.empty(len(samples.hhv))
    for known, unseen in splits(group_folds(samples.groups, 20)):
        held_out[unseen] = along_line(fit_line(rows[known], samples.hhv[known]), rows[unseen])
    line = fit_line(rows, samples.hhv)
    terms = " ".join(f"{slope:+.5g} {name}" for slope, name in zip(line, samples.names, strict=False))
    parameters = margins(held_out - samples.hhv)
    return Fit(
        "hhv-linear", samples.names, held_out, parameters, {"coefficients": line}, f"hhv = {line[-1]:.5g} {terms}"
    )


def fit_network(samples: Samples, settings: Settings, start: Network | None, early_stopping: bool) -> Fit:
    """A network on all rows, and seven more that each leave a fold out; the eight train as one batch."""
    folds = splits(group_folds(samples.groups, 7))
    subsets = [np.arange(len(samples.hhv)), *(known for known, _ in folds)]
    trainings = [plan_training(settings, rows, start, early_stopping) for rows in subsets]
    whole, *partial = train_networks(samples.matrix, samples.hhv, trainings, "Training the network")
    held_out = np.empty(len(samples.hhv))
    for (_, unseen), trained in zip(folds, partial, strict=True):
        held_out[unseen] = trained.network.predict(samples.matrix[unseen])
    network = whole.network
    used = replace(settings, hidden=network.sizes[1:-1])
    parameters = {
        **asdict(used),
        "hidden": list(used.hidden),
        "epochs": whole.epochs,
        **margins(held_out - samples.hhv),
    }
    arrays = {"weights": network.weights, "low": network.low, "span": network.span}
    message = f"A {'-'.join(map(str, network.sizes))} network, trained for {whole.epochs:,} epochs."
    return Fit("hhv-network", samples.names, held_out, parameters, arrays, message)


def model_file(samples: Samples, fit: Fit, provenance: Mapping[str, Any]) -> ModelFile:
    manifest = {
        "description": f"Gross heating value of dry fuel. {fit.message}",
        "inputs": list(fit.inputs),
        "targets": ["hhv"],
        "units": {"hhv": "MJ/kg, dry", "analyses": "wt%, dry"},
        "training_range": ranges_of({**{name: samples.inputs[name] for name in fit.inputs}, "hhv": samples.hhv}),
        "validation": {"cross-validated": scores(samples.hhv, fit.held_out)},
        "provenance": dict(provenance),
        "parameters": fit.parameters,
    }
    return ModelFile(fit.kind, manifest, fit.arrays)


def _result(samples: Samples, fit: Fit, unadapted: Array, earlier: str) -> Result:
    before, after = scores(samples.hhv, unadapted), scores(samples.hhv, fit.held_out)
    old, new = before["mae"] or np.inf, after["mae"] or 0.0
    verdict = f"Mean absolute error on your {len(samples.hhv):,} samples, each held out: {new:.2f} MJ/kg"
    verdict += f", against {old:.2f} for {earlier}." if before["rows"] else "."
    if new > 0.97 * old:
        verdict += (
            f" {'Adapting' if fit.kind == 'hhv-adapted' else 'Training'} does not help here; {earlier} is as good."
        )
    model = model_file(samples, fit, {"table": samples.source, "samples": len(samples.hhv)})
    frame = pl.DataFrame([{"model": f"before ({earlier})", **before}, {"model": "after (cross-validated)", **after}])
    rows = pl.DataFrame({"sample": samples.labels, "measured": samples.hhv, "before": unadapted, "after": fit.held_out})
    messages = [*samples.messages, fit.message, verdict]
    return Result(
        "hhv train", frame, messages, {"model checksum": model.checksum}, {"samples": rows.fill_nan(None)}, model=model
    )
