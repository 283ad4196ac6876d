"""The default model adapted to one plant or lab.

A correction holds only for the analyses that it was learned with. So there is one for each view of the plant's results:
as they are, with the proximate analysis alone, with the ash alone, and with the fuel type alone.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array, Indices, Mask
from biocalor.errors import InputError
from biocalor.fuel.fuel_types import UNKNOWN, fuel_types
from biocalor.fuel.quantities import ANALYSES, ELEMENTS
from biocalor.hhv.default.correction import UNITS, Correction, fit_correction
from biocalor.hhv.default.levels import completed
from biocalor.hhv.default.model import DefaultModel, type_codes
from biocalor.hhv.estimate import Estimate
from biocalor.learning.folds import group_folds, splits
from biocalor.learning.inputs import Inputs, Ranges, column, take
from biocalor.learning.intervals import NORMAL_90, half_width
from biocalor.learning.metrics import rmse
from biocalor.learning.model_file import ModelFile

KIND = "hhv-own"
_TELLING = ("carbon", "hydrogen", "fixed_carbon", "volatile_matter", "ash")
_VIEWS = (("carbon", "hydrogen", "ash"), ("fixed_carbon", "volatile_matter", "ash"), ("ash",), ())
_PRIOR_SAMPLES = 2  # the usual margin counts as this many of the plant's own errors, on a logarithmic scale
_LEAST_MARGIN = 0.07  # MJ/kg; a bomb's repeatability limit of 0.12 is 2.8 standard deviations
_USUAL_MARGIN = 1.2  # MJ/kg; the default's for a known fuel with its elements
_MANY_TYPES = 4  # a lab that has seen this many is not tied to a kind of fuel


@dataclass(frozen=True)
class View:
    needs: tuple[str, ...]
    """The telling analyses that a row must have. Those that tell more are hidden."""
    correction: Correction
    margin_factor: float


def _completed(inputs: Inputs) -> dict[str, Array]:
    known = {**inputs, **completed(inputs)}
    rest = 100 - known["ash"] - known["fixed_carbon"]
    return known | {"volatile_matter": np.where(np.isnan(known["volatile_matter"]), rest, known["volatile_matter"])}


def _seen_as(needs: tuple[str, ...], inputs: Inputs) -> dict[str, Array]:
    hidden = {name for name in _TELLING if name not in needs}
    hidden = hidden - {"fixed_carbon", "volatile_matter"} if "carbon" in needs else hidden | set(ELEMENTS)
    unknown = np.full(len(inputs["ash"]), np.nan)
    return {name: unknown if name in hidden else values for name, values in inputs.items()}


@dataclass(frozen=True)
class AdaptedModel:
    """Holds its own copy of the default model, so that its answers outlive that model's updates."""

    base: DefaultModel
    views: list[View]
    """The fullest first."""
    types: tuple[str, ...]
    """The plant's fuel types, the commonest first; empty text stands for none."""
    ranges: Ranges
    provenance: dict[str, str]
    uses_types = True

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*ANALYSES, *self.views[0].correction.names]))

    def estimate(self, inputs: Inputs) -> Estimate:
        inputs = _completed(inputs)
        plain, (codes, akin) = self.base.estimate(inputs), self._as_own_types(type_codes(inputs))
        fullest = self.views[0].correction
        # An offset beside the elements is the lab's, and may hold for any fuel. Without them it is the fuel's.
        offset = fullest.offset if "carbon" in self.views[0].needs else 0.0
        value, margin = plain.value + offset, np.hypot(plain.margin, offset)
        likeness, left = np.zeros(len(value)), ~np.isnan(value)
        for view in self.views:
            rows = np.logical_and.reduce([left, *(~np.isnan(inputs[name]) for name in view.needs)])
            if rows.any():
                left &= ~rows
                part = take({**inputs, "fuel_type": codes.astype(float)}, rows)
                own, own_margin, beyond = self._in_view(view, part, plain.value[rows])
                # The narrow interval is given up sooner than the correction.
                like, near = akin[rows] * np.exp(-0.5 * np.array([beyond, beyond / 3]) ** 4)
                likeness[rows] = like
                margin[rows] = like * own_margin + (1 - like) * np.maximum(margin[rows], own_margin * near)
                value[rows] += near * (own - value[rows])
        unlike = (likeness < 0.5) & ~np.isnan(value)
        warnings = [*plain.warnings, (unlike, "The fuel is unlike the samples that the model was adapted to.")]
        for missing, sentence in fullest.missing_extras(inputs):
            margin = np.where(missing, np.maximum(margin, plain.margin), margin)
            warnings.append((missing, sentence))
        skew = plain.skew * (1 - likeness)
        return replace(plain, value=np.maximum(value, 0), margin=margin, skew=skew, warnings=warnings)

    def _in_view(self, view: View, inputs: Inputs, plain: Array) -> tuple[Array, Array, Array]:
        """The corrected values and their margins, and how far each row is from the plant's samples."""
        seen, correction = _seen_as(view.needs, inputs), view.correction
        base = self.base.estimate(seen)
        value = base.value + correction.offset + correction.sloped(seen, base.value)
        beyond, margin = correction.beyond(seen, base.value), base.margin * view.margin_factor
        if "carbon" not in view.needs:  # what was hidden may still show that the fuel is another
            hidden = ~np.isnan(inputs["carbon"]) | (~np.isnan(inputs["fixed_carbon"]) & np.isnan(seen["fixed_carbon"]))
            beyond = np.maximum(beyond, hidden * np.abs((plain - value) / (margin + _USUAL_MARGIN)) ** 3)
        return np.nan_to_num(value), np.nan_to_num(margin), np.where(np.isnan(value), np.inf, beyond)

    def _as_own_types(self, codes: Indices) -> tuple[Indices, Mask]:
        """Each row's type as the plant's results named it, and whether the plant has such a fuel at all."""
        kinds = fuel_types()
        if len(self.types) >= _MANY_TYPES:
            return codes, np.ones(len(codes), dtype=bool)
        own = []
        for name in [*kinds, ""]:
            lineage = kinds[name].lineage if name else ()
            related = [one for one in self.types if one in lineage or (one in kinds and name in kinds[one].lineage)]
            related += [one for one in self.types if not one or (not name and len(self.types) == 1)]
            own.append(name if name in self.types else next(iter(related), None))
        found = np.array([kinds[name].code if name in kinds else UNKNOWN for name in own])
        return found[codes], np.array([name is not None for name in own])[codes]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        base, arrays = self.base.stored()
        views = []
        for place, view in enumerate(self.views):
            parameters, arrays[f"correction{place}"] = view.correction.stored()
            views.append({"needs": list(view.needs), "margin_factor": view.margin_factor, **parameters})
        return {"base": base, "views": views, "types": list(self.types)}, arrays

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        parameters = file.manifest["parameters"]
        views = [
            View(tuple(one["needs"]), Correction.from_parts(one, file.arrays[f"correction{i}"]), one["margin_factor"])
            for i, one in enumerate(parameters["views"])
        ]
        base = DefaultModel.from_parts(parameters["base"], file)
        ranges = {**file.manifest["training_range"], **base.ranges}
        return cls(base, views, tuple(parameters["types"]), ranges, file.provenance)


