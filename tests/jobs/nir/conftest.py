import pytest

from biocalor import nir
from biocalor.nir.simulation import example_tables


@pytest.fixture(scope="session")
def simulated():
    """Paper 3's design: 18 samples of 3 scans, with references."""
    return example_tables()["nir_simulated.csv"]


@pytest.fixture(scope="session")
def deliveries():
    """Six new samples of 2 scans, without references."""
    return example_tables()["nir_simulated_new.csv"]


@pytest.fixture(scope="session")
def delivery_references():
    return example_tables()["nir_simulated_new_references.csv"]


@pytest.fixture(scope="session")
def default_run(simulated):
    return nir.train(simulated, ["ash", "char"], folds=5, basis="dry")


@pytest.fixture(scope="session")
def pls_model(simulated):
    return nir.train(simulated, "ash", pretreatment="d1").model
