"""The merge step: level by level under the granularity, some events stay, until the count is left."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtels.data_modules.text.granularity import Granularity
from dtels.model.decoding import Decoding
from dtels.model.events.distinct import Distinct
from dtels.model.events.pool import Pool
from dtels.model.language_model import Voter
from dtels.model.prompts.ballots import Ballot, Option
from dtels.model.steps.date import outline_of

THINNING = 3
"""A level keeps about one event in this many."""


class Contest(NamedTuple):
    """The events that compete for one timeline, and its granularity as the prompts state it."""

    granularity: Granularity
    pool: Pool
    closed: frozenset[int] = frozenset()
    """Events that may not be chosen."""
    taken: int = 0
    """Places that an earlier timeline's rows hold."""

    @property
    def places(self) -> int:
        return max(self.pool.count - self.taken, 0)

    def best(self, most: int) -> list[int]:
        """The prior's choice among the open events, in date order."""
        pool, scores = self.pool, self.pool.prior.copy()
        scores[list(self.closed)] = -np.inf
        return pool.by_date(pool.best(scores, min(most, len(pool) - len(self.closed)) if self.places else 0))


def merge(found: Distinct, contests: Sequence[Contest], lm: Voter | None, settings: Decoding) -> list[list[int]]:
    """For each contest, the events that stay, in date order. The LM reads one level of all contests at a time."""
    if lm is None:
        return [contest.best(contest.places) for contest in contests]
    left = [contest.best(max(settings.max_candidates, contest.places * 3 // 2)) for contest in contests]
    sizes = [_levels(len(rows), c.places, settings.hierarchical) for rows, c in zip(left, contests, strict=True)]
    outline = outline_of(found)
    while going := [number for number, levels in enumerate(sizes) if levels]:
        pools, ballots = [contests[number].pool.take(left[number]) for number in going], []
        for number, pool in zip(going, pools, strict=True):
            options, stated = list(map(Option, pool.events, pool.prior)), contests[number].granularity
            ballots.append(
                Ballot("merge", found.story.topic, options, outline, stated, pool.count, sizes[number].pop(0))
            )
        for number, pool, ballot, opinion in zip(going, pools, ballots, lm.opinions(ballots), strict=True):
            left[number] = [left[number][row] for row in sorted(pool.best(pool.prior + opinion, ballot.stay))]
    return left


def _levels(events: int, count: int, hierarchical: bool) -> list[int]:
    """How many events each level leaves. There are at least two, so that the last choice is made among close rivals."""
    if events <= count:
        return []
    levels = max(2, round(math.log(events / count, THINNING))) if hierarchical else 1
    sizes = np.geomspace(events, count, levels + 1).round().astype(int).tolist()
    return list(dict.fromkeys(sizes))[1:]
