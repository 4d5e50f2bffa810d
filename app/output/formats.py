"""Timelines as text, JSON, Markdown and CSV. In each, what an article says stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from dtels.app.output.cited import Citation, CitedTimeline, as_text
from dtels.app.output.page import as_page
from dtels.data_modules.corpora.ccks import submission_rows
from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import jsonl, write_text
from dtels.data_modules.storage.predictions import timeline_row
from dtels.data_modules.text.words import one_line

LISTED_SOURCES = 3
EXCEL_CELL_CHARS = 32_767


def as_jsonl(timelines: Sequence[CitedTimeline]) -> str:
    return jsonl(map(timeline_row, timelines))


def as_json(timelines: Sequence[CitedTimeline]) -> str:
    """The rows of the JSONL format as a list, each with the articles that it cites."""
    rows = [
        timeline_row(timeline)
        | {
            "articles": {
                article.id: {"title": article.title, "time": str(article.date), "url": article.url}
                for node in timeline.nodes
                for event in (node, *node.covers)
                for article in map(timeline.article, event.sources)
            }
        }
        for timeline in timelines
    ]
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def as_markdown(timelines: Sequence[CitedTimeline]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>&!|~#$]", r"\\\g<0>", one_line(text))

    def source(citation: Citation) -> str:
        return f"[{escaped(citation.label)}]({citation.link})" if citation.link else escaped(citation.label)

    lines = []
    for timeline in timelines:
        lines += [f"## {escaped(timeline.title)} ({escaped(timeline.granularity)})", ""]
        for node in timeline.nodes:
            citations = timeline.citations(node)
            lines.append(f"- **{node.date}** {escaped(node.summary)}")
            lines += [f"  - {citation.article.date} {source(citation)}" for citation in citations[:LISTED_SOURCES]]
            lines += [f"  - and {len(citations) - LISTED_SOURCES} more"] * (len(citations) > LISTED_SOURCES)
        lines += ["", *(f"*{note}*\n" for note in timeline.notes)]
    return "\n".join(lines)


def as_csv(timelines: Sequence[CitedTimeline]) -> str:
    rows = []
    for timeline in timelines:
        for node in timeline.nodes:
            cited = [(c.article.id, c.label, c.link) for c in timeline.citations(node)]
            cells = ("\n".join(filter(None, (source[part] for source in cited))) for part in range(3))
            rows.append([timeline.title, timeline.granularity, node.date, node.summary, *cells])
    return spreadsheet(["topic", "granularity", "date", "summary", "sources", "source_titles", "urls"], rows)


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
        writer.writerow(re.sub(r"^(?=\s*[=+\-@＝＋－＠])", "'", str(cell))[:EXCEL_CELL_CHARS] for cell in row)
    return "\ufeff" + text.getvalue()


FORMATS: dict[str, Callable[[Sequence[CitedTimeline]], str]] = {
    "txt": as_text,
    "jsonl": as_jsonl,
    "json": as_json,
    "md": as_markdown,
    "csv": as_csv,
    "html": as_page,
    "ccks": lambda timelines: jsonl(submission_rows(timelines)),
}


def format_of(path: Path, asked: str | None = None) -> str:
    """The format to write to a file: the one asked for, unless the file's extension names another."""
    named = path.suffix.lower().removeprefix(".")
    if not asked and named not in FORMATS:
        raise InputError(f"{path}: the name of the output must end in .html, .md, .csv, .json, .jsonl or .txt")
    is_json_lines = asked in ("ccks", "jsonl") and named in ("json", "jsonl")
    if asked and named in FORMATS and named not in (asked, "txt") and not is_json_lines:
        raise InputError(f"{path}: the name says {named}, but the format is {asked}; change one of them")
    return asked or named


def save(timelines: Sequence[CitedTimeline], path: str | Path, format: str | None = None) -> None:
    """Write timelines to one file, by default in the format that its extension names."""
    write_text(Path(path), FORMATS[format_of(Path(path), format)](timelines))
