"""Rebuild the bundled torrefaction models from the reference data: python training/torrefaction.py [MODEL...]"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl

from biocalor import torrefaction
from biocalor.torrefaction.default.fitting import HOTTEST
from biocalor.torrefaction.models import FILES
from biocalor.torrefaction.quantities import TEMPERATURE_RANGE

DATA = Path(os.environ.get("BIOCALOR_DATA", Path(__file__).parents[2] / "shared" / "data")) / "torrefaction"
LARGEST_LAB_PARTICLE = 10.0
"""mm. Few lab runs used larger pieces, and the sizes given for them may be in another unit."""
CREDIT = "Runs from published studies, compiled by G. Su et al. 2024, Bioresource Technology 399, 130519."
HOTTER_CREDIT = "Slow-pyrolysis runs from the compilations that docs/data.md lists, among them Li et al. 2022."


def main(keys: list[str]) -> None:
    runs, hotter = (pl.read_csv(DATA / name, infer_schema_length=None) for name in ("runs.csv", "hotter_runs.csv"))
    tables = {
        "default": pl.concat([runs, hotter], how="diagonal_relaxed").drop("sample").rename({"feedstock": "sample"}),
        "forest": runs.filter(pl.col("temperature").is_between(*TEMPERATURE_RANGE)),
    }
    options = {"default": {"method": "severity"}, "forest": {"method": "forest", "preset": "paper"}}
    for key in keys:
        result = torrefaction.train.run(tables[key], basis="dry", **options[key])
        manifest = result.model.manifest
        provenance = {"runs": manifest["provenance"]["runs"].partition(",")[0], "data": CREDIT}
        ranges = manifest["training_range"] | {"particle_size": [0.0, LARGEST_LAB_PARTICLE]}
        if key == "default":
            provenance["data"] += f" {HOTTER_CREDIT}"
            ranges |= {
                "temperature": [runs["temperature"].min(), HOTTEST],
                "time": [runs["time"].min(), runs["time"].max()],
            }
        changes = {"provenance": manifest["provenance"] | provenance | {"lab runs of powders": True}}
        replace(result.model, manifest=manifest | changes | {"training_range": ranges}).save(FILES[key])
        print(*result.messages, f"Wrote {FILES[key].name}, {FILES[key].stat().st_size / 1e6:.2f} MB.", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or list(FILES))
