"""The output formats by name, and the simplest of them. In each, what an article says stays text."""

__lazy_modules__ = ["dtels.app.output.document"]

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from dtels.app.output.cited import LISTED_SOURCES, Citation, CitedTimeline, as_text
from dtels.app.output.document import as_docx
from dtels.app.output.page import as_page
from dtels.app.output.spreadsheets import as_csv, as_xlsx
from dtels.app.output.wording import heading, words_for
from dtels.data_modules.corpora.ccks import submission_rows
from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import jsonl, write_bytes, write_text
from dtels.data_modules.storage.predictions import timeline_row
from dtels.data_modules.text.words import one_line


def as_jsonl(timelines: Sequence[CitedTimeline]) -> str:
    return jsonl(map(timeline_row, timelines))


def as_json(timelines: Sequence[CitedTimeline]) -> str:
    """The rows of the JSONL format as a list, each with the articles that it cites."""
    rows = [
        timeline_row(timeline)
        | {
            "articles": {
                article.id: {"title": article.title, "time": str(article.date), "url": article.url}
                | ({"outlet": article.outlet} if article.outlet else {})
                for node in timeline.nodes
                for event in (node, *node.covers)
                for article, _ in timeline.citations(event)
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
        lines += [f"## {escaped(heading(timeline))}", ""]
        new = f"*{words_for([timeline])['new']}* "
        for node in timeline.nodes:
            citations = timeline.citations(node)
            lines.append(f"- **{node.date}** {new * node.new}{escaped(node.summary)}")
            lines += [f"  - {escaped(citation.credit)} {source(citation)}" for citation in citations[:LISTED_SOURCES]]
            lines += [f"  - and {len(citations) - LISTED_SOURCES} more"] * (len(citations) > LISTED_SOURCES)
        lines += ["", *(f"*{escaped(note)}*\n" for note in timeline.notes)]
    return "\n".join(lines)


TEXTS: dict[str, Callable[[Sequence[CitedTimeline]], str]] = {
    "txt": as_text,
    "jsonl": as_jsonl,
    "json": as_json,
    "md": as_markdown,
    "csv": as_csv,
    "html": as_page,
    "ccks": lambda timelines: jsonl(submission_rows(timelines)),
}
FORMATS = (*TEXTS, "xlsx", "docx")


def format_of(path: Path, asked: str | None = None) -> str:
    """The format to write to a file: the one asked for, unless the file's extension names another."""
    named = path.suffix.lower().removeprefix(".")
    if not asked and named not in FORMATS:
        raise InputError(
            f"{path}: the name of the output must end in .html, .xlsx, .docx, .md, .csv, .json, .jsonl or .txt"
        )
    is_json_lines = asked in ("ccks", "jsonl") and named in ("json", "jsonl")
    if asked and named in FORMATS and named not in (asked, "txt") and not is_json_lines:
        raise InputError(f"{path}: the name says {named}, but the format is {asked}; change one of them")
    return asked or named


def save(timelines: Sequence[CitedTimeline], path: str | Path, format: str | None = None) -> None:
    """Write timelines to one file, by default in the format that its extension names."""
    if (name := format_of(Path(path), format)) in TEXTS:
        write_text(Path(path), TEXTS[name](timelines))
    else:
        write_bytes(Path(path), as_xlsx(timelines) if name == "xlsx" else as_docx(timelines))
