"""Reading within a size limit, and writing so that a failure leaves the earlier file whole."""

import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from biocalor.errors import InputError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json")
REPORT_SUFFIXES = (".html", ".htm")
_INVALID_NAME = 123  # what Windows says of a wildcard that matched nothing

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class File:
    """A file's name and content, whether it came from disk or from an upload."""

    name: str
    data: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()


def read_file(source: PathLike | File, limit: int = MAX_FILE_BYTES) -> File:
    """The content of a file that is neither empty nor over ``limit`` bytes."""
    too_large = f"is larger than the limit of {limit / 1e6:,.0f} MB. Split it into several files."
    if not isinstance(source, File):
        path = Path(source)
        try:
            size = path.stat().st_size
            if size > limit:
                raise InputError(f"{path} {too_large}")
            with path.open("rb") as stream:
                source = File(str(path), stream.read((size or limit) + 1))  # a pipe has no size
        except OSError as error:
            reason = "No such file" if getattr(error, "winerror", None) == _INVALID_NAME else error.strerror
            raise InputError(f"{path} cannot be read: {reason or error}.") from error
    if len(source.data) > limit:
        raise InputError(f"{source.name} {too_large}")
    if not source.data:
        raise InputError(f"{source.name} is empty.")
    return source


def check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB.")


def check_destination(destination: PathLike, inputs: Iterable[Callable[[], Iterable[Path]]] = ()) -> None:
    """Refuse an output that could not be written, or would replace one of the files that ``inputs`` list."""
    path = Path(destination)
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise InputError(f"{path} cannot be written: {'it is a' if path.is_dir() else 'there is no such'} folder.")
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise InputError(f"{path} is write-protected. Choose another name, or lift the protection.")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"{path} cannot be written: the folder is write-protected.")
    if path.exists() and any(file.is_file() and path.samefile(file) for files in inputs for file in files()):
        raise InputError(f"{path} is an input, and is never overwritten. Choose another name for the output.")


def check_report_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in REPORT_SUFFIXES:
        raise InputError(f"{path}: a report is a web page, so its name must end in .html. A browser prints it as PDF.")


@contextmanager
def atomic_write(destination: PathLike) -> Iterator[BinaryIO]:
    """A stream whose content replaces ``destination`` only once all of it is on disk."""
    check_destination(destination)
    path = Path(destination).resolve()
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if path.is_file():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        advice = " If it is open in another program, close it." if isinstance(error, PermissionError) else ""
        raise InputError(f"{destination} cannot be written: {error.strerror or error}.{advice}") from error
    finally:
        if partial.exists():
            partial.unlink()
