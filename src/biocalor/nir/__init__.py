"""Near-infrared calibration: from spectra and laboratory values to a model, and from new spectra to predictions."""

from biocalor.lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
