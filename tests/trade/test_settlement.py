import numpy as np
import polars as pl
import pytest

from biocalor.trade.deliveries.settlement import CARBON_PER_GROSS_VALUE


def test_carbon_from_the_gross_value_on_the_reference_fuels(reference_data):
    fuels = pl.read_csv(reference_data / "hhv/fuels.csv", infer_schema_length=None).drop_nulls(["carbon", "hhv"])
    errors = (CARBON_PER_GROSS_VALUE * fuels["hhv"] / fuels["carbon"] - 1).abs().to_numpy()
    assert np.median(errors) == pytest.approx(0.028, abs=0.001)
