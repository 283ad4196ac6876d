"""Options as data: what a signature says of one beyond its type, and how a message names one.

A message never holds a flag. It calls ``option`` or ``setting``, and the interface that runs the job spells the result:
``--max-age``, ``max_age=`` or a field's label. So call them when the message is made, never while a module loads.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Takes = Literal["table", "spectra", "hhv model", "torrefaction model", "nir model", "path", "python"]


@dataclass(frozen=True)
class Hint:
    """Goes into ``Annotated``. Of several on one option, the later ones add to the first."""

    help: str = ""
    """For an option that jobs share. A job's own are described in its docstring."""
    label: str = ""
    """The field's name on a page, where the option's own name will not do."""
    flags: tuple[str, ...] = ()
    """The command line's names, where they are not the option's own. On a group of options, the start of theirs."""
    group: str = ""
    """The heading that it stands under in help and forms."""
    takes: Takes | None = None
    """What each interface must supply in its own way. A job that takes a ``path`` is not served over HTTP, and an
    option that takes a ``python`` object is in no other interface."""
    many: bool = False
    """Whether it takes a list of those."""
    files: Callable[[list[Path]], Iterable[Path]] | None = None
    """The files that are read for the given files and folders."""
    over_http: Any = None
    """A narrower type, for what a server cannot take from anyone."""


@dataclass(frozen=True)
class Spelling:
    """How options are written in Python. Each other interface has a subclass."""

    words: Mapping[str, str] = field(default_factory=dict)
    """The interface's own word for each option of the job. One within a group is ``group.name``."""

    shows_columns = True
    """Whether its users see our column names, as those of a page do not."""

    def name(self, name: str) -> str:
        return f"{name}="

    def worded(self, message: str) -> str:
        return message

    def setting(self, values: Mapping[str, object]) -> str:
        return "pass " + ", ".join(f"{name}={_literal(value)}" for name, value in nested(values).items())


def nested(values: Mapping[str, object]) -> dict[str, Any]:
    """Options with those of a group gathered under its name."""
    gathered: dict[str, Any] = {}
    for path, value in values.items():
        group, _, name = path.rpartition(".")
        (gathered.setdefault(group, {}) if group else gathered)[name] = value
    return gathered


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(entry)}" for key, entry in value.items()) + "}"
    return "..." if value is ... else json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


_PYTHON = Spelling()
_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_PYTHON)
_group: ContextVar[tuple[str, Iterable[str]]] = ContextVar("group", default=("", ()))


def current_spelling() -> Spelling:
    return _spelling.get()


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    """Messages made inside the block name their options in this way."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


@contextmanager
def within(group: str, names: Iterable[str]) -> Iterator[None]:
    """Inside the block, these ``names`` are the options of a group, such as those that read a job's second table."""
    token = _group.set((group, names))
    try:
        yield
    finally:
        _group.reset(token)


def _path(name: str) -> str:
    group, names = _group.get()
    return f"{group}.{name}" if name in names else name


def option(name: str) -> str:
    """An option as a noun.

    >>> f"{option('sheet')} picks one."
    'sheet= picks one.'
    """
    return current_spelling().name(_path(name))


def setting(**values: object) -> str:
    """The advice to set options, verb and all. ``...`` stands for a value of the user's choice.

    >>> f"If the row is moist, {setting(basis='ar', water_in_elements=True)}."
    'If the row is moist, pass basis="ar", water_in_elements=True.'
    """
    return current_spelling().setting({_path(name): value for name, value in values.items()})
