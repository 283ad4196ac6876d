"""The search for a calibration, validated as a whole on samples that it never saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.parallel import one_blas_thread, parallel_map
from biocalor.nir.calibration.domain import Domain, fit_domain
from biocalor.nir.calibration.statistics import Margins, calibration_scores, has_skill, suspects
from biocalor.nir.calibration.target import Target
from biocalor.nir.pca import principal_axes
from biocalor.nir.regression.combination import Found, Plan, search
from biocalor.nir.regression.methods import check_kernel_size
from biocalor.nir.regression.pls import fit_pls
from biocalor.nir.regression.predictor import Pretreated, combined
from biocalor.nir.regression.tuning import CalibrationSet
from biocalor.nir.spectra import renumbered
from biocalor.progress import track

_SMALL_CELLS = 30_000
"""In a smaller set the time goes to Python itself, and threads only get in each other's way."""


@dataclass(frozen=True)
class Trained:
    """One target's model with the evidence for it. Arrays have a value per training spectrum, from held-out folds."""

    target: Target
    reference: Array
    predicted: Array
    plain_predicted: Array
    suspect: Mask
    t2: Array
    q: Array
    found: Found

    @property
    def is_plain_pls(self) -> bool:
        return bool(np.array_equal(self.predicted, self.plain_predicted))

    @property
    def verdict(self) -> str:
        name, figures = self.target.name, self.target.validation
        error = f"RMSECV {figures['rmsecv']:.4g}"
        if not self.target.has_skill:
            return (
                f"{name}: this calibration has no skill. Its error ({error}) is little or no better than giving the "
                f"mean for every sample ({self.reference.std():.4g}). Do not use it."
            )
        rpd = self.reference.std() / max(figures["rmsecv"], 1e-300)
        grade = "good" if rpd > 3 else "fit for screening" if rpd >= 2 else "poor, a rough guide at best"
        few = " With fewer than 24 samples, these figures are themselves uncertain." if figures["samples"] < 24 else ""
        beside = "" if self.is_plain_pls else f", against {figures['pls_rmsecv']:.4g} for plain PLS"
        return f"{name}: {grade}. {error} on {figures['samples']:,} samples, each while unseen{beside}.{few}"


def fit_targets(
    sets: Mapping[tuple[str, str, str | None], CalibrationSet],
    plan: Plan,
    folds: int | None,
) -> list[Trained]:
    """A model for each of ``sets``, whose keys are the target's name, header and basis."""
    if plan.method in ("kpls", "svr"):
        check_kernel_size(max(len(data.target) for data in sets.values()))
    tasks: list[tuple[CalibrationSet, Indices, Indices]] = []
    for data in sets.values():
        everything = np.arange(len(data.target))
        by_level = np.argsort(data.values.mean(axis=1), kind="stable")  # so that no reference decides its own fold
        outer = group_folds(
            renumbered(data.groups[by_level])[np.argsort(by_level)],
            folds or _usual_folds(data, plan),
            seed=1,
        )
        tasks += [(data, *split) for split in [(everything, everything[:0]), *splits(outer)]]
    work, description = partial(_search_and_predict, plan), "Searching and validating"
    if plan.method in ("kpls", "svr") or max(data.values.size for data in sets.values()) > _SMALL_CELLS:
        runs = parallel_map(work, tasks, description)
    else:
        with one_blas_thread():
            runs = list(track(map(work, tasks), description, len(tasks)))
    trained = []
    for identity, data in sets.items():
        (_, found, _), *parts = [(task[2], *run) for task, run in zip(tasks, runs, strict=True) if task[0] is data]
        held_out = np.empty((3, len(data.target)))
        for part, _, predictions in parts:
            held_out[:, part] = predictions
        assert found is not None
        trained.append(_assemble(identity, data, found, held_out, len(parts)))
    return trained


def _usual_folds(data: CalibrationSet, plan: Plan) -> int:
    """In a small set the draw of ten folds moves RMSECV by a tenth, so a quick method leaves out one at a time."""
    samples = int(data.samples.max() + 1)
    return samples if plan.method in ("pls", "pcr") and samples <= 60 else 10 if samples < 100 else 5


def main_variations(values: Array) -> Array:
    """The mean spectrum, then the principal axes times their standard deviations."""
    centred = values[:: -(-len(values) // 700)] - (mean := values.mean(axis=0))
    axes = principal_axes(centred, 60)
    return np.vstack([mean, axes * (centred @ axes.T).std(axis=0)[:, None]])


def _search_and_predict(plan: Plan, task: tuple[CalibrationSet, Indices, Indices]) -> tuple[Found | None, Array]:
    """The search's result if no rows are held out; otherwise its predictions, their disagreement and plain PLS's."""
    data, training, held_out = task
    found = search(data.take(training), plan)
    if not len(held_out):
        return found, np.empty((3, 0))
    new = Pretreated(data.values[held_out])
    return None, np.array([*combined(found.members, new), found.plain.predictor.predict(new)])


def _assemble(
    identity: tuple[str, str, str | None],
    data: CalibrationSet,
    found: Found,
    held_out: Array,
    folds: int,
) -> Trained:
    predicted, disagreement, plain_predicted = held_out
    count = int(found.plain.setting["components"])

    def pls_domain(rows: Indices) -> Domain:
        steps, part = data.take(rows).pretreated(found.plain.recipe)
        return Domain.of(steps, fit_pls(part.values, part.target, count), len(rows))

    domain, t2, q = fit_domain(pls_domain, data.values, data.folds())
    figures, samples = calibration_scores(data.target, predicted), int(data.samples.max() + 1)
    validation = {
        "spectra": len(predicted),
        "samples": samples,
        "folds": folds,
        "rmsecv": figures.pop("rmse"),
        **figures,
    }
    validation["pls_rmsecv"] = calibration_scores(data.target, plain_predicted)["rmse"]
    members = found.members
    if len(members) > 1:
        members = tuple(member.streamlined(len(data.wavelengths)) for member in members)
    target = Target(
        *identity,
        members,
        domain,
        Margins.from_errors(data.target, predicted, samples, disagreement),
        (float(data.target.min()), float(data.target.max())),
        validation,
        has_skill(data.target, predicted),
    )
    suspect = suspects(data.target, predicted, data.samples)
    return Trained(target, data.target, predicted, plain_predicted, suspect, t2, q, found)
