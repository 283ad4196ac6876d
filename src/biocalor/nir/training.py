"""``nir train``: search, validate the whole search on samples that it never saw, and pack the result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.parallel import parallel_map
from biocalor.nir.calibration import Calibration, Target
from biocalor.nir.domain import Domain, fit_domain
from biocalor.nir.latent import LatentModel, fit_pls, principal_axes
from biocalor.nir.methods import METHODS
from biocalor.nir.predictor import Pretreated, combined
from biocalor.nir.pretreatment import Recipe, usual_recipes
from biocalor.nir.reading import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.references import References, as_names
from biocalor.nir.scales import Intake
from biocalor.nir.search import COMBINATION, Found, search
from biocalor.nir.spectra import fingerprints, listed
from biocalor.nir.statistics import Interval, calibration_scores, has_skill, suspects
from biocalor.nir.tuning import CalibrationSet
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow

BASES = ("dry", "ar", "ad", "daf")
MAX_TRAINING_ROWS = 50_000


@dataclass(frozen=True)
class Trained:
    """One target's model with the evidence for it. Arrays have a value per training spectrum, from held-out folds."""

    target: Target
    names: pl.Series
    reference: Array
    predicted: Array
    plain_predicted: Array
    suspect: Mask
    t2: Array
    q: Array
    found: Found
    plain: LatentModel
    """The best plain PLS, on its pretreated spectra at ``plain_wavelengths``."""
    plain_wavelengths: Array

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
        few = " With fewer than 24 samples, these figures are themselves uncertain." * (figures["samples"] < 24)
        beside = f", against {figures['pls_rmsecv']:.4g} for plain PLS" * (not self.is_plain_pls)
        return f"{name}: {grade}. {error} on samples never seen{beside}.{few}"


