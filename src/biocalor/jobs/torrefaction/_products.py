"""What predicting and designing share: the model corrected for own runs, the rows' flags, and the added columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar, cast

import numpy as np

from biocalor.arrays import Array
from biocalor.fuel.reading import FuelOptions
from biocalor.jobs.result import predicted_columns
from biocalor.learning.inputs import column, count
from biocalor.learning.intervals import Interval
from biocalor.learning.model_file import ModelFile
from biocalor.messages import Caution, counted
from biocalor.options import Hint, setting, within
from biocalor.tables.read import TableSource
from biocalor.torrefaction.mixed_model import SeverityModel
from biocalor.torrefaction.models import LAB_RUNS, Model, severity_model
from biocalor.torrefaction.quantities import Runs, measured, quantity, unmeasured
from biocalor.torrefaction.reading import Feeds, read_own_runs

OwnRuns = Annotated[
    TableSource | None, Hint("Your own measured runs, which correct the model for your reactor and feed.", "Own runs")
]
Temperature = Annotated[float | None, Hint("°C, for every row.")]
Time = Annotated[float | None, Hint("Minutes at temperature, for every row.")]
RunsReading = Annotated[FuelOptions | None, Hint(flags=("--runs",), group="Reading the own runs")]


M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Prepared(Generic[M]):
    model: M
    messages: list[str]
    provenance: dict[str, str]


def conditions_given(temperature: float | None, time: float | None) -> dict[str, float]:
    return {
        name: float(value) for name, value in {"temperature": temperature, "time": time}.items() if value is not None
    }


def prepare(
    model: M,
    file: ModelFile,
    feeds: Feeds,
    own: TableSource | None,
    reading: FuelOptions,
    runs_reading: FuelOptions | None,
) -> Prepared[M]:
    """Apply the own runs to the model of ``file``. An own run without a feed analysis takes it from ``feeds``."""
    messages, provenance = list(feeds.fuels.messages), {**file.provenance, **feeds.provenance}
    if own is not None:
        with within("runs_reading", FuelOptions.__annotations__):
            read = read_own_runs(own, feeds, reading, runs_reading)
        runs, name, about = read.runs, read.name, read.messages
        corrected = severity_model(file, "Correcting for own runs").with_runs(runs)
        model, about = cast(M, corrected), [*about, *misfits(corrected, runs)]
        provenance["own runs"] = f"{count(runs)} from {name}"
        messages += [*about, f"Corrected for {counted(count(runs), 'own run')} from {name}."]
    on_lab_runs = bool(model.details.get("provenance", {}).get("lab runs of powders"))
    if not isinstance(model, SeverityModel):
        if on_lab_runs:
            messages.append(Caution(LAB_RUNS))
        messages.append("Paper 2's forests predict each target apart, and no whole analysis.")
    elif model.plant:
        note = "Unlike the feed of the own runs, so only part of their correction applies."
        feeds.fuels.notes.inform(~model.plant.knows(feeds.runs), note)
    elif on_lab_runs:
        messages.append(Caution(f"{LAB_RUNS} One measured run of your own corrects for that: {setting(runs=...)}."))
    return Prepared(model, messages, provenance)


def misfits(model: SeverityModel, runs: Runs) -> list[str]:
    """Cautions for own runs that cannot be, or that the corrected model misses by twice its interval's reach."""
    predicted, cautions = model.predict(unmeasured(runs)), list[str]()
    for name in ("mass_yield", "hhv_dry"):
        (value, low, high), actual = predicted[name], measured(runs, name)
        if len(missed := np.flatnonzero((actual < 2 * low - value) | (actual > 2 * high - value))):
            at, more = missed[0], f" and {len(missed) - 1:,} more" if len(missed) > 1 else ""
            run = f"{runs['temperature'][at]:g} °C ({actual[at]:.4g} measured, {value[at]:.4g} fitted){more}"
            cautions.append(
                Caution(f"The {quantity(name).label} of the own run at {run} does not fit the rest. Check it.")
            )
    too_rich = np.flatnonzero(column(runs, "mass_yield") * column(runs, "product_hhv") > 102 * runs["hhv"])
    if len(too_rich):
        advice = "Check its yield, and the basis of both gross values."
        hot = runs["temperature"][too_rich[0]]
        return [Caution(f"The own run at {hot:g} °C has more energy than its feed. {advice}")]
    return cautions


def product_columns(estimates: Mapping[str, Interval], feeds: Feeds) -> dict[str, Array]:
    """The ``predicted_`` columns, empty in rows that are errors. The estimates are rounded in place to save memory.

    How much chlorine leaves is not modelled, so all of it is taken to stay: the most that the product can hold.
    """
    estimates = dict(estimates)
    if "ash" in estimates and np.isfinite(chlorine := feeds.runs["chlorine"]).any():
        value, least_yield, _ = estimates["mass_yield"]
        estimates["chlorine"] = Interval(100 * chlorine / value, 0 * chlorine, 100 * chlorine / least_yield)
    columns: dict[str, Array] = {}
    failed = np.flatnonzero(feeds.fuels.notes.failed)
    for name, estimate in estimates.items():
        for values in estimate:
            values.round(5 if name in ("h_c", "sulfur", "chlorine") else 4, out=values)[failed] = np.nan
        columns |= predicted_columns(name, estimate, decimals=None)
    return columns
