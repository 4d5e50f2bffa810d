"""Timelines as JSON lines: the predictions format, whose nodes are those of the benchmark's references."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from dtels.data_modules.schema import FINE, Node, Timeline
from dtels.data_modules.storage.files import expect, read_jsonl
from dtels.data_modules.text.dates import parse_date

FORMAT_VERSION = 1
"""A row without a `format_version` has this one."""


def parse_nodes(rows: Any) -> tuple[Node, ...]:
    """Nodes in date order. Those of one day keep the order that they came in."""
    nodes = [_parse_node(expect(row, dict, "a node")) for row in expect(rows, list, "timeline")]
    return tuple(sorted(nodes, key=lambda node: node.date))


def _parse_node(row: dict[str, Any]) -> Node:
    return Node(
        parse_date(row["time"]),
        expect(row["summary"], str, "summary").strip(),
        tuple(map(str, expect(row.get("sources") or [], list, "sources"))),
        tuple(expect(atom, str, "an atom") for atom in expect(row.get("atoms") or [], list, "atoms")),
        parse_nodes(row.get("covers") or []),
        is_marked(row.get("new")),
        is_marked(row.get("drop")),
    )


def is_marked(value: object) -> bool:
    """Whether a field or a cell says yes. People mark one with anything: true, x, 1, 删."""
    return str(value or "").strip().casefold() not in ("", "0", "false", "no", "n", "否", "不", "-")


def node_rows(nodes: Sequence[Node]) -> list[dict[str, Any]]:
    return [
        {"id": index, "time": node.date.isoformat(), "summary": node.summary, "sources": list(node.sources)}
        | ({"atoms": list(node.atoms)} if node.atoms else {})
        | ({"covers": node_rows(node.covers)} if node.covers else {})
        | {mark: True for mark in ("new", "drop") if getattr(node, mark)}
        for index, node in enumerate(nodes)
    ]


def timeline_row(timeline: Timeline) -> dict[str, Any]:
    extras: dict[str, Any] = {"method": timeline.method, "notes": list(timeline.notes), "tally": dict(timeline.tally)}
    extras["focus"] = timeline.focus
    extras["set_aside"] = {reason: list(ids) for reason, ids in timeline.set_aside.items()}
    return {
        "id": timeline.topic_id,
        "title": timeline.title,
        "granularity": timeline.granularity,
        "timeline": node_rows(timeline.rows if timeline.dropped else timeline.nodes),
    } | {name: value for name, value in extras.items() if value}


def parse_timeline(row: Any) -> Timeline:
    if (version := expect(row, dict, "a row").get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise ValueError(f"predictions of format version {version} need a newer dtels; this one reads {FORMAT_VERSION}")
    nodes = parse_nodes([] if row["timeline"] is None else row["timeline"])
    return Timeline(
        str(row["id"]),
        str(row.get("title", "")),
        str(row.get("granularity", FINE)),
        tuple(node for node in nodes if not node.drop),
        str(row.get("method", "")),
        tuple(map(str, expect(row.get("notes", []), list, "notes"))),
        {name: int(count) for name, count in expect(row.get("tally", {}), dict, "tally").items()},
        {why: tuple(map(str, ids)) for why, ids in expect(row.get("set_aside", {}), dict, "set_aside").items()},
        tuple(node for node in nodes if node.drop),
        str(row.get("focus") or ""),
    )


def read_predictions(path: Path, topic_ids: Collection[str]) -> list[Timeline]:
    """Read timelines, each of a known topic, and at most one for a topic and granularity."""
    seen = set()

    def parse(row: Any) -> list[Timeline]:
        """A row of a CCKS submission holds its coarse levels too."""
        levels = expect(expect(row, dict, "a row").get("meta_timeline") or {}, dict, "meta_timeline")
        rows = [row, *(row | {"granularity": name, "timeline": level["timeline"]} for name, level in levels.items())]
        return [checked(parse_timeline(row)) for row in rows]

    def checked(timeline: Timeline) -> Timeline:
        key = timeline.topic_id, timeline.granularity
        if timeline.topic_id not in topic_ids:
            raise ValueError(f"the data has no topic with the id {timeline.topic_id!r}")
        if key in seen:
            raise ValueError(f"a second timeline for topic {timeline.topic_id} at granularity {timeline.granularity}")
        seen.add(key)
        return timeline

    return [timeline for row in read_jsonl(path, parse) for timeline in row]
