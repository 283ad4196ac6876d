"""Tables, messages and progress in a terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from biocalor.progress import listening

if TYPE_CHECKING:
    import polars as pl

    from biocalor.workflow import Result

SHOWN_ROWS = 200
SHOWN_NOTES = 20


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def print_table(result: Result) -> None:
    """The columns that fit, each prediction with its interval in one cell. Notes are listed apart."""
    from rich.cells import cell_len

    from biocalor.reports.display import readable

    frame = result.frame.head(SHOWN_ROWS)
    columns = readable(frame, [name for name in result.shown or frame.columns if name != "notes"])
    padded = []
    for header, (cells, numeric) in columns.items():
        lines = [_printable(text) for text in (header, *cells)]
        width = max(map(cell_len, lines))
        lines.insert(1, "-" * width)
        gaps = [" " * (width - cell_len(text)) for text in lines]
        padded.append([gap + text if numeric else text + gap for gap, text in zip(gaps, lines, strict=True)])
    print("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)), flush=True)
    if result.frame.height > SHOWN_ROWS:
        say(f"These are the first {SHOWN_ROWS} of {result.frame.height:,} rows; -o FILE writes them all.")


def print_tree(entries: Mapping[str, Any], depth: int = 0) -> None:
    """Nested names and values, indented."""
    for name, value in entries.items():
        if isinstance(value, Mapping):
            print(_printable(f"{'  ' * depth}{name}:"))
            print_tree(value, depth + 1)
        else:
            items = value if isinstance(value, list | tuple) else [value]
            text = ", ".join(f"{item:.4g}" if isinstance(item, float) else str(item) for item in items)
            print(_printable(f"{'  ' * depth}{name}: {text}"))


def print_notes(result: Result) -> None:
    """Rows' notes, errors first, each with the place of its row; then a count of each status."""
    import polars as pl

    frame = result.frame
    if not {"status", "notes"} <= set(frame.columns):
        return
    rows = frame.select("status", "notes").with_row_index("row").filter(pl.col("notes") != "")
    first = pl.concat(rows.filter(pl.col("status") == status).head(1000) for status in ("error", "warning", "ok"))
    distinct = first.group_by("notes", maintain_order=True).agg(pl.first("row"), pl.len())
    for note, row, count in distinct.head(SHOWN_NOTES).iter_rows():
        say(f"{_place(result, frame, row)}{f' and {count - 1} more' * (count > 1)}: {note}")
    if distinct.height > SHOWN_NOTES:
        say("More rows have notes; -o FILE writes them all.")
    counts = dict(frame["status"].value_counts().iter_rows())
    tally = ", ".join(f"{counts[status]:,} {status}" for status in ("ok", "warning", "error") if status in counts)
    say(f"{frame.height:,} row{'s' * (frame.height != 1)}: {tally}.")


def _place(result: Result, frame: pl.DataFrame, row: int) -> str:
    name = frame[result.shown[0] if result.shown else frame.columns[0]][row]
    where = f"{result.source.name}, row {result.source.lines[row]}" if result.source else f"Row {row + 1}"
    return f"{where} ({name.strip()[:60]})" if isinstance(name, str) else where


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

                tasks[description] = bars.add_task(escape(_printable(description)))
            bars.update(tasks[description], completed=done, total=total)

        with listening(show):
            yield
