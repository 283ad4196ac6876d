"""One route for each job, named as its command."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from biocalor.catalogue import AREAS, find_job, verbs
from biocalor.jobs import definition
from biocalor.jobs.result import Result
from biocalor.jobs.signature import described
from biocalor.tables.files import File
from biocalor.web import views
from biocalor.web.jobs import Job
from biocalor.web.schema import FromPage, body_model, spelling
from biocalor.web.worker import Work
from biocalor.web.workspace import Held

Limit = Annotated[int | None, Query(ge=0, le=10**9, description="Send only the first rows. By default, all.")]
Keep = Annotated[bool, Query(description="Hold the result for later downloads.")]
Sections = Annotated[bool, Query(description="Add the report's text and figures.")]

router = APIRouter()


def _add_route(job: definition.Job[...]) -> None:
    summary, options = described(job.function)
    body_type: Any = body_model(job.command, options, saves=isinstance(job, definition.Training))

    def answer(
        body: body_type, held: Held, page: FromPage, limit: Limit = None, keep: Keep = True, sections: Sections = False
    ) -> Response:
        result = Work(job, held.arguments(options, body), spelling(options, page))()
        return views.answer(result, held.keep(result) if keep else None, limit, page=page, with_sections=sections)

    def start(body: body_type, held: Held, page: FromPage) -> Job:
        if (model := getattr(body, "save_as", None)) is not None:
            held.library.check_free(model, "save_as")

        def finish(result: Result) -> tuple[str, str | None]:
            return held.keep(result), held.library.add(model, result.model) if model else None

        arguments = held.arguments(options, body)
        files = [
            one.name
            for value in arguments.values()
            for one in (value if isinstance(value, list) else [value])
            if isinstance(one, File)
        ]
        return held.jobs.submit(Work(job, arguments, spelling(options, page)), model or ", ".join(files[:2]), finish)

    area, verb = job.command.split()
    router.add_api_route(
        f"/{area}/{verb}",
        start if job.slow else answer,
        methods=["POST"],
        tags=[area],
        summary=job.command,
        description=summary,
        operation_id=f"{area}_{verb}",
        response_model=Job if job.slow else views.Answer,
        status_code=202 if job.slow else 200,
    )


for _job in (find_job(area, verb) for area in AREAS for verb in verbs(area)):
    if not any(option.hint.takes == "path" for option in _job.options):
        _add_route(_job)


@router.get("/jobs", tags=["jobs"])
async def listed(held: Held) -> list[Job]:
    """The long jobs since the server started, oldest first."""
    return held.jobs.listed()


@router.get("/jobs/{id}", tags=["jobs"])
async def job(id: str, held: Held) -> Job:
    """How far a long job has got."""
    return held.jobs.get(id)


@router.delete("/jobs/{id}", tags=["jobs"])
def cancel(id: str, held: Held) -> Job:
    """Stop a job. It saves nothing."""
    return held.jobs.cancel(id)
