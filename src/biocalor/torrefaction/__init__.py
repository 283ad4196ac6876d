"""What torrefaction makes of a feed, and how hot and how long to run it."""

from biocalor.lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(__name__, __file__)
