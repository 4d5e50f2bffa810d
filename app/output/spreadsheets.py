"""Timelines as a table with a row for each node, which `--keep` reads back. No text becomes a formula."""

__lazy_modules__ = ["openpyxl", "openpyxl.styles"]

import csv
import datetime as dt
import io
import re
from collections.abc import Iterable, Iterator, Sequence

import openpyxl
from openpyxl.styles import Alignment, Font

from dtels.app.output.cited import CitedTimeline
from dtels.app.output.wording import words_for
from dtels.data_modules.tables.timeline_table import FORMULA_START
from dtels.data_modules.text.markup import visible

EXCEL_CELL_CHARS, EXCEL_LINK_CHARS = 32_767, 2079
EXCEL_FIRST_DAY = dt.date(1900, 3, 1)
"""An earlier day is written as text, since Excel has none or miscounts it."""
CSV_COLUMNS = (
    "topic",
    "granularity",
    "date",
    "summary",
    "sources",
    "source_titles",
    "urls",
    "new",
    "drop",
    "articles",
    "outlets",
)
XLSX_WIDTHS = {"topic": 18, "granularity": 11, "date": 12, "summary": 60, "new": 6, "drop": 6, "articles": 8}
XLSX_WIDTHS |= {"outlets": 20, "source_titles": 50, "urls": 40, "sources": 14}
"""In a workbook, the columns that an editor works in come first."""


def _rows(timelines: Sequence[CitedTimeline]) -> Iterator[dict[str, object]]:
    for timeline in timelines:
        new = words_for([timeline])["new"]
        for node in timeline.rows:
            cited = timeline.citations(node)
            lists = {
                "sources": node.sources,
                "source_titles": [citation.label for citation in cited],
                "urls": [citation.link for citation in cited],
                "outlets": dict.fromkeys(citation.article.outlet for citation in cited),
            }
            yield {name: "\n".join(filter(None, values)) for name, values in lists.items()} | {
                "topic": timeline.title,
                "granularity": timeline.granularity,
                "date": node.date if node.date >= EXCEL_FIRST_DAY else str(node.date),
                "summary": node.summary,
                "new": new * node.new,
                "drop": "drop" * node.drop,
                "articles": len(node.sources),
                "focus": timeline.focus,
            }


def _focus_column(timelines: Sequence[CitedTimeline]) -> dict[str, int]:
    return {"focus": 12} if any(timeline.focus for timeline in timelines) else {}


def as_csv(timelines: Sequence[CitedTimeline]) -> str:
    columns = [*CSV_COLUMNS, *_focus_column(timelines)]
    return spreadsheet(columns, ([row[name] for name in columns] for row in _rows(timelines)))


def as_xlsx(timelines: Sequence[CitedTimeline]) -> bytes:
    """A cell holds one link, so that of `urls` leads to the first."""
    sheet = (book := openpyxl.Workbook()).active
    sheet.title, sheet.freeze_panes = "timelines", "A2"
    widths = XLSX_WIDTHS | _focus_column(timelines)
    for column, (name, width) in enumerate(widths.items(), 1):
        (cell := sheet.cell(1, column, name)).font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    for number, row in enumerate(_rows(timelines), 2):
        for column, name in enumerate(widths, 1):
            value = visible(text)[:EXCEL_CELL_CHARS] or None if isinstance(text := row[name], str) else text
            (cell := sheet.cell(number, column, value)).alignment = Alignment(vertical="top", wrap_text=True)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
                if name == "urls" and len(link := value.partition("\n")[0]) <= EXCEL_LINK_CHARS:
                    cell.hyperlink, cell.font = link, Font(color="0563C1", underline="single")
        sheet.row_dimensions[number].height = 30
    book.save(data := io.BytesIO())
    return data.getvalue()


def set_aside_table(timelines: Sequence[CitedTimeline]) -> str:
    """The articles that could be in no timeline, each with the reason, as CSV."""
    rows = [
        [timeline.title, why, article.id, article.date, article.title or article.text[:100], article.url]
        for timeline in {timeline.topic_id: timeline for timeline in timelines}.values()
        for why, ids in timeline.set_aside.items()
        for article in map(timeline.article, ids)
    ]
    return spreadsheet(["topic", "reason", "id", "date", "title", "url"], rows)


def spreadsheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV for Excel: a byte order mark tells it the encoding, and an apostrophe keeps a cell from being a formula."""
    writer = csv.writer(text := io.StringIO())
    for row in [header, *rows]:
        writer.writerow(re.sub(f"^{FORMULA_START}", "'", str(cell))[:EXCEL_CELL_CHARS] for cell in row)
    return "\ufeff" + text.getvalue()
