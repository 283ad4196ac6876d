"""The samples that a model file keeps, and joining them with new ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.messages import Caution
from biocalor.nir.calibration.fitting import Trained
from biocalor.nir.calibration.model import Calibration
from biocalor.nir.calibration.target import HeldOut, Target, TrainingSet
from biocalor.nir.reading.labelled import Labelled
from biocalor.nir.reading.references import References
from biocalor.nir.spectra import fingerprints


def training_set(parts: Sequence[Labelled], trained: Sequence[Trained]) -> TrainingSet:
    """Each target's spectra as one set, in which a row that several targets use stands once."""
    places: dict[tuple[int, str, int], int] = {}
    values, groups, held_out = list[Array](), [], {}
    for part, one in zip(parts, trained, strict=True):
        rows, repeats = [], Counter[tuple[int, str]]()
        for row, key in enumerate(zip(fingerprints(part.values).tolist(), part.names, strict=True)):
            repeats[key] += 1
            rows.append(places.setdefault((*key, repeats[key]), len(places)))
            if len(places) > len(values):
                values.append(part.values[row])
                groups.append(part.groups[row])
        held_out[one.target.name] = HeldOut(np.array(rows, np.int64), one.reference, one.predicted, one.t2, one.q)
    return TrainingSet(np.array(values, np.float32), [name for _, name, _ in places], groups, held_out)


def with_earlier(old: Calibration, target: Target, labelled: References, group: str | None) -> Labelled:
    """The model's own samples of a target, and the new ones. A spectrum given again brings its reference with it."""
    header = next(filter(labelled.lookup, (target.header, target.name)), None)
    if header is None and not any(labelled.lookup(name) for one in old.targets for name in (one.header, one.name)):
        header = target.name  # for the message that there is no such column
    if header is None:
        labelled.messages.append(Caution(f"{target.name} has no column here, so it gains no samples."))
    nothing = np.full(len(labelled.spectra), np.nan)
    new = labelled.with_reference(header, group) if header else labelled.labelled(nothing, group)[0]
    low, high = target.reference_range
    if len(new.names) and low >= 0 and not low / 10 <= np.median(new.reference) <= 10 * high:
        raise InputError(
            f"The new values of {target.name} are around {np.median(new.reference):.4g}, and the model's run from "
            f"{low:.4g} to {high:.4g}. Give them in the unit of its {target.header}."
        )
    if old.training is None:
        if not np.isin(fingerprints(new.values), old.seen).any():
            raise InputError(
                "This model file does not hold its samples. Give their spectra and references with the new ones."
            )
        return new
    own, kept = old.training.targets[target.name], old.training
    names, groups = (pl.Series(labels, dtype=pl.String).gather(own.rows) for labels in (kept.names, kept.groups))
    earlier = Labelled(new.wavelengths, kept.values[own.rows].astype(float), own.reference, names, groups)
    stays = labelled.earlier_kept[own.rows] & ~np.isin(fingerprints(earlier.values), fingerprints(new.values))
    return earlier.take(np.flatnonzero(stays)).joined(new)
