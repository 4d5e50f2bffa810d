"""Events that compete for the places of a timeline: choosing some as a set, and folding the others into them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtels.data_modules.schema import Event
from dtels.data_modules.text.dates import date_penalty
from dtels.data_modules.text.vectors import Floats

REPEAT_COST, CROWDING_COST = 3.5, 0.3
"""What an event loses, in log-odds, for the risk of repeating a chosen one and for standing next to one in time.

Both fade beyond ten nodes: a long timeline has room for the details of a day, and editors give them.
"""


@dataclass(frozen=True)
class Pool:
    events: list[Event]
    prior: Floats
    """The log-odds that each belongs in the timeline."""
    same: Floats
    """For each pair, the chance that a reader takes the two for one event."""
    is_sound: np.ndarray
    """Whether it is likely enough to be an event, with a line that stands alone, to be shown under a node."""
    count: int

    def __len__(self) -> int:
        return len(self.events)

    def take(self, indices: Sequence[int]) -> "Pool":
        rows = np.array(indices, int)
        events = [self.events[row] for row in rows]
        return Pool(events, self.prior[rows], self.same[np.ix_(rows, rows)], self.is_sound[rows], self.count)

    def by_date(self, rows: Iterable[int]) -> list[int]:
        return sorted(rows, key=lambda row: (self.events[row].date, row))

    def best(self, scores: Floats, most: int) -> list[int]:
        """Choose `most` events, or all, best first. Each choice lowers those that may repeat it, and its neighbours."""
        left, chosen = np.array(scores, float), list[int]()
        while len(chosen) < min(most, len(self)):
            chosen.append(pick := int(left.argmax()))
            left -= self.cost(self.same[pick], self._days[pick])
            left[pick] = -np.inf
        return chosen

    def cost(self, same: Floats, day: float) -> Floats:
        """What each event loses to a chosen one of this day, given its chance of being the same."""
        brevity, risk = 10 / max(self.count, 10), -np.log1p(-0.99 * same)
        return REPEAT_COST * brevity**3 * risk + CROWDING_COST * brevity * date_penalty(self._days - day)

    def fold(self, kept: list[int]) -> list[tuple[Event, ...]]:
        """What each kept event covers. Another one goes, or folds into the one it repeats or stands nearest to."""
        days, covers = self._days, [list[Event]() for _ in kept]
        for row in self.by_date(np.setdiff1d(np.flatnonzero(self.is_sound), kept).tolist()):
            later = days[row] - days[kept]
            # An event follows from what came before it, so of two neighbours it leans to the earlier.
            host = (self.same[row, kept] + 0.3 / (1 + np.maximum(later, -2 * later))).argmax()
            covers[host].append(self.events[row])
        return list(map(tuple, covers))

    @cached_property
    def _days(self) -> Floats:
        return np.array([event.date.toordinal() for event in self.events], float)
