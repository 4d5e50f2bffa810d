"""The DTELS-Bench layout: `articles/<topic id>.jsonl` beside `data/gold_reference.jsonl`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.storage.files import expect, jsonl, read_jsonl, write_text
from dtels.data_modules.storage.predictions import node_rows, parse_nodes
from dtels.data_modules.tables.articles import read_articles
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line

REFERENCES = Path("data/gold_reference.jsonl")

type OnUnread = Callable[[str], None] | None
"""Takes the message for a topic whose articles cannot be read. That topic is then left out, and is no error."""

log = logging.getLogger(__name__)


def read_benchmark(folder: Path, on_unread: OnUnread = None) -> list[Topic]:
    """The folder's topics with their references, sorted by id."""
    topics: dict[str, Topic] = {}

    def add(row: Any) -> None:
        topic = parse_reference(row)
        if topics.setdefault(topic.id, topic) is not topic:
            raise ValueError(f"a second topic with the id {topic.id}")

    read_jsonl(folder / REFERENCES, add)
    if not topics:
        raise InputError(f"{folder / REFERENCES}: no topics")
    read = []
    for id in sorted(topics):
        try:
            read.append(replace(topics[id], articles=read_articles(_articles_path(folder, id))))
        except (InputError, OSError) as error:
            if on_unread is None:
                raise
            log.warning("%s", failure := f"topic {id} ({topics[id].title}) failed: {error}")
            on_unread(failure)
    return read


def parse_reference(row: Any) -> Topic:
    """A topic with its references and no articles yet. Empty levels are left out."""
    levels = {FINE: expect(row, dict, "a topic"), **expect(row.get("meta_timeline") or {}, dict, "meta_timeline")}
    references = {name: nodes for name, level in levels.items() if (nodes := parse_nodes(level.get("timeline") or []))}
    references = dict(sorted(references.items(), key=lambda level: (level[0] != FINE, -len(level[1]))))
    title = one_line(plain(expect(row["title"], str, "title")))
    return Topic(str(row["id"]), title, (), references, str(row.get("type") or row.get("category") or ""))


def write_benchmark(folder: Path, topics: Sequence[Topic]) -> None:
    for topic in topics:
        rows = (
            {"doc_id": a.id, "title": a.title, "time": a.date.isoformat(), "content": a.text, "url": a.url}
            | ({"source": a.outlet} if a.outlet else {})
            for a in topic.articles
        )
        write_text(_articles_path(folder, topic.id), jsonl(rows))
    write_text(folder / REFERENCES, jsonl(map(_reference_row, topics)))


def _reference_row(topic: Topic) -> dict[str, Any]:
    levels = {name: {"timeline": node_rows(nodes)} for name, nodes in topic.references.items()}
    fine = levels.pop(FINE, {"timeline": []})
    return {"id": topic.id, "title": topic.title, "type": topic.kind, **fine, "meta_timeline": levels}


def _articles_path(folder: Path, topic_id: str) -> Path:
    name = f"{topic_id}.jsonl"
    if Path(name).name != name:
        raise InputError(f"{folder / REFERENCES}: the topic id {topic_id!r} is not a file name")
    return folder / "articles" / name
