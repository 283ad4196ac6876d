"""``nir explore``: scores, outliers, the samples most worth analysing, and how well classes separate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.learning.folds import group_folds
from biocalor.nir.discrimination import MAX_CLASSES, SCORES, Discrimination, discriminate
from biocalor.nir.domain import Domain, fit_domain
from biocalor.nir.latent import fit_pcr
from biocalor.nir.pretreatment import Recipe
from biocalor.nir.reading import SpectraOptions, SpectraSource
from biocalor.nir.references import References
from biocalor.nir.spectra import Spectra, group_means, listed
from biocalor.nir.training import labelled_spectra
from biocalor.nir.tuning import CalibrationSet
from biocalor.nir.unsupervised import Scores, kennard_stone, kernel_pca_scores, pca_scores
from biocalor.tables.read import TableSource
from biocalor.tables.table import Table
from biocalor.workflow import Result, Workflow

MAX_OUTLIER_COMPONENTS = 10


@dataclass(frozen=True)
class Explored:
    """Arrays have a row for each of ``rows``, the spectra that were used. ``t2`` and ``q`` are ratios to the limits."""

    spectra: Spectra
    table: Table
    rows: Indices
    recipe: Recipe
    treated_wavelengths: Array
    treated: Array
    scores: dict[str, Scores]
    t2: Array
    q: Array
    colour: str | None
    discrimination: Discrimination | None


@Workflow
def explore(
    spectra: SpectraSource,
    *,
    references: TableSource = None,
    pretreatment: str = "snv",
    colour: str | None = None,
    classes: str | None = None,
    select: int | None = None,
    group: str | None = None,
    crop: str | tuple[float, float] | None = None,
    exclude: str | Sequence[str] = (),
    **reading: Unpack[SpectraOptions],
) -> Result:
    """Each spectrum's PCA and kernel PCA scores, its outlier ratios, and its sample's place in the selection.

    ``select`` samples (a third of them, up to 30) are chosen for reference analysis. ``classes`` is a column to
    discriminate, by default ``species`` if there is one, and ``colour`` is the column that colours the report's plots.
    """
    recipe = Recipe.parse(pretreatment)
    if select is not None and select < 1:
        raise InputError("--select must be at least 1.")
    labelled = labelled_spectra(spectra, references, crop, exclude, None, reading)
    read, used, said = labelled.spectra, labelled.usable, labelled.messages
    if used.sum() < 3 or (samples := labelled.samples_and_groups(used, None)[0]).max() < 2:
        raise InputError("Exploring needs the spectra of at least three different samples.")
    values = read.values[used]
    steps, treated = recipe.fit(read.wavelengths, values)
    scores = {
        "PCA": pca_scores(treated, treated, MAX_OUTLIER_COMPONENTS),
        "kernel PCA": kernel_pca_scores(treated, treated, 3),
    }
    if not len(scores["PCA"].explained):
        raise InputError(f"After the pretreatment {recipe} all the spectra are the same. Try --pretreatment none.")
    t2, q = _outlier_ratios(read.wavelengths, values, recipe, samples, scores["PCA"].explained)

    names = read.names.filter(used)
    chosen = kennard_stone(group_means(treated, samples), select or int(np.clip((samples.max() + 1) // 3, 2, 30)))
    order = np.full(samples.max() + 1, np.nan)
    order[chosen] = np.arange(1, len(chosen) + 1)
    selection = names.gather(np.unique(samples, return_index=True)[1][chosen])
    said.append(f"Send these for reference analysis, most useful first: {listed(selection.to_list(), 100)}.")
    tables = {"selection": pl.DataFrame({"order": np.arange(1, len(chosen) + 1), "sample": selection})}

    discrimination = _discrimination(labelled, recipe, classes, group)
    if discrimination:
        tables |= {f"confusion {kind}": discrimination.table(kind) for kind in SCORES}

    def spread(part: Array) -> Array:
        whole = np.full(len(read), np.nan)
        whole[used] = part
        return whole

    read.notes.warn(spread(q) > 1, "Outlier: Q is {} times its limit.", spread(q))
    read.notes.warn(spread(t2) > 1, "Outlier: T² is {} times its limit.", spread(t2))
    read.notes.inform(~used, "Left out as asked.")
    columns: dict[str, Array | pl.Series] = {
        f"{prefix}{place}": spread(column)
        for prefix, kind in (("pc", "PCA"), ("kpc", "kernel PCA"))
        for place, column in enumerate(scores[kind].values.T[:3], 1)
    }
    columns |= {"t2_ratio": spread(t2).round(3), "q_ratio": spread(q).round(3)}
    columns["selection_order"] = pl.Series(spread(order[samples]), nan_to_null=True).cast(pl.Int64)
    table, wavelengths = labelled.table(), steps[-1].wavelengths if steps else read.wavelengths
    colour = labelled.find(colour)[1] if colour else discrimination.column if discrimination else None
    return Result(
        "nir explore",
        table.extended(columns | read.notes.columns()),
        [*read.messages, *said],
        {"pretreatment": str(recipe)},
        tables,
        [read.name_column, *(name for name in columns if not name.endswith("3")), "status"],
        source=table,
        details=Explored(
            read, table, np.flatnonzero(used), recipe, wavelengths, treated, scores, t2, q, colour, discrimination
        ),
    )


def _outlier_ratios(
    wavelengths: Array, values: Array, recipe: Recipe, samples: Indices, explained: Array
) -> tuple[Array, Array]:
    """T² and Q over their limits, each from a PCA without the spectrum's sample, so that it cannot hide itself."""
    count = max(min(int((np.cumsum(explained) < 0.99).sum()) + 1, MAX_OUTLIER_COMPONENTS, (samples.max() + 1) // 4), 1)

    def pca_domain(rows: Indices) -> Domain:
        rows = rows[~gross[rows]] if (~gross[rows]).sum() > 2 else rows
        steps, treated = recipe.fit(wavelengths, values[rows])
        return Domain.of(steps, fit_pcr(treated, np.zeros(len(rows)), count), len(rows))

    def ratios() -> tuple[Array, Array]:
        domain, t2, q = fit_domain(pca_domain, values, group_folds(samples, 10))
        return t2 / domain.t2_limit, q / domain.q_limit

    gross = np.zeros(len(values), dtype=bool)
    first = ratios()
    gross = np.maximum(*first) > 3  # these bend the PCA by which the others are judged, so judge again without them
    return ratios() if gross.any() else first


def _discrimination(
    labelled: References, recipe: Recipe, asked: str | None, group: str | None
) -> Discrimination | None:
    if not asked and not labelled.lookup("species"):
        return None
    column, labels = labelled.find(asked or "species")[1], labelled.text(asked or "species")
    spellings = {label.casefold(): label for label in reversed(labels.filter(labelled.usable).to_list()) if label}
    places = {key: place for place, key in enumerate(sorted(spellings))}
    codes = np.array([places.get(label.casefold(), np.nan) for label in labels])
    rows: Mask = labelled.usable & np.isfinite(codes)
    samples, groups = labelled.samples_and_groups(rows, group) if rows.any() else (np.zeros(1, np.intp),) * 2
    if not 2 <= len(places) <= min(MAX_CLASSES, samples.max()):
        reason = f"{column} has {len(places)} classes; telling them apart needs 2 to {MAX_CLASSES}, and more samples."
        if asked:
            raise InputError(reason)
        labelled.messages.append(reason)
        return None
    data = CalibrationSet(labelled.spectra.wavelengths, labelled.spectra.values[rows], codes[rows], samples, groups)
    found = discriminate(data, recipe, column, [spellings[key] for key in places])
    right = " and ".join(f"{found.accuracy(kind):.0%} from {kind}" for kind in SCORES)
    labelled.messages.append(f"{column}: held-out spectra are put in the right class {right}.")
    if lone := [name for place, name in enumerate(found.classes) if len(set(groups[data.target == place])) == 1]:
        labelled.messages.append(
            f"{column}: {listed(lone)} cannot be recognised when its only sample or group is held out."
        )
    return found
