"""Long loops report here; the command line and the web app each listen in their own way."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]
"""Called with a description, the steps done and the steps in all. It may raise, which stops the work."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of all work inside the block to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield ``items``, reporting each one that is finished."""
    listener = _listener.get() or (lambda *_: None)
    listener(description, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        listener(description, done, total)
