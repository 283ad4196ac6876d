"""What a biomass fuel is worth, without burning it."""

from biocalor.lazy import lazy_exports

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
