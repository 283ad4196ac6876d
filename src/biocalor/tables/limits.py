"""How large a table may be."""

from biocalor.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 150_000_000
MAX_FILES = 10_000


def check_size(name: str, *, rows: int, columns: int = 1) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} has more than the limit of {limit:,} {what}. Split it into several files.")
