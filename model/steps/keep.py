"""Going on from an earlier timeline: its rows stay as they are, its dropped events stay out, and others may join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtels.data_modules.schema import Node, Timeline
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.distinct import Distinct
from dtels.model.events.matching import match
from dtels.model.events.pool import Pool
from dtels.model.steps.merge import Contest

TOLD, RULED_OUT = 0.5, 0.35
"""The chance from which an event counts as told by a kept row, and as that of a dropped one."""


@dataclass
class Kept:
    """What an earlier timeline settles for one granularity. Without one, it settles nothing."""

    found: Distinct
    rows: Sequence[Node]
    dropped: Sequence[Node]
    fills: bool
    """Whether a count was asked for, up to which the free places are filled."""

    @classmethod
    def of(cls, found: Distinct, asked: Granularity, count: int) -> "Kept":
        """The earlier timeline of this granularity, or else of the nearest length. A drop holds for all of them."""
        earlier = found.story.topic.earlier
        nearest = min(earlier, key=lambda t: (t.granularity != asked.label, abs(len(t.nodes) - count)), default=None)
        elsewhere = [row for timeline in earlier if timeline is not nearest for row in timeline.dropped]
        rows = [row for row in (nearest.nodes if nearest else ()) if not any(_is_copy(row, drop) for drop in elsewhere)]
        return cls(found, rows, _drops(earlier, nearest), not asked.is_earlier)

    def contest(self, granularity: Granularity, pool: Pool) -> Contest:
        """The events that compete for the free places. If there is no count to fill, all compete as if anew."""
        if not self.fills or not (self.rows or self.dropped):
            return Contest(granularity, pool)
        told = self._chances[: len(self.rows)].clip(max=1)
        costs = sum(pool.cost(same, row.date.toordinal()) for same, row in zip(told, self.rows, strict=True))
        closed = frozenset(np.flatnonzero(self._is_closed).tolist())
        return Contest(granularity, replace(pool, prior=pool.prior - costs), closed, len(self.rows))

    def admitted(self, pool: Pool, chosen: list[int]) -> list[int]:
        """Without a count, an event joins only if it weighs as much as the middle one of those kept."""
        own = [event for event in self._own if event is not None]
        least = -np.inf if self.fills or not own else np.median(pool.prior[own])
        return [event for event in chosen if not self._is_closed[event] and pool.prior[event] >= least]

    def nodes(self, pool: Pool, added: dict[int, Node]) -> tuple[Node, ...]:
        """The rows and the added nodes in date order, each with its event's sources and what it now covers."""
        hosts = pool.by_date({*added, *(event for event in self._own if event is not None)})
        folded = replace(pool, is_sound=pool.is_sound & ~self._is_ruled_out).fold(hosts) if hosts else []
        covers = {host: tuple(event.node() for event in some) for host, some in zip(hosts, folded, strict=True)}
        nodes = []
        for row, event in zip(self.rows, self._own, strict=True):
            sources = () if event is None else pool.events[event].node().sources
            own = row.covers if event is None else covers.pop(event, ())
            nodes.append(replace(row, sources=tuple(dict.fromkeys(row.sources + sources)), covers=own, new=False))
        is_new = bool(self.found.story.topic.earlier)
        nodes += [replace(node, covers=covers[event], new=is_new) for event, node in added.items()]
        return tuple(sorted(nodes, key=lambda node: node.date))

    @cached_property
    def _chances(self) -> Floats:
        rows = [*self.rows, *self.dropped]
        return match(self.found, rows) if rows and self.found.events else np.zeros((len(rows), len(self.found.events)))

    @cached_property
    def _own(self) -> list[int | None]:
        """Each row's event, if it has one."""
        return [int(row.argmax()) if row.max(initial=0) > TOLD else None for row in self._chances[: len(self.rows)]]

    @cached_property
    def _is_ruled_out(self) -> np.ndarray:
        return (self._chances[len(self.rows) :] > RULED_OUT).any(axis=0)

    @cached_property
    def _is_closed(self) -> np.ndarray:
        return self._is_ruled_out | (self._chances[: len(self.rows)] > TOLD).any(axis=0)


def _is_copy(row: Node, other: Node) -> bool:
    """Whether rows of two timelines were made for one event."""
    has_same_sources = bool(row.sources) and set(row.sources) == set(other.sources)
    return row.date == other.date and (row.summary == other.summary or has_same_sources)


def _drops(earlier: Sequence[Timeline], own: Timeline | None) -> list[Node]:
    """The dropped rows of all the timelines, each once."""
    rows = [*(own.dropped if own else ()), *(node for timeline in earlier for node in timeline.dropped)]
    return list({(node.date, node.summary): node for node in reversed(rows)}.values())[::-1]
