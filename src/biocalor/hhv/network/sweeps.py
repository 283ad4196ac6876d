"""Paper 1's figures 4 to 7: the network through training, and by its depth, width, momentum and learning rate."""

from dataclasses import replace

import polars as pl

from biocalor.arrays import Indices
from biocalor.hhv.bomb_results import BombResults
from biocalor.hhv.network.perceptron import Network
from biocalor.hhv.network.training import Settings, Trained, Training
from biocalor.learning.metrics import scores

WIDTHS = (2, 4, 6, 8, 12, 18, 25)
RATES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)


def depth_trainings(settings: Settings, rows: Indices) -> list[Training]:
    """One, two and three hidden layers, for twice the epochs, as the paper does to show that training has settled."""
    epochs = sorted({round(settings.epochs * step / 15) for step in range(31)})
    width = settings.hidden[0] if settings.hidden else 6
    longer = replace(settings, epochs=2 * settings.epochs)
    return [Training(replace(longer, hidden=(width,) * depth), rows, snapshots=epochs) for depth in (1, 2, 3)]


def sweep_trainings(settings: Settings, rows: Indices) -> list[Training]:
    varied = [replace(settings, momentum=rate) for rate in RATES]
    varied += [replace(settings, learning_rate=rate) for rate in RATES]
    depth = max(1, len(settings.hidden))
    swept = [replace(one, hidden=(width,) * depth) for width in reversed(WIDTHS) for one in varied]
    return [Training(one, rows) for one in dict.fromkeys(swept)]


def _both_scores(network: Network, samples: BombResults, taught: Indices, test: Indices) -> dict[str, float | None]:
    predicted = network.predict(samples.matrix)
    found = {part: scores(samples.hhv[rows], predicted[rows]) for part, rows in (("training", taught), ("test", test))}
    return {f"{part}_{name}": found[part][name] for part in found for name in ("rmse", "mae", "r2", "r")}


def through_training(
    plans: list[Training], trained: list[Trained], samples: BombResults, *split: Indices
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


def sweep_table(plans: list[Training], trained: list[Trained], samples: BombResults, *split: Indices) -> pl.DataFrame:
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
