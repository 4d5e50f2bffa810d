"""Finding the columns of a table by their usual names, in English and Chinese."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import located
from dtels.data_modules.tables.date_columns import DateOrder, epoch_seconds, lacks_year, parse_column
from dtels.data_modules.tables.sheets import OVERFLOW, Sheet, Source, read_sheet
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.words import is_latin, squeeze

CHINA = dt.timezone(dt.timedelta(hours=8))
NAMES = {
    "date": "date published_at published publish_date publication_date pub_date publish_time pub_time published_date "
    "date_published date_publish seendate datetime 发布时间 发布日期 发表时间 发表日期 发稿时间 "
    "报道时间 报道日期 出版日期 日期 time timestamp created_at 时间",
    "title": "title headline article_title 标题 新闻标题 文章标题 题名 题目",
    "text": "text content body full_text article_text article maintext 正文 内文 内容 新闻正文 新闻内容 文章内容 全文 "
    "description summary abstract 摘要",
    "url": "url link article_url 链接 网址 原文链接 新闻链接 文章链接",
    "id": "id doc_id article_id 编号 序号",
    "topic": "topic 主题 话题 专题",
    "summary": "summary event description text title 事件 摘要 概要 内容 标题",
    "outlet": "outlet publisher source source_name media source_domain domain 来源 媒体 媒体名称 来源网站 新闻来源",
    "level": "level granularity 粒度",
    "sources": "sources",
    "focus": "focus",
    "drop": "drop 删除 删去",
}
"""For each field, the names that mean it, the likeliest first. Case, spaces and punctuation do not matter."""
_LOOSE = {
    "date": r"(?!.*(?:采集|抓取|入库|导出|更新|修改))\w{0,12}(?:日期|(?:发布|发表|刊发|发文|见报|新闻)时间)",
    "title": r"(?!副)\w{0,12}(?:标题|题名|题目)",
    "text": r"\w{0,12}(?:正文|内容|全文|摘要)",
    "url": r"(?!图片)\w{0,12}(?:链接|网址|url)",
}
"""Where no column has a usual name: names such as 信息标题 and PubTime-发表时间."""


@dataclass(frozen=True)
class TableOptions:
    """How to read a table.

    Args:
        columns: Column names for fields that the table does not name in a usual way, such as {"title": "Hed"}.
        date_order: Settles dates such as 03/04/2024, where the rest of the column does not.
        timezone: The zone in which times become days, if they have a zone or are epoch times.
        year: The year of dates that are written without one.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    timezone: dt.tzinfo | None = None
    year: int | None = None


@dataclass
class Table:
    """Rows as fields. A row that cannot be used is left out by `skip`, which `problems` then reports."""

    sheet: Sheet
    rows: list[tuple[str, dict[str, Any]]]
    columns: Mapping[str, Sequence[str]]
    """For each field, the columns that it was read from."""
    _skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def skip(self, place: str, reason: str) -> None:
        self._skipped[reason].append(place)

    @property
    def problems(self) -> list[str]:
        skipped = [
            f"skipped {len(places)} of {len(self.sheet.rows)} rows: {reason} "
            f"({'; '.join(places[:3])}{'; …' * (len(places) > 3)})"
            for reason, places in self._skipped.items()
        ]
        return [f"{self.sheet.name}: {problem}" for problem in [*self.sheet.problems, *skipped]]


