"""Every refusal as one shape of JSON, in plain words."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from biocalor.errors import InputError
from biocalor.reports.headings import in_words
from biocalor.web.schema import from_page

OUT_OF_MEMORY = "There is not enough memory for this input. Split it into several files."
UNEXPECTED = "biocalor met an error of its own. The window that runs the server has the details."


class Problem(BaseModel):
    message: str = Field(description="Where, what, and what to do.")
    field: str | None = Field(default=None, description="The request's field at fault, where one is.")


class Refusal(HTTPException):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(status, message)
        self.field = field


def problem(status: int, message: str, field: str | None = None) -> Response:
    headers = {"www-authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps({"message": message, "field": field}), status, headers, "application/json")


def explain(error: Exception, page: bool = False) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, getattr(error, "field", None))
    if isinstance(error, RequestValidationError):
        deepest = max(error.errors(), key=lambda entry: len(entry["loc"]))  # of a union, the member that got furthest
        field = next((part[:80] for part in deepest["loc"][1:2] if isinstance(part, str)), None)
        if field is None:
            return problem(422, "The body must be one JSON object, sent with Content-Type: application/json.")
        inner = [str(part)[:80] for part in deepest["loc"][2:] if "[" not in str(part)]
        if page:  # the message stands beside its field, and the page has checked the rest
            member = [field, *inner[:1]] if field == "network" or field.endswith("_reading") else [field]
            return problem(
                422,
                "This is needed." if deepest["type"] == "missing" else "This cannot be used as it is typed.",
                ".".join(member),
            )
        return problem(422, f"{'.'.join([field, *inner])}: {deepest['msg']}.", field)
    if isinstance(error, InputError):
        return problem(422, in_words(str(error)) if page else str(error))
    return problem(413, OUT_OF_MEMORY) if isinstance(error, MemoryError) else problem(500, UNEXPECTED)


def handle_problems(app: FastAPI) -> None:
    async def handler(request: Request, error: Exception) -> Response:
        return explain(error, await from_page(request))

    for kind in (HTTPException, RequestValidationError, InputError, MemoryError, Exception):
        app.add_exception_handler(kind, handler)
