"""The target of an event or a candidate at a granularity: its best lexical InfoScore on a reference node."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from dtels.data_modules.schema import Node
from dtels.data_modules.text.dates import date_penalty
from dtels.data_modules.text.vectors import Floats
from dtels.data_modules.text.words import clauses, f1, share_held

HORIZON = 7
"""Beyond this many days a match is worth under 0.02, and is not looked for."""


class Dated(Protocol):
    @property
    def date(self) -> dt.date: ...
    @property
    def text(self) -> str: ...


def align(events: Sequence[Dated], reference: Sequence[Node]) -> Floats:
    """InfoScores, of events by reference nodes."""
    scores = np.zeros((len(events), len(reference)))
    days = np.subtract.outer([e.date.toordinal() for e in events], [node.date.toordinal() for node in reference])
    event_atoms = [clauses(event.text) for event in events]
    for row, column in np.argwhere(np.abs(days) <= HORIZON).tolist():
        node = reference[column]
        if precision := share_held(node.summary, event_atoms[row]):
            scores[row, column] = f1(precision, share_held(events[row].text, node.atoms or clauses(node.summary)))
    return scores * date_penalty(days)


def targets_by_count(events: Sequence[Dated], references: Mapping[str, Sequence[Node]]) -> dict[int, Floats]:
    """Each event's target at each reference level, keyed by the level's length."""
    return {len(nodes): align(events, nodes).max(axis=1) for nodes in references.values()}


def blend(targets: Mapping[int, Floats], count: int) -> Floats:
    """Targets at any count: between two levels a mix of them, by the count's logarithm; outside, the nearest level."""
    counts = sorted(targets)
    shares = [np.interp(np.log(count), np.log(counts), level) for level in np.eye(len(counts))]
    return np.dot(shares, [targets[level] for level in counts])
