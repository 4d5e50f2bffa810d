"""Finding the columns of a table by their usual names, in English and Chinese."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .date_columns import DateOrder, parse_column
from .errors import InputError
from .files import located
from .sheets import OVERFLOW, Sheet, Source, read_sheet
from .text import squeeze

NAMES = {
    "date": "date published_at published publish_date publication_date pub_date publish_time pub_time published_date "
    "date_published datetime 发布时间 发布日期 发表时间 发表日期 发稿时间 报道时间 报道日期 出版日期 "
    "日期 time timestamp created_at 时间",
    "title": "title headline article_title 标题 新闻标题 文章标题 题名 题目",
    "text": "text content body full_text article_text article 正文 内容 新闻正文 新闻内容 文章内容 全文 "
    "description summary abstract 摘要",
    "url": "url link article_url 链接 网址 原文链接 新闻链接 文章链接",
    "id": "id doc_id article_id 编号 序号",
    "topic": "topic 主题 话题 专题",
    "summary": "summary event description text title 事件 摘要 概要 内容 标题",
    "level": "level granularity 粒度",
}
"""For each field, the names that mean it, the likeliest first. Case, spaces and punctuation do not matter."""


@dataclass(frozen=True)
class TableOptions:
    """How to read a table.

    Args:
        columns: Column names for fields that the table does not name in a usual way, such as {"title": "Hed"}.
        date_order: Settles dates such as 03/04/2024, where the rest of the column does not.
        timezone: The zone in which epoch times become days.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    timezone: dt.tzinfo = dt.UTC


@dataclass
class Table:
    """Rows as fields. A row that cannot be used is left out by `skip`, which `problems` then reports."""

    sheet: Sheet
    rows: list[tuple[str, dict[str, Any]]]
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
        return {name: [c for usual in names[name] for c in header if _key(c) == _key(usual)] for name in fields}

    def lacks(header: Sequence[str]) -> list[Sequence[str]]:
        found = find(header)
        return [group for group in needs if not any(found[name] for name in group)]

    sheet = read_sheet(source, lambda header: not lacks(header))
    if not sheet.rows:
        raise InputError(f"{sheet.name}: no rows")
    header = list(dict.fromkeys(column for _, cells in sheet.rows for column in cells if column != OVERFLOW))
    columns = find(header)
    for group in [*([name] for name in fields if options.columns.get(name) and not columns[name]), *lacks(header)]:
        listed = ", ".join(repr(str(column)[:30]) for column in header[:20])
        raise InputError(
            f"{sheet.name}: no column for the {' or '.join(group)} among {listed}; "
            f"name it with --column {group[0]}=NAME"
        )
    table = Table(sheet, [])
    for place, cells in sheet.rows:
        row = {name: next((cells[c] for c in columns[name] if not _is_blank(cells.get(c))), None) for name in fields}
        if OVERFLOW in cells:
            table.skip(place, "more cells than the header has, as when a comma is not quoted")
        elif not all(map(_is_blank, cells.values())):
            table.rows.append((place, {name: value if name == "date" else _text(value) for name, value in row.items()}))
    if "date" in fields:
        with located(sheet.name):
            dates = parse_column([row["date"] for _, row in table.rows], options.date_order, options.timezone)
        for (_, row), date in zip(table.rows, dates, strict=True):
            row.update(date=date, written_date=_text(row["date"]))
    return table


def dated_rows(table: Table) -> list[tuple[str, dict[str, Any]]]:
    """The rows that have a date. The others are skipped."""
    for place, row in table.rows:
        if row["date"] is None:
            written = row["written_date"][:30]
            table.skip(
                f"{place}, {written!r}" if written else place, "the date is unreadable" if written else "no date"
            )
    return [(place, row) for place, row in table.rows if row["date"]]


def _key(name: object) -> str:
    """A column's name without case, punctuation or a remark in brackets."""
    return squeeze(re.sub(r"(?<=.)[(（].*[)）]\s*$", "", str(name))).casefold() or str(name)


def _is_blank(value: Any) -> bool:
    """None, white space, and pandas' and NumPy's missing values."""
    return value is None or (not value.strip() if isinstance(value, str) else str(value) in ("nan", "NaT", "<NA>"))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return (
        "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    )
