"""``nir study``: paper 3's table of regressions by pretreatments, with the tuning nested inside the validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.parallel import parallel_map
from biocalor.nir.methods import METHODS
from biocalor.nir.predictor import Pretreated
from biocalor.nir.pretreatment import PRESETS, Recipe
from biocalor.nir.reading import SpectraOptions, SpectraSource
from biocalor.nir.references import as_names
from biocalor.nir.training import labelled_spectra, target_names
from biocalor.nir.tuning import CalibrationSet, grid_for, tune
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow

PAPER_PRETREATMENTS = ("M1", "M2", "M3", "M4")
INNER_FOLDS = 5
LEAVE_ONE_OUT_UP_TO = 30
RANDOM_SPLIT = "scans held out at random"


@dataclass(frozen=True)
class Compared:
    """One target's held-out predictions, by method and pretreatment."""

    target: str
    names: pl.Series
    reference: Array
    predictions: dict[tuple[str, str], Array]

    def error(self, method: str, pretreatment: str) -> float:
        return float(np.sqrt(((self.predictions[method, pretreatment] - self.reference) ** 2).mean()))

    @property
    def best(self) -> tuple[str, str]:
        return min(self.predictions, key=lambda cell: self.error(*cell))

    def table(self) -> pl.DataFrame:
        """RMSEP with a row per method and a column per pretreatment, and the mean of each row and column."""
        methods, pretreatments = (list(dict.fromkeys(part)) for part in zip(*self.predictions, strict=True))
        errors = np.array([[self.error(method, pretreatment) for pretreatment in pretreatments] for method in methods])
        errors = np.vstack([errors, errors.mean(axis=0)])
        columns = dict(zip(pretreatments, errors.T, strict=True))
        return pl.DataFrame(
            {"target": self.target, "method": [*methods, "mean"], **columns, "mean": errors.mean(axis=1)}
        )


@Workflow
def study(
    spectra: SpectraSource,
    target: str | Sequence[str],
    *,
    references: TableSource = None,
    group: str | None = None,
    methods: str | Sequence[str] = (),
    pretreatments: str | Sequence[str] = (),
    folds: int | None = None,
    leave_one_out: bool = False,
    random_split: bool = True,
    before: str | None = None,
    crop: str | tuple[float, float] | None = None,
    exclude: str | Sequence[str] = (),
    **reading: Unpack[SpectraOptions],
) -> Result:
    """RMSEP of PCR, PLS, kernel PLS and SVR after the pretreatments M1 to M4, or of those named, for each target.

    Up to 30 samples are held out one at a time with all their scans, which is the paper's leave-three-out; more go
    into ten ``folds``. With ``random_split``, a set with replicates is also scored with scans held out at random.
    """
    methods = [name.strip().lower() for names in as_names(methods) for name in names.split(",")] or list(METHODS)
    if unknown := set(methods) - set(METHODS):
        raise InputError(f'There is no method "{unknown.pop()}". Choose from {", ".join(METHODS)}.')
    recipes = {
        text.upper() if text.lower() in PRESETS and text.lower() != "none" else text or "none": Recipe.parse(
            before or ""
        )
        + Recipe.parse(text)
        for text in as_names(pretreatments) or PAPER_PRETREATMENTS
    }
    labelled = labelled_spectra(spectra, references, crop, exclude, folds, reading, as_names(target))
    said, grouped, at_random = labelled.messages, [], []
    for name in target_names(target, labelled):
        data, rows = labelled.calibration_set(name, group)
        groups, names = int(data.groups.max() + 1), labelled.spectra.names.gather(rows)
        count = groups if leave_one_out else min(folds or (groups if groups <= LEAVE_ONE_OUT_UP_TO else 10), groups)
        grouped.append(one := _compare(name, names, data, recipes, as_names(methods), group_folds(data.groups, count)))
        scheme = f"one {'group' if group else 'sample'} at a time" if count == groups else f"in {count} folds"
        said.append(f"{name}: held out {scheme}. Lowest RMSEP: {' with '.join(one.best)}, {one.error(*one.best):.4g}.")
        if one.error(*one.best) > 0.9 * data.target.std():
            said.append(
                f"{name}: no model has skill; giving the mean for every sample errs by {data.target.std():.4g}."
            )
        if random_split and len(rows) >= 1.5 * groups:
            scattered = group_folds(np.arange(len(rows)), count)
            at_random.append(one := _compare(name, names, data, recipes, as_names(methods), scattered))
            said.append(f"{name}: with {RANDOM_SPLIT}, so that samples are on both sides, {one.error(*one.best):.4g}.")
    tables = {RANDOM_SPLIT: pl.concat(one.table() for one in at_random)} if at_random else {}
    tables["held-out predictions"] = pl.concat(
        pl.DataFrame(
            {"target": one.target, "sample": one.names, "reference": one.reference}
            | {" ".join(cell): predicted for cell, predicted in one.predictions.items()}
        )
        for one in grouped
    )
    frame = pl.concat(one.table() for one in grouped)
    return Result("nir study", frame, [*labelled.spectra.messages, *said], tables=tables, details=grouped)


def _compare(
    target: str, names: pl.Series, data: CalibrationSet, recipes: dict[str, Recipe], methods: list[str], folds: Indices
) -> Compared:
    cells = [(label, split) for label in recipes for split in splits(folds)]
    tasks = [(recipes[label], *split) for label, split in cells]
    runs = parallel_map(
        partial(_tuned_predictions, data, methods), tasks, f"Comparing models of {target}", threads=False
    )
    predictions = {(METHODS[name].label, label): np.empty(len(folds)) for name in methods for label in recipes}
    for (label, (_, held_out)), run in zip(cells, runs, strict=True):
        for name, predicted in run.items():
            predictions[METHODS[name].label, label][held_out] = predicted
    return Compared(target, names, data.target, predictions)


def _tuned_predictions(
    data: CalibrationSet, methods: list[str], task: tuple[Recipe, Indices, Indices]
) -> dict[str, Array]:
    recipe, training, held_out = task
    part, new = data.take(training), Pretreated(data.values[held_out])
    tuned = tune(part, recipe, {name: grid_for(name, part) for name in methods}, INNER_FOLDS)
    return {name: one.predictor.predict(new) for name, one in tuned.items()}
