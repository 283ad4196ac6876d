"""``hhv maximize``: the realistic composition with the highest value within the user's bounds."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
import polars as pl

from biocalor.errors import InputError
from biocalor.fuel.quantities import ANALYSES, spoken
from biocalor.fuel.reading.headers import parse_header
from biocalor.hhv.estimate import Model
from biocalor.hhv.maximum import climb, corners_of
from biocalor.hhv.models import ModelChoice, bundled_file, load
from biocalor.hhv.values import latent_heat
from biocalor.jobs.definition import job
from biocalor.jobs.result import Result, predicted_columns
from biocalor.messages import Finding
from biocalor.options import Hint, setting
from biocalor.tables.notes import Notes

Bounds = Mapping[str, tuple[float | None, float | None]]


@job
def maximize(
    bounds: Annotated[Bounds | None, Hint(flags=("--min", "--max"))] = None,
    *,
    model: ModelChoice = None,
    any_fuel: Annotated[bool, Hint(label="Allow chars and coals")] = False,
) -> Result:
    """The realistic composition with the highest heating value within your bounds.

    Both analyses close to 100, and the answer stays within the model's training ranges and among real fuels.

    Parameters
    ----------
    bounds
        The least and the most of a content, in wt% of dry fuel, such as ash or carbon.
    any_fuel
        Search among chars and coals as well as raw biomass, even if the bounds do not call for them.
    """
    chosen = load(model)
    limits = _limits(bounds or {}, chosen)
    regions = bundled_file("default").manifest["parameters"]["realistic"]
    asked = {_name(name): ends for name, ends in (bounds or {}).items()}
    biomass = not any_fuel and all(
        (asked.get(name, (0, 0))[1] or 0) <= most for name, most in (("carbon", 58), ("fixed_carbon", 35))
    )
    for region in ["biomass", "any fuel"] if biomass else ["any fuel"]:
        walls = np.array(regions[region])
        if (corners := corners_of(limits, walls)) is not None:
            break
    else:
        closes = corners_of(limits, np.zeros((0, len(ANALYSES) + 1))) is not None
        raise InputError(
            "No real fuel lies within these bounds, though some compositions close. Widen the bounds."
            if closes
            else "No composition within these bounds closes. Ash + VM + FC must be able to reach 100, and so must "
            "ash + C + H + N + S + O; widen the bounds."
        )
    best = climb(chosen, list(limits), corners)
    composition = {name: np.array([value]) for name, value in zip(limits, best, strict=True)}
    estimate, notes = chosen.estimate(composition), Notes(1)
    estimate.note(notes)
    ends = estimate.interval
    latent = latent_heat(composition, composition["hydrogen"])
    columns = {name: values.round(4) for name, values in composition.items()}
    columns |= {
        **predicted_columns("hhv_dry", ends),
        **predicted_columns("lhv_dry", ends.map(lambda gross: gross - latent)),
    }
    kind = (
        f"raw biomass; for chars and coals too, {setting(any_fuel=True)}"
        if region == "biomass"
        else "solid fuels of any kind"
    )
    message = Finding(f"Contents are wt% of dry fuel and values MJ/kg. The search kept among {kind}.")
    return Result(pl.DataFrame({**columns, **notes.columns()}), [message], chosen.provenance)


def _name(text: str) -> str:
    return header.name if (header := parse_header(text)) else text


def _limits(bounds: Bounds, model: Model) -> dict[str, tuple[float, float]]:
    """The user's bounds within the training ranges, for the analyses and then any other inputs."""
    limits = {name: model.ranges.get(name, (0.0, 100.0)) for name in (*ANALYSES, *model.inputs)}
    for text, (least, most) in bounds.items():
        if (name := text if text in limits else _name(text)) not in limits:
            raise InputError(f'"{text}" cannot be bounded. The quantities are {", ".join(limits)}.')
        low, high = limits[name]
        least, most = -np.inf if least is None else least, np.inf if most is None else most
        if not least <= most:
            raise InputError(f"The least {spoken(name)}, {least:g}, must not be above the most, {most:g}.")
        if least > high or most < low:
            raise InputError(
                f"The bounds on {spoken(name)} must overlap the model's training data, {low:g} to {high:g}."
            )
        limits[name] = max(least, low), min(most, high)
    return limits