@Workflow
def train(
    spectra: SpectraSource,
    target: str | Sequence[str],
    *,
    references: TableSource = None,
    group: str | None = None,
    method: str | None = None,
    pretreatment: str | None = None,
    components: int | None = None,
    before: str | None = None,
    crop: str | tuple[float, float] | None = None,
    exclude: str | Sequence[str] = (),
    folds: int | None = None,
    basis: str | None = None,
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Build a calibration for each ``target``. The table has its figures, and ``train.run(...).model`` is the model.

    By default PLS and Gaussian processes are combined over six pretreatments. ``method`` (pcr, pls, kpls or svr) fixes
    the regression; ``pretreatment`` or ``components`` fix those, with PLS unless ``method`` says otherwise.
    ``before`` are steps for every recipe, ``crop`` is a range in nm, and ``exclude`` names samples to leave out.
    """
    method = _method(method, pretreatment, components)
    if basis not in (None, *BASES):
        raise InputError(f"The basis must be one of {', '.join(BASES)}.")
    first, chosen = Recipe.parse(before or ""), None if pretreatment is None else Recipe.parse(pretreatment)
    if first.split()[1].steps:
        raise InputError(f"--before takes only steps that learn nothing. Put {first.split()[1]} in --pretreatment.")
    labelled = labelled_spectra(spectra, references, crop, exclude, folds, reading, as_names(target))
    sets = {name: labelled.calibration_set(name, group) for name in target_names(target, labelled)}
    read = labelled.spectra
    points = first.fit(read.wavelengths, read.values[labelled.usable][:1])[1].shape[1]
    recipes = [first + recipe for recipe in (usual_recipes(points) if chosen is None else [chosen])]

    tasks: list[tuple[CalibrationSet, Indices, Indices]] = []
    for data, _ in sets.values():
        everything = np.arange(len(data.target))
        outer = group_folds(data.groups, folds or (10 if data.samples.max() < 150 else 5), seed=1)
        tasks += [(data, *split) for split in [(everything, everything[:0]), *splits(outer)]]
    runs = parallel_map(partial(_search_and_predict, recipes, method, components), tasks, "Searching and validating")

    trained = []
    for name, (data, rows) in sets.items():
        own = [(task[2], *run) for task, run in zip(tasks, runs, strict=True) if task[0] is data]
        held_out = np.empty((2, len(rows)))
        for part, _, predictions in own:
            held_out[:, part] = predictions
        identity = name, labelled.find(name)[1], basis
        trained.append(_assemble(identity, data, read.names.gather(rows), own[0][1], held_out, len(own) - 1))
    used = read.values[np.unique(np.concatenate([rows for _, rows in sets.values()]))]
    provenance = {
        "spectra": PurePath(read.table.name).name,
        "method": method,
        "pretreatments": [str(recipe) for recipe in recipes],
        "held out together": group or "sample",
        "excluded": as_names(exclude),
    }
    intake = Intake.of(read.wavelengths, used, read.scale)
    targets = tuple(one.target for one in trained)
    calibration = Calibration(intake, targets, provenance, seen=fingerprints(used), spread=_spread(used))
    messages = [*read.messages, *labelled.messages]
    for one in trained:
        messages += _findings(one, folds, components)
    return _result(calibration, trained, messages)


def _spread(values: Array) -> Array:
    centred = values[:: -(-len(values) // 700)] - (mean := values.mean(axis=0))
    axes = principal_axes(centred, 60)
    return np.vstack([mean, axes * (centred @ axes.T).std(axis=0)[:, None]])


def _method(method: str | None, pretreatment: str | None, components: int | None) -> str:
    method = (method or (COMBINATION if pretreatment is None and components is None else "pls")).lower()
    if method not in (COMBINATION, *METHODS):
        raise InputError(f'There is no method "{method}". Choose one of {", ".join([COMBINATION, *METHODS])}.')
    if components is not None and (method in (COMBINATION, "svr") or not 1 <= components <= 100):
        raise InputError("--components goes with pcr, pls or kpls, and must be from 1 to 100.")
    if method == COMBINATION and Recipe.parse(pretreatment or "").split()[1].steps:
        raise InputError("The combination takes only pretreatments that learn nothing. Choose another --method.")
    return method


def labelled_spectra(
    spectra: SpectraSource,
    references: TableSource,
    crop: str | tuple[float, float] | None,
    exclude: str | Sequence[str],
    folds: int | None,
    reading: SpectraOptions,
    wanted: Sequence[str] = (),
) -> References:
    """The start of every job that fits to spectra."""
    if folds is not None and folds < 2:
        raise InputError("--folds must be at least 2.")
    if isinstance(crop, str):
        if not (ends := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[-:–,]\s*(\d+(?:\.\d+)?)\s*(?:nm)?", crop)):
            raise InputError(f'--crop "{crop}" is not a range. Write it in nm, as in 1100-2400.')
        crop = float(ends[1]), float(ends[2])
    read = read_spectra(spectra, crop=crop, skip=references, **reading)
    if len(read) > MAX_TRAINING_ROWS:
        raise InputError(f"There are {len(read):,} spectra, and this job takes at most {MAX_TRAINING_ROWS:,}.")
    labelled = References(read, references, sample=reading.get("sample"), wanted=wanted)
    labelled.report_unusable()
    labelled.exclude(as_names(exclude))
    return labelled


def target_names(target: str | Sequence[str], labelled: References) -> list[str]:
    """The names in ``target``. One that is no column may be a list with commas."""
    names = [part for name in as_names(target) for part in ([name] if labelled.lookup(name) else name.split(","))]
    if not (names := [name.strip() for name in names if name.strip()]):
        raise InputError("Name the column to calibrate with --target.")
    return as_names(names)


def _search_and_predict(
    recipes: list[Recipe], method: str, components: int | None, task: tuple[CalibrationSet, Indices, Indices]
) -> tuple[Found | None, Array]:
    """The search's result if no rows are held out; otherwise its predictions of them, and plain PLS's."""
    data, training, held_out = task
    found = search(data.take(training), recipes, method, components)
    if not len(held_out):
        return found, np.empty((2, 0))
    new = Pretreated(data.values[held_out])
    return None, np.array([combined(found.members, new), found.plain.predictor.predict(new)])


def _assemble(
    identity: tuple[str, str, str | None],
    data: CalibrationSet,
    names: pl.Series,
    found: Any,
    held_out: Array,
    folds: int,
) -> Trained:
    predicted, plain_predicted = held_out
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
    target = Target(
        *identity,
        found.members,
        domain,
        Interval.from_errors(data.target, predicted, samples),
        (float(data.target.min()), float(data.target.max())),
        validation,
        has_skill(data.target, predicted),
    )
    treated = data.pretreated(found.plain.recipe)[1]
    plain, suspect = fit_pls(treated.values, data.target, count), suspects(data.target, predicted, data.samples)
    return Trained(
        target, names, data.target, predicted, plain_predicted, suspect, t2, q, found, plain, treated.wavelengths
    )


def _findings(trained: Trained, folds: int | None, components: int | None) -> list[str]:
    name, members = trained.target.name, trained.target.members
    said = [trained.verdict]
    if len(members) == 1:
        said.append(f"{name}: the model is {members[0].description}.")
    if folds and folds > (made := trained.target.validation["folds"]):
        said.append(f"{name}: there are only {made} groups to hold out, so {made} folds were used, not {folds}.")
    if components and f" {components} component" not in members[0].description:
        said.append(f"{name}: the spectra do not support {components} components.")
    if names := trained.names.filter(trained.suspect).unique(maintain_order=True).to_list():
        said.append(f"{name}: check the references of {listed(names)}. They were kept; --exclude refits without them.")
    return said


def _result(calibration: Calibration, trained: list[Trained], messages: list[str]) -> Result:
    members = [
        {"target": one.target.name, "member": member.description, "weight": member.weight}
        for one in trained
        for member in one.target.members
    ]
    held_out = pl.concat(
        pl.DataFrame({"sample": one.names, "reference": one.reference, "predicted": one.predicted})
        .with_columns(error=one.predicted - one.reference, predicted_by_pls=one.plain_predicted, suspect=one.suspect)
        .select(pl.lit(one.target.name).alias("target"), pl.all())
        for one in trained
    )
    return Result(
        "nir train",
        pl.DataFrame([{"target": one.target.name, **one.target.validation} for one in trained]).drop("folds"),
        messages,
        {"model checksum": calibration.file.checksum},
        {"members": pl.DataFrame(members), "held-out predictions": held_out},
        model=calibration.file,
        details=trained,
    )
