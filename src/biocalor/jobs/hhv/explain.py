"""``hhv explain``: which inputs move a model's answer, and how."""

from typing import Unpack

import numpy as np

from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, read_fuels
from biocalor.hhv.default.adaptation import AdaptedModel
from biocalor.hhv.default.model import DefaultModel
from biocalor.hhv.default.released import UntypedModel
from biocalor.hhv.importance import STEP, relative_importance, response_curves, summary
from biocalor.hhv.models import ModelChoice, load
from biocalor.hhv.values import estimate_fuels, model_inputs, type_columns
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result, predicted_columns
from biocalor.messages import Finding
from biocalor.tables.read import TableSource


@job
def explain(
    table: TableSource, *, model: ModelChoice = None, step: float = STEP, **options: Unpack[FuelOptions]
) -> Result:
    """Which inputs move each sample's value: the Index of Relative Importance, and response curves.

    Parameters
    ----------
    step
        How far each input is moved either way, as a share of its training range.
    """
    if not 0 < step <= 0.5:
        raise InputError("The step must be above 0 and at most 0.5 of an input's range.")
    chosen = load(model)
    fuels = read_fuels(table, **options)
    estimate = estimate_fuels(fuels, chosen)
    inputs = model_inputs(fuels, chosen)
    indices = relative_importance(chosen, inputs, step)
    value = estimate.value
    columns = {
        f"importance_{name}": np.where(np.isnan(value), np.nan, index).round(5) for name, index in indices.items()
    }
    frame = fuels.table.extended(
        {
            **predicted_columns("hhv_dry", estimate.interval),
            **columns,
            **type_columns(fuels, chosen),
            **fuels.notes.columns(),
        }
    )
    overall = summary(indices)
    means = ", ".join(f"{name} {mean:+.3f}" for name, mean, *_ in overall.iter_rows())
    messages = [
        *fuels.messages,
        Finding(
            f"The index is the change in value as one input alone moves by ±{step:.0%} of its training range, over "
            "the range of values. It shows what the model uses, not a cause; an input that repeats others can show 0."
        ),
        Finding(f"Over the table: {means}." if means else "No row has an analysis to explain."),
    ]
    if isinstance(chosen, DefaultModel | AdaptedModel | UntypedModel):
        messages.append("This model takes oxygen as the rest, so another element or ash rises at oxygen's expense.")
    tables = {"importance": overall, "response curves": response_curves(chosen, inputs, value)}
    shown = [*fuels.label, *columns, "status"]
    return Result(frame, messages, chosen.provenance, tables=tables, shown=shown, source=fuels.table)
