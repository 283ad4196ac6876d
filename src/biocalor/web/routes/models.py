"""The stored models: list, show, download, upload and delete."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Response, UploadFile

from biocalor.learning.model_file import SUFFIX, read_model
from biocalor.web.library import StoredModel
from biocalor.web.routes.inputs import uploaded
from biocalor.web.routes.results import attachment
from biocalor.web.workspace import Held

router = APIRouter(tags=["models"])


@router.get("/models")
def models(held: Held) -> list[StoredModel]:
    return held.library.listed()


@router.post("/models", status_code=201)
def add(file: UploadFile, held: Held, name: Annotated[str | None, Form()] = None) -> StoredModel:
    """Check a model file and store it, by default under the file's name."""
    given = uploaded(file)
    model, name = read_model(given), name or given.name.removesuffix(SUFFIX)
    held.library.check_free(name, "name")
    return held.library.entry(held.library.add(name, model))


@router.get("/models/{name}")
def show(name: str, held: Held) -> dict[str, Any]:
    """What `biocalor model show` lists."""
    return held.library.file(name).summary


@router.get("/models/{name}/file", response_class=Response)
def download(name: str, held: Held) -> Response:
    path = held.library.path(name)
    return attachment(path.read_bytes(), path.name)


@router.delete("/models/{name}", status_code=204)
def delete(name: str, held: Held) -> None:
    held.library.delete(name)
