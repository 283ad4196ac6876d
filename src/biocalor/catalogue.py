"""Which jobs there are. The file ``jobs/AREA/VERB.py`` holds the job ``AREA VERB``; listing them imports none."""

from importlib import import_module
from pathlib import Path
from typing import Any

AREAS = {
    "hhv": "Heating value from proximate and ultimate analysis.",
    "fuel": "Grade lots, settle deliveries, blend and convert fuels.",
    "torrefaction": "Predict and design torrefaction.",
    "nir": "Build and use NIR calibrations.",
}


def verbs(area: str) -> list[str]:
    """An area's jobs. A file whose name starts with an underscore holds what they share."""
    return sorted(path.stem for path in (Path(__file__).with_name("jobs") / area).glob("[a-z]*.py"))


def find_job(area: str, verb: str) -> Any:
    """The ``Job`` of that name. Its type lives above this module, which start-up imports."""
    module = import_module(f"biocalor.jobs.{area}.{verb}")
    return next(found for found in vars(module).values() if getattr(found, "command", None) == f"{area} {verb}")
