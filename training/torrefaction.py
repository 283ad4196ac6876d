"""Rebuild the bundled torrefaction models from the reference data: python training/torrefaction.py"""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from biocalor import torrefaction
from biocalor.torrefaction.domain import LARGEST_LAB_PARTICLE
from biocalor.torrefaction.models import FILES
from biocalor.torrefaction.quantities import TEMPERATURE_RANGE

DATA = Path(os.environ.get("BIOCALOR_DATA", Path(__file__).parents[2] / "shared" / "data"))
CREDIT = "Runs from published studies, compiled by G. Su et al. 2024, Bioresource Technology 399, 130519."


def main() -> None:
    runs = pl.read_csv(DATA / "torrefaction" / "runs.csv", infer_schema_length=None)
    runs = runs.filter(pl.col("temperature").is_between(*TEMPERATURE_RANGE))
    for key, options in {"default": {"method": "severity"}, "forest": {"method": "forest", "preset": "paper"}}.items():
        result = torrefaction.train.run(runs, basis="dry", **options)
        manifest = result.model.manifest
        provenance = {"runs": manifest["provenance"]["runs"].partition(",")[0], "data": CREDIT}
        changes = {
            "provenance": manifest["provenance"] | provenance | {"lab runs of powders": True},
            "training_range": manifest["training_range"] | {"particle_size": [0.0, LARGEST_LAB_PARTICLE]},
        }
        replace(result.model, manifest=manifest | changes).save(FILES[key])
        print(*result.messages, f"Wrote {FILES[key].name}, {FILES[key].stat().st_size / 1e6:.2f} MB.", sep="\n")


if __name__ == "__main__":
    main()
