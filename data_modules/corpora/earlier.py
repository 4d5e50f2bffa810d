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
from dtels.data_modules.tables.columns import Table, TableOptions
from dtels.data_modules.tables.timeline_table import inherit, node_of, read_timeline_table
from dtels.data_modules.text.words import holds, squeeze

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
    return _timelines_of(read_timeline_table(path, options))


def _timelines_of(table: Table) -> list[Timeline]:
    if problems := table.problems[len(table.sheet.problems) :]:
        raise InputError(problems[0])
    inherit(table)
    rows, focus = defaultdict[tuple[str, str], list[Node]](list), dict[str, str]()
    ours = {(row["topic"], row["level"]) for _, row in table.rows if row["sources"]}
    for place, row in table.rows:
        where, name = f"{table.sheet.name}, {place}", (row["topic"], row["level"])
        if not row["date"] or not (node := node_of(row)).summary:
            raise InputError(f"{where}: a row needs a whole date, such as 2024-03-05, and a summary")
        if ours and name not in ours:
            raise InputError(f"{where}: no timeline has this row's topic and granularity; mend them, or clear them")
        rows[name].append(node)
        focus[row["topic"]] = focus.get(row["topic"]) or row["focus"]
    for problem in table.problems:
        log.warning("%s", problem)
    return [
        Timeline(
            title,
            title,
            level or str(len(nodes)),
            tuple(node for node in nodes if not node.drop),
            dropped=tuple(node for node in nodes if node.drop),
            focus=focus[title],
        )
        for (title, level), nodes in rows.items()
    ]


def with_earlier(topics: Sequence[Topic], earlier: Sequence[Timeline]) -> list[Topic]:
    """Each topic with its own earlier timelines. Where both are of one topic, its name may have changed."""
    if len(topics) == len({timeline.topic_id for timeline in earlier}) == 1:
        return [_going_on(topics[0], earlier)]
    own = [[t for t in earlier if topic.id == t.topic_id or topic.title == t.title] for topic in topics]
    paired = {timeline.topic_id for timelines in own for timeline in timelines}
    others = ", ".join(list(dict.fromkeys(t.title for t in earlier if t.topic_id not in paired))[:5])
    if not paired:
        raise InputError(f"--keep has no timeline of these articles' topics (it has {others or 'none'})")
    if others:
        log.warning("--keep also has timelines of other topics, which the output will not hold: %s", others)
    return list(map(_going_on, topics, own))


def _going_on(topic: Topic, earlier: Sequence[Timeline]) -> Topic:
    if _are_renumbered(topic, [row for timeline in earlier for row in timeline.rows]):
        log.warning(
            "%s: the articles have other numbers than before, so kept rows find their sources anew", topic.title
        )
        earlier = [replace(t, nodes=_without_sources(t.nodes), dropped=_without_sources(t.dropped)) for t in earlier]
    return replace(topic, earlier=tuple(earlier), focus=next((t.focus for t in earlier if t.focus), ""))


def _are_renumbered(topic: Topic, rows: Sequence[Node]) -> bool:
    """Whether a line has moved from its first source to another article, as when the ids are row numbers."""
    articles, headlines = {a.id: a for a in topic.articles}, "\n".join(squeeze(a.title) for a in topic.articles)
    firsts = ((row.summary, articles.get(id)) for row in rows for id in row.sources[:1] if id.isdecimal())
    return any(
        first and not holds(first.title + first.text, line) and squeeze(line) in headlines for line, first in firsts
    )


def _without_sources(rows: Sequence[Node]) -> tuple[Node, ...]:
    return tuple(replace(row, sources=(), covers=()) for row in rows)
