"""``nir train``: search, validate the whole search on samples that it never saw, and pack the result."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.fuel.quantities import Basis
from biocalor.jobs.definition import training
from biocalor.jobs.nir._options import SampleOptions, Targets, labelled_spectra, target_names
from biocalor.jobs.result import Result
from biocalor.learning.metrics import rmse
from biocalor.messages import Caution, Finding, counted
from biocalor.nir.calibration.fitting import Trained, fit_targets, main_variations
from biocalor.nir.calibration.model import Calibration, CalibrationSource, load_calibration
from biocalor.nir.pretreatment.recipes import Recipe
from biocalor.nir.reading.earlier import training_set, with_earlier
from biocalor.nir.reading.labelled import Labelled
from biocalor.nir.reading.references import as_names
from biocalor.nir.reading.sources import SpectraSource
from biocalor.nir.regression.combination import COMBINATION, Plan
from biocalor.nir.scales import Intake
from biocalor.nir.spectra import fingerprints, listed
from biocalor.options import Hint, option, setting


@dataclass(eq=False, repr=False, kw_only=True)
class Calibrated(Result):
    trained: list[Trained]
    names: dict[str, pl.Series]
    """For each target, the name of each training spectrum."""


@training
def train(
    spectra: SpectraSource,
    target: Targets = (),
    *,
    start: Annotated[CalibrationSource | None, Hint(label="Add to", flags=("--from",))] = None,
    method: Literal["combination", "pcr", "pls", "kpls", "svr"] | None = None,
    pretreatment: str | None = None,
    components: int | None = None,
    before: Annotated[str | None, Hint(label="Steps before all")] = None,
    folds: int | None = None,
    basis: Basis | None = None,
    pipeline: Annotated[object, Hint(takes="python")] = None,
    **options: Unpack[SampleOptions],
) -> Result:
    """Build a calibration, and validate it on samples that the search never saw.

    Parameters
    ----------
    start
        A model to add these samples to. Its targets, range and method are kept, and old and new are compared.
    method
        One regression, in place of the default combination of PLS and Gaussian processes.
    pretreatment
        One pretreatment, in place of the search: none, M1 to M4, or steps such as snv,d1:11. Alone, it means PLS.
    components
        The number of components of PCR, PLS or kernel PLS, in place of tuning it.
    before
        Steps that come before every pretreatment, such as splice,bin:4.
    folds
        Folds of the validation: by default 10, or 5 from 100 samples. PLS and PCR leave out each of up to 60.
    basis
        The fuel basis of the references, to record in the model for the step from spectrum to fuel.
    pipeline
        A scikit-learn Pipeline of biocalor's transformers and one of its estimators, to fit in place of the search.
    """
    old, group = None if start is None else load_calibration(start), options.get("group")
    plan = _plan(method, pretreatment, components, before, pipeline, old)
    if old and old.transfer:
        raise InputError("This model was transferred. Add samples to the first instrument's, and transfer it again.")
    earlier = {one.name: one for one in old.targets} if old else {}
    labelled = labelled_spectra(spectra, options, [*as_names(target), *earlier], folds, old)
    read, said = labelled.spectra, labelled.messages
    known: dict[tuple[str, str, str | None], Labelled] = {}
    for name in as_names([*earlier, *(target_names(target, labelled) if target or not old else [])]):
        if old and name in earlier:
            if basis and earlier[name].basis not in (None, basis):
                raise InputError(
                    f"The model's {name} is on the {earlier[name].basis} basis. Convert the new values to it."
                )
            known[name, earlier[name].header, basis or earlier[name].basis] = with_earlier(
                old, earlier[name], labelled, group
            )
        else:
            known[name, labelled.find(name)[1], basis] = labelled.with_reference(name, group)
    sets = {}
    for identity, part in known.items():
        sets[identity], rows = part.calibration_set(identity[0], group, said)
        known[identity] = part.take(rows)
    trained = fit_targets(sets, plan, folds)

    kept = training_set(list(known.values()), trained)
    used = kept.values.astype(float)
    provenance = {
        "spectra": PurePath(read.table.name).name,
        **plan.record(plan.before.fit(read.wavelengths, used, used[:, 0])[1].shape[1]),
        "held out together": group or "sample",
        "excluded": as_names(options.get("exclude")),
        **({"added to": old.file.checksum} if old else {}),
    }
    intake = Intake.of(read.wavelengths, used, old.intake.scale if old else read.scale)
    targets = tuple(one.target for one in trained)
    calibration = Calibration(intake, targets, provenance, (), fingerprints(used), main_variations(used), kept)
    names = {name: part.names for (name, _, _), part in known.items()}
    for one in trained:
        said += _findings(one, names[one.target.name], folds, plan)
    result = _result(calibration, trained, names, [*read.messages, *said])
    result.tables |= labelled.tables
    if old:
        _compare(result, old, list(known.values()))
    return result


def _plan(
    method: str | None,
    pretreatment: str | None,
    components: int | None,
    before: str | None,
    pipeline: object,
    old: Calibration | None,
) -> Plan:
    chosen = (method, pretreatment, components) != (None, None, None)
    if pipeline is not None:
        if chosen or before:
            raise InputError("With a pipeline, the method and the pretreatment are the pipeline's.")
        from biocalor.nir.estimators import plan_of

        return plan_of(pipeline)
    kept = Plan.from_record(old.provenance) if old else Plan()
    first = kept.before if before is None else Recipe.parse(before)
    if before and (learning := first.split()[1]).steps:
        raise InputError(
            f"{option('before')} takes only steps that learn nothing. Put {learning} in {option('pretreatment')}."
        )
    if not chosen:
        return replace(kept, before=first)
    method, recipe = method or "pls", None if pretreatment is None else Recipe.parse(pretreatment)
    if components is not None and (method in (COMBINATION, "svr") or not 1 <= components <= 100):
        raise InputError(f"{option('components')} goes with pcr, pls or kpls, and must be from 1 to 100.")
    if method == COMBINATION and recipe and recipe.split()[1].steps:
        raise InputError(
            f"The combination takes only pretreatments that learn nothing. For others, {setting(method='pls')}."
        )
    return Plan(method, first, recipe, {"components": components})


def _findings(trained: Trained, names: pl.Series, folds: int | None, plan: Plan) -> list[str]:
    target, figures = trained.target, trained.target.validation
    name, cautions = target.name, []
    if odd := names.filter(trained.suspect).unique().sort().to_list():
        cautions.append(f"check the references of {listed(odd)}. {option('exclude')} refits without them.")
    if figures["rmsecv"] > 1.1 * figures["pls_rmsecv"] and target.has_skill:
        cautions.append(f"plain PLS validates better than this model; for that, {setting(method='pls')}.")
    if folds and folds > figures["folds"]:
        cautions.append(f"there are only {figures['folds']} groups to hold out, so as many folds were used.")
    if (components := plan.settings.get("components")) and f" {components} component" not in target.method:
        cautions.append(f"the spectra do not support {components} components.")
    verdict = Finding(f"{trained.verdict} The model is {target.method}.")
    return [verdict, *(Caution(f"{name}: {text}") for text in cautions)]


def _result(
    calibration: Calibration, trained: list[Trained], names: dict[str, pl.Series], messages: list[str]
) -> Calibrated:
    members = [
        {"target": one.target.name, "member": member.description, "weight": member.weight}
        for one in trained
        for member in one.target.members
    ]
    held_out = pl.concat(
        pl.DataFrame({"sample": names[one.target.name], "reference": one.reference, "predicted": one.predicted})
        .with_columns(error=one.predicted - one.reference, predicted_by_pls=one.plain_predicted, suspect=one.suspect)
        .select(pl.lit(one.target.name).alias("target"), pl.all())
        .sort("sample", maintain_order=True)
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


def _compare(result: Calibrated, old: Calibration, known: list[Labelled]) -> None:
    """Old against new on the added spectra, which the old model never saw and the new one's folds left out."""
    frames = []
    for one, part in zip(result.trained, known, strict=True):
        name, added = one.target.name, ~np.isin(fingerprints(part.values), old.seen)
        if name not in (target.name for target in old.targets) or not added.any():
            continue
        before, reference = old.predict(part.values[added])[name].value, part.reference[added]
        columns = {
            "sample": part.names.filter(added),
            "reference": reference,
            "old": before,
            "new": one.predicted[added],
        }
        frames.append(pl.DataFrame({"target": name, **columns}).sort("sample", maintain_order=True))
        errors = rmse(before - reference), rmse(one.predicted[added] - reference)
        text = (
            f"{name}: on the {counted(int(added.sum()), 'added spectrum', 'added spectra')} the old model errs by "
            f"{errors[0]:.4g}, and the new one by {errors[1]:.4g} while they are held out."
        )
        result.messages.append(Finding(text))
        if errors[1] > 1.25 * errors[0]:
            result.messages.append(
                Caution(f"{name}: the new model does worse on them. Check them, or keep the old one.")
            )
    if not frames:
        result.messages.append(Caution("The model already had all these spectra, so there is nothing to compare on."))
        return
    result.tables["added samples"] = compared = pl.concat(frames)
    errors_of = {
        f"{model}_on_added": ((pl.col(model) - pl.col("reference")) ** 2).mean().sqrt() for model in ("old", "new")
    }
    result.frame = result.frame.join(
        compared.group_by("target").agg(**errors_of), "target", "left", maintain_order="left"
    )
