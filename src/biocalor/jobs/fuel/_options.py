"""The options that the fuel jobs share."""

from typing import Annotated

from biocalor.options import Hint
from biocalor.trade.limits import Bounds

Moisture = Annotated[
    float | None, Hint("Moisture as received (wt%) of the rows that have none.", "Moisture where missing")
]
Minimum = Annotated[
    Bounds,
    Hint(
        "NAME=VALUE, as in lhv_ar=16.5. Net values are as received and contents dry, unless named.",
        "At least",
        flags=("--min",),
        group="Limits",
    ),
]
Maximum = Annotated[
    Bounds, Hint("NAME=VALUE, as in ash=1.2 or moisture=10.", "At most", flags=("--max",), group="Limits")
]
