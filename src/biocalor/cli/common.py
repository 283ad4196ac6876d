"""The options that commands share, and the one way in which they deliver a result."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from biocalor.cli.terminal import print_notes, print_table, say, showing_progress
from biocalor.errors import InputError

if TYPE_CHECKING:
    from biocalor.workflow import Result

Basis = Literal["dry", "ar", "ad", "daf"]
Scheduler = Annotated[str | None, Parameter(help="Address of a Dask scheduler to run on (the cluster extra).")]


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class Output:
    output: Annotated[str | None, Parameter(alias="-o", allow_leading_hyphen=True)] = None
    """Write the table to a .csv, .xlsx, .json or .parquet file; - sends CSV to standard output."""
    report: Path | None = None
    """Also write one self-contained HTML page of figures."""


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class ModelOutput:
    output: Annotated[Path, Parameter(alias="-o")]
    """The model file to write."""
    report: Path | None = None
    """Also write one self-contained HTML page of figures."""


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True)
class Reading:
    basis: Basis | None = None
    """Basis of the analyses and of hhv, unless a header says otherwise: as received (ar), air-dried (ad), dry, or dry
    and ash-free (daf). By default it is told from headers and sums."""
    ultimate_basis: Basis | None = None
    """Basis of the elements, where it differs."""
    oxygen_holds_ash: bool = False
    """Oxygen was taken as 100 - C - H - N - S, without subtracting the ash."""
    water_in_elements: bool = False
    """Hydrogen and oxygen include the sample's moisture."""
    moisture_per_dry_mass: bool = False
    """Moisture is percent of the dry mass, not of the wet mass."""
    column: list[str] = field(default_factory=list)
    """NAME=HEADER reads that column as that quantity; NAME= reads none as it. May be repeated."""
    sheet: str | None = None
    """The sheet of a workbook to read."""

    def options(self) -> Any:
        """The keyword arguments of a workflow that reads fuels."""
        options = asdict(self)
        return {"columns": pairs(options.pop("column"), "--column NAME=HEADER"), **options}


PRINT = Output()
AS_FOUND = Reading()


def pairs(entries: list[str] | None, form: str) -> dict[str, str]:
    """Repeated NAME=VALUE options as a mapping."""
    for entry in entries or []:
        if "=" not in entry:
            raise InputError(f'"{entry}" needs the form {form}.')
    return {name.strip(): value.strip() for name, _, value in (entry.partition("=") for entry in entries or [])}


def number_pairs(entries: list[str] | None, option: str) -> dict[str, float]:
    """Repeated NAME=NUMBER options as a mapping."""
    texts = pairs(entries, f"{option} NAME=NUMBER")
    try:
        return {name: float(text.replace(",", ".").removesuffix("%")) for name, text in texts.items()}
    except ValueError as error:
        raise InputError(f"{option} needs NAME=NUMBER, and got {', '.join(entries or [])}.") from error


def answer(job: Callable[[], Result], to: Output | ModelOutput, *inputs: object, scheduler: str | None = None) -> int:
    """Run a job, deliver its result and give the exit status. ``inputs`` are the paths that must not be overwritten."""
    from biocalor.learning.parallel import cluster
    from biocalor.tables.write import table_format, write_csv

    check_destinations([to.output, to.report], inputs)
    if isinstance(to, Output) and to.output not in (None, "-"):
        table_format(str(to.output))
    with showing_progress(), cluster(scheduler):
        result = job()
    for message in result.messages:
        say(message)
    if isinstance(to, ModelOutput):
        assert result.model is not None
        result.model.save(to.output)
        print_table(result)
    elif to.output is None:
        print_table(result)
    elif to.output == "-":
        write_csv(sys.stdout.buffer, result.frame)
        sys.stdout.buffer.flush()
    else:
        result.save(to.output)
    print_notes(result)
    if to.report:
        from biocalor.reports.page import save_report

        save_report(result, to.report)
    if written := [str(path) for path in (to.output, to.report) if path not in (None, "-")]:
        say(f"Wrote {' and '.join(written)}.")
    return 1 if result.errors else 0


def check_destinations(outputs: list[str | Path | None], inputs: tuple[object, ...]) -> None:
    """Refuse, before any work, an output that would replace an input or could not be written."""
    paths = [Path(output) for output in outputs if output is not None and output != "-"]
    sources = [Path(source) for source in inputs if isinstance(source, str | Path) and Path(source).is_file()]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"{paths[0]} is named for two outputs. Give each its own name.")
    for path in paths:
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(f"{path} cannot be written: {'it is a' if path.is_dir() else 'there is no such'} folder.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is an input, and is never overwritten. Choose another name for the output.")
