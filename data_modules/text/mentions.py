"""Dates in running text, resolved against the day of publication and never against the clock."""

import datetime as dt
import re
from collections.abc import Iterator
from typing import NamedTuple

from dtels.data_modules.text.dates import MONTH_NAME, MONTHS, make_date
from dtels.data_modules.text.words import is_latin

_CHINESE = re.compile(
    r"(?=[\d去])(?<![\d.])(?:(?P<year>\d{4})年|(?P<last>去年))?(?:(?P<month>\d{1,2})月)?(?P<day>\d{1,2})(?(month)[日号]|日)(?![元均内线游])"
)
_YESTERDAY = re.compile(r"昨[日天晚夜]")
_NUMERIC = re.compile(r"(?<!\d)(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})(?!\d)")
_ENGLISH = (
    re.compile(rf"\b(?P<month>{MONTH_NAME})\.? (?P<day>\d{{1,2}})(?:st|nd|rd|th)?\b(?:,? (?P<year>\d{{4}})\b)?"),
    re.compile(rf"\b(?P<day>\d{{1,2}})(?:st|nd|rd|th)? (?P<month>{MONTH_NAME})\b(?:,? (?P<year>\d{{4}})\b)?"),
)
_DAYS_AHEAD = {"year": 60, "month": 7}
"""How far ahead a date without its year, or without its month too, may point. News mostly looks back."""


class Mention(NamedTuple):
    """A date in running text."""

    date: dt.date
    start: int
    end: int
    has_year: bool
    has_month: bool


def mentions(text: str, published: dt.date) -> list[Mention]:
    """The dates that a text names, in its order, with missing parts taken from the day of publication."""
    patterns = (_CHINESE, _NUMERIC, *(_ENGLISH if is_latin(text) else ()))
    found = (
        Mention(date, match.start(), match.end(), match["year"] is not None, match["month"] is not None)
        for pattern in patterns
        for match in pattern.finditer(text)
        if (date := _resolve(match, published))
    )
    yesterday = dt.date.fromordinal(max(published.toordinal() - 1, 1))
    relative = (Mention(yesterday, *match.span(), False, False) for match in _YESTERDAY.finditer(text))
    return sorted([*found, *relative], key=lambda mention: mention.start)


def _resolve(match: re.Match[str], published: dt.date) -> dt.date | None:
    day = int(match["day"])
    if match["month"] is None:
        if match["year"]:
            return None
        months = (divmod(published.year * 12 + published.month - 1 + step, 12) for step in (1, 0, -1))
        return _latest((make_date(year, month + 1, day) for year, month in months), published, _DAYS_AHEAD["month"])
    name = match["month"]
    month = int(name) if name.isdigit() else MONTHS.index(name[:3].lower()) + 1
    if match["year"]:
        return make_date(int(match["year"]), month, day)
    if match.groupdict().get("last"):
        return make_date(published.year - 1, month, day)
    return _latest(
        (make_date(published.year + step, month, day) for step in (1, 0, -1)), published, _DAYS_AHEAD["year"]
    )


def _latest(dates: Iterator[dt.date | None], published: dt.date, days_ahead: int) -> dt.date | None:
    return next((date for date in dates if date and (date - published).days <= days_ahead), None)
