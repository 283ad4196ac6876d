"""What a job returns, and how a job looks to a Python user."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import Any, BinaryIO, Generic, ParamSpec

import numpy as np
import polars as pl

from biocalor import __version__
from biocalor.arrays import Array
from biocalor.learning.model_file import ModelFile
from biocalor.tables.cells import retyped
from biocalor.tables.files import PathLike, atomic_write
from biocalor.tables.frames import is_one_sample, is_pandas, to_pandas
from biocalor.tables.table import Table
from biocalor.tables.write import table_format, write_table

P = ParamSpec("P")


@dataclass(eq=False)
class Result:
    """A job's answer, with all that the command line, a report or the web app shows of it."""

    job: str
    """The command's words, such as ``hhv predict``."""
    frame: pl.DataFrame
    messages: list[str] = field(default_factory=list)
    """How the input was read, and what was decided or found."""
    provenance: dict[str, str] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Further tables by title."""
    shown: Sequence[str] = ()
    """The columns that fit a terminal, the row's name first; all if empty."""
    source: Table | None = None
    """The table that ``frame`` extends row by row."""
    model: ModelFile | None = None
    """The model that the job fitted."""
    details: Any = field(default=None, repr=False)
    """What the job's report needs beyond the tables."""

    @property
    def errors(self) -> int:
        """The number of rows that could not be answered."""
        return int((self.frame["status"] == "error").sum()) if "status" in self.frame.columns else 0

    @property
    def about(self) -> dict[str, str | list[str]]:
        return {"biocalor": __version__, "job": self.job, **self.provenance, "messages": self.messages}

    def write(self, stream: BinaryIO, suffix: str) -> None:
        write_table(stream, suffix, self.frame, self.about, self.tables)

    def save(self, path: PathLike) -> None:
        """Write the table as CSV, xlsx, Parquet or JSON."""
        suffix = table_format(path)
        with atomic_write(path) as stream:
            self.write(stream, suffix)


def predicted_columns(
    name: str, value: Array, low: Array, high: Array, *, decimals: int | None = 4
) -> Mapping[str, Array]:
    """``predicted_NAME`` and the ends of its interval."""
    columns = {f"predicted_{name}": value, f"predicted_{name}_low": low, f"predicted_{name}_high": high}
    return columns if decimals is None else {key: np.round(values, decimals) for key, values in columns.items()}


class Workflow(Generic[P]):
    """A job that answers with a table. ``job.run(...)`` gives the whole Result.

    Calling it gives just the table, in the kind that went in: pandas for pandas, a dict for one sample's mapping, and
    otherwise polars. The messages go to the ``biocalor`` logger.
    """

    def __init__(self, run: Callable[P, Result]) -> None:
        self.run = run
        update_wrapper(self, run)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Any:
        result = self.run(*args, **kwargs)
        for message in result.messages:
            logging.getLogger("biocalor").info(message)
        given = [*args, kwargs.get("table"), kwargs.get("spectra")]
        if any(map(is_pandas, given)):
            return to_pandas(result.frame, result.source.pandas_frame if result.source else None)
        if result.frame.height == 1 and any(map(is_one_sample, given)):
            return result.frame.row(0, named=True)
        return result.frame if any(isinstance(value, pl.DataFrame) for value in given) else retyped(result.frame)
