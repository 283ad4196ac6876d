"""``nir select``: which of the samples that a model has answered to send to the laboratory next."""

from dataclasses import dataclass, replace
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.jobs.definition import job
from biocalor.jobs.nir._answers import predict_spectra
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding
from biocalor.nir.calibration.model import CalibrationSource, load_calibration
from biocalor.nir.exploration.scores import pca_scores
from biocalor.nir.exploration.selection import most_informative
from biocalor.nir.pretreatment.recipes import usual_recipes
from biocalor.nir.pretreatment.steps import apply_steps
from biocalor.nir.reading.replicates import physical_samples
from biocalor.nir.reading.sources import SpectraOptions, SpectraSource, read_spectra
from biocalor.nir.spectra import fingerprints, group_means, listed
from biocalor.options import Hint, option

MAX_SAMPLES = 3000
"""Of more candidates or training spectra than this, an even spread is used."""


@dataclass(eq=False, repr=False, kw_only=True)
class Selected(Result):
    known: Array
    candidates: Array
    """The first two principal components of the training spectra and of each row."""


@job
def select(
    model: CalibrationSource,
    spectra: SpectraSource,
    *,
    count: Annotated[int, Hint(label="Samples to pick")] = 10,
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Pick the unanalysed samples whose reference values would improve a model most. The table has them first.

    Parameters
    ----------
    count
        How many samples to pick.
    """
    if not 1 <= count <= 500:
        raise InputError(f"{option('count')} must be from 1 to 500.")
    calibration = load_calibration(model)
    read = read_spectra(spectra, like=calibration.intake, **reading)
    answers, usable = predict_spectra(calibration, read, refusing=False), ~read.notes.failed
    values, names, said = read.values[usable], read.names.filter(usable), list(read.messages)
    samples = physical_samples(names, values)
    unseen = np.flatnonzero(np.bincount(samples, np.isin(fingerprints(values), calibration.seen)) == 0)
    if not len(unseen):
        raise InputError("The model was trained on all of these spectra. Give the scans of samples not yet analysed.")
    if calibration.training is None:
        said.append(Caution("This model file does not hold its training spectra, so only the new ones are compared."))
    means = apply_steps(calibration.transfer, group_means(values, samples))
    known = calibration.training.values.astype(float) if calibration.training else means[:0]
    known, unseen = known[:: -(-len(known) // MAX_SAMPLES) or 1], unseen[:: -(-len(unseen) // MAX_SAMPLES)]
    both = np.vstack([known, means])
    treated = usual_recipes(both.shape[1])[-2:][0].fit(np.arange(float(both.shape[1])), both)[1]
    chosen, left = most_informative(treated[: len(known)], treated[len(known) + unseen], count)

    place = np.full((len(means), 2), np.nan)
    place[unseen[chosen]] = np.column_stack([np.arange(1, len(chosen) + 1), left.round(3)])
    scores = np.pad(pca_scores(treated, treated, 2).values, [(0, 0), (0, 2)])[:, :2]
    figures = np.full((len(read), 4), np.nan)
    figures[usable] = np.hstack([place, scores[len(known) :]])[samples]
    order = np.argsort(figures[:, 0], kind="stable")
    added: dict[str, Array | pl.Series] = {
        "selection_order": pl.Series(figures[:, 0], nan_to_null=True).cast(pl.Int64),
        "doubt_left": figures[:, 1],
    }
    frame = replace(read.table, frame=answers.frame).extended(added)[order]
    picked = names.gather(np.unique(samples, return_index=True)[1][unseen[chosen]]).to_list()
    said.append(Finding(f"Send these for reference analysis, most useful first: {listed(picked, 100)}."))
    shown = [read.name_column, "selection_order", *answers.shown[1:]]
    return Selected(
        frame, said, answers.provenance, shown=shown, known=scores[: len(known)], candidates=figures[order, 2:]
    )
