"""What a job returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import polars as pl

from biocalor import __version__
from biocalor.arrays import Array
from biocalor.learning.intervals import Interval
from biocalor.learning.model_file import ModelFile
from biocalor.tables.files import PathLike, atomic_write, check_destination
from biocalor.tables.table import Table
from biocalor.tables.write import table_format, write_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(eq=False, repr=False)
class Result:
    """A job's answer. A job whose report needs more than the tables returns a subclass with those fields."""

    frame: pl.DataFrame
    messages: list[str] = field(default_factory=list)
    """How the input was read, and what was decided or found; ``biocalor.messages`` has their kinds."""
    provenance: dict[str, str] = field(default_factory=dict)
    _: KW_ONLY
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Further tables by title."""
    shown: Sequence[str] = ()
    """The columns that fit a terminal, the row's name first; all if empty."""
    source: Table | None = None
    """The table that ``frame`` extends row by row."""
    fitted: ModelFile | None = None
    job: str = ""
    """The command's words, such as ``hhv predict``. The job fills in this and ``inputs``."""
    inputs: Sequence[Callable[[], Iterable[Path]]] = ()

    @property
    def model(self) -> ModelFile:
        """The model that a training job fitted."""
        if self.fitted is None:
            raise AttributeError(f"{self.job} fits no model")
        return self.fitted

    @property
    def errors(self) -> int:
        """The number of rows that could not be answered."""
        return int((self.frame["status"] == "error").sum()) if "status" in self.frame.columns else 0

    @property
    def about(self) -> dict[str, str | list[str]]:
        return {"biocalor": __version__, "job": self.job, **self.provenance, "messages": self.messages}

    @property
    def measured(self) -> set[str]:
        """The user's columns that were read as numbers."""
        return self.source.measured if self.source else set()

    def write(self, stream: BinaryIO, suffix: str) -> None:
        write_table(stream, suffix, self.frame, self.about, self.tables, self.measured)

    def save(self, path: PathLike) -> None:
        """Write the table as CSV, xlsx, Parquet or JSON."""
        suffix = table_format(path)
        check_destination(path, self.inputs)
        with atomic_write(path) as stream:
            self.write(stream, suffix)

    # Reports are built on results, so these three look them up when called.
    def figures(self) -> "list[Figure]":
        """The report's figures, for plotly."""
        return import_module("biocalor.reports.page").plotly_figures(self)

    def _repr_html_(self) -> str:
        return import_module("biocalor.reports.page").summary_html(self)

    def __repr__(self) -> str:
        return import_module("biocalor.reports.display").summary_text(self)


def predicted_columns(name: str, interval: Interval, *, decimals: int | None = 4) -> Mapping[str, Array]:
    """``predicted_NAME`` and the ends of its interval."""
    columns = {f"predicted_{name}{end}": values for end, values in zip(("", "_low", "_high"), interval, strict=True)}
    return columns if decimals is None else {key: np.round(values, decimals) for key, values in columns.items()}
