"""``nir train``: search, validate the whole search on samples that it never saw, and pack the result."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, Unpack

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.fuel.quantities import Basis
from biocalor.jobs.definition import training
from biocalor.jobs.nir._options import SampleOptions, Targets, labelled_spectra, target_names
from biocalor.jobs.result import Result
from biocalor.messages import Caution, Finding
from biocalor.nir.calibration.fitting import Trained, fit_targets, main_variations
from biocalor.nir.calibration.model import Calibration
from biocalor.nir.pretreatment.recipes import Recipe, usual_recipes
from biocalor.nir.reading.references import as_names
from biocalor.nir.reading.sources import SpectraSource
from biocalor.nir.regression.combination import COMBINATION
from biocalor.nir.regression.tuning import CalibrationSet
from biocalor.nir.scales import Intake
from biocalor.nir.spectra import fingerprints, listed
from biocalor.options import option, setting


@dataclass(eq=False, repr=False, kw_only=True)
class Calibrated(Result):
    trained: list[Trained]
    names: dict[str, pl.Series]
    """For each target, the name of each training spectrum."""


@training
def train(
    spectra: SpectraSource,
    target: Targets,
    *,
    method: Literal["combination", "pcr", "pls", "kpls", "svr"] | None = None,
    pretreatment: str | None = None,
    components: int | None = None,
    before: str | None = None,
    folds: int | None = None,
    basis: Basis | None = None,
    **options: Unpack[SampleOptions],
) -> Result:
    """Build a calibration, and validate it on samples that the search never saw.

    Parameters
    ----------
    method
        One regression, in place of the default combination of PLS and Gaussian processes.
    pretreatment
        One pretreatment, in place of the search: none, M1 to M4, or steps such as snv,d1:11. Alone, it means PLS.
    components
        The number of components of PCR, PLS or kernel PLS, in place of tuning it.
    before
        Steps that come before every pretreatment, such as splice,bin:4.
    folds
        Folds of the validation; by default 10, or 5 past 150 samples.
    basis
        The fuel basis of the references, to record in the model for the step from spectrum to fuel.
    """
    regression, group = _method(method, pretreatment, components), options.get("group")
    first, chosen = Recipe.parse(before or ""), None if pretreatment is None else Recipe.parse(pretreatment)
    if (learning := first.split()[1]).steps:
        raise InputError(
            f"{option('before')} takes only steps that learn nothing. Put {learning} in {option('pretreatment')}."
        )
    labelled = labelled_spectra(spectra, options, as_names(target), folds)
    sets = {name: labelled.calibration_set(name, group) for name in target_names(target, labelled)}
    read = labelled.spectra
    points = first.fit(read.wavelengths, read.values[labelled.usable][:1])[1].shape[1]
    recipes = [first + recipe for recipe in (usual_recipes(points) if chosen is None else [chosen])]
    identified: dict[tuple[str, str, str | None], CalibrationSet] = {
        (name, labelled.find(name)[1], basis): data for name, (data, _) in sets.items()
    }
    trained = fit_targets(identified, recipes, regression, components, folds)

    used = read.values[np.unique(np.concatenate([rows for _, rows in sets.values()]))]
    provenance = {
        "spectra": PurePath(read.table.name).name,
        "method": regression,
        "pretreatments": [str(recipe) for recipe in recipes],
        "held out together": group or "sample",
        "excluded": as_names(options.get("exclude")),
    }
    intake = Intake.of(read.wavelengths, used, read.scale)
    targets = tuple(one.target for one in trained)
    calibration = Calibration(intake, targets, provenance, seen=fingerprints(used), spread=main_variations(used))
    names = {name: read.names.gather(rows) for name, (_, rows) in sets.items()}
    messages = [*read.messages, *labelled.messages]
    for one in trained:
        messages += _findings(one, names[one.target.name], folds, components)
    return _result(calibration, trained, names, messages)


def _method(method: str | None, pretreatment: str | None, components: int | None) -> str:
    method = method or (COMBINATION if pretreatment is None and components is None else "pls")
    if components is not None and (method in (COMBINATION, "svr") or not 1 <= components <= 100):
        raise InputError(f"{option('components')} goes with pcr, pls or kpls, and must be from 1 to 100.")
    if method == COMBINATION and Recipe.parse(pretreatment or "").split()[1].steps:
        raise InputError(
            f"The combination takes only pretreatments that learn nothing. For others, {setting(method='pls')}."
        )
    return method


def _findings(trained: Trained, names: pl.Series, folds: int | None, components: int | None) -> list[str]:
    name, members = trained.target.name, trained.target.members
    said: list[str] = [Finding(trained.verdict)]
    if len(members) == 1:
        said.append(f"{name}: the model is {members[0].description}.")
    if folds and folds > (made := trained.target.validation["folds"]):
        said.append(
            Caution(f"{name}: there are only {made} groups to hold out, so {made} folds were used, not {folds}.")
        )
    if components and f" {components} component" not in members[0].description:
        said.append(Caution(f"{name}: the spectra do not support {components} components."))
    if odd := names.filter(trained.suspect).unique(maintain_order=True).to_list():
        said.append(Caution(f"{name}: check the references of {listed(odd)}. {option('exclude')} refits without them."))
    return said


def _result(
    calibration: Calibration, trained: list[Trained], names: dict[str, pl.Series], messages: list[str]
) -> Result:
    members = [
        {"target": one.target.name, "member": member.description, "weight": member.weight}
        for one in trained
        for member in one.target.members
    ]
    held_out = pl.concat(
        pl.DataFrame({"sample": names[one.target.name], "reference": one.reference, "predicted": one.predicted})
        .with_columns(error=one.predicted - one.reference, predicted_by_pls=one.plain_predicted, suspect=one.suspect)
        .select(pl.lit(one.target.name).alias("target"), pl.all())
        for one in trained
    )
    return Calibrated(
        pl.DataFrame([{"target": one.target.name, **one.target.validation} for one in trained]).drop("folds"),
        messages,
        {"model checksum": calibration.file.checksum},
        tables={"members": pl.DataFrame(members), "held-out predictions": held_out},
        fitted=calibration.file,
        trained=trained,
        names=names,
    )
