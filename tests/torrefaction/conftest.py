"""Simulated runs, from formulas that share nothing with the model's. They back no accuracy claim."""

import numpy as np
import polars as pl
import pytest


def simulate(studies=8, seed=0):
    rng = np.random.default_rng(seed)
    rows = []
    for study in range(studies):
        ash, carbon, volatiles, nitrogen = rng.uniform([0.5, 47, 78, 0.1], [9, 52, 87, 1.2])
        organic, offset = 1 - ash / 100, rng.normal(0, 10)
        feed = {"carbon": carbon * organic, "hydrogen": rng.uniform(5.8, 6.4) * organic, "nitrogen": nitrogen}
        feed |= {"sulfur": 0.05, "ash": ash}
        feed |= {"oxygen": 100 - sum(feed.values()), "volatile_matter": volatiles * organic}
        feed |= {"fixed_carbon": (100 - volatiles) * organic, "hhv": 0.4 * carbon * organic}
        for temperature, time in [(200, 30), (225, 60), (250, 15), (250, 60), (275, 30), (300, 20), (300, 60)]:
            loss = 0.5 * ((temperature + offset - 150) / 170) ** 2 * (time / 30) ** 0.2 * rng.normal(1, 0.03)
            left = 1 - loss * organic
            kept = {"carbon": 0.6, "hydrogen": 1.25, "nitrogen": 0.4, "sulfur": 0.9, "ash": 0}
            made = {name: feed[name] * (1 - rate * loss) / left * rng.normal(1, 0.01) for name, rate in kept.items()}
            made["oxygen"] = 100 - sum(made.values())
            made["volatile_matter"] = feed["volatile_matter"] * (1 - 1.25 * loss) / left
            made["fixed_carbon"] = 100 - made["ash"] - made["volatile_matter"]
            made["hhv"] = feed["hhv"] * (1 - 0.6 * loss) / left
            conditions = {"temperature": float(temperature), "time": float(time), "mass_yield": 100 * left}
            rows.append({"study": study, **feed, **conditions, **{f"product_{k}": v for k, v in made.items()}})
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def simulated():
    return simulate()


@pytest.fixture(scope="session")
def simulated_runs(simulated):
    return {name: simulated[name].to_numpy() for name in simulated.columns if name != "study"}


@pytest.fixture
def wood():
    elements = {"carbon": 50.0, "hydrogen": 6.1, "nitrogen": 0.2, "sulfur": 0.02, "oxygen": 43.18}
    return {**elements, "ash": 0.5, "volatile_matter": 82.0, "fixed_carbon": 17.5, "hhv": 20.0}


@pytest.fixture
def straw():
    elements = {"carbon": 45.5, "hydrogen": 5.7, "nitrogen": 0.7, "sulfur": 0.12, "oxygen": 41.48}
    return {**elements, "ash": 6.5, "volatile_matter": 75.5, "fixed_carbon": 18.0, "hhv": 18.2}
