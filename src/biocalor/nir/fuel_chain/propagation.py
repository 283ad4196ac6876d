"""From predicted quantities to dry contents and heating values, with the error of each prediction carried through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.arithmetic import net_with_moisture, with_moisture
from biocalor.fuel.quantities import BASES, COMPOSITION
from biocalor.fuel.reading import Fuels
from biocalor.fuel.reading.bases import Reading, closure_miss, fill_by_difference, moistures, to_dry
from biocalor.fuel.reading.checks import CLOSURE_ERROR, check_dry
from biocalor.fuel.reading.headers import parse_header
from biocalor.hhv.estimate import Model
from biocalor.hhv.values import BOMB_MARGIN, heating_values, type_columns
from biocalor.learning.intervals import Interval
from biocalor.nir.calibration.target import Prediction
from biocalor.nir.fuel_chain.targets import FuelTarget
from biocalor.options import setting
from biocalor.tables.notes import Notes
from biocalor.tables.table import Table

_AS_RECORDED = Reading("dry", "dry")
"""Every column states its own basis, so this decides nothing."""
_NEEDED = {"ar": "the total moisture", "ad": "the moisture of the analysis sample", "daf": "the ash"}


@dataclass(frozen=True)
class Chain:
    """Everything between the predictions and the fuel's values. ``moisture`` is used where no model predicts it."""

    quantities: Sequence[FuelTarget]
    moisture: Array
    model: Model
    table: Table
    fuel_type: str | None = None
    used: dict[str, pl.Series] = field(default_factory=dict)
    """``fuel_type_used``, which ``propagated`` fills in."""

    def propagated(self, predictions: Mapping[str, Prediction], notes: Notes) -> dict[str, Interval]:
        """Each value with its interval: moisture, dry contents by name, ``hhv_dry``, ``lhv_ar`` and the like.

        Each prediction in turn is moved to the ends of its interval. The effects, and the error of the heating value
        model, are taken as independent and add in squares.
        """
        self._check_bases()
        centre = {quantity.target: predictions[quantity.target].value for quantity in self.quantities}
        values, variances, leans = self._values(centre, notes)
        for name, value in centre.items():
            width = predictions[name].half_width
            up, down = (self._values(centre | {name: value + shift})[0] for shift in (width, -width))
            for key, middle in values.items():
                reach = np.fmax(np.abs(up[key] - middle), np.abs(down[key] - middle))
                variances[key] = variances.get(key, 0) + reach**2
        blank = np.where(notes.failed, np.nan, 0)
        return {
            key: Interval.around(value + blank, np.sqrt(variances[key]), leans.get(key, 0))
            for key, value in values.items()
        }

    def _check_bases(self) -> None:
        names = {quantity.name for quantity in self.quantities}
        total = bool(names & {"moisture", "moisture_ar"}) or not np.isnan(self.moisture).all()
        known = {"dry": True, "ar": total, "ad": "moisture_ad" in names, "daf": "ash" in names}
        for quantity in self.quantities:
            if not known[basis := quantity.basis or "dry"]:
                raise InputError(
                    f"{quantity.target} is {BASES[basis]}, and cannot be made dry without {_NEEDED[basis]}. To add "
                    f"a model of that, {setting(also=...)}"
                    + (f"; or {setting(moisture=...)}." if basis == "ar" else ".")
                )

    def _values(
        self, predicted: Mapping[str, Array], notes: Notes | None = None
    ) -> tuple[dict[str, Array], dict[str, Array], dict[str, Array]]:
        """The values, and the squared margins and the leans that they would have from exact predictions."""
        rows = len(self.moisture)
        columns = [quantity.column(predicted[quantity.target]) for quantity in self.quantities]
        water = moistures(columns, _AS_RECORDED, rows)
        water["ar"] = moisture = np.where(np.isnan(water["ar"]), self.moisture, water["ar"])
        with np.errstate(all="ignore"):
            dry = to_dry(columns, _AS_RECORDED, water)
        if notes is not None:
            notes.error(moisture >= 100, "The moisture comes to {}%, which leaves no fuel.", moisture)
            check_dry(columns, _AS_RECORDED, dry, notes)
            miss = closure_miss(dry)
            notes.warn(miss > CLOSURE_ERROR, "The predicted contents miss a sum of 100 by {} points.", miss)
        fill_by_difference(dry)
        typing = {name: one for name in self.table.columns if (one := parse_header(name)) and one.name == "fuel_type"}
        fuels = Fuels(
            self.table, dry, moisture, water["ad"], notes or Notes(rows), [], typing, fuel_type=self.fuel_type
        )
        heat = heating_values(fuels, self.model)
        if notes is not None:
            self.used.update(type_columns(fuels, self.model))
        # A calibration's interval already holds the scatter of its bomb results.
        bomb, share = heat.measured * BOMB_MARGIN**2, with_moisture(np.ones(rows), moisture) ** 2
        gross, net = (np.maximum(margin**2 - bomb, 0) for margin in (heat.gross_margin, heat.net_margin))
        values = {name: dry[name] for name in COMPOSITION} | {"moisture": moisture}
        values |= {"hhv_dry": heat.gross, "lhv_dry": heat.net}
        values |= {"hhv_ar": with_moisture(heat.gross, moisture), "lhv_ar": net_with_moisture(heat.net, moisture)}
        variances = {"hhv_dry": gross, "lhv_dry": net, "hhv_ar": gross * share, "lhv_ar": net * share}
        return values, variances, {key: heat.lean * (share**0.5 if key.endswith("_ar") else 1) for key in variances}
