"""A calibration to and from the model file. Equal arrays and equal steps are stored once."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biocalor.arrays import Array
from biocalor.learning.model_file import ModelFile
from biocalor.nir.calibration.domain import Domain
from biocalor.nir.calibration.statistics import Margins
from biocalor.nir.calibration.target import HeldOut, Target, TrainingSet
from biocalor.nir.pretreatment.grids import span
from biocalor.nir.pretreatment.steps import Step
from biocalor.nir.regression.predictor import Predictor
from biocalor.nir.scales import SCALES, Intake

KINDS = ("nir", "nir-2")
"""The second may square a member, or widen its intervals where members disagree, which version 0.1 would misread."""
MAX_CHAIN = 100
_HELD_OUT = ("rows", "reference", "predicted", "t2", "q")


@dataclass(frozen=True, eq=False)
class Parts:
    """What a calibration consists of."""

    intake: Intake
    """The spectra that it takes. After a transfer, these are the second instrument's."""
    targets: tuple[Target, ...]
    provenance: dict[str, Any] = field(default_factory=dict)
    transfer: tuple[Step, ...] = ()
    """Maps from the intake's grid to the spectra that the targets were fitted to, applied before all else."""
    seen: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64), repr=False)
    """Fingerprints of the training spectra."""
    spread: Array = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    """For a transfer: the mean training spectrum, then the principal axes times their standard deviations."""
    training: TrainingSet | None = None
    """None in a file of version 0.1, and after a transfer to another instrument."""


class _Packer:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self.steps: dict[str, int] = {}
        self._names: dict[tuple[object, ...], str] = {}

    def array(self, values: NDArray[Any]) -> str:
        name = self._names.setdefault((values.dtype.str, values.shape, values.tobytes()), f"a{len(self._names)}")
        self.arrays[name] = np.ascontiguousarray(values)
        return name

    def fields(self, part: object, *names: str) -> dict[str, str]:
        return {name: self.array(getattr(part, name)) for name in names}

    def chain(self, steps: tuple[Step, ...]) -> list[int]:
        records = [
            {"operation": step.operation, "text": step.text, "wavelengths": self.array(step.wavelengths)}
            | {"arrays": {name: self.array(values) for name, values in step.arrays.items()}}
            for step in steps
        ]
        return [self.steps.setdefault(json.dumps(record), len(self.steps)) for record in records]

    def target(self, target: Target) -> dict[str, Any]:
        members = [
            {"description": member.description, "steps": self.chain(member.steps), "weight": float(member.weight)}
            | {"intercept": float(member.intercept), **self.fields(member, "coefficients", "centres", "duals")}
            | {"squared": member.squared}
            for member in target.members
        ]
        domain = target.domain
        return {
            **{name: getattr(target, name) for name in ("name", "header", "basis", "has_skill")},
            "slope": float(target.slope),
            "bias": float(target.bias),
            "members": members,
            "domain": {"steps": self.chain(domain.steps), **self.fields(domain, "centre", "rotations", "loadings")}
            | {"t2_limit": float(domain.t2_limit), "q_limit": float(domain.q_limit)},
            "interval": {**self.fields(target.margins, "levels", "half_widths"), "usual": target.margins.usual},
        }


def to_file(calibration: Parts) -> ModelFile:
    packer, intake, targets = _Packer(), calibration.intake, calibration.targets
    parameters: dict[str, Any] = {
        "intake": {"scale": intake.scale, **packer.fields(intake, "wavelengths", "mean")}
        | {"least_correlation": intake.least_correlation, "levels": list(intake.levels), "sizes": list(intake.sizes)},
        "transfer": packer.chain(calibration.transfer),
        **packer.fields(calibration, "seen", "spread"),
        "targets": [packer.target(target) for target in targets],
    }
    if known := calibration.training:
        parameters["training"] = {
            **packer.fields(known, "values"),
            "names": list(known.names),
            "groups": list(known.groups),
            "targets": {name: packer.fields(one, *_HELD_OUT) for name, one in known.targets.items()},
        }
    parameters["steps"] = [json.loads(record) for record in packer.steps]
    manifest = {
        "description": f"NIR calibration for {', '.join(target.name for target in targets)}",
        "inputs": [f"{SCALES[intake.scale]} at {len(intake.wavelengths)} points, {span(intake.wavelengths)}"],
        "targets": [target.name for target in targets],
        "methods": {target.name: target.method for target in targets},
        "units": {
            t.name: f"as the reference column {t.header}" + (f", {t.basis} basis" if t.basis else "") for t in targets
        },
        "training_range": {target.name: list(target.reference_range) for target in targets},
        "validation": {target.name: target.validation for target in targets},
        "provenance": calibration.provenance,
        "parameters": parameters,
    }
    is_new = any(t.margins.usual or any(member.squared for member in t.members) for t in targets)
    return ModelFile(KINDS[is_new], manifest, packer.arrays)


