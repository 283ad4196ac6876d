"""Running a job for the command line: guard the outputs, show progress, then print or write the answer."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biocalor.cli.terminal import print_remarks, print_table, say, showing_progress
from biocalor.errors import InputError
from biocalor.jobs.definition import Job
from biocalor.jobs.result import Result
from biocalor.learning.model_file import check_model_name
from biocalor.learning.parallel import cluster
from biocalor.tables.files import check_destination, check_report_name
from biocalor.tables.write import table_format, write_csv


@dataclass(frozen=True)
class Output:
    output: str | None = None
    report: Path | None = None
    verbose: bool = False
    scheduler: str | None = None

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in (self.output, self.report) if path is not None and path != "-"]


def deliver(job: Job[...], arguments: Mapping[str, Any], to: Output) -> int:
    """Run a job that answers with a table, and give the exit status."""
    check_outputs(job, arguments, to)
    if to.output is not None and to.output != "-":
        table_format(to.output)
    result = _run(job, arguments, to)
    if to.output is None:
        print_table(result)
    elif to.output == "-":
        write_csv(sys.stdout.buffer, result.frame)
        sys.stdout.buffer.flush()
    else:
        result.save(to.output)
    return _finish(result, to)


def deliver_model(job: Job[...], arguments: Mapping[str, Any], to: Output) -> int:
    check_outputs(job, arguments, to)
    check_model_name(str(to.output))
    result = _run(job, arguments, to)
    result.model.save(str(to.output))
    print_table(result)
    return _finish(result, to)


def check_outputs(job: Job[...], arguments: Mapping[str, Any], to: Output) -> None:
    """Refuse, before any work, an output that would replace an input or could not be written."""
    if len({path.resolve() for path in to.files}) < len(to.files):
        raise InputError(f"{to.output} is named for two outputs. Give each its own name.")
    for path in to.files:
        check_destination(path, job.inputs(arguments))
    if to.report:
        check_report_name(to.report)


def _run(job: Job[...], arguments: Mapping[str, Any], to: Output) -> Result:
    with showing_progress(), cluster(to.scheduler):
        return job.run(**arguments)


def _finish(result: Result, to: Output) -> int:
    print_remarks(result, verbose=to.verbose)
    if to.report:
        from biocalor.reports.page import save_report

        save_report(result, to.report)
    if to.files:
        say(f"Wrote {' and '.join(map(str, to.files))}.")
    return 1 if result.errors else 0
