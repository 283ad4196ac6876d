"""What torrefaction makes of a feed, and how hot and how long to run it."""

from biocalor.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        ".prediction": ["predict"],
        ".process_design": ["design"],
        ".training": ["train"],
        ".analysis": ["study"],
        ".models": ["open_model", "severity_model"],
        ".severity": ["SeverityModel"],
        ".forest": ["ForestModel"],
    },
)
