import numpy as np
import polars as pl
import pytest

from biocalor import hhv
from biocalor.tables.read import read_table


@pytest.fixture
def lab(example):
    """Simulated analyses whose bomb results are the default model's own values, with a little noise."""
    frame = hhv.predict(read_table(example("simulated_lab.csv")).frame.drop("hhv"))
    noise = np.random.default_rng(0).normal(0, 0.15, len(frame))
    return frame.select(pl.nth(range(1, 10)).cast(float), hhv=pl.col("predicted_hhv_dry") + noise)
