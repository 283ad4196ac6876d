"""Package attributes that import their module on first use, so that each job pays only for its own libraries."""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from biocalor.catalogue import AREAS, find_job, verbs


def lazy_exports(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's ``__getattr__``, ``__dir__`` and ``__all__``: its jobs, and what its ``__init__.pyi`` imports.

    lazy_loader reads such stubs too, but only imports from within the package, and the jobs live above it.
    """
    stub = ast.parse(Path(file).with_suffix(".pyi").read_bytes())
    imports = [line for line in stub.body if isinstance(line, ast.ImportFrom)]
    homes = {alias.name: str(line.module) for line in imports for alias in line.names}
    area = package.rpartition(".")[2]
    jobs = (
        [verb for verb in verbs(area) if f"biocalor.jobs.{area}.{verb}" not in homes.values()] if area in AREAS else []
    )
    names = sorted([*homes, *jobs])

    def attribute(name: str) -> Any:
        if name in jobs:
            return find_job(area, name)
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return (
            import_module(f"{package}.{name}") if homes[name] == package else getattr(import_module(homes[name]), name)
        )

    return attribute, names.copy, names
