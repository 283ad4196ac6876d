import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public measurements, which is not part of the project."""
    folder = Path(os.environ.get("BIOCALOR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the reference data is absent; set BIOCALOR_DATA to its folder")
    return folder


@pytest.fixture
def wood():
    """A reference fuel: dry, in wt%. Its gross value is taken as 20.0 MJ/kg."""
    elements = {"carbon": 50.0, "hydrogen": 6.1, "nitrogen": 0.2, "sulfur": 0.02, "oxygen": 43.18}
    return {"ash": 0.5, "volatile_matter": 82.0, "fixed_carbon": 17.5, **elements}


@pytest.fixture
def straw():
    """As ``wood``; its gross value is taken as 18.2 MJ/kg."""
    elements = {"carbon": 45.5, "hydrogen": 5.7, "nitrogen": 0.7, "sulfur": 0.12, "oxygen": 41.48}
    return {"ash": 6.5, "volatile_matter": 75.5, "fixed_carbon": 18.0, **elements}


@pytest.fixture(scope="session")
def example():
    """The path of one of the package's example tables."""
    return (ROOT / "src" / "biocalor" / "examples").joinpath
