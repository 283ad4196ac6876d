"""Gross and net values of a table's fuels: measured where a row has them, and otherwise predicted."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Mask
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import NET_PER_HYDROGEN, net_dry
from biocalor.fuel.reading import Fuels
from biocalor.hhv.estimate import Estimate, Model
from biocalor.hhv.models import bundled_file, default_model
from biocalor.learning.inputs import Inputs, column
from biocalor.learning.intervals import Interval

BOMB_MARGIN = 0.235
"""Half the 90% interval of a bomb result [MJ/kg], from a reproducibility limit of 0.40 (2.8 standard deviations)."""
_SLIP = 0.2  # of the value; a wrong basis of a wet fuel, or a wrong unit, is more


@dataclass(frozen=True)
class HeatingValues:
    """Values of dry fuel [MJ/kg], each with half the width of its 90% interval."""

    gross: Array
    gross_margin: Array
    net: Array
    net_margin: Array
    measured: Mask
    latent: Array
    """Gross less net."""
    latent_margin: Array
    """Zero where the hydrogen is given."""
    estimate: Estimate
    """The model's own answer, whatever was measured."""

    @property
    def lean(self) -> Array:
        """How far the middle of each interval lies above its value."""
        return np.where(self.measured, 0, self.estimate.skew * self.estimate.margin)

    @property
    def slipped(self) -> Mask:
        """The rows whose measured value is further from the model's than any scatter explains."""
        estimate = self.estimate
        allowed = np.maximum(_SLIP * estimate.value, estimate.recheck_ratio * estimate.margin)
        return self.measured & (np.abs(self.gross - estimate.value) > allowed)

    @property
    def gross_interval(self) -> Interval:
        return Interval.around(self.gross, self.gross_margin, self.lean)

    @property
    def net_interval(self) -> Interval:
        return Interval.around(self.net, self.net_margin, self.lean)


def model_inputs(fuels: Fuels, model: Model) -> dict[str, Array]:
    """What a model may read of the fuels. It never sees their measured heating values."""
    inputs = {name: values for name, values in fuels.dry.items() if name not in ("hhv", "lhv")}
    inputs |= {"moisture": fuels.moisture, "moisture_ad": fuels.moisture_ad}
    if model.uses_types:
        inputs["fuel_type"] = np.where(fuels.types.known, fuels.types.codes, np.nan)
    for name in model.inputs:
        if name not in inputs:
            if fuels.table.lookup(name) is None:
                raise InputError(f'{fuels.table.name} has no column "{name}", which this model takes as an input.')
            inputs[name] = fuels.values(name)
    return inputs


def type_columns(fuels: Fuels, model: Model) -> dict[str, pl.Series]:
    """``fuel_type_used``, if the model uses one."""
    return fuels.types.columns() if model.uses_types else {}


def estimate_fuels(fuels: Fuels, model: Model, noted: Mask | None = None) -> Estimate:
    """The model's estimate. Its warnings and refusals go into the notes of the ``noted`` rows (by default all)."""
    estimate = model.estimate(model_inputs(fuels, model))
    estimate.note(fuels.notes, noted)
    estimate.value[fuels.notes.failed] = np.nan
    return estimate


def heating_values(fuels: Fuels, model: Model | None = None, *, noted: Mask | None = None) -> HeatingValues:
    """Each row's best values. The model's remarks are noted for rows without a measurement, unless ``noted`` says."""
    dry = fuels.dry
    has_gross, has_net = ~np.isnan(dry["hhv"]), ~np.isnan(dry["lhv"])
    measured = (has_gross | has_net) & ~fuels.notes.failed
    noted = ~measured if noted is None else noted
    estimate = estimate_fuels(fuels, model or default_model(), noted)
    hydrogen, hydrogen_margin = hydrogen_content(dry, estimate.hydrogen)
    latent = latent_heat(dry, hydrogen)
    latent_margin = NET_PER_HYDROGEN * hydrogen_margin
    gross = np.where(has_gross, dry["hhv"], np.where(has_net, dry["lhv"] + latent, estimate.value))
    margin = np.where(measured, BOMB_MARGIN, estimate.margin)
    wider = np.hypot(margin, latent_margin)
    net = np.where(has_net, dry["lhv"], gross - latent)
    guessed = (hydrogen_margin > 0) & ~has_net & ~np.isnan(net) & (noted | measured)
    fuels.notes.inform(guessed, "Hydrogen is estimated for the net value.")
    gross_margin, net_margin = np.where(has_net & ~has_gross, wider, margin), np.where(has_net, margin, wider)
    return HeatingValues(gross, gross_margin, net, net_margin, measured, latent, latent_margin, estimate)


def latent_heat(dry: Inputs, hydrogen: Array) -> Array:
    """Gross less net value of dry fuel. Oxygen and nitrogen matter so little that a missing oxygen counts as 40%."""
    oxygen = column(dry, "oxygen")
    oxygen = np.where(np.isnan(oxygen), 0.4 * (100 - np.fmax(column(dry, "ash"), 0)), oxygen)
    return -net_dry(np.zeros(1), hydrogen, oxygen, np.fmax(column(dry, "nitrogen"), 0))


def hydrogen_content(dry: Inputs, by_type: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
    """Dry hydrogen and its 90% margin: as given (margin 0), by the fuel's type, or from the row's other values."""
    hydrogen = column(dry, "hydrogen")
    margin = np.zeros(len(hydrogen))
    if by_type is not None and (missing := np.isnan(hydrogen)).any():
        hydrogen, margin = np.where(missing, by_type[0], hydrogen), np.where(missing, by_type[1], 0)
    # Every saved model's net values rest on these lines, so they never change.
    for line in bundled_file("default").manifest["parameters"]["hydrogen"]:
        if not (missing := np.isnan(hydrogen)).any():
            break
        estimate = line["intercept"] + sum(slope * column(dry, name) for name, slope in line["slopes"].items())
        hydrogen = np.where(missing, np.maximum(estimate, 0), hydrogen)
        margin[missing] = line["margin"]
    return hydrogen, margin
