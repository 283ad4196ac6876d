"""Fuel quantities, bases, units, checks, net value and combustion."""

from biocalor.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        ".reading": ["read_fuels"],
        # The jobs of the `fuel` command may need a predicted heating value, so they live a layer up.
        "..planning.conversion": ["convert"],
        "..planning.grading": ["grade"],
        "..planning.blending": ["blend"],
    },
)
