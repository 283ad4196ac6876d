"""Fuel quantities, bases, units, checks, net value and combustion."""

from biocalor.lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
