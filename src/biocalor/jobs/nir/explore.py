"""``nir explore``: scores, outliers, the samples most worth analysing, and how well classes separate."""

from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.jobs.definition import slow_job
from biocalor.jobs.nir._options import SampleOptions, labelled_spectra
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding
from biocalor.nir.exploration.discrimination import MAX_CLASSES, SCORES, Discrimination, discriminate
from biocalor.nir.exploration.scores import (
    MAX_OUTLIER_COMPONENTS,
    Scores,
    kernel_pca_scores,
    outlier_ratios,
    pca_scores,
)
from biocalor.nir.exploration.selection import kennard_stone
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.reading.references import References
from biocalor.nir.reading.replicates import physical_samples
from biocalor.nir.reading.sources import SpectraSource
from biocalor.nir.spectra import Spectra, group_means, listed
from biocalor.options import Hint, option, setting
from biocalor.tables.table import Table


@dataclass(eq=False, repr=False, kw_only=True)
class Explored(Result):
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


@slow_job
def explore(
    spectra: SpectraSource,
    *,
    pretreatment: str = "snv",
    colour: Annotated[str | None, Hint(label="Colour by", flags=("--colour", "--color"))] = None,
    classes: Annotated[str | None, Hint(label="Column of classes")] = None,
    select: Annotated[int | None, Hint(label="Samples to pick for the lab")] = None,
    **options: Unpack[SampleOptions],
) -> Result:
    """Look at spectra before calibrating: scores, outliers, samples to analyse, and species.

    Parameters
    ----------
    pretreatment
        none, M1, M2, or steps such as snv,d1:11.
    colour
        The column that colours the plots first.
    classes
        The column of classes to tell apart; by default species, if there is one.
    select
        How many samples to choose for reference analysis; by default a third, up to 30.
    """
    recipe = Recipe.parse(pretreatment)
    if select is not None and select < 1:
        raise InputError(f"{option('select')} must be at least 1.")
    labelled = labelled_spectra(spectra, options)
    read, used, said = labelled.spectra, labelled.usable, labelled.messages
    if used.sum() < 3 or (samples := physical_samples(read.names.filter(used), read.values[used])).max() < 2:
        raise InputError("Exploring needs the spectra of at least three different samples.")
    values = read.values[used]
    steps, treated = recipe.fit(read.wavelengths, values)
    scores = {
        "PCA": pca_scores(treated, treated, MAX_OUTLIER_COMPONENTS),
        "kernel PCA": kernel_pca_scores(treated, treated, 3),
    }
    if not len(scores["PCA"].explained):
        raise InputError(
            f"After the pretreatment {recipe} all the spectra are the same: {setting(pretreatment='none')}."
        )
    t2, q = outlier_ratios(read.wavelengths, values, recipe, samples, scores["PCA"].explained)

    names = read.names.filter(used)
    chosen = kennard_stone(group_means(treated, samples), select or int(np.clip((samples.max() + 1) // 3, 2, 30)))
    order = np.full(samples.max() + 1, np.nan)
    order[chosen] = np.arange(1, len(chosen) + 1)
    selection = names.gather(np.unique(samples, return_index=True)[1][chosen])
    said.append(Finding(f"Send these for reference analysis, most useful first: {listed(selection.to_list(), 100)}."))
    tables = {"selection": pl.DataFrame({"order": np.arange(1, len(chosen) + 1), "sample": selection})}

    tables |= labelled.tables
    discrimination = _discrimination(labelled, recipe, classes, options.get("group"))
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
    return Explored(
        table.extended(columns | read.notes.columns()),
        [*read.messages, *said],
        {"pretreatment": str(recipe)},
        tables=tables,
        shown=[read.name_column, *(name for name in columns if not name.endswith("3")), "status"],
        source=table,
        spectra=read,
        table=table,
        rows=np.flatnonzero(used),
        recipe=recipe,
        treated_wavelengths=wavelengths,
        treated=treated,
        scores=scores,
        t2=t2,
        q=q,
        colour=colour,
        discrimination=discrimination,
    )


def _discrimination(
    labelled: References, recipe: Recipe, asked: str | None, group: str | None
) -> Discrimination | None:
    if not asked and not labelled.lookup("species"):
        return None
    column, labels = labelled.find(asked or "species")[1], labelled.text(asked or "species")
    spellings = {label.casefold(): label for label in reversed(labels.filter(labelled.usable).to_list()) if label}
    places = {key: place for place, key in enumerate(sorted(spellings))}
    codes = np.array([places.get(label.casefold(), np.nan) for label in labels])
    part = labelled.labelled(codes, group)[0]
    samples = physical_samples(part.names, part.values) if len(part.names) else np.zeros(1, np.intp)
    if not 2 <= len(places) <= min(MAX_CLASSES, samples.max()):
        reason = f"{column} has {len(places)} classes; telling them apart needs 2 to {MAX_CLASSES}, and more samples."
        if asked:
            raise InputError(reason)
        labelled.messages.append(reason)
        return None
    data = part.grouped(samples, group)[0]
    found = discriminate(data, recipe, column, [spellings[key] for key in places])
    right = " and ".join(f"{found.accuracy(kind):.0%} from {kind}" for kind in SCORES)
    labelled.messages.append(Finding(f"{column}: held-out spectra are put in the right class {right}."))
    if lone := [name for place, name in enumerate(found.classes) if len(set(data.groups[data.target == place])) == 1]:
        labelled.messages.append(
            Caution(f"{column}: {listed(lone)} cannot be recognised when its only sample or group is held out.")
        )
    return found
