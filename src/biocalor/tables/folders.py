"""The tables in a folder, and which of them are our own earlier output."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from biocalor.tables.files import TABLE_SUFFIXES


def matching(pattern: Path) -> list[Path]:
    """What a name with * or ? stands for, since Windows leaves that to us. Excel's lock files start with ~$."""
    if pattern.exists():
        return []
    found = pattern.parent.glob(re.sub(r"\*+", "*", pattern.name).replace("[", "[[]"))
    return sorted(path for path in found if not path.name.startswith((".", "~$")))


def tables_in(path: Path) -> list[Path]:
    """Those in a folder, those that a wildcard matches, or else the file itself. Excel's lock files start with ~."""
    if not path.is_dir():
        return matching(path) or [path]
    return [one for one in sorted(path.iterdir()) if one.suffix.lower() in TABLE_SUFFIXES and one.name[0] not in ".~"]


def input_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files that are named, and of folders and wildcards the tables that are not our own."""
    for path in paths:
        yield from (one for one in tables_in(path) if one == path or not is_result(one))


def is_result(path: Path) -> bool:
    """Whether a table has our columns ``status`` and ``notes``, with our words in the first."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            head = pl.read_parquet(path, n_rows=1).write_csv().encode()
        elif suffix == ".xlsx":
            head = pl.read_excel(path, read_options={"n_rows": 1}).write_csv().encode()
        elif suffix in (".csv", ".tsv", ".json"):
            with path.open("rb") as stream:
                head = stream.readline(1_000_000) + stream.readline(10_000)
        else:
            return False
    except Exception:  # whatever is wrong with the file, reading it will say
        return False
    if suffix == ".json":
        return head.startswith(b'{"about": {"biocalor": ')
    return bool(re.match(rb"[^\n]*[,;\t]status[,;\t]notes\b[^\n]*\n.*[,;\t](ok|warning|error)[,;\t]", head))