def read_table(source: Source, fields: Sequence[str], needs: Sequence[Sequence[str]], options: TableOptions) -> Table:
    """Read these fields, as text but for `date`. Of each group in `needs`, the table must have one."""
    if unknown := options.columns.keys() - NAMES.keys():
        raise InputError(f"--column: no field is called {min(unknown)!r}; choose from {', '.join(fields)}")
    names = {
        name: list(filter(None, [options.columns[name]])) if name in options.columns else NAMES[name].split()
        for name in fields
    }

    def find(header: Sequence[str]) -> dict[str, list[str]]:
        """For each field, its columns, the likeliest first. Rows of JSON may each use another of them."""
        found = {name: [c for usual in names[name] for c in header if _key(c) == _key(usual)] for name in fields}
        free = [column for column in header if not any(column in columns for columns in found.values())]
        for name in (name for name in fields if not found[name] and name in _LOOSE and name not in options.columns):
            found[name] = [column for column in free if re.fullmatch(_LOOSE[name], _key(column))][:1]
        return found

    def lacks(header: Sequence[str]) -> list[Sequence[str]]:
        found = find(header)
        return [group for group in needs if not any(found[name] for name in group)]

    sheet = read_sheet(source, lambda header: not lacks(header))
    if not sheet.rows:
        raise InputError(f"{sheet.name}: no rows")
    header = list(dict.fromkeys(column for _, cells in sheet.rows for column in cells if column != OVERFLOW))
    columns = find(header)
    if missing := [*([name] for name in fields if options.columns.get(name) and not columns[name]), *lacks(header)]:
        wanted = " or for the ".join(dict.fromkeys(" or ".join(group) for group in missing))
        raise InputError(
            f"{sheet.name}: no column for the {wanted} among {_listed(header)}; "
            f"name it with --column {missing[0][0]}=NAME"
        )
    unused = [column for column in header if column and not any(column in found for found in columns.values())]
    if unused and (absent := [name for name in ("title", "text") if name in fields and not columns[name]]):
        sheet.problems.append(
            f"no column for the {absent[0]}; if it is one of {_listed(unused)}, give --column {absent[0]}=NAME"
        )
    table = Table(sheet, [], columns)
    with located(sheet.name):
        _fill(table, fields)
        if "date" in fields:
            _date(table, options)
    return table


def _fill(table: Table, fields: Sequence[str]) -> None:
    columns = table.columns
    for place, cells in table.sheet.rows:
        row = {name: next((cells[c] for c in columns[name] if not _is_blank(cells.get(c))), None) for name in fields}
        if "url" in fields:  # In a workbook, the address may be a link behind 查看原文, or behind the title.
            row["url"] = getattr(row["url"] or row.get("title"), "url", row["url"])
        if OVERFLOW in cells:
            table.skip(place, "more cells than the header has, as when a comma is not quoted")
        elif not all(map(_is_blank, cells.values())):
            table.rows.append((place, {name: value if name == "date" else _text(value) for name, value in row.items()}))


def _date(table: Table, options: TableOptions) -> None:
    """Epoch times are written in no zone. Those of Chinese news are read in China's, and the others need one given."""
    written, zone = [row["date"] for _, row in table.rows], options.timezone
    prose = "".join(f"{row.get(name, '')}"[:50] for _, row in table.rows[:200] for name in ("title", "text", "summary"))
    if zone is None and any(map(epoch_seconds, written)) and not is_latin(prose):
        zone = CHINA
        table.sheet.problems.append("epoch times are read in China's time zone; --timezone names another")
    for (_, row), date in zip(table.rows, parse_column(written, options.date_order, zone, options.year), strict=True):
        row.update(date=date, written_date=_text(row["date"]))


def dated_rows(table: Table) -> list[tuple[str, dict[str, Any]]]:
    """The rows that have a date. The others are skipped."""
    for place, row in table.rows:
        if row["date"] is None:
            written = row["written_date"][:30]
            cause = "the date has no year; give one with --year" if lacks_year(written) else "the date is unreadable"
            table.skip(f"{place}, {written!r}" if written else place, cause if written else "no date")
    return [(place, row) for place, row in table.rows if row["date"]]


def is_field_name(name: str, *fields: str) -> bool:
    """Whether this is a usual name of one of these fields."""
    return any(_key(name) == _key(usual) for field in fields for usual in NAMES[field].split())


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(str(column)[:30]) for column in columns[:20])


@lru_cache(maxsize=1024)
def _key(name: object) -> str:
    """A column's name without case, script, punctuation or a remark in brackets."""
    return squeeze(re.sub(r"(?<=.)[(（].*[)）]\s*$", "", simplified(str(name)))).casefold() or str(name)


def _is_blank(value: Any) -> bool:
    """None, white space, and pandas' and NumPy's missing values."""
    return value is None or (not value.strip() if isinstance(value, str) else str(value) in ("nan", "NaT", "<NA>"))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return (
        "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    )
