"""The example files: typical or simulated values, never measurements."""

import io
from functools import cache
from pathlib import Path

from biocalor.nir.simulation import example_tables
from biocalor.tables.write import write_csv
from biocalor.trade.schemes import PELLET_CLASSES

FOLDER = Path(__file__).parent.parent / "examples"


@cache
def example_files() -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for path in sorted(FOLDER.iterdir()) if path.is_file()}
    files[PELLET_CLASSES.name] = PELLET_CLASSES.read_bytes()
    for name, frame in example_tables().items():
        write_csv(content := io.BytesIO(), frame)
        files[name] = content.getvalue()
    return files
