"""A column of dates as people and programs write them."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

from dtels.data_modules.text.dates import MONTH_NAME, MONTHS, YEAR_FIRST, make_date

DateOrder = Literal["dmy", "mdy", "ymd"]

_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[ T]\d.*|(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?)?")
_NAMED = [
    re.compile(pattern.replace("MONTH", rf"(?P<month>{MONTH_NAME})\.?"), re.IGNORECASE)
    for pattern in (
        r"(?<![\d:])(?P<day>\d{1,2})(?:st|nd|rd|th)?(?: of)?[- /]*MONTH[- /,]*(?P<year>\d{4}|\d\d)(?![\d:])",
        r"MONTH[- ]*(?P<day>\d{1,2})(?:st|nd|rd|th)?[-, ]+(?:\d\d:\d\d\S* (?:\S+ )?)?(?P<year>\d{4})",
    )
]
_UNORDERED = re.compile(r"(?<![\d:])(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d{5,19}(?:\.\d+)?")
_EXCEL_ZERO = dt.date(1899, 12, 30)
_PLACEHOLDERS = {dt.date(1970, 1, 1), dt.date(1900, 1, 1), _EXCEL_ZERO, dt.date.min, dt.date.max}
"""What databases and spreadsheets write where they have no date."""


def parse_column(
    values: Sequence[Any], order: DateOrder | None = None, zone: dt.tzinfo = dt.UTC
) -> list[dt.date | None]:
    """Each value's day as written, or None. `zone` is for epoch times, which are written in none."""
    texts = [
        unicodedata.normalize("NFKC", value).strip().lstrip("'") if isinstance(value, str) else value
        for value in values
    ]
    dates = [_self_evident(value, zone) for value in texts]
    unsettled = {
        index: readings
        for index, text in enumerate(texts)
        if dates[index] is None and isinstance(text, str) and (readings := _readings(text))
    }
    if unsettled:
        chosen = order or _settle({texts[index]: readings for index, readings in unsettled.items()})
        for index, readings in unsettled.items():
            dates[index] = readings.get(chosen)
    return [None if date in _PLACEHOLDERS else date for date in dates]


def _self_evident(value: Any, zone: dt.tzinfo) -> dt.date | None:
    if isinstance(value, dt.date):
        return make_date(value.year, value.month, value.day)
    if isinstance(value, list | tuple):
        return make_date(*value[:3]) if len(value) >= 3 and all(isinstance(part, int) for part in value[:3]) else None
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if (match := _COMPACT.fullmatch(text)) and 1900 <= int(match[1]) < 2200:
        return make_date(*map(int, match.groups()))
    if _NUMBER.fullmatch(text):
        return _from_number(float(text), zone)
    if match := YEAR_FIRST.search(text):
        return make_date(*map(int, match.groups()))
    for match in filter(None, (pattern.search(text) for pattern in _NAMED)):
        return make_date(_full_year(match["year"]), MONTHS.index(match["month"][:3].lower()) + 1, int(match["day"]))
    return None


def _from_number(number: float, zone: dt.tzinfo) -> dt.date | None:
    """An Excel serial day, or an epoch time in seconds, milliseconds, microseconds or nanoseconds."""
    if number < 100_000:
        return _EXCEL_ZERO + dt.timedelta(int(number))
    seconds = (number / 1000**power for power in range(4))
    return next((dt.datetime.fromtimestamp(time, zone).date() for time in seconds if 1e8 <= time < 1e10), None)


def _readings(text: str) -> dict[DateOrder, dt.date]:
    """The days that something like 03/04/2024 can mean."""
    if not (match := _UNORDERED.search(text)):
        return {}
    first, second, third = match.groups()
    dates: dict[DateOrder, dt.date | None] = {
        "dmy": make_date(_full_year(third), int(second), int(first)),
        "mdy": make_date(_full_year(third), int(first), int(second)),
        "ymd": make_date(_full_year(first), int(second), int(third)) if len(first) == len(third) else None,
    }
    return {order: date for order, date in dates.items() if date}


def _settle(readings: dict[str, dict[DateOrder, dt.date]]) -> DateOrder:
    """The one order that fits the whole column."""
    orders: set[DateOrder] = {"dmy", "mdy", "ymd"}
    for text, dates in readings.items():
        if not (orders := orders & dates.keys()):
            raise ValueError(f"the date {text!r} has day and month in another order than those before it")
    for text, dates in readings.items():
        if len(meanings := sorted({dates[order] for order in orders})) > 1:
            options = " or ".join(sorted(orders))
            raise ValueError(f"the date {text!r} can be {meanings[0]} or {meanings[1]}; give --date-order {options}")
    return min(orders)


def _full_year(digits: str) -> int:
    """Two digits mean 1969 to 2068, as in POSIX."""
    return int(digits) + (0 if len(digits) > 2 else 1900 if int(digits) >= 69 else 2000)
