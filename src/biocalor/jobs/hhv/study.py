"""``hhv study``: paper 1's whole analysis, on any table."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from biocalor.arrays import Array
from biocalor.errors import InputError
from biocalor.fuel.reading import FuelOptions, Fuels, read_fuels
from biocalor.hhv.bomb_results import BombResults
from biocalor.hhv.importance import relative_importance, summary
from biocalor.hhv.models import default_model
from biocalor.hhv.network.sweeps import depth_trainings, sweep_table, sweep_trainings, through_training
from biocalor.hhv.network.training import Training, train_networks, usual_settings
from biocalor.hhv.ranking import apply_all, rank
from biocalor.hhv.regression import NetworkModel, along_line, fit_line
from biocalor.jobs.definition import slow_job
from biocalor.jobs.hhv._learning import InputColumns, NetworkOptions, bomb_results, input_names, network_settings
from biocalor.jobs.result import Result
from biocalor.learning.folds import random_split
from biocalor.learning.inputs import Inputs, ranges_of
from biocalor.learning.metrics import scores
from biocalor.messages import Caution, Finding
from biocalor.options import Hint
from biocalor.tables.read import TableSource

TRAINING_SHARE = 75 / 99  # paper 1's split
MAX_REPEATS = 1000


@dataclass(eq=False, repr=False, kw_only=True)
class Study(Result):
    samples: BombResults


@slow_job
def study(
    table: TableSource,
    *,
    inputs: InputColumns = (),
    external: Annotated[TableSource | None, Hint(label="Further samples to test on")] = None,
    repeats: Annotated[int, Hint(label="Random splits")] = 50,
    network: NetworkOptions | None = None,
    **options: Unpack[FuelOptions],
) -> Result:
    """Paper 1's whole analysis. The report draws it, and a workbook holds every table.

    The answer is the scores of the network, linear regression and the default model on a 75/24 split.

    Parameters
    ----------
    external
        A second table with measured values, which nothing is trained on.
    repeats
        How many random 75/24 splits show the spread of the scores.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"The number of splits must be from 1 to {MAX_REPEATS:,}.")
    fuels = read_fuels(table, **options)
    names = input_names(fuels, inputs)
    samples = bomb_results(fuels, names, least=max(20, 2 * len(names) + 4))
    others = None if external is None else _read_external(external, options)
    outside = None if others is None else bomb_results(others, names, 2, varied=False)
    rows, hhv = samples.matrix, samples.hhv
    settings = network_settings(network, usual_settings(len(hhv)))
    halves = [random_split(len(hhv), round(TRAINING_SHARE * len(hhv)), seed=settings.seed + i) for i in range(repeats)]
    taught, test = halves[0]

    repeated = [Training(replace(settings, seed=settings.seed + i), known) for i, (known, _) in enumerate(halves)]
    depths, sweeps = depth_trainings(settings, taught), sweep_trainings(settings, taught)
    trained = train_networks(rows, hhv, [*repeated, *depths, *sweeps], "Training networks")
    networks = [one.network for one in trained[:repeats]]
    lines = [fit_line(rows[known], hhv[known]) for known, _ in halves]

    def predictions(of: BombResults, split: int = 0) -> dict[str, Array]:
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
        **through_training(depths, trained[repeats : repeats + len(depths)], samples, taught, test),
        "sweeps": sweep_table(sweeps, trained[repeats + len(depths) :], samples, taught, test),
        "comparison": rank(hhv[test], {**{name: values[test] for name, values in first.items()}, **formulas}, beyond),
        "samples": _sample_table(
            samples, first, {f"importance_{name}": index for name, index in indices.items()}
        ).insert_column(1, pl.Series("set", np.where(np.isin(np.arange(len(hhv)), test), "test", "training")))[
            samples.table_order
        ],
        "splits": by_split,
        "importance": summary(indices),
    }
    if outside is not None:
        beyond_table = predictions(outside)
        formulas, beyond = apply_all(outside.inputs)
        tables["external"] = rank(outside.hhv, {**beyond_table, **formulas}, beyond)
        tables["external samples"] = _sample_table(outside, beyond_table, {})[outside.table_order]
    messages = [
        *fuels.messages,
        *(type(text)(f"External set: {text}") for text in (others.messages if others else [])),
        Finding(
            f"A {'-'.join(map(str, networks[0].sizes))} network on {', '.join(names)}; "
            f"{len(taught)} rows train and {len(test)} test. mae and r2 are of the first split, "
            f"and the other columns their spread over {repeats} splits."
        ),
        Caution("The default model is not refitted; it has seen any of these samples that are in its public data."),
    ]
    return Study(_spread(by_split), messages, {"seed": str(settings.seed)}, tables=tables, samples=samples)


def _read_external(source: TableSource, options: FuelOptions) -> Fuels:
    """Another lab reports in its own way, so the first table's options apply only where this one leaves a doubt."""
    with suppress(InputError):
        if not (fuels := read_fuels(source)).question and fuels.header("hhv"):
            return fuels
    return read_fuels(source, **options)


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


def _sample_table(samples: BombResults, predicted: dict[str, Array], further: dict[str, Array]) -> pl.DataFrame:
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
