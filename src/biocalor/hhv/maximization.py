"""``hhv maximize``: the realistic composition with the highest value within the user's bounds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.headers import parse_header
from biocalor.fuel.quantities import ANALYSES, spoken
from biocalor.hhv.estimate import Model
from biocalor.hhv.models import ModelChoice, bundled_file, load
from biocalor.hhv.values import latent_heat
from biocalor.tables.notes import Notes
from biocalor.workflow import Result, Workflow, predicted_columns

Bounds = Mapping[str, tuple[float | None, float | None]]
_SUMS = np.array([[1, 1, 1, 0, 0, 0, 0, 0], [1, 0, 0, 1, 1, 1, 1, 1]], dtype=float)  # over ANALYSES; each is 100
_ROUNDS, _TRIES = 40, 400


@Workflow
def maximize(bounds: Bounds | None = None, *, model: ModelChoice = None, any_fuel: bool = False) -> Result:
    """The dry composition with the highest gross value, from ``{"carbon": (45, 52), "ash": (1, None), ...}`` in wt%.

    Both analyses close to 100. The answer stays within the model's training ranges and among real fuels: raw biomass
    if the bounds allow that, unless ``any_fuel`` or the bounds themselves call for chars and coals.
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
        if (corners := _corners(limits, walls)) is not None:
            break
    else:
        closes = _corners(limits, np.zeros((0, len(ANALYSES) + 1))) is not None
        raise InputError(
            "No real fuel lies within these bounds, though some compositions close. Widen the bounds."
            if closes
            else "No composition within these bounds closes. Ash + VM + FC must be able to reach 100, and so must "
            "ash + C + H + N + S + O; widen the bounds."
        )
    best = _search(chosen, list(limits), corners)
    composition = {name: np.array([value]) for name, value in zip(limits, best, strict=True)}
    estimate, notes = chosen.estimate(composition), Notes(1)
    estimate.note(notes)
    ends = estimate.interval
    latent = latent_heat(composition, composition["hydrogen"])
    columns = {name: values.round(4) for name, values in composition.items()}
    columns |= {**predicted_columns("hhv_dry", *ends), **predicted_columns("lhv_dry", *(end - latent for end in ends))}
    kind = "raw biomass; --any-fuel allows chars and coals too" if region == "biomass" else "solid fuels of any kind"
    messages = [f"Contents are wt% of dry fuel and values MJ/kg. The search kept among {kind}."]
    return Result("hhv maximize", pl.DataFrame({**columns, **notes.columns()}), messages, chosen.provenance)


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


def _corners(limits: Mapping[str, tuple[float, float]], walls: Array) -> Array | None:
    """Corners of the allowed region (rows of ``walls`` say a·x ≤ b), or None if it is empty."""
    from scipy.optimize import linprog

    count = len(limits)
    pad = ((0, 0), (0, count - len(ANALYSES)))
    problem: dict[str, Any] = {"A_eq": np.pad(_SUMS, pad), "b_eq": [100, 100], "bounds": list(limits.values())}
    problem |= {"A_ub": np.pad(walls[:, :-1], pad), "b_ub": walls[:, -1]}
    directions = np.vstack([np.eye(count), -np.eye(count), np.random.default_rng(0).normal(size=(40, count))])
    heat = np.pad([[-0.02, 0, 0, 0.35, 1.18, -0.02, 0.1, -0.1], [0, 0.17, 0.35, 0, 0, 0, 0, 0]], pad)
    directions = np.vstack([directions, *(0.1 * directions[-20:] - rough for rough in heat), -heat])
    corners = []
    for direction in directions:
        if not (solution := linprog(direction, **problem)).success:
            return None
        corners.append(solution.x)
    return np.array(corners)


def _search(model: Model, names: list[str], corners: Array) -> Array:
    """Climb by steps toward corners. A mix of allowed points is allowed, so no step can leave the region."""
    random = np.random.default_rng(0)
    points = np.vstack([corners, random.dirichlet(np.full(len(corners), 0.05), _TRIES) @ corners])
    for round_ in range(_ROUNDS + 1):
        estimate = model.estimate(dict(zip(names, points.T, strict=True)))
        flagged = sum(rows.astype(float) for rows, _ in estimate.warnings)
        best = points[np.argsort(-np.nan_to_num(estimate.value - 100 * flagged, nan=-np.inf))[:10]]
        steps = random.uniform(0, 0.93**round_, (_TRIES, 1))
        points = np.vstack([best, (1 - steps) * random.choice(best, _TRIES) + steps * random.choice(corners, _TRIES)])
    return best[0]
