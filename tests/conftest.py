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
