"""``hhv study``: paper 1's whole analysis, on any table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.hhv.comparison import apply_all, rank
from biocalor.hhv.explanation import relative_importance, summary
from biocalor.hhv.models import default_model
from biocalor.hhv.network import Network, Settings, Trained, Training, train_networks
from biocalor.hhv.regression import NetworkModel, along_line, fit_line
from biocalor.hhv.samples import Samples, input_names, measured_samples
from biocalor.learning.folds import random_split
from biocalor.learning.inputs import Inputs, ranges_of
from biocalor.learning.metrics import scores
from biocalor.tables.read import TableSource
from biocalor.workflow import Result, Workflow

TRAINING_SHARE = 75 / 99
WIDTHS = (2, 4, 6, 8, 12, 18, 25)
RATES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
MAX_REPEATS = 1000


@dataclass(frozen=True)
class Study:
    """The samples and the first split, for the report."""

    samples: Samples
    test: Indices
    predictions: dict[str, Array]


@Workflow
def study(
    table: TableSource,
    *,
    inputs: Sequence[str] = (),
    external: TableSource = None,
    repeats: int = 50,
    network: Mapping[str, Any] | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Scores of the network, linear regression and the default model on a 75/24 split, with their spread over
    ``repeats`` splits. Every other part of the paper is one of the result's ``tables``.

    ``external`` is a second table, which nothing is trained on. ``network`` is as in ``train``.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"The number of splits must be from 1 to {MAX_REPEATS:,}.")
    fuels, settings = read_fuels(table, **options), Settings(**(network or {}))
    names = input_names(fuels, inputs)
    samples = measured_samples(fuels, names, least=max(20, 2 * len(names) + 4))
    outside = None if external is None else measured_samples(_read_external(external, options), names, 2, varied=False)
    rows, hhv = samples.matrix, samples.hhv
    halves = [random_split(len(hhv), round(TRAINING_SHARE * len(hhv)), seed=settings.seed + i) for i in range(repeats)]
    taught, test = halves[0]

    repeated = [Training(replace(settings, seed=settings.seed + i), known) for i, (known, _) in enumerate(halves)]
    depths, sweeps = _depth_trainings(settings, taught), _sweep_trainings(settings, taught)
    trained = train_networks(rows, hhv, [*repeated, *depths, *sweeps], "Training networks")
    networks = [one.network for one in trained[:repeats]]
    lines = [fit_line(rows[known], hhv[known]) for known, _ in halves]

    def predictions(of: Samples, split: int = 0) -> dict[str, Array]:
        fitted = {
            "network": networks[split].predict(of.matrix),
            "linear regression": along_line(lines[split], of.matrix),
        }
        return {**fitted, "biocalor default": default_model().estimate(of.inputs).value}

    first = predictions(samples)
    by_split = pl.DataFrame(
        [
            {"split": split, "model": model, "set": part, **scores(hhv[chosen], values[chosen])}
            for split, (known, unseen) in enumerate(halves)
            for model, values in predictions(samples, split).items()
            for part, chosen in (("test", unseen), ("training", known), ("all", np.arange(len(hhv))))
        ],
        infer_schema_length=None,
    )
    formulas, beyond = apply_all(samples.part(test))
    model = NetworkModel(names, ranges_of({**samples.part(taught), "hhv": hhv[taught]}), 0, 0, {}, networks[0])
    indices = relative_importance(model, samples.inputs)
    tables = {
        **_description({**{name: samples.inputs[name] for name in names}, "hhv": hhv}),
        **_through_training(depths, trained[repeats : repeats + len(depths)], samples, taught, test),
        "sweeps": _sweep_table(sweeps, trained[repeats + len(depths) :], samples, taught, test),
        "comparison": rank(hhv[test], {**{name: values[test] for name, values in first.items()}, **formulas}, beyond),
        "samples": _sample_table(
            samples, first, {f"importance_{name}": index for name, index in indices.items()}
        ).insert_column(1, pl.Series("set", np.where(np.isin(np.arange(len(hhv)), test), "test", "training"))),
        "splits": by_split,
        "importance": summary(indices),
    }
    if outside is not None:
        beyond_table = predictions(outside)
        formulas, beyond = apply_all(outside.inputs)
        tables["external"] = rank(outside.hhv, {**beyond_table, **formulas}, beyond)
        tables["external samples"] = _sample_table(outside, beyond_table, {})
    messages = [
        *samples.messages,
        *(f"External set: {message}" for message in (outside.messages if outside else [])),
        f"A {'-'.join(map(str, networks[0].sizes))} network on {', '.join(names)}; "
        f"{len(taught)} rows train and {len(test)} test. mae and r2 are of the first split, "
        f"and the other columns their spread over {repeats} splits.",
        "The default model is not refitted; it has seen any of these samples that are in its public training data.",
    ]
    return Result(
        "hhv study",
        _spread(by_split),
        messages,
        {"seed": str(settings.seed)},
        tables,
        details=Study(samples, test, first),
    )


def _read_external(source: TableSource, options: FuelOptions) -> Fuels:
    """Another lab reports in its own way, so the first table's options apply only where this one leaves a doubt."""
    with suppress(InputError):
        if not (fuels := read_fuels(source)).readings and fuels.header("hhv"):
            return fuels
    return read_fuels(source, **options)


