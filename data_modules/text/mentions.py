"""Dates in running text, resolved against the day of publication and never against the clock.

No library does this: dateparser reads none of 上周五, 上月9日, 昨晚 and 去年5月4日, and what an expression leaves out
depends on the sentences around it.
"""

import datetime as dt
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from dtels.data_modules.text.chinese import number_of, tagged
from dtels.data_modules.text.dates import MINGUO_ZERO, MONTH_NAME, MONTHS, in_year, make_date
from dtels.data_modules.text.words import is_latin

_SMALL = r"(?:\d{1,2}|[一二三四五六七八九十]{1,3})"
_CHINESE = re.compile(
    r"(?=[\d去今本前明同当次翌上下昨大民这周星礼一二三四五六七八九十])(?:(?<![\d.])(?<![农阴旧]历)"
    r"(?:(?:(?P<year>\d{4}|[一二][〇零一二三四五六七八九]{3})|(?:民国\s?|(?=1\d\d\s?年))(?P<minguo>[\d〇零一二三四五六七八九十]{2,3})"
    r"|(?P<years>[去今本前明同当次翌]))\s?年\s?)?"
    rf"(?:(?P<month>{_SMALL})\s?月\s?|(?P<months>[上本下同当次])个?月)?(?P<day>{_SMALL})\s?(?(month)[日号]|(?(months)[日号]|(?:日|号(?=[凌上中下早晚]))))"
    r"(?![元均内线游])"
    r"|(?P<weeks>上上|[上本这下])?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])(?![次个年场天至到])"
    r"|(?<![目此日之当提生事年月])(?P<days>大前天|前[天晚]|昨[日天晚夜]|今[晨早晚]|(?:今[日天])(?=[凌上中下早晚，,（(])))"
    r"|(?<!\d)(?P<numeric>(?:19|20)\d\d[-/.]\d{1,2}[-/.]\d{1,2})(?!\d)"
)
_ENGLISH = (
    re.compile(rf"\b(?P<month>{MONTH_NAME})\.? (?P<day>\d{{1,2}})(?:st|nd|rd|th)?\b(?:,? (?P<year>\d{{4}})\b)?"),
    re.compile(rf"\b(?P<day>\d{{1,2}})(?:st|nd|rd|th)? (?P<month>{MONTH_NAME})\b(?:,? (?P<year>\d{{4}})\b)?"),
)
_STEPS = {"大": -3, "上上": -2, "前": -2, "上": -1, "去": -1, "昨": -1, "本": 0, "这": 0, "今": 0, "下": 1, "明": 1}
"""How many days, weeks, months or years from the day of publication a word points."""
_ACCOUNT_STEPS = {"同": 0, "当": 0, "次": 1, "翌": 1}
"""The same, from the date that was named last."""
_PLAN = re.compile(r"将|(?<!原)(?:计划|拟|预计|预定|定档|定于|定在)|\b(?:will|plan(?:s|ned)|scheduled|due)\b")
DAYS_AHEAD, MONTH_DAYS_AHEAD, PLAN_DAYS_BEHIND = 60, 7, 45
"""How far ahead a date without its year, or its month too, may point; and how far back, if it is in a plan."""
ACCOUNT_CHARS, PRESENT_DAYS = 200, 7
"""A date continues an account of the past if it follows this closely, unless it is this near to the publication."""


class Mention(NamedTuple):
    """A date in running text."""

    date: dt.date
    start: int
    end: int
    has_year: bool
    """Whether the text says the year, here or earlier in the same account."""
    has_month: bool
    is_planned: bool
    """Whether it is a day to come, for which its sentence plans something."""


def mentions(text: str, published: dt.date) -> list[Mention]:
    """The dates that a text in simplified script or in English names, in its order."""
    patterns = (_CHINESE, *(_ENGLISH if is_latin(text) else ()))
    found: list[Mention] = []
    for match in sorted((match for pattern in patterns for match in pattern.finditer(text)), key=re.Match.start):
        account = found[-1] if found and match.start() - found[-1].end <= ACCOUNT_CHARS else None
        try:
            found += filter(None, [_resolve(match, published, account)])
        except OverflowError:  # A day before the year 1.
            continue
    return found


