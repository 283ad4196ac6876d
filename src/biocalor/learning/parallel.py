"""Independent pieces of work on all cores, or on a Dask cluster."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from biocalor.errors import InputError
from biocalor.options import Spelling, current_spelling, spelled
from biocalor.progress import listening, track

T = TypeVar("T")
R = TypeVar("R")

_backend: ContextVar[str | None] = ContextVar("backend", default=None)
_blas_lock, _blas_limits, _blas_users = threading.Lock(), ExitStack(), 0

warnings.filterwarnings("ignore", ".*tasks.*", module="joblib")  # it tells of unused results after Ctrl-C


def parallel_map(function: Callable[[T], R], items: Iterable[T], description: str, *, threads: bool = True) -> list[R]:
    """``function`` of each item, in order, with progress. Both must be picklable, to run on a cluster.

    Threads suit work that releases the interpreter lock (BLAS, numba, scikit-learn's trees and libsvm). Pass
    ``threads=False`` for Python-bound work that is worth the second that worker processes take to start.
    """
    from joblib import Parallel, delayed, parallel_config

    pieces = list(items)
    with parallel_config(backend=_backend.get() or ("threading" if threads else "loky")):
        run = Parallel(n_jobs=-1, return_as="generator")
    with one_blas_thread():
        results = run(delayed(_quietly)(function, piece, current_spelling()) for piece in pieces)
        return list(track(results, description, len(pieces)))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the first thread to come sets it and the last to leave lifts it."""
    from threadpoolctl import threadpool_limits

    global _blas_users
    with _blas_lock:
        _blas_limits.enter_context(threadpool_limits(1))  # again for each, as another BLAS may have been loaded since
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limits.close()


def _quietly(function: Callable[[T], R], item: T, spelling: Spelling) -> R:
    """A piece neither reports progress nor spreads further: every core is already in use."""
    from joblib import parallel_config

    with listening(None), spelled(spelling), parallel_config(backend="sequential"):
        return function(item)


def for_blocks(function: Callable[[slice], None], rows: int, size: int) -> None:
    """Call ``function`` on each block of rows, on all cores. For predicting, where joblib's import would cost more."""
    blocks = [slice(start, start + size) for start in range(0, rows, size)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        list((pool.map if len(blocks) > 2 else map)(function, blocks))


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Run every ``parallel_map`` inside the block on the Dask scheduler at ``address``; None keeps it local."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'A scheduler needs an extra: python run.py install cluster, or pip install ".[cluster]".'
        ) from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    token = _backend.set("dask")
    try:
        with client:
            yield
    finally:
        _backend.reset(token)
