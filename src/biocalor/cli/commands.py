"""A job's signature as a command, and the command's flags in the job's messages."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from cyclopts import Group, Parameter

from biocalor.cli.delivery import Output, deliver, deliver_model
from biocalor.errors import InputError
from biocalor.jobs.definition import Job, Training
from biocalor.jobs.signature import REQUIRED, Option, described
from biocalor.options import Hint, Spelling, nested, spelled
from biocalor.tables.cells import parse_number

_REPORT = Option("report", Path, None, Hint("Also write one self-contained HTML page of figures.", group="Output"))
_VERBOSE = Option("verbose", bool, False, Hint("Tell how the input was read, and list every note.", group="Output"))
_SCHEDULER = Option("scheduler", str, None, Hint("Address of a Dask scheduler to run on (the cluster extra)."))
_TO = partial(Hint, flags=("--output", "-o"), group="Output")
_MODEL_FILE = Option("output", str, REQUIRED, _TO("The model file that a training job writes."))
_TABLE_FILE = Option(
    "output",
    str,
    None,
    _TO("Write the table to a .csv, .xlsx, .json or .parquet file; - sends CSV to standard output."),
)
DELIVERY = (_TABLE_FILE, _MODEL_FILE, _REPORT, _VERBOSE, _SCHEDULER)
"""The options that only the command line has."""
_GROUPS: dict[str, Group] = {}


class Flags(Spelling):
    def name(self, name: str) -> str:
        return self.words.get(name) or _flag(name)

    def setting(self, values: Mapping[str, object]) -> str:
        return "pass " + " ".join(word for name, value in values.items() for word in self._words(name, value))

    def _words(self, name: str, value: object) -> Iterator[str]:
        if isinstance(value, Mapping):
            value = [f"{key}={'...' if entry is ... else entry}" for key, entry in value.items()]
        for entry in value if isinstance(value, list | tuple) else [value]:
            yield self.name(name)
            if not isinstance(entry, bool) and entry is not ...:
                yield text if (text := str(entry)).replace("=", "").replace("-", "").isalnum() else f'"{text}"'


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def flags_of(option: Option) -> tuple[str, ...]:
    return option.hint.flags or (_flag(f"no_{option.name}" if option.default is True else option.name),)


def command_options(options: Sequence[Option]) -> dict[str, Option]:
    """The options that a command has, with each group's members as flags of their own."""
    flat = {}
    for option in options:
        for member in option.members:
            flags = tuple(f"{start}-{flag[2:]}" for start in option.hint.flags for flag in flags_of(member))
            hint = replace(member.hint, flags=flags or member.hint.flags, group=option.hint.group or member.hint.group)
            flat[f"{option.name}.{member.name}"] = replace(member, hint=hint)
        if not option.members and option.hint.takes != "python":
            flat[option.name] = option
    return flat


def command(job: Job[...], *, with_help: bool) -> Callable[..., int]:
    """A function for cyclopts, with the job's options and those that say where its answer goes."""
    summary, options = described(job.function) if with_help else ("", job.options)
    own = command_options(options)
    trains = isinstance(job, Training)
    shared = [_MODEL_FILE if trains else _TABLE_FILE, _REPORT, _VERBOSE]
    every = {option.name: option for option in ([*shared, _SCHEDULER] if job.slow else shared)} | own
    parameters = {parameter.name: parameter for path, one in every.items() for parameter in _parameters(path, one)}
    words = {path: one.name.upper() if one.positional else flags_of(one)[0] for path, one in every.items()}

    def run(*args: Any, **kwargs: Any) -> int:
        given = run.__signature__.bind(*args, **kwargs).arguments  # type: ignore[attr-defined]
        with spelled(Flags(words)):
            arguments = nested({path: value for path in own if (value := _value(path, own[path], given)) is not None})
            to = Output(**{name: given[name] for name in Output.__annotations__ if name in given})
            if any(option.name == "on_rows" for option in options):
                from biocalor.cli.watching import deliver_as_it_comes

                return deliver_as_it_comes(job, arguments, to)
            return (deliver_model if trains else deliver)(job, arguments, to)

    run.__doc__ = summary
    run.__signature__ = inspect.Signature(sorted(parameters.values(), key=lambda one: one.kind))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def _is_range(option: Option) -> bool:
    """A mapping to least and most values, which takes a flag for each end."""
    return get_origin(option.kind) is dict and get_origin(get_args(option.kind)[1]) is tuple


def _parameters(path: str, option: Option) -> Iterator[inspect.Parameter]:
    hint, kind, default = option.hint, option.kind, option.default
    listed = hint.many or get_origin(kind) in (dict, list)
    if hint.takes:
        kind = list[str] if hint.many else str
    elif kind == list[int]:
        kind, listed = str, False
    elif listed:
        kind = list[str]
    default = REQUIRED if default is REQUIRED else False if kind is bool else None if listed else default
    heading = hint.group or ("Input" if option.positional else "Options")
    group = Group(heading, sort_key={"Input": 0, "Options": 1, "Output": 3}.get(heading, 2))
    settings: dict[str, Any] = {"help": hint.help, "group": _GROUPS.setdefault(heading, group)}
    if listed and not option.positional:
        settings |= {"help": f"{hint.help} May be repeated.".strip(), "consume_multiple": hint.takes == "spectra"}
    if kind is float:
        settings["converter"] = lambda _, tokens: _number(tokens[0].value)
    if "-o" in hint.flags:
        settings["allow_leading_hyphen"] = True
    place = inspect.Parameter.POSITIONAL_ONLY if option.positional else inspect.Parameter.KEYWORD_ONLY
    for end, flags in enumerate([(flag,) for flag in hint.flags] if _is_range(option) else [flags_of(option)]):
        spec = Parameter(name=None if option.positional else flags, **settings)
        annotation: Any = Annotated[kind | None if default is None else kind, spec]
        yield inspect.Parameter(_variable(path, end), place, default=default, annotation=annotation)


def _variable(path: str, end: int = 0) -> str:
    return path.replace(".", "__") + ("__most" if end else "")


def _number(text: str) -> float:
    try:
        return parse_number(text)
    except InputError as error:
        raise ValueError(str(error)) from error


def _value(path: str, option: Option, given: Mapping[str, Any]) -> Any:
    """What the job takes for what was typed; None if nothing was."""
    flag = flags_of(option)[0]
    if _is_range(option):
        least, most = (_pairs(given.get(_variable(path, end)), one, float) for end, one in enumerate(option.hint.flags))
        return {name: (least.get(name), most.get(name)) for name in least | most} or None
    if (value := given.get(_variable(path))) is None:
        return None
    if get_origin(option.kind) is dict:
        return _pairs(value, flag, get_args(option.kind)[1])
    if option.kind == list[int]:
        with suppress(ValueError):
            return tuple(int(part) for part in value.replace("-", ",").split(","))
        raise InputError(f'{flag} is "{value}"; it needs whole numbers, as in 6,6.')
    if option.hint.takes == "table" and len(value) == 1:
        return value[0]
    return not value if option.default is True else value


def _pairs(entries: list[str] | None, flag: str, kind: Any) -> dict[str, Any]:
    pairs = {}
    for entry in entries or []:
        name, sign, text = (part.strip() for part in entry.partition("="))
        if not sign:
            raise InputError(f'"{entry}" needs the form {flag} NAME=VALUE.')
        try:
            pairs[name] = parse_number(text) if kind is float else text
        except InputError as error:
            raise InputError(f"{flag} {name}: {error}") from error
    return pairs
