"""Near-infrared calibration: from spectra and laboratory values to a model, and from new spectra to predictions."""

from biocalor.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        ".calibration": ["Calibration", "load_calibration"],
        ".comparison": ["study"],
        ".conversion": ["convert"],
        ".equations": ["equation"],
        ".estimators": ["PCR", "PLS", "SVR", "Combination", "KernelPLS"],
        ".exploration": ["explore"],
        ".prediction": ["predict"],
        ".reading": ["read_spectra"],
        ".spectra": ["Scans", "Spectra"],
        ".training": ["train"],
        ".transferring": ["transfer"],
        ".transformers": [
            *("Absorbance", "Binning", "Center", "Crop", "Detrend", "MSC", "OSC"),
            *("Pretreatment", "SNV", "SavitzkyGolay", "SpliceCorrection"),
        ],
        ".validation": ["validate"],
        ".watching": ["watch"],
        "..planning.spectrum": ["predict_fuel"],
    },
)
