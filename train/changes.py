"""Saying what an adapter has changed in the prior's timelines."""

from collections.abc import Sequence

from dtels.data_modules.schema import Node, Timeline


def changes(before: Sequence[Timeline], after: Sequence[Timeline]) -> str:
    """How many lines differ, and the first of them beside the nearest line that it displaced."""
    pairs = [
        (new, min(_lacking(ours, theirs), key=lambda old: abs(old.date - new.date), default=None))
        for theirs, ours in zip(before, after, strict=True)
        for new in _lacking(theirs, ours)
    ]
    if not pairs:
        return "The adapter changed no line or choice of the prior's"
    (new, old), lines = pairs[0], sum(len(timeline.nodes) for timeline in after)
    displaced = f" for “{old.date} {old.summary}”" if old else ""
    return f"The adapter changed {len(pairs)} of {lines} lines, such as “{new.date} {new.summary}”{displaced}"


def _lacking(timeline: Timeline, other: Timeline) -> list[Node]:
    """The other timeline's nodes that this one lacks."""
    own = {(node.date, node.summary) for node in timeline.nodes}
    return [node for node in other.nodes if (node.date, node.summary) not in own]
