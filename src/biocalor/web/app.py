"""The application: the API under /api, and the pages that call it."""

import json
import mimetypes
import re
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from biocalor import __version__, fuel, hhv, torrefaction
from biocalor.errors import InputError
from biocalor.jobs.examples import example_files
from biocalor.tables.files import File
from biocalor.web.guard import STATIC, Access, Guard
from biocalor.web.problems import Problem, handle_problems
from biocalor.web.routes import inputs, jobs, models, results
from biocalor.web.workspace import Workspace

PLOTLY = Path(str(files("plotly") / "package_data"))
THREADS = 8
"""Requests worked on at once. More would only share the cores, and add to the peak of memory."""


def create_app(folder: Path, access: Access | None = None) -> FastAPI:
    """The app, with the user's models in ``folder``. By default it answers only this computer."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot hold the models: {error.strerror}. Name another with --models.") from error
    workspace = Workspace(folder)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = THREADS
        (warming := threading.Thread(target=_warm_up)).start()
        yield
        workspace.jobs.close()
        warming.join()

    app = FastAPI(
        title="biocalor",
        version=__version__,
        summary="Heating value, torrefaction and NIR calibration of biomass fuels.",
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.workspace = workspace
    refusals: dict[int | str, Any] = {code: {"model": Problem, "description": "Refused"} for code in (422, "4XX")}
    for part in (jobs, inputs, results, models):
        app.include_router(part.router, prefix="/api", responses=refusals)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/plotly-styles.js", include_in_schema=False)
    def styles() -> Response:
        return Response(f"export default {json.dumps(_inline_styles())};", media_type="text/javascript")

    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)  # the Windows registry often has these wrong, and browsers then refuse them
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/plotly", StaticFiles(directory=PLOTLY))
    handle_problems(app)
    app.add_middleware(Guard, access=access or Access())
    return app


@cache
def _inline_styles() -> list[str]:
    """Ids of the styles for maps that plotly.js would add inline, against our policy, unless such an element exists."""
    return re.findall(r'getElementById\("([0-9a-f]{64})"\)', (PLOTLY / "plotly.min.js").read_text("utf-8"))


def _warm_up() -> None:
    """Import the usual jobs and open their models while the browser starts."""
    feeds = File("feeds.csv", example_files()["feeds.csv"])
    fuel.grade.run(feeds, origin="wood")
    hhv.predict.run(feeds)
    torrefaction.predict.run(feeds)
