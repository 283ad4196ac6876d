"""Heating value from proximate and ultimate analysis (paper 1)."""

from biocalor.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        ".prediction": ["predict"],
        ".comparison": ["correlations"],
        ".training": ["train"],
        ".explanation": ["explain"],
        ".maximization": ["maximize"],
        ".analysis": ["study"],
        ".estimator": ["BackpropagationNetwork"],
    },
)
