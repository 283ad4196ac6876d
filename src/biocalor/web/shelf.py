"""Uploads and results, held in memory under ids that cannot be guessed."""

import secrets
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

from biocalor.web.problems import Refusal

T = TypeVar("T")


class Shelf(Generic[T]):
    """Past ``room`` bytes, the things used longest ago are dropped. The newest always stays."""

    def __init__(self, room: int, gone: str) -> None:
        self._room, self._gone = room, gone
        self._things: OrderedDict[str, tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, thing: T, size: int) -> str:
        key = secrets.token_hex(12)
        with self._lock:
            self._things[key] = thing, size
            self._room -= size
            while self._room < 0 and len(self._things) > 1:
                self._room += self._things.popitem(last=False)[1][1]
        return key

    def get(self, key: str, field: str | None = None) -> T:
        with self._lock:
            if key not in self._things:
                raise Refusal(410, self._gone, field)
            self._things.move_to_end(key)
            return self._things[key][0]