def _depth_trainings(settings: Settings, rows: Indices) -> list[Training]:
    """One, two and three hidden layers, for twice the epochs, as the paper does to show that training has settled."""
    epochs = sorted({round(settings.epochs * step / 15) for step in range(31)})
    width = settings.hidden[0] if settings.hidden else 6
    longer = replace(settings, epochs=2 * settings.epochs)
    return [Training(replace(longer, hidden=(width,) * depth), rows, snapshots=epochs) for depth in (1, 2, 3)]


def _sweep_trainings(settings: Settings, rows: Indices) -> list[Training]:
    changes: list[dict[str, Any]] = [{name: rate} for name in ("momentum", "learning_rate") for rate in RATES]
    depth = max(1, len(settings.hidden))
    swept = [replace(settings, hidden=(width,) * depth, **change) for width in reversed(WIDTHS) for change in changes]
    return [Training(one, rows) for one in dict.fromkeys(swept)]


def _both_scores(network: Network, samples: Samples, taught: Indices, test: Indices) -> dict[str, float | None]:
    predicted = network.predict(samples.matrix)
    found = {part: scores(samples.hhv[rows], predicted[rows]) for part, rows in (("training", taught), ("test", test))}
    return {f"{part}_{name}": found[part][name] for part in found for name in ("rmse", "mae", "r2", "r")}


def _through_training(
    plans: list[Training], trained: list[Trained], samples: Samples, *split: Indices
) -> dict[str, pl.DataFrame]:
    curves = [
        {"hidden_layers": len(plan.settings.hidden), "epoch": epoch, **_both_scores(network, samples, *split)}
        for plan, one in zip(plans, trained, strict=True)
        for epoch, network in one.snapshots.items()
    ]
    snapshots = trained[1].snapshots
    shown = dict.fromkeys(
        list(snapshots)[round(share * (len(snapshots) - 1))] for share in (0, 1 / 6, 1 / 3, 1 / 2, 2 / 3, 1)
    )
    weights = pl.DataFrame({f"epoch {epoch}": snapshots[epoch].weights for epoch in shown})
    return {"training": pl.DataFrame(curves, infer_schema_length=None), "weights": weights}


def _sweep_table(plans: list[Training], trained: list[Trained], samples: Samples, *split: Indices) -> pl.DataFrame:
    rows = [
        {
            "width": plan.settings.hidden[0],
            "momentum": plan.settings.momentum,
            "learning_rate": plan.settings.learning_rate,
        }
        | _both_scores(one.network, samples, *split)
        for plan, one in zip(plans, trained, strict=True)
    ]
    return pl.DataFrame(rows, infer_schema_length=None).sort("width", "momentum", "learning_rate")


def _description(values: Inputs) -> dict[str, pl.DataFrame]:
    statistics = [
        {"quantity": name, "least": x.min(), "mean": x.mean(), "greatest": x.max(), "standard_deviation": x.std(ddof=1)}
        for name, x in values.items()
    ]
    pearson = pl.DataFrame(np.corrcoef(list(values.values())), schema=list(values))
    return {
        "statistics": pl.DataFrame(statistics),
        "pearson": pearson.insert_column(0, pl.Series("quantity", list(values))),
    }


def _sample_table(samples: Samples, predicted: dict[str, Array], further: dict[str, Array]) -> pl.DataFrame:
    error = 100 * (predicted["network"] - samples.hhv) / samples.hhv
    columns = {
        "sample": samples.labels,
        "measured": samples.hhv,
        **predicted,
        "network_error_percent": error,
        **further,
    }
    return pl.DataFrame(columns).fill_nan(None)


def _spread(by_split: pl.DataFrame) -> pl.DataFrame:
    spread = [
        pl.col(name).cast(pl.Float64).quantile(share, "linear").alias(f"{name}_{word}")
        for name in ("r2", "mae")
        for word, share in (("10%", 0.1), ("median", 0.5), ("90%", 0.9))
    ]
    return by_split.group_by("model", "set", maintain_order=True).agg(pl.col("rows", "mae", "r2").first(), *spread)
