"""A column of dates as people and programs write them."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

from dateutil import parser

from dtels.data_modules.text.chinese import NUMERAL, number_of, simplified
from dtels.data_modules.text.dates import MINGUO_ZERO, MONTH_NAME, YEAR_FIRST, make_date

DateOrder = Literal["dmy", "mdy", "ymd"]
type Meanings = dict[DateOrder, dt.date]
"""The day that a cell means under each order that it allows."""

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")

_COMPACT = re.compile(r"((?:19|2[01])\d\d)(\d\d)(\d\d)(?:[ T]\d.*|(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?)?")
_MINGUO = re.compile(r"(?:民国\s*(?=\d)|(?<![\d:])(?=[01]\d\d(?:\s*[-/.年]|\d{4}$)))(\d{2,3})\s*[-/.年]?\s*")
_UNORDERED = re.compile(r"(?<![\d:])(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)(?!\d)")
_SHORT_YEAR = re.compile(r"(?<!\d)(\d\d)(?=\s*年)")
_YEARLESS = re.compile(rf"\d\d?\s*[-/月]\s*\d\d?(?![-/.\d])|{MONTH_NAME}\.? \d\d?\b|\d\d? {MONTH_NAME}", re.IGNORECASE)
_ZONED = re.compile(r"\d:?\d\d(?:\.\d+)?\s*(?:[AP]M\s*)?(?:Z|UTC|GMT|[ECMP]DT|[EMP]ST|[+-]\d\d(?::?\d\d)?)\b")
_US_ZONES = {
    name: -3600 * hours
    for name, hours in {"EDT": 4, "EST": 5, "CDT": 5, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8}.items()
}
"""Those of RFC 2822 but CST, which Chinese sites write for their own."""
_NUMBER = re.compile(r"\d{5,19}(?:\.\d+)?")
_EXCEL_ZERO = dt.date(1899, 12, 30)
_PLACEHOLDERS = {dt.date(1970, 1, 1), dt.date(1900, 1, 1), _EXCEL_ZERO, dt.date.min, dt.date.max}
"""What databases and spreadsheets write where they have no date."""


def parse_column(
    values: Sequence[Any], order: DateOrder | None = None, zone: dt.tzinfo | None = None, year: int | None = None
) -> list[dt.date | None]:
    """Each value's day, or None. A time that has a zone moves to `zone`, if one is given; epoch times need one."""
    cells = list(map(_normal, values))
    meanings = {cell: _meanings(cell, zone, year) for cell in dict.fromkeys(cells)}
    chosen = order or _settle({cell: dates for cell, dates in meanings.items() if dates})
    days = {cell: _in_zone(dates[chosen], cell, zone) for cell, dates in meanings.items() if chosen in dates}
    return [None if days.get(cell) in _PLACEHOLDERS else days.get(cell) for cell in cells]


def lacks_year(value: Any) -> bool:
    """Whether a cell that gave no day would give one with a year."""
    return not _meanings(cell := _normal(value), dt.UTC, None) and bool(_meanings(cell, dt.UTC, 2000))


def epoch_seconds(value: Any) -> float | None:
    """A cell's value as an epoch time, whether it is in seconds, milliseconds, microseconds or nanoseconds."""
    if not _NUMBER.fullmatch(cell := _normal(value)) or _COMPACT.fullmatch(cell):
        return None
    return next((time for time in (float(cell) / 1000**power for power in range(4)) if 1e8 <= time < 1e10), None)


def _normal(value: Any) -> str:
    """A cell as text, with plain digits and the years of the common era."""
    if isinstance(value, list | tuple):
        return "-".join(str(part) for part in value[:3] if isinstance(part, int))
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)[:100]
    text = simplified(unicodedata.normalize("NFKC", text)).strip().lstrip("'")
    text = re.sub(f"{NUMERAL}(?=[年月日号])", lambda numeral: str(number_of(numeral[0])), text)
    text = re.sub(r"^([01]\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", text)
    text = _MINGUO.sub(lambda minguo: f"{int(minguo[1]) + MINGUO_ZERO}-", text, count=1)
    return _SHORT_YEAR.sub(lambda digits: str(_full_year(digits[1])), text)


def _meanings(cell: str, zone: dt.tzinfo | None, year: int | None) -> Meanings:
    if match := _COMPACT.fullmatch(cell) or YEAR_FIRST.search(cell):
        day = make_date(*map(int, match.groups()))
    elif seconds := epoch_seconds(cell):
        if zone is None and seconds % 86_400:
            raise ValueError(f"the day of the epoch time {cell} depends on the zone; give --timezone, such as UTC")
        day = dt.datetime.fromtimestamp(seconds, zone or dt.UTC).date()
    elif _NUMBER.fullmatch(cell):
        day = _EXCEL_ZERO + dt.timedelta(int(float(cell))) if float(cell) < 100_000 else None
    elif match := _UNORDERED.search(cell):
        first, second, third = match.groups()
        dmy, mdy = (make_date(_full_year(third), int(m), int(d)) for d, m in ((first, second), (second, first)))
        ymd = make_date(_full_year(first), int(second), int(third)) if len(first) == len(third) else None
        return {order: day for order, day in zip(ORDERS, (dmy, mdy, ymd), strict=True) if day}
    elif re.search(MONTH_NAME, cell, re.IGNORECASE):
        # What the cell does not state differs between the two defaults.
        one, other = (_parsed(cell, dt.datetime(year or 2000 + 4 * step, 1 + 2 * step, 1 + step)) for step in (0, 1))
        day = one.date() if one and other and one.date() == other.date() else None
    elif year and (match := _YEARLESS.match(cell)):
        first, second = map(int, re.findall(r"\d+", match[0]))
        mdy, dmy = make_date(year, first, second), make_date(year, second, first)
        if "/" in match[0]:
            return {order: day for order, day in zip(ORDERS, (dmy, mdy, mdy), strict=True) if day}
        day = mdy
    else:
        day = None
    return dict.fromkeys(ORDERS, day) if day else {}


def _in_zone(day: dt.date, cell: str, zone: dt.tzinfo | None) -> dt.date:
    # dateutil reads GMT+8 as POSIX does, west of Greenwich, which no news site means.
    time = (
        _parsed(re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", cell), dt.datetime.min) if zone and _ZONED.search(cell) else None
    )
    if not time or not time.tzinfo or day in _PLACEHOLDERS:
        return day
    return dt.datetime.combine(day, time.timetz()).astimezone(zone).date()


class _Posix(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own rule reads the clock."""
        return _full_year(str(year))


def _parsed(cell: str, default: dt.datetime) -> dt.datetime | None:
    try:
        return parser.parse(
            cell, _Posix(), default=default, fuzzy=True, tzinfos=lambda name, offset: _US_ZONES.get(name, offset)
        )
    except (ValueError, OverflowError):
        return None


def _settle(meanings: dict[str, Meanings]) -> DateOrder:
    """The one order that fits the whole column."""
    orders = set(ORDERS)
    for cell, dates in meanings.items():
        if not (orders := orders & dates.keys()):
            raise ValueError(f"the date {cell!r} has day and month in another order than those before it")
    for cell, dates in meanings.items():
        if len(days := sorted({dates[order] for order in orders})) > 1:
            options = " or ".join(sorted(orders))
            raise ValueError(f"the date {cell!r} can be {days[0]} or {days[1]}; give --date-order {options}")
    return min(orders)


def _full_year(digits: str) -> int:
    """Two digits mean 1969 to 2068, as in POSIX."""
    return int(digits) + (0 if len(digits) > 2 else 1900 if int(digits) >= 69 else 2000)
