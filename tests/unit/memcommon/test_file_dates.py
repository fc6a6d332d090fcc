from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.file_dates import date_of


@given(
    st.dates(date(1950, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d 10:02", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%a %b %d 04:13:00 %Y"]),
)
def test_a_written_date_reads_back(day, layout):
    assert date_of(day.strftime(layout)) == day


@pytest.mark.parametrize("value", ["13/03/2025", "3/13/2025", 1741867200, 1741867200_000, "1741867200.5"])
def test_what_has_one_reading(value):
    assert date_of(value) == date(2025, 3, 13)


@pytest.mark.parametrize("value", ["03/04/2025", "2025-02-30", "soon", 0, True, 10**400, float("nan"), None, []])
def test_what_has_none_or_two(value):
    assert date_of(value) is None
