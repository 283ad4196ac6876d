"""``torrefaction predict``: each feed's product at its temperature and time."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.learning.inputs import column
from biocalor.learning.model_file import ModelSource
from biocalor.tables.read import TableSource
from biocalor.torrefaction.domain import flag_outside
from biocalor.torrefaction.forest import ForestModel
from biocalor.torrefaction.models import Model
from biocalor.torrefaction.preparation import prepare, product_columns
from biocalor.torrefaction.quantities import LABELS, Estimate, Runs
from biocalor.torrefaction.reading import Feeds, read_runs
from biocalor.workflow import Result, Workflow

SHOWN = ("mass_yield", "energy_yield", "hhv_dry", "fuel_ratio", "o_c")


@dataclass(frozen=True)
class Predictions:
    """The arrays behind a prediction's table."""

    model: Model
    runs: Runs
    values: dict[str, Array]
    fuels: Fuels
    answered: Indices


@Workflow
def predict(
    table: TableSource,
    *,
    temperature: float | None = None,
    time: float | None = None,
    runs: TableSource | None = None,
    model: ModelSource | None = None,
    **reading: Unpack[FuelOptions],
) -> Result:
    """The yields, analyses and heating values of each feed's torrefied product, dry, with 90% intervals.

    ``temperature`` [°C] and ``time`` [min] apply to every row, in place of the table's columns. A row's ``mass_yield``
    is taken as measured. ``runs`` is a table of the user's measured runs, and ``model`` a model file or ``"forest"``.
    """
    given = {name: value for name, value in {"temperature": temperature, "time": time}.items() if value is not None}
    feeds = read_runs(table, reading, given)
    prepared = prepare(model, runs, feeds)
    flag_outside(prepared.model.ranges, feeds.runs, feeds.fuels.notes)
    estimates = _estimates(prepared.model, feeds)
    columns = product_columns(estimates, feeds)
    conditions = {name: np.full(len(feeds.fuels), float(value)) for name, value in given.items()}
    frame = feeds.fuels.table.extended({**conditions, **columns, **feeds.fuels.notes.columns()})
    headers = [name if name in given else feeds.fuels.header(name) or name for name in ("temperature", "time")]
    shown = [*feeds.fuels.label, *headers, *(f"predicted_{name}" for name in SHOWN if name in estimates), "status"]
    values = {name: estimate.value for name, estimate in estimates.items()}
    details = Predictions(prepared.model, feeds.runs, values, feeds.fuels, np.flatnonzero(~feeds.fuels.notes.failed))
    return Result(
        "torrefaction predict",
        frame,
        prepared.messages,
        prepared.provenance,
        shown=shown,
        source=feeds.fuels.table,
        details=details,
    )


def _estimates(model: Model, feeds: Feeds) -> dict[str, Estimate]:
    if not isinstance(model, ForestModel):
        feeds.note_gaps()
        return model.predict(feeds.runs, feeds.errors)
    for name in model.inputs:
        feeds.fuels.notes.warn(
            np.isnan(column(feeds.runs, name)), f"No {LABELS[name][0]}, which the forests take as input."
        )
    return model.predict(feeds.runs)
