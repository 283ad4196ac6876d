"""A job's options, as its signature and docstring give them. Every interface is built from these."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from biocalor.options import Hint

REQUIRED: Any = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    name: str
    kind: Any
    """The plain type that a command line or a request gives: a scalar, a Literal, a list or a dict."""
    default: Any
    hint: Hint
    positional: bool = False
    members: tuple["Option", ...] = ()
    """The options of a group, which Python and HTTP take as one mapping."""

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


def options_of(function: Callable[..., Any]) -> list[Option]:
    """A function's parameters. Those of ``**shared: Unpack[SomeTypedDict]`` count as its own."""
    annotations, options = get_type_hints(function, include_extras=True), []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            options += _members(*get_args(annotations[name]))
        else:
            option = _option(name, annotations[name], parameter.default)
            named = parameter.kind is parameter.KEYWORD_ONLY or option.hint.flags
            options.append(replace(option, positional=not named))
    return options


def described(function: Callable[..., Any]) -> tuple[str, list[Option]]:
    """What a function's docstring says of it, and its options with their help. Running a job needs neither."""
    from docstring_parser import DocstringStyle, parse

    parsed = parse(function.__doc__, DocstringStyle.NUMPYDOC)
    texts = {entry.arg_name: " ".join((entry.description or "").split()) for entry in parsed.params}
    options = [
        replace(option, hint=replace(option.hint, help=texts.get(option.name, option.hint.help)))
        for option in options_of(function)
    ]
    return (parsed.description or "").strip(), options


def flattened(options: Sequence[Option]) -> dict[str, Option]:
    """Options by name, with each group replaced by its members as ``group.name``."""
    flat: dict[str, Option] = {}
    for option in options:
        flat |= {f"{option.name}.{member.name}": member for member in option.members} or {option.name: option}
    return flat


def _members(typed_dict: Any) -> list[Option]:
    options = [_option(name, kind, None) for name, kind in get_type_hints(typed_dict, include_extras=True).items()]
    return [replace(option, default=False) if option.kind is bool else option for option in options]


def _option(name: str, annotation: Any, default: Any) -> Option:
    alternatives, hints = _unwrapped(annotation)
    given = {part.name: value for hint in hints for part in fields(Hint) if (value := getattr(hint, part.name))}
    hint = Hint(**given)
    if hint.takes:
        return Option(name, str, default, hint)
    if is_typeddict(alternatives[0]):
        return Option(name, dict, default, hint, members=tuple(_members(alternatives[0])))
    return Option(name, _plain(alternatives), default, hint)


def _unwrapped(annotation: Any) -> tuple[list[Any], list[Hint]]:
    """The types that an annotation allows, None aside, and its hints."""
    if get_origin(annotation) is Annotated:
        inner, *extras = get_args(annotation)
        alternatives, hints = _unwrapped(inner)
        return alternatives, [*hints, *(extra for extra in extras if isinstance(extra, Hint))]
    if get_origin(annotation) in (Union, UnionType):
        parts = [_unwrapped(part) for part in get_args(annotation) if part is not NoneType]
        return [kind for kinds, _ in parts for kind in kinds], [hint for _, hints in parts for hint in hints]
    return [annotation], []


def _plain(alternatives: list[Any]) -> Any:
    """Python may take one value or several, or a pair for a text; the other interfaces take the list, or the first."""
    for kind in alternatives:
        if get_origin(kind) in (Sequence, list):
            return list[get_args(kind)[0]]  # type: ignore[misc]
        if get_origin(kind) in (Mapping, dict):
            return dict[str, get_args(kind)[1]]  # type: ignore[misc]
    return alternatives[0]
