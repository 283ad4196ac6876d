"""One route for each workflow, named as its command."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from biocalor.web import requests, views
from biocalor.web.jobs import Job
from biocalor.web.worker import workflow
from biocalor.web.workspace import Held
from biocalor.workflow import Result

QUICK: dict[str, type[requests.Body]] = {
    "hhv.predict": requests.HhvPredict,
    "hhv.correlations": requests.HhvCorrelations,
    "hhv.explain": requests.HhvExplain,
    "hhv.maximize": requests.HhvMaximize,
    "fuel.convert": requests.FuelConvert,
    "fuel.grade": requests.FuelGrade,
    "fuel.blend": requests.FuelBlend,
    "torrefaction.predict": requests.TorrefactionPredict,
    "torrefaction.design": requests.TorrefactionDesign,
    "nir.predict": requests.NirPredict,
    "nir.predict_fuel": requests.NirFuel,
    "nir.validate": requests.NirValidate,
    "nir.convert": requests.NirConvert,
    "nir.equation": requests.NirEquation,
}
LONG: dict[str, type[requests.Body]] = {
    "hhv.train": requests.HhvTrain,
    "hhv.study": requests.HhvStudy,
    "torrefaction.train": requests.TorrefactionTrain,
    "torrefaction.study": requests.TorrefactionStudy,
    "nir.explore": requests.NirExplore,
    "nir.train": requests.NirTrain,
    "nir.study": requests.NirStudy,
    "nir.transfer": requests.NirTransfer,
}
Limit = Annotated[int | None, Query(ge=0, le=10**9, description="Send only the first rows. By default, all.")]
Keep = Annotated[bool, Query(description="Hold the result for later downloads.")]
Sections = Annotated[bool, Query(description="Add the report's text and figures.")]

router = APIRouter()


def _add(name: str, kind: type[requests.Body], handler: Any, **details: Any) -> None:
    handler.__annotations__["body"] = kind
    path = name.replace("predict_fuel", "fuel").replace(".", "/")
    words = {"summary": path.replace("/", " "), "description": kind.__doc__, "operation_id": path.replace("/", "_")}
    router.add_api_route(f"/{path}", handler, methods=["POST"], tags=[name.partition(".")[0]], **words, **details)  # type: ignore[arg-type]


def _add_quick(name: str, kind: type[requests.Body]) -> None:
    def answer(
        body: requests.Body, held: Held, limit: Limit = None, keep: Keep = True, sections: Sections = False
    ) -> Response:
        result = workflow(name)(**held.arguments(name, body))
        return views.answer(result, held.keep(result) if keep else None, limit, with_sections=sections)

    _add(name, kind, answer, response_model=views.Answer)


def _add_long(name: str, kind: type[requests.Body]) -> None:
    def start(body: requests.Body, held: Held) -> Job:
        if (model := getattr(body, "save_as", None)) is not None:
            held.library.check_free(model, "save_as")

        def finish(result: Result) -> tuple[str, str | None]:
            return held.keep(result), held.library.add(model, result.model) if model and result.model else None

        return held.jobs.submit(name, held.arguments(name, body), finish)

    _add(name, kind, start, status_code=202)


for _name, _kind in QUICK.items():
    _add_quick(_name, _kind)
for _name, _kind in LONG.items():
    _add_long(_name, _kind)


@router.get("/jobs/{id}", tags=["jobs"])
async def job(id: str, held: Held) -> Job:
    """How far a long job has got."""
    return held.jobs.get(id)


@router.delete("/jobs/{id}", tags=["jobs"])
def cancel(id: str, held: Held) -> Job:
    """Stop a job. It saves nothing."""
    return held.jobs.cancel(id)
