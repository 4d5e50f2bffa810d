"""Calendar days. Nothing here reads the clock, the time zone or the locale."""

import datetime as dt
import re
from typing import Any

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
MINGUO_ZERO = 1911
"""The year before the first of the Republic of China's calendar."""
YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})(?!\d)")


def parse_date(value: Any) -> dt.date:
    """The calendar day of a field, as written: a time of day or a zone after it changes nothing."""
    if isinstance(value, dt.date):
        return dt.date(value.year, value.month, value.day)
    if isinstance(value, str) and (match := YEAR_FIRST.match(value.strip())):
        parts = [int(part) for part in match.groups()]
    elif isinstance(value, list) and len(value) >= 3 and all(isinstance(part, int) for part in value[:3]):
        parts = value[:3]
    else:
        raise ValueError(f"{value!r} is not a date; write it as 2024-03-05")
    if date := make_date(*parts):
        return date
    raise ValueError(f"{value!r} is not a day of the calendar")


def make_date(year: int, month: int, day: int) -> dt.date | None:
    try:
        return dt.date(year, month, day)
    except (ValueError, OverflowError):
        return None


def in_year(date: dt.date, year: int) -> dt.date | None:
    """The same month and day in another year, if that year has it."""
    return make_date(year, date.month, date.day)


def date_penalty(days: Any) -> Any:
    """InfoScore's factor for nodes that lie this many days apart. Takes a number or an array."""
    return 1 / (days * days + 1)
