"""The options that the NIR commands share."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from cyclopts import Parameter

from biocalor.cli.common import pairs


@Parameter(name="*", group="Reading the spectra")
@dataclass(frozen=True)
class SpectraReading:
    scale: Literal["absorbance", "reflectance", "percent"] | None = None
    """What a table's values are; reflectance is a fraction, percent is 100 times that. By default the values show it,
    or the model knows it."""
    axis: Literal["nm", "cm-1"] | None = None
    """The unit of the wavelengths, where the file does not say. By default, cm-1 if they pass 3,500."""
    sample: str | None = None
    """The column that names the samples."""
    replicates: str | None = None
    """A regular expression for the part of a name that differs between scans of one sample, such as `_\\d+$`."""
    where: list[str] = field(default_factory=list)
    """COLUMN=VALUE uses only those rows. May be repeated."""
    sheet: str | None = None
    """The sheet of a workbook to read."""

    def options(self) -> Any:
        """The keyword arguments of a workflow that reads spectra."""
        return asdict(self) | {"where": pairs(self.where, "--where COLUMN=VALUE")}


AS_STORED = SpectraReading()
