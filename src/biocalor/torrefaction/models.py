"""Opening the bundled models and users' own."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated

from biocalor.errors import InputError
from biocalor.learning.model_file import BUNDLED_FILES, ModelFile, ModelSource, load_model, read_model
from biocalor.options import Hint, option
from biocalor.torrefaction.default.model import ChangeModel
from biocalor.torrefaction.first.model import FirstModel
from biocalor.torrefaction.forest.model import FOREST_KIND, ForestModel
from biocalor.torrefaction.mixed_model import SeverityModel

Model = SeverityModel | ForestModel
TorrefactionModel = Annotated[ModelSource | None, Hint(takes="torrefaction model")]

LAB_RUNS = "The model rests on lab runs of powders; chips or pellets in a plant may react quite differently."
FILES = {"default": BUNDLED_FILES["torrefaction"], "forest": BUNDLED_FILES["forest"]}
_BUILDERS: dict[str, Callable[[ModelFile], Model]] = {
    ChangeModel.KIND: ChangeModel.from_file,
    FirstModel.KIND: FirstModel.from_file,
    FOREST_KIND: ForestModel.from_file,
}


def open_model(source: ModelSource | None = None) -> tuple[Model, ModelFile]:
    """The default model, paper 2's ``"forest"``, or the model in a file; and the file that it came from."""
    if source is None or (isinstance(source, str) and source in FILES):
        return _bundled(source or "default")
    file = read_model(source)
    return load_model(file, _BUILDERS), file


@cache
def _bundled(key: str) -> tuple[Model, ModelFile]:
    return open_model(replace(read_model(FILES[key]), name=f"torrefaction {key} (bundled)"))


def severity_model(source: ModelSource | None = None, purpose: str = "This job") -> SeverityModel:
    """As ``open_model``, for work that a forest cannot do."""
    model, file = open_model(source)
    if not isinstance(model, SeverityModel):
        raise InputError(f"{purpose} needs a severity model, and {file.name} is a forest. Leave out {option('model')}.")
    return model
