"""A job's signature as the body of a request, and the body's fields in the job's messages."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, get_origin

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, create_model

from biocalor.fuel.quantities import BASES
from biocalor.jobs.signature import REQUIRED, Option, flattened
from biocalor.options import Spelling, nested
from biocalor.reports.headings import heading, in_words

Row = dict[str, str | int | float | bool | None]
MAX_ENTRIES = 1000
"""In a list or mapping that is no table."""
_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
_SENT_AS = {
    "table": "Rows of named values, with headers as in a file; or one or more ids from /api/files.",
    "spectra": "Spectra, or ids of tables and instrument files from /api/files.",
    "hhv model": "default, network, a correlation's key, or the name of a stored model.",
    "torrefaction model": "default, forest, or the name of a stored model.",
    "nir model": "The name of a stored NIR model.",
}


class Spectrum(BaseModel):
    model_config = _STRICT
    name: str = "spectrum"
    wavelengths: list[float] = Field(min_length=2)
    values: list[float | None]


def body_model(command: str, options: Sequence[Option], *, saves: bool = False) -> type[BaseModel]:
    """Fields are named as the job's arguments, and one that is left out or null takes the job's default."""
    fields: dict[str, Any] = {option.name: _field(command, option) for option in options}
    if saves:
        fields["save_as"] = (
            str,
            Field(title="Save as", description="The name to store the model under. It must be free."),
        )
    return create_model(command.replace("_", " ").title().replace(" ", ""), __config__=_STRICT, **fields)


def _field(command: str, option: Option) -> tuple[Any, Any]:
    hint, kind = option.hint, option.hint.over_http or option.kind
    if option.members:
        kind = body_model(f"{command} {option.name}", option.members)
    elif hint.takes == "table":
        kind = list[Row] | str | list[str]
    elif hint.takes == "spectra":
        kind = Annotated[list[Spectrum | str], Field(min_length=1)]
    elif hint.many or get_origin(kind) in (list, dict):
        kind = Annotated[
            list[str] if hint.many else kind, Field(min_length=int(option.default is REQUIRED), max_length=MAX_ENTRIES)
        ]
    extra = {"x-help": _page_help(hint.help), "x-takes": hint.takes, "x-group": hint.group}
    about: dict[str, Any] = {
        "title": label(option),
        "description": _SENT_AS.get(hint.takes or "", hint.help),
        "json_schema_extra": {key: value for key, value in extra.items() if value},
    }
    if option.default is REQUIRED:
        return kind, Field(**about)
    return kind | None, Field(None if option.default == () else option.default, **about)


def label(option: Option) -> str:
    """An option's name on a page. The least and the most of each quantity share one field."""
    return "Limits" if option.name in ("minimum", "maximum") else option.hint.label or heading(option.name)


def _page_help(text: str) -> str:
    """Without the sentences that show how an option is typed."""
    return in_words(" ".join(one for one in re.split(r"(?<=\.) ", text) if "=" not in one and "`" not in one))


class Fields(Spelling):
    """Options as a program sends them."""

    def name(self, name: str) -> str:
        return f'"{name}"'

    def setting(self, values: Mapping[str, object]) -> str:
        return "send " + json.dumps(nested(values), ensure_ascii=False, default=lambda _: "...")[1:-1]


class Labels(Spelling):
    """Options as the pages show them."""

    shows_columns = False

    def worded(self, message: str) -> str:
        return in_words(message)

    def name(self, name: str) -> str:
        return f"“{self.words.get(name, name)}”"

    def setting(self, values: Mapping[str, object]) -> str:
        return " and ".join(self._action(self.name(name), value) for name, value in values.items())

    @staticmethod
    def _action(label: str, value: object) -> str:
        if isinstance(value, bool):
            return f"{'tick' if value else 'untick'} {label}"
        if isinstance(value, Mapping):
            return f"say so under {label}"
        return f"set {label}" if value is ... else f"set {label} to {BASES.get(str(value), value)}"


async def from_page(request: Request) -> bool:
    return "biocalor-refused" in request.headers


FromPage = Annotated[bool, Depends(from_page)]


def spelling(options: Sequence[Option], page: bool) -> Spelling:
    return Labels({path: label(option) for path, option in flattened(options).items()}) if page else Fields()
