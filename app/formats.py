"""Timelines as text, JSON, Markdown and CSV. In each, what an article says stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..data_modules.ccks import submission_rows
from ..data_modules.errors import InputError
from ..data_modules.files import jsonl, write_text
from ..data_modules.text import one_line, plain
from ..data_modules.timelines import timeline_row
from .cited import Citation, CitedTimeline
from .page import as_page

LISTED_SOURCES = 3
EXCEL_CELL_CHARS = 32_767


def as_text(timelines: Sequence[CitedTimeline]) -> str:
    blocks = []
    for timeline in timelines:
        lines = [one_line(plain(f"{timeline.title} ({timeline.granularity})"))]
        for node in timeline.nodes:
            cited = [citation.link or _shortened(citation.label) for citation in timeline.citations(node)]
            more = f" +{len(cited) - 1}" if len(cited) > 1 else ""
            lines.append(f"{node.date}  {one_line(plain(node.summary))}" + (f"  [{cited[0]}{more}]" if cited else ""))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _shortened(label: str, most: int = 24) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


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
                for article, _ in timeline.citations(node)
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


def format_of(path: Path) -> str:
    if (name := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"{path}: the name of the output must end in .html, .md, .csv, .json, .jsonl or .txt")
    return name


def save(timelines: Sequence[CitedTimeline], path: str | Path, format: str | None = None) -> None:
    """Write timelines to one file, by default in the format that its extension names."""
    write_text(Path(path), FORMATS[format or format_of(Path(path))](timelines))
