"""A topic's candidate events with the prior's opinion of them, and choosing a set of them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from dtels.data_modules.schema import Event, Node
from dtels.data_modules.text.dates import date_penalty
from dtels.data_modules.text.vectors import Floats, incidence, tf_idf
from dtels.data_modules.text.words import terms, tokens
from dtels.model.reports.candidates import Candidates

NEAR_DAYS = 3
REPEAT_COSINE = 0.6
"""Lines near in time whose terms are this alike tell the same event."""
REPEAT_OVERLAP, TITLE_WEIGHT = 0.62, 0.3
"""So do lines of one day if this much of the shorter one's characters is in the other. The topic's own count less."""
RETOLD_DAYS, RETOLD_OVERLAP, RETOLD_SHARE = 60, 0.85, 0.55
"""Weeks apart, two lines are one event only if one holds the other, as most of it, with equal figures and denials."""
_FACT = re.compile(r"\d+(?:\.\d+)?|[一二三四五六七八九十再又不未无否]|取消|\b(?:not?|again)\b")
COSINE_COST, OVERLAP_COST, CROWDING_COST = 2.5, 1.2, 2.0
"""What a line loses, in log-odds, for resembling one that is already chosen, and for standing next to it in time."""


@dataclass(frozen=True)
class Pool:
    """Events that compete for a place in a timeline."""

    events: list[Event]
    prior: Floats
    """The log-odds that each belongs in it."""
    terms: sparse.csr_array
    """Unit vectors, whose products are cosines."""
    tokens: sparse.csr_array
    """Vectors whose products are the weights of shared characters."""
    discounts: bool = True
    """Whether a choice lowers its likes. That offsets the prior's taste for echoes; alone, it would favour outliers."""

    def __len__(self) -> int:
        return len(self.events)

    def take(self, indices: Sequence[int]) -> "Pool":
        rows = np.array(indices, int)
        events = [self.events[row] for row in rows]
        return Pool(events, self.prior[rows], self.terms[rows], self.tokens[rows], self.discounts)

    def in_date_order(self) -> "Pool":
        return self.take(self.by_date(range(len(self))))

    def by_date(self, rows: Iterable[int]) -> list[int]:
        return sorted(rows, key=lambda row: (self.events[row].date, self.events[row].text))

    def nodes(self) -> tuple[Node, ...]:
        return tuple(event.node() for event in self.in_date_order().events)

    def best(self, scores: Floats, count: int) -> list[int]:
        """Choose up to `count` events as a set, best first: each choice discounts its likes and removes its repeats.

        Being a repeat is mutual, so events that were chosen together can all be chosen again, in any order.
        """
        days = np.array([event.date.toordinal() for event in self.events])
        sizes = np.maximum(self.tokens.multiply(self.tokens).sum(axis=1), TITLE_WEIGHT)
        lines = np.unique([event.text for event in self.events], return_inverse=True)[1]
        left, chosen = np.array(scores, float), list[int]()
        while len(chosen) < count and np.isfinite(left).any():
            chosen.append(pick := int(left.argmax()))
            apart = np.abs(days - days[pick])
            cosine = self.terms @ _dense_row(self.terms, pick)
            shared = self.tokens @ _dense_row(self.tokens, pick)
            overlap = shared / np.minimum(sizes, sizes[pick])
            retells = (overlap >= RETOLD_OVERLAP) & (shared >= RETOLD_SHARE * np.maximum(sizes, sizes[pick]))
            retells &= apart <= RETOLD_DAYS
            overlap *= apart == 0
            if self.discounts:
                left -= COSINE_COST * cosine**1.5 * date_penalty(apart / NEAR_DAYS) + OVERLAP_COST * overlap**2
                left -= CROWDING_COST / max(count, 10) * date_penalty(apart)
            left[(cosine >= REPEAT_COSINE) & (apart <= NEAR_DAYS) | (overlap >= REPEAT_OVERLAP)] = -np.inf
            left[(cosine >= 0.9) & (apart <= 30) | (lines == lines[pick])] = -np.inf
            left[[row for row in np.flatnonzero(retells).tolist() if self._facts(row) == self._facts(pick)]] = -np.inf
            sources = set(self.events[pick].sources)
            left[[row for row in np.flatnonzero(apart == 0) if sources & set(self.events[row].sources)]] = -np.inf
        return chosen

    def _facts(self, row: int) -> set[str]:
        return set(_FACT.findall(self.events[row].text))


def _dense_row(matrix: sparse.csr_array, row: int) -> Floats:
    dense, span = np.zeros(matrix.shape[1], np.float32), slice(*matrix.indptr[row : row + 2])
    dense[matrix.indices[span]] = matrix.data[span]
    return dense


@dataclass(frozen=True)
class Story:
    """One topic, ready for any granularity."""

    candidates: Candidates
    fine_count: int
    """About how many nodes a fine timeline of it has."""
    log_odds: Callable[[int], Floats]
    """For a node count, the prior's score of each reading."""
    is_weighed: bool = True
    """Whether the prior is on. Off, its scores only tell headlines from other lines."""
    _pools: dict[int, Pool] = field(default_factory=dict, init=False)

    @property
    def title(self) -> str:
        return self.candidates.title

    def pool(self, count: int) -> Pool:
        """Each report in the reading that suits this count best. An index means the same report at every count."""
        if count not in self._pools:
            scores = self.log_odds(count)
            rows = np.array([max(readings, key=scores.__getitem__) for readings in self._choices], int)
            events = [self.candidates.event(row) for row in rows]
            self._pools[count] = Pool(events, scores[rows], self._terms[rows], self._tokens[rows], self.is_weighed)
        return self._pools[count]

    @cached_property
    def _choices(self) -> list[tuple[int, ...]]:
        """A report counts if its likeliest date is in the span. Any date that it merely names would not do."""
        (first, last), scores = self.candidates.span, self.log_odds(self.fine_count)
        inside = [first <= reading.date <= last for reading in self.candidates.readings]
        choices = (readings for readings in self.candidates.choices if inside[max(readings, key=scores.__getitem__)])
        return list(dict.fromkeys(tuple(index for index in readings if inside[index]) for readings in choices))

    @cached_property
    def _terms(self) -> sparse.csr_array:
        return tf_idf([terms(reading.text) for reading in self.candidates.readings])

    @cached_property
    def _tokens(self) -> sparse.csr_array:
        lines = [set(tokens(reading.text)) for reading in self.candidates.readings]
        matrix = incidence(lines, vocabulary := sorted(set().union(*lines)))
        matrix.data[np.isin(vocabulary, tokens(self.title))[matrix.indices]] = TITLE_WEIGHT**0.5
        return matrix
