"""``nir predict``: a calibration applied to new spectra."""

from typing import Annotated, Unpack

from biocalor.jobs.definition import job
from biocalor.jobs.nir._answers import predict_spectra
from biocalor.jobs.nir._options import ChainOptions, reading_options, wants_fuel
from biocalor.jobs.result import Result
from biocalor.nir.calibration.model import CalibrationSource, load_calibration
from biocalor.nir.reading.sources import SpectraSource, read_spectra
from biocalor.options import Hint


@job
def predict(
    model: CalibrationSource,
    spectra: SpectraSource,
    *,
    average: Annotated[bool, Hint(label="Average the scans of a sample")] = False,
    fuel: bool = False,
    **options: Unpack[ChainOptions],
) -> Result:
    """Predict from spectra, with an interval, and a warning for those unlike the training set.

    Parameters
    ----------
    average
        One row for each sample, the mean of its scans.
    fuel
        Go on from the predicted quantities to gross and net value and pellet class. The options for that imply it.
    """
    if fuel or wants_fuel(options):
        from biocalor.jobs.nir.fuel import predict_fuel

        return predict_fuel.run(model, spectra, average=average, **options)
    calibration = load_calibration(model)
    read = read_spectra(spectra, like=calibration.intake, **reading_options(options))
    return predict_spectra(calibration, read, average=average)
