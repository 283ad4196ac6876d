"""What makes a function a job, and how a job looks to a Python user."""

import logging
import math
import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial, update_wrapper
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import polars as pl

from biocalor.errors import InputError
from biocalor.jobs.result import Result
from biocalor.jobs.signature import Option, options_of
from biocalor.options import option
from biocalor.tables.cells import retyped
from biocalor.tables.frames import PandasFrame, is_one_sample, is_pandas, to_pandas

P = ParamSpec("P")
Rest = ParamSpec("Rest")
Pandas = TypeVar("Pandas", bound=PandasFrame)


class Job(Generic[P]):
    """A function of ``jobs/AREA/VERB.py``, from which the command, the route and the Python function are made."""

    def __init__(self, function: Callable[P, Result], *, slow: bool = False) -> None:
        self.function, self.slow = function, slow
        self.command = " ".join(function.__module__.split(".")[-2:])
        update_wrapper(self, function)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"<biocalor job {self.command}>"

    def __reduce__(self) -> str:
        return self.function.__name__

    @cached_property
    def options(self) -> list[Option]:
        return options_of(self.function)

    def run(self, *args: P.args, **kwargs: P.kwargs) -> Result:
        """The whole result: the table, messages, further tables and figures."""
        arguments = dict(zip((one.name for one in self.options), args, strict=False)) | kwargs
        _check(self.function.__name__, self.options, arguments)
        result = self.function(*args, **kwargs)
        result.job = result.job or self.command
        result.inputs = self.inputs(arguments)
        return result

    def inputs(self, arguments: Mapping[str, Any]) -> list[Callable[[], Any]]:
        """For each input on disk, a function that lists its files. Most outputs are new, and need no such list."""
        found: list[Callable[[], Any]] = []
        for one in self.options:
            if one.hint.takes not in (None, "path", "python"):
                value = arguments.get(one.name)
                entries = value if isinstance(value, list | tuple) else [value]
                if paths := [Path(entry).absolute() for entry in entries if isinstance(entry, str | os.PathLike)]:
                    found.append(partial(one.hint.files or list, paths))
        return found


class TableJob(Job[P]):
    """Calling it gives just the table, in the kind that went in. The messages go to the ``biocalor`` logger."""

    @overload
    def __call__(
        self: "TableJob[Concatenate[Any, Rest]]",
        table: Mapping[str, float | str | None],
        /,
        *args: Rest.args,
        **kwargs: Rest.kwargs,
    ) -> dict[str, Any]: ...
    @overload
    def __call__(
        self: "TableJob[Concatenate[Any, Rest]]", table: Pandas, /, *args: Rest.args, **kwargs: Rest.kwargs
    ) -> Pandas: ...
    @overload
    def __call__(
        self: "TableJob[Concatenate[Any, Any, Rest]]",
        model: Any,
        spectra: Pandas,
        /,
        *args: Rest.args,
        **kwargs: Rest.kwargs,
    ) -> Pandas: ...
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> pl.DataFrame: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any:  # type: ignore[misc]
        result = self.run(*args, **kwargs)
        for message in result.messages:
            logging.getLogger("biocalor").info(message)
        given = [*args, *(kwargs.get(one.name) for one in self.options if one.positional)]
        if any(map(is_pandas, given)):
            return to_pandas(result.frame, result.source.pandas_frame if result.source else None)
        if result.frame.height == 1 and any(map(is_one_sample, given)):
            return result.frame.row(0, named=True)
        return (
            result.frame
            if any(isinstance(value, pl.DataFrame) for value in given)
            else retyped(result.frame, result.measured)
        )


class Training(Job[P]):
    """Calling it gives the Result, whose ``model`` is what was fitted."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Result:
        return self.run(*args, **kwargs)


def job(function: Callable[P, Result]) -> TableJob[P]:
    """A job that answers at once, with a table."""
    return TableJob(function)


def slow_job(function: Callable[P, Result]) -> TableJob[P]:
    """A job that the server runs in the background, and that the command line can spread over a cluster."""
    return TableJob(function, slow=True)


def training(function: Callable[P, Result]) -> Training[P]:
    """A slow job whose output is a model."""
    return Training(function, slow=True)


def _check(caller: str, options: list[Option], arguments: Mapping[str, Any], group: str = "") -> None:
    """What the types say, for callers that no parser stands before."""
    known = {one.name: one for one in options}
    for name, value in arguments.items():
        if name not in known:
            raise TypeError(f"{caller}() has no option {group}{name}")
        if value is None:
            continue
        if known[name].members:
            _check(caller, list(known[name].members), value, f"{name}.")
        elif (choices := known[name].choices) and value not in choices:
            raise InputError(f'{option(group + name)} must be one of {", ".join(choices)}, not "{value}".')
        elif isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{option(group + name)} must be a number, not {value}.")
