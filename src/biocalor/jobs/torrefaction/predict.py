"""``torrefaction predict``: each feed's product at its temperature and time."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.fuel.reading import FuelOptions, Fuels
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result
from biocalor.jobs.torrefaction._products import (
    OwnRuns,
    RunsReading,
    Temperature,
    Time,
    conditions_given,
    prepare,
    product_columns,
)
from biocalor.learning.inputs import column
from biocalor.learning.intervals import Interval
from biocalor.tables.read import TableSource
from biocalor.torrefaction.domain import flag_outside
from biocalor.torrefaction.forest.model import ForestModel
from biocalor.torrefaction.models import Model, TorrefactionModel, open_model
from biocalor.torrefaction.quantities import Runs, quantity
from biocalor.torrefaction.reading import Feeds, read_runs

SHOWN = ("mass_yield", "energy_yield", "hhv_dry", "fuel_ratio", "o_c")


@dataclass(eq=False, repr=False, kw_only=True)
class Predictions(Result):
    """The arrays behind a prediction's table."""

    predictor: Model
    runs: Runs
    values: dict[str, Array]
    fuels: Fuels
    answered: Indices


@job
def predict(
    table: TableSource,
    *,
    temperature: Temperature = None,
    time: Time = None,
    runs: OwnRuns = None,
    model: TorrefactionModel = None,
    runs_reading: RunsReading = None,
    **reading: Unpack[FuelOptions],
) -> Result:
    """Yields, analyses and heating values of each feed's torrefied product.

    Parameters
    ----------
    table
        Feeds, with temperature and time unless given here. A mass_yield, or a feed_rate with a product_rate, is
        taken as measured.
    model
        A model file, or forest for paper 2's.
    """
    given = conditions_given(temperature, time)
    feeds = read_runs(table, reading, given)
    prepared = prepare(*open_model(model), feeds, runs, reading, runs_reading)
    flag_outside(prepared.model.ranges, feeds.runs, feeds.fuels.notes)
    estimates = _estimates(prepared.model, feeds)
    columns = product_columns(estimates, feeds)
    conditions = {name: np.full(len(feeds.fuels), float(value)) for name, value in given.items()}
    frame = feeds.fuels.table.extended(
        {**conditions, **columns, **feeds.fuels.types.columns(), **feeds.fuels.notes.columns()}
    )
    headers = [name if name in given else feeds.fuels.header(name) or name for name in ("temperature", "time")]
    shown = [*feeds.fuels.label, *headers, *(f"predicted_{name}" for name in SHOWN if name in estimates), "status"]
    values = {name: estimate.value for name, estimate in estimates.items()}
    return Predictions(
        frame,
        prepared.messages,
        prepared.provenance,
        shown=shown,
        source=feeds.fuels.table,
        predictor=prepared.model,
        runs=feeds.runs,
        values=values,
        fuels=feeds.fuels,
        answered=np.flatnonzero(~feeds.fuels.notes.failed),
    )


def _estimates(model: Model, feeds: Feeds) -> dict[str, Interval]:
    if not isinstance(model, ForestModel):
        feeds.note_gaps()
        return model.predict(feeds.runs, feeds.errors)
    for name in model.inputs:
        feeds.fuels.notes.warn(
            np.isnan(column(feeds.runs, name)), f"No {quantity(name).label}, which the forests take as input."
        )
    return model.predict(feeds.runs)
