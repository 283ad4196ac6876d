"""NIR at the plant: transfer between instruments, drift warnings, and spectrum to fuel."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import DATA, print_table
from scipy.signal import lfilter

from biocalor import nir
from biocalor.nir.monitoring.ewma import BASELINE, Chart

TRANSFER_SAMPLES, DRAWS = 15, 20
METHODS = ("filtered-pds", "pds", "slope-bias")
CORN = ["protein", "moisture", "oil", "starch"]
SUGARCANE = ["total_sugar", "crude_protein", "adf"]


def scored(model, test: pl.DataFrame, targets: list[str]) -> np.ndarray:
    """For each target: RMSEP, the intervals' coverage, and the share of spectra beyond the limit of T² or Q."""
    found = nir.predict(model, test)
    return np.array(
        [
            found.select(
                rmsep=((pl.col(f"predicted_{name}") - pl.col(name)) ** 2).mean().sqrt(),
                coverage=pl.col(name).is_between(f"predicted_{name}_low", f"predicted_{name}_high").mean(),
                flagged=(pl.max_horizontal(f"t2_ratio_{name}", f"q_ratio_{name}") > 1).mean(),
            ).row(0)
            for name in targets
        ]
    )


def transfers(
    first: pl.DataFrame, second: pl.DataFrame, targets: list[str], route: str, *, in_runs: bool = False
) -> Iterator[list[object]]:
    """Transfer samples come from the training split, and the test split is scored.

    They are drawn with seeds 0 to DRAWS - 1 or, ``in_runs``, are each run of neighbours in the table.
    """
    first, training, test = first.filter(split="train"), second.filter(split="train"), second.filter(split="test")
    model = nir.train(first, targets).model
    native = scored(nir.train(training, targets).model, test, targets)[:, 0]
    names, found = training["sample"].unique().sort(), {method: [] for method in METHODS}
    draws = [np.random.default_rng(seed).permutation(len(names))[:TRANSFER_SAMPLES] for seed in range(DRAWS)]
    for draw in np.arange(len(names)).reshape(-1, TRANSFER_SAMPLES) if in_runs else draws:
        scans = training.filter(pl.col("sample").is_in(names.gather(draw).to_list()))
        for method, scores in found.items():
            moved = nir.transfer(model, scans, first=first if "pds" in method else None, method=method)
            scores.append(scored(moved.model, test, targets))
    for place, name in enumerate(targets):
        default, *others = (np.array(found[method])[:, place] for method in METHODS)
        means = [scores[:, 0].mean() for scores in others]
        ratios = [f"{error / native[place]:.2f}" for error in (default[:, 0].mean(), default[:, 0].max(), *means)]
        yield [route, name, float(native[place]), *ratios, *(f"{share:.0%}" for share in default[:, 1:].mean(axis=0))]


def transfer_rows() -> Iterator[list[object]]:
    corn = pl.read_csv(DATA / "nir" / "corn.csv")
    for name in ("mp5", "mp6"):
        first, second = corn.filter(instrument="m5"), corn.filter(instrument=name)
        yield from transfers(first, second, CORN, f"corn, m5 to {name}")
        yield from transfers(first, second, CORN[:1], "the same, from neighbouring samples", in_runs=True)
    first, second = (pl.read_csv(DATA / "nir" / f"sugarcane{name}.csv") for name in ("", "_nirscan_nano"))
    yield from transfers(first, second, SUGARCANE, "sugarcane, MicroNIR to NIRscan Nano")


def drift_rows(streams: int = 500, length: int = 100) -> Iterator[list[object]]:
    """Simulated: normal values, each so much like the last, whose mean steps once the baseline is whole."""
    for likeness in (0, 0.5, 0.8):
        noise = np.random.default_rng(0).normal(size=(streams, 50 + BASELINE + length))
        runs, delays = lfilter([np.sqrt(1 - likeness**2)], [1, -likeness], noise)[:, 50:], []
        for step in (0, 1, 2, 3):
            delays.append(np.full(streams, np.inf))
            for number, values in enumerate(runs):
                chart = Chart("x")
                for place, value in enumerate(values, 1 - BASELINE):
                    chart.add(value + step * (place > 0), 0.1, 0.4)
                    if chart.warnings:
                        delays[-1][number] = place
                        break
        medians = (f"{np.median(one):.0f}" if np.median(one) <= length else f"over {length}" for one in delays[1:])
        yield [f"{likeness:g}", f"{np.isfinite(delays[0]).mean():.0%}", *medians]


def cereal_rows() -> Iterator[list[object]]:
    """Each sample's gross value from calibrations on the other 14. The set states no basis; it is taken as dry."""
    cereal = pl.read_csv(DATA / "nir" / "cereal_fuel.csv").rename({"heating_value": "hhv (J/g)"})
    measured = cereal["hhv (J/g)"].to_numpy() / 1000
    for route in (["hhv"], ["carbon", "hydrogen", "nitrogen", "ash"]):
        found = pl.concat(
            nir.predict_fuel(
                nir.train(cereal.filter(pl.col("sample") != name), route, basis="dry").model,
                cereal.filter(sample=name),
            )
            for name in cereal["sample"]
        )
        value, low, high = (found[f"predicted_hhv_dry{end}"].to_numpy() for end in ("", "_low", "_high"))
        inside = int(((low <= measured) & (measured <= high)).sum())
        yield [", ".join(route), np.abs(value - measured).mean(), (high - low).mean() / 2, f"{inside} of {len(value)}"]
    others = (measured.sum() - measured) / (len(measured) - 1)
    yield ["none: the mean of the other samples", np.abs(others - measured).mean(), None, None]


def main() -> None:
    headers = ["Transfer", "Target", "Native RMSEP", "Default", "Its worst draw", "pds", "slope-bias"]
    print_table([*headers, "Coverage", "Flagged"], transfer_rows())
    print_table(
        ["Autocorrelation", "Runs with a false alarm", "Samples to see a step of 1", "of 2", "of 3"], drift_rows()
    )
    print_table(["Calibrated targets", "MAE (MJ/kg)", "Half-width", "Inside the interval"], cereal_rows())


if __name__ == "__main__":
    main()