def _resolve(match: re.Match[str], published: dt.date, account: Mention | None) -> Mention | None:
    parts = {name: value for name, value in match.groupdict().items() if value}
    has_year, has_month = bool(parts.keys() & {"numeric", "year", "minguo", "years"}), "day" in parts
    if "numeric" in parts:
        date, has_month = make_date(*map(int, re.findall(r"\d+", match[0]))), True
    elif "days" in parts:
        date = published + dt.timedelta(_STEPS[match[0][0]])
    elif "weekday" in parts:
        ahead = min("一二三四五六日天".index(parts["weekday"]), 6) - published.weekday()
        weeks = _STEPS[parts["weeks"]] if "weeks" in parts else (ahead < 0) if _is_planned(match) else -(ahead > 0)
        is_remark = account is not None and match.start() - account.end <= 2  # As in 3月5日（周二）.
        date = None if is_remark else published + dt.timedelta(ahead + 7 * weeks)
    elif "month" not in parts:
        date, has_month = (None if has_year else _day_of_month(match, published, account)), "months" in parts
    else:
        name = parts["month"]
        month = MONTHS.index(name[:3].lower()) + 1 if name.isascii() and name.isalpha() else number_of(name) or 0
        day = make_date(2000, month, number_of(parts["day"]) or 0)
        if not day:
            return None
        if has_year:
            stated = (number_of(parts.get("year") or parts.get("minguo", "0")) or 0) + MINGUO_ZERO * ("minguo" in parts)
            base, step = _step(parts.get("years", "今"), published, account)
            date = in_year(day, stated or base.year + step)
        elif date := _continued(day, published, account):
            has_year = True
        else:
            ahead = 366 - PLAN_DAYS_BEHIND if _is_planned(match) else DAYS_AHEAD
            date = _latest((in_year(day, published.year + step) for step in (1, 0, -1)), published, ahead)
    return Mention(date, *match.span(), has_year, has_month, date > published and _is_planned(match)) if date else None


def _step(word: str, published: dt.date, account: Mention | None) -> tuple[dt.date, int]:
    if word in _STEPS:
        return published, _STEPS[word]
    return (account.date if account else published), _ACCOUNT_STEPS[word]


def _continued(day: dt.date, published: dt.date, account: Mention | None) -> dt.date | None:
    """The next such day after the one that an account of an earlier year has reached."""
    if not account or not account.has_year or account.date.year >= published.year:
        return None
    now = _latest((in_year(day, published.year + step) for step in (1, 0, -1)), published, PRESENT_DAYS)
    if now and (published - now).days <= PRESENT_DAYS:
        return None
    later = (in_year(day, account.date.year + step) for step in (0, 1))
    return next((date for date in later if date and -31 <= (date - account.date).days <= 270), None)


def _day_of_month(match: re.Match[str], published: dt.date, account: Mention | None) -> dt.date | None:
    def in_month(base: dt.date, step: int) -> dt.date | None:
        year, month = divmod(base.year * 12 + base.month - 1 + step, 12)
        return make_date(year, month + 1, number_of(match["day"]) or 0)

    if match["months"]:
        return in_month(*_step(match["months"], published, account))
    is_lunar = match.string[match.start() - 1 : match.start()] == "月"  # Its month was not read, as in 农历3月15日.
    if is_lunar or not match["day"].isdecimal() or _is_duration(match):
        return None
    ahead = 28 if _is_planned(match) else MONTH_DAYS_AHEAD
    now = _latest((in_month(published, step) for step in (1, 0, -1)), published, MONTH_DAYS_AHEAD)
    if now and 0 <= (published - now).days <= 2:
        return now
    if account and (published - account.date).days > 31 and 0 <= int(match["day"]) - account.date.day <= 10:
        return in_month(account.date, 0)
    return _latest((in_month(published, step) for step in (1, 0, -1)), published, ahead)


def _is_duration(match: re.Match[str]) -> bool:
    """In Chinese a date stands before its verb, and a length of time after it: 15日拘留, but 拘留15日."""
    before, after = match.string[max(match.start() - 8, 0) : match.start()], match.string[match.end() :][:2]
    if not before[-1:].isalpha() or re.search("[于在至到自从止间]$", before):
        return False
    return bool(re.match(r"$|[。；;，,！]|以[上下]|[并及]", after)) or (
        tagged(before)[-1][1] in ("v", "vn") and not re.match("[凌上中下早晚电讯消报称说表发]", after)
    )


def _is_planned(match: re.Match[str]) -> bool:
    """Whether the date's own clause, or the one that it opens, looks ahead. 将 before a noun only marks an object."""
    before = re.split(r"[。；！？，,\n]", match.string[max(match.start() - 20, 0) : match.start()])[-1]
    after = re.split(r"[。；！？，,\n]", match.string[match.end() : match.end() + 40].lstrip("，, "))[0]
    if not _PLAN.search(clause := before + match[0] + after):
        return False
    words = tagged(clause)
    looks_ahead = any(
        word in ("将", "即将", "将于", "将要", "将会", "将在") and tag[0] not in "nr"
        for (word, _), (_, tag) in pairwise(words)
    )
    return looks_ahead or bool(_PLAN.search((clause if is_latin(clause) else before).replace("将", "")))


def _latest(dates: Iterable[dt.date | None], published: dt.date, days_ahead: int) -> dt.date | None:
    return next((date for date in dates if date and (date - published).days <= days_ahead), None)
