"""A lab's own model from its bomb results, with each sample's prediction by a fit that left it out."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array
from biocalor.hhv.bomb_results import BombResults
from biocalor.hhv.default.adaptation import KIND, fit_adapted
from biocalor.hhv.estimate import margins
from biocalor.hhv.models import default_model
from biocalor.hhv.network.perceptron import Network
from biocalor.hhv.network.training import Settings, plan_training, train_networks
from biocalor.hhv.regression import along_line, fit_line
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import ranges_of
from biocalor.learning.metrics import scores
from biocalor.learning.model_file import ModelFile
from biocalor.learning.parallel import one_blas_thread


@dataclass(frozen=True)
class Fit:
    kind: str
    inputs: tuple[str, ...]
    held_out: Array
    """Each sample's prediction by a model fitted without it."""
    parameters: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    message: str


@one_blas_thread()  # its matrices are small
def adapt(samples: BombResults) -> Fit:
    model, held_out = fit_adapted(default_model(), samples.inputs, samples.hhv, samples.groups, samples.names)
    correction, some = model.views[0].correction, samples.part(np.arange(0, len(held_out), len(held_out) // 1000 + 1))
    after, before = (np.median(one.estimate(some).margin) for one in (model, model.base))
    message = (
        f"At your typical sample the correction is {correction.offset:+.2f} MJ/kg, "
        f"and the 90% interval ±{after:.2f}, against the default's ±{before:.2f}."
    )
    return Fit(KIND, correction.names, held_out, *model.stored(), message)


def fit_linear(samples: BombResults) -> Fit:
    rows, held_out = samples.matrix, np.empty(len(samples.hhv))
    for known, unseen in splits(group_folds(samples.groups, 20)):
        held_out[unseen] = along_line(fit_line(rows[known], samples.hhv[known]), rows[unseen])
    line = fit_line(rows, samples.hhv)
    terms = " ".join(f"{slope:+.5g} {name}" for slope, name in zip(line, samples.names, strict=False))
    parameters = margins(held_out - samples.hhv)
    return Fit(
        "hhv-linear", samples.names, held_out, parameters, {"coefficients": line}, f"hhv = {line[-1]:.5g} {terms}"
    )


def fit_network(samples: BombResults, settings: Settings, start: Network | None, early_stopping: bool) -> Fit:
    """A network on all rows, and seven more that each leave a fold out."""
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


def model_file(samples: BombResults, fit: Fit, provenance: Mapping[str, Any]) -> ModelFile:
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