def from_file(file: ModelFile) -> Parts:
    """The calibration in a file; a ValueError or LookupError where its parts do not fit together."""
    manifest, parameters = file.manifest, file.manifest["parameters"]
    require(all(np.isfinite(array).all() for array in file.arrays.values()))

    def arrays(record: dict[str, Any], *names: str) -> list[Any]:
        return [file.arrays[record[name]] for name in names]

    def chain(numbers: list[int]) -> tuple[Step, ...]:
        require(len(numbers) <= MAX_CHAIN)
        return tuple(steps[number] for number in numbers)

    def member(record: dict[str, Any]) -> Predictor:
        coefficients, centres, duals = arrays(record, "coefficients", "centres", "duals")
        head = str(record["description"]), chain(record["steps"]), float(record["intercept"])
        return Predictor(*head, coefficients, centres, duals, float(record["weight"]), bool(record.get("squared")))

    def target(record: dict[str, Any]) -> Target:
        name, domain = str(record["name"]), record["domain"]
        centre, rotations, loadings = arrays(domain, "centre", "rotations", "loadings")
        levels, half_widths = arrays(record["interval"], "levels", "half_widths")
        low, high = map(float, manifest["training_range"][name])
        return Target(
            name,
            str(record["header"]),
            record["basis"] and str(record["basis"]),
            tuple(map(member, record["members"])),
            Domain(
                chain(domain["steps"]), centre, rotations, loadings, float(domain["t2_limit"]), float(domain["q_limit"])
            ),
            Margins(levels, half_widths, float(record["interval"].get("usual", 0))),
            (low, high),
            dict(manifest["validation"][name]),
            bool(record["has_skill"]),
            float(record["slope"]),
            float(record["bias"]),
        )

    steps = {
        number: Step(
            record["operation"],
            str(record["text"]),
            file.arrays[record["wavelengths"]],
            {name: file.arrays[stored] for name, stored in record["arrays"].items()},
        )
        for number, record in enumerate(parameters["steps"])
    }
    stored = parameters["intake"]
    wavelengths, mean = arrays(stored, "wavelengths", "mean")
    (lowest, highest), (smallest, largest) = map(float, stored["levels"]), map(float, stored["sizes"])
    calibration = Parts(
        Intake(
            wavelengths,
            stored["scale"],
            mean,
            float(stored["least_correlation"]),
            (lowest, highest),
            (smallest, largest),
        ),
        tuple(map(target, parameters["targets"])),
        dict(manifest["provenance"]),
        chain(parameters["transfer"]),
        *arrays(parameters, "seen", "spread"),
    )
    if known := parameters.get("training"):
        held_out = {name: HeldOut(*arrays(record, *_HELD_OUT)) for name, record in known["targets"].items()}
        names, groups = (list(map(str, known[key])) for key in ("names", "groups"))
        calibration = replace(calibration, training=TrainingSet(file.arrays[known["values"]], names, groups, held_out))
    _check(calibration)
    return calibration


def _check(calibration: Parts) -> None:
    intake, targets = calibration.intake, calibration.targets
    require(intake.scale in SCALES and intake.wavelengths.ndim == 1 and intake.mean.shape == intake.wavelengths.shape)
    require(len(intake.wavelengths) > 1 and (np.diff(intake.wavelengths, prepend=0) > 0).all())
    require(0 < len(targets) == len({target.name for target in targets}) and calibration.seen.ndim == 1)
    points = _width(calibration.transfer, len(intake.wavelengths))
    require(calibration.spread.ndim == 2 and calibration.spread.shape[1] in (0, points))
    if known := calibration.training:
        require(known.values.shape == (len(known.names), points) and len(known.groups) == len(known.names))
        for one in (known.targets[target.name] for target in targets):
            require(one.rows.dtype.kind == "i" and 0 <= one.rows.min() <= one.rows.max() < len(known.names))
            require({getattr(one, name).shape for name in _HELD_OUT} == {(len(one.rows),)})
    for target in targets:
        domain, margins = target.domain, target.margins
        require(target.members and domain.t2_limit > 0 and domain.q_limit > 0)
        require(domain.centre.shape == domain.loadings.shape[1:] == (_width(domain.steps, points),))
        require((margins.half_widths >= 0).all() and margins.usual >= 0 and (np.diff(margins.levels) > 0).all())
        for member in target.members:
            require(member.coefficients.shape == (_width(member.steps, points),) and member.duals.ndim == 1)


def _width(steps: tuple[Step, ...], points: int) -> int:
    """The number of points that a chain gives, having checked that each step fits the one before."""
    for step in steps:
        require(all(array.ndim == 1 + (name in ("weights", "loadings")) for name, array in step.arrays.items()))
        if step.operation == "map":
            outputs, band = step.arrays["weights"].shape
            require(step.arrays["starts"].dtype.kind == "i" and step.arrays["starts"].max() + band <= points)
            points = outputs
        else:
            require(all(array.shape[-1] == points for array in step.arrays.values()))
        require(step.wavelengths.shape == (points,))
    return points


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the parts of the calibration do not fit together")
