"""Earlier timelines to go on from. No row of theirs is ever skipped: it would be lost from the next one."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Node, Timeline, Topic
from dtels.data_modules.storage.files import expect, located, read_jsonl, read_text
from dtels.data_modules.storage.predictions import parse_timeline
from dtels.data_modules.tables.columns import TableOptions
from dtels.data_modules.tables.timeline_table import node_of, read_timeline_table

log = logging.getLogger(__name__)


def read_earlier(path: Path, options: TableOptions) -> list[Timeline]:
    if path.suffix.lower() == ".jsonl":
        return read_jsonl(path, parse_timeline)
    if path.suffix.lower() == ".json":
        text = read_text(path)
        with located(str(path)):
            return list(map(parse_timeline, expect(json.loads(text), list, "the file")))
    if path.suffix.lower() in (".html", ".md", ".txt", ".docx"):
        raise InputError(f"{path}: --keep takes a timeline as .xlsx, .csv, .jsonl or .json")
    table, rows = read_timeline_table(path, options), defaultdict[tuple[str, str], list[Node]](list)
    if problems := table.problems[len(table.sheet.problems) :]:
        raise InputError(problems[0])
    for place, row in table.rows:
        if not row["date"] or not (node := node_of(row)).summary:
            raise InputError(f"{path}, {place}: a row needs a whole date, such as 2024-03-05, and a summary")
        rows[row["topic"], row["level"]].append(node)
    for problem in table.problems:
        log.warning("%s", problem)
    return [
        Timeline(
            title,
            title,
            level or str(len(nodes)),
            tuple(node for node in nodes if not node.drop),
            dropped=tuple(node for node in nodes if node.drop),
        )
        for (title, level), nodes in rows.items()
    ]


def with_earlier(topics: Sequence[Topic], earlier: Sequence[Timeline]) -> list[Topic]:
    """Each topic with its own earlier timelines. Where both are of one topic, its name may have changed."""
    if len(topics) == len({timeline.topic_id for timeline in earlier}) == 1:
        return [replace(topics[0], earlier=tuple(earlier))]
    paired = [
        replace(topic, earlier=tuple(t for t in earlier if topic.id == t.topic_id or topic.title == t.title))
        for topic in topics
    ]
    if not any(topic.earlier for topic in paired):
        titles = ", ".join(list(dict.fromkeys(timeline.title for timeline in earlier))[:5]) or "none"
        raise InputError(f"--keep has no timeline of these articles' topics (it has {titles})")
    return paired
