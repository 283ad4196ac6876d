"""``nir study``: paper 3's table of regressions by pretreatments, with the tuning nested inside the validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.jobs.definition import slow_job
from biocalor.jobs.nir._options import SampleOptions, Targets, labelled_spectra, target_names
from biocalor.jobs.result import Result
from biocalor.learning.folds import group_folds
from biocalor.learning.metrics import rmse
from biocalor.messages import Caution, Finding
from biocalor.nir.calibration.statistics import NO_SKILL
from biocalor.nir.pretreatment.recipes import PRESETS, Recipe
from biocalor.nir.reading.references import as_names
from biocalor.nir.reading.sources import SpectraSource
from biocalor.nir.regression.methods import METHODS, check_kernel_size
from biocalor.nir.regression.nested import nested_predictions
from biocalor.nir.regression.tuning import CalibrationSet
from biocalor.options import Hint

PAPER_PRETREATMENTS = ("M1", "M2", "M3", "M4")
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
        return rmse(self.predictions[method, pretreatment] - self.reference)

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


@dataclass(eq=False, repr=False, kw_only=True)
class Studied(Result):
    compared: list[Compared]


@slow_job
def study(
    spectra: SpectraSource,
    target: Targets,
    *,
    methods: Annotated[str | Sequence[str], Hint(flags=("--method",))] = (),
    pretreatments: Annotated[str | Sequence[str], Hint(flags=("--pretreatment",))] = (),
    folds: int | None = None,
    leave_one_out: Annotated[bool, Hint(flags=("--leave-one-out", "--leave-three-out"))] = False,
    random_split: bool = True,
    before: Annotated[str | None, Hint(label="Steps before all")] = None,
    **options: Unpack[SampleOptions],
) -> Result:
    """Compare PCR, PLS, kernel PLS and SVR after the pretreatments M1 to M4, as paper 3 does.

    Parameters
    ----------
    methods
        Only these of pcr, pls, kpls and svr.
    pretreatments
        The pretreatments to compare, in place of M1 to M4.
    folds
        The number of folds. By default up to 30 samples are held out one at a time, and more in 10 folds.
    leave_one_out
        Hold out one sample at a time, with all its scans, however many there are: the paper's leave-three-out.
    random_split
        Add a second table, which shows how holding out scans at random flatters a set with replicates.
    before
        Steps that come before every pretreatment, such as bin:4.
    """
    group = options.get("group")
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
    labelled = labelled_spectra(spectra, options, as_names(target), folds)
    said, grouped, at_random = labelled.messages, [], []
    for name in target_names(target, labelled):
        known = labelled.with_reference(name, group)
        data, rows = known.calibration_set(name, group, said)
        if {"kpls", "svr"} & set(methods):
            check_kernel_size(len(rows))
        groups, names = int(data.groups.max() + 1), known.names.gather(rows)
        count = groups if leave_one_out else min(folds or (groups if groups <= LEAVE_ONE_OUT_UP_TO else 10), groups)
        grouped.append(one := _compare(name, names, data, recipes, as_names(methods), group_folds(data.groups, count)))
        scheme = f"one {'group' if group else 'sample'} at a time" if count == groups else f"in {count} folds"
        said.append(
            Finding(f"{name}: held out {scheme}. Lowest RMSEP: {' with '.join(one.best)}, {one.error(*one.best):.4g}.")
        )
        if one.error(*one.best) > NO_SKILL * data.target.std():
            said.append(
                Caution(
                    f"{name}: no model has skill; giving the mean for every sample errs by {data.target.std():.4g}."
                )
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
    return Studied(frame, [*labelled.spectra.messages, *said], tables=tables | labelled.tables, compared=grouped)


def _compare(
    target: str, names: pl.Series, data: CalibrationSet, recipes: dict[str, Recipe], methods: list[str], folds: Indices
) -> Compared:
    return Compared(target, names, data.target, nested_predictions(target, data, recipes, methods, folds))
