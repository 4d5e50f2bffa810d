"""Reading a timeline out of an LLM's reply."""

import re
from collections import Counter

from dtels.data_modules.schema import Node
from dtels.data_modules.text.dates import parse_date
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line, squeeze
from dtels.model.chat.replies import Reply

_LINE = re.compile(
    r"(?P<date>\d{4}\s*[-/.年]\s*\d{1,2}\s*[-/.月]\s*\d{1,2})[日号]?(?:[ T]\d\d:\d\d(?::\d\d)?)?(?P<summary>.*)"
)
_PADDING = " \t:：,，|*-–—]】)）`"


def parse_timeline(reply: Reply, tally: Counter[str]) -> list[Node]:
    """Lines of `n. yyyy-mm-dd: summary` and their usual variants. What cannot be used is counted in `tally`."""
    lines = [line for line in plain(reply.text).splitlines() if squeeze(line)]
    tally["replies"] += 1
    if reply.refusal:
        tally["refused_replies"] += 1
    if not reply.is_whole:
        tally["cut_off_replies"] += 1
        lines = lines[:-1]
    nodes = []
    for line in lines:
        if node := _parse_line(line):
            nodes.append(node)
        else:
            tally["unparsable_lines"] += 1
    if not nodes:
        tally["unusable_replies"] += 1
    return list(dict.fromkeys(nodes))


def _parse_line(line: str) -> Node | None:
    match = _LINE.search(line)
    if not match or len(squeeze(line[: match.start()])) > 4 or not squeeze(match["summary"]):
        return None
    try:
        return Node(parse_date(match["date"]), one_line(match["summary"]).lstrip(_PADDING).rstrip(" |*`"))
    except ValueError:
        return None
