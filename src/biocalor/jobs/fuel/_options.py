"""The options that the fuel jobs share."""

from typing import Annotated

from biocalor.options import Hint
from biocalor.tables.read import TableSource
from biocalor.trade.dates import DateOrder
from biocalor.trade.limits import Bounds

Moisture = Annotated[
    float | None, Hint("Moisture as received (wt%) of the rows that have none.", "Moisture where missing")
]
Minimum = Annotated[
    Bounds,
    Hint(
        "NAME=VALUE for a quantity or any column of numbers, as in lhv_ar=16.5 or durability=98. Net values are as "
        "received and contents dry, unless named.",
        flags=("--min",),
        group="Limits",
    ),
]
Maximum = Annotated[Bounds, Hint("NAME=VALUE, as in ash=1.2 or moisture=10.", flags=("--max",), group="Limits")]
LimitTable = Annotated[
    TableSource | None,
    Hint(
        "Your own table of limits: the columns quantity, min and max, or all those of pellet_classes.csv from the "
        "examples.",
        "Table of limits",
    ),
]
DayOrder = Annotated[
    DateOrder | None,
    Hint(
        "The order of day, month and year, for dates such as 03/04/25 in a column that does not show it.",
        "Order of dates",
    ),
]
