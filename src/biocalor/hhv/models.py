"""Finding a heating value model by name or file."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np

from biocalor.errors import InputError
from biocalor.hhv.default.adaptation import AdaptedModel
from biocalor.hhv.default.model import DefaultModel
from biocalor.hhv.default.released import UntypedModel
from biocalor.hhv.estimate import Model
from biocalor.hhv.regression import LinearModel, NetworkModel
from biocalor.learning.model_file import BUNDLED_FILES, ModelFile, ModelSource, load_model, read_model
from biocalor.options import Hint

ModelChoice = Annotated[
    ModelSource | None,
    Hint(takes="hhv model", help="The heating value model: a file, network (paper 1's), or a correlation's key."),
]

BUNDLED_NAMES = ("default", "network")
_KINDS: dict[str, Callable[[ModelFile], Model]] = {
    "hhv-typed": DefaultModel.from_file,
    "hhv-own": AdaptedModel.from_file,
    "hhv-default": UntypedModel.from_file,
    "hhv-adapted": UntypedModel.from_file,
    "hhv-network": NetworkModel.from_file,
    "hhv-linear": LinearModel.from_file,
}


@cache
def bundled_file(name: str) -> ModelFile:
    return read_model(BUNDLED_FILES[name])


@cache
def default_model() -> DefaultModel:
    return DefaultModel.from_file(bundled_file("default"))


def model_source(choice: ModelChoice) -> ModelSource:
    """A bundled model's file for its name; any other choice as it is."""
    return bundled_file(choice or "default") if choice is None or choice in BUNDLED_NAMES else choice


def load(choice: ModelChoice) -> Model:
    if choice is None or choice == "default":
        return default_model()
    if isinstance(choice, str) and choice not in BUNDLED_NAMES and not Path(choice).is_file():
        return _correlation(choice)
    return load_model(model_source(choice), dict.fromkeys(_KINDS, _build))


def _build(file: ModelFile) -> Model:
    """The model, tried on one row so that parts that do not fit show now."""
    if not all(np.isfinite(array).all() for array in file.arrays.values()):
        raise ValueError("a parameter is not a number")
    model = _KINDS[file.kind](file)
    model.estimate({name: np.ones(1) for name in model.inputs})
    return model


def _correlation(name: str) -> Model:
    from biocalor.hhv.catalogue import CorrelationModel, catalogue

    if (key := name.lower()) not in catalogue():
        raise InputError(
            f'There is no model "{name}". Give a model file, network, or a key that "hhv correlations" lists.'
        )
    margin, ratio = bundled_file("default").manifest["parameters"]["correlation_margins"][key]
    return CorrelationModel(catalogue()[key], margin, ratio, default_model().ranges)
