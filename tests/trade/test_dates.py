from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biocalor.trade.dates import as_dates, parse_dates


def read(*cells, order=None):
    dates = parse_dates(pl.Series(cells), order)
    assert not dates.doubtful.any()
    return as_dates(dates.days).to_list()


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-04", "2025/3/4", "2025-03-04T23:30:00+01:00", "20250304", "4.3.2025", "04.03.25", "4. 3. 2025 7:05"),
        *("4 Mar 2025", "March 4th, 2025", "04-Mar-25", "Di, 4. März 2025", "mardi 4 mars 2025", "4 de marzo de 2025"),
        *("4 marca 2025 r.", "4.III.2025", "45720", 45720.5, datetime(2025, 3, 4, 23, 59), "Mar 4, 2025 2:05 PM"),
    ],
)
def test_one_day_in_many_spellings(cell):
    assert read(cell) == [date(2025, 3, 4)]


@given(
    st.lists(st.dates(date(2024, 1, 1), date(2026, 12, 31)), max_size=10),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d-%m-%Y %H:%M", "%d.%m.%y", "%m.%d.%Y", "%y-%m-%d", "%d-%m-%y"]),
)
def test_one_telling_date_settles_the_column(days, form):
    days = [*days, date(2025, 1, 31), date(2025, 3, 13)]
    assert read(*(day.strftime(form) for day in days)) == days


def test_doubt_is_kept_until_the_order_is_given():
    cells = ["03/04/2025", "05/05/2025", None, "31/02/2025", "soon"]
    dates = parse_dates(pl.Series(cells))
    assert dates.doubtful.tolist() == [True, False, False, False, False]
    assert dates.unreadable.tolist() == [False, False, False, True, True]
    assert read(*cells, order="mdy")[0] == date(2025, 3, 4)
    assert read("13/04/2025", "03/04/2025", order="mdy")[1] == date(2025, 4, 3)
    assert parse_dates(pl.Series(["13/04/2025", "04/14/2025", "03/04/2025"])).doubtful.tolist() == [False, False, True]
    assert read("March 2025", "2025-04") == [date(2025, 3, 1), date(2025, 4, 1)]
