"""Running a job that goes on until Ctrl+C, such as ``nir watch``."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biocalor.cli.delivery import Output, check_outputs
from biocalor.cli.terminal import print_remarks, print_table, say
from biocalor.errors import InputError
from biocalor.jobs.definition import Job
from biocalor.jobs.result import Result

REPORT_SECONDS = 10
"""The least time between two writings of the report."""


def deliver_as_it_comes(job: Job[...], arguments: Mapping[str, Any], to: Output) -> int:
    check_outputs(job, arguments, to)
    if to.report and to.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{to.report}: the report is written again and again, so its name must end in .html.")
    display = _Display(to.report, to.verbose)
    if not arguments.get("once"):
        say("Watching for new files. Ctrl+C ends it.")
    result = job.run(**arguments, on_rows=display.show, on_message=say, on_idle=display.catch_up)
    display.save(result)
    for message in result.messages:
        say(message)
    return 1 if result.errors else 0


class _Display:
    """Prints each batch of rows, and keeps the report fresh without writing it for every file."""

    def __init__(self, report: Path | None, verbose: bool) -> None:
        self.report, self.verbose, self.saved_at = report, verbose, -float("inf")
        self.unsaved: Result | None = None

    def show(self, result: Result) -> None:
        print_table(result)
        print_remarks(result, verbose=self.verbose)
        self.unsaved = result

    def catch_up(self) -> None:
        if self.unsaved and time.monotonic() - self.saved_at > REPORT_SECONDS:
            try:
                self.save(self.unsaved)
            except InputError as error:  # the predictions matter more than the page
                say(str(error))

    def save(self, result: Result) -> None:
        if self.report:
            from biocalor.reports.page import save_report

            self.unsaved, self.saved_at = None, time.monotonic()
            save_report(result, self.report)