def fit_adapted(
    base: DefaultModel, inputs: Inputs, hhv: Array, groups: Indices, names: tuple[str, ...]
) -> tuple[AdaptedModel, Array]:
    """The model, and each sample's value from a fit without its group. ``names`` are further inputs."""
    inputs, extras = _completed(inputs), tuple(name for name in names if name not in UNITS)
    usual = tuple(name for name in _TELLING if np.isfinite(column(inputs, name)).mean() > 1 / 3)
    skipped = 0 if "carbon" in usual else 1
    folds, views, held_out = group_folds(groups, 20 if len(hhv) < 500 else 5), list[View](), base.estimate(inputs).value
    for needs in dict.fromkeys(tuple(name for name in usual if name in view) for view in _VIEWS[skipped:]):
        seen = _seen_as(needs, inputs)
        plain = base.estimate(seen)
        rows = np.flatnonzero(~np.isnan(plain.value))
        if len(rows) <= len(hhv) / 2 or len(np.unique(folds[rows])) < 2:
            continue
        seen, value, measured, unseen_value = take(seen, rows), plain.value[rows], hhv[rows], np.empty(len(rows))
        for known, unseen in splits(folds[rows]):
            fitted = fit_correction(take(seen, known), value[known], measured[known], extras)
            unseen_value[unseen] = value[unseen] + fitted.offset + fitted.sloped(take(seen, unseen), value[unseen])
        usual_margin = float(np.median(plain.margin[rows]))
        errors = (unseen_value - measured) * usual_margin / plain.margin[rows]
        factor = _own_margin(errors, len(np.unique(groups[rows])), usual_margin) / usual_margin
        if not views:
            held_out[rows] = unseen_value
        views.append(View(needs, fit_correction(seen, value, measured, extras), factor))
    if not views:
        raise InputError("The samples have too few analyses in common. Give most of them their ash, or a fuel type.")
    codes, counts = np.unique(type_codes(inputs), return_counts=True)
    types = tuple([*fuel_types(), ""][code] for code in codes[np.argsort(-counts, kind="stable")])
    return AdaptedModel(base, views, types, base.ranges, {}), held_out


def _own_margin(errors: Array, samples: int, default: float) -> float:
    """Half the plant's interval [MJ/kg], from its held-out errors."""
    own = half_width(errors)
    if samples < 100:  # one order statistic of a few errors is often too small; a normal error's bound steadies it
        own = max(own, min(NORMAL_90 * rmse(errors) * (1 + 2 / samples), 1.3 * own))
    trust = samples / (samples + _PRIOR_SAMPLES)
    return float(max(own, _LEAST_MARGIN) ** trust * min(default, max(own, _USUAL_MARGIN)) ** (1 - trust))
