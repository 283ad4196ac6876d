"""Tables, messages and progress in a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from biocalor.messages import counted, printable
from biocalor.progress import listening

if TYPE_CHECKING:
    from biocalor.jobs.result import Result

SHOWN_ROWS = 200


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_table(result: Result) -> None:
    from biocalor.reports.display import text_table

    print(text_table(result, SHOWN_ROWS), flush=True)
    if result.frame.height > SHOWN_ROWS:
        say(f"These are the first {SHOWN_ROWS} of {result.frame.height:,} rows; -o FILE writes them all.")


def print_tree(entries: Mapping[str, Any], depth: int = 0) -> None:
    """Nested names and values, indented."""
    for name, value in entries.items():
        if isinstance(value, Mapping):
            print(printable(f"{'  ' * depth}{name}:"))
            print_tree(value, depth + 1)
        else:
            items = value if isinstance(value, list | tuple) else [value]
            text = ", ".join(f"{item:.4g}" if isinstance(item, float) else str(item) for item in items)
            print(printable(f"{'  ' * depth}{name}: {text}"))


def print_remarks(result: Result, *, verbose: bool) -> None:
    """The findings, every guess and error, and the first few lines that need attention."""
    from biocalor.reports.remarks import remarks_on

    said = remarks_on(result)
    lines = [*said.findings, *said.guesses, *said.errors, *said.attention]
    if not verbose and (hidden := len(lines) - len(said.foremost)):
        lines = [*said.foremost[:-1], f"{said.foremost[-1]} (--verbose lists {counted(hidden, 'more problem')}.)"]
    for line in [*lines, *said.details] if verbose else lines:
        say(line)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar for each long loop in a terminal; elsewhere a line as each one starts."""
    bars: Any = None
    tasks: dict[str, Any] = {}
    with ExitStack() as stack:

        def show(description: str, done: int, total: int) -> None:
            nonlocal bars
            if not sys.stderr.isatty():
                if description not in tasks:
                    tasks[description] = None
                    say(f"{description} ...")
                return
            if bars is None:
                from rich.console import Console
                from rich.progress import Progress

                bars = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            if description not in tasks:
                from rich.markup import escape

                tasks[description] = bars.add_task(escape(printable(description)))
            bars.update(tasks[description], completed=done, total=total)

        with listening(show):
            yield
