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


def merge(found: Distinct, contests: Sequence[Contest], lm: Voter | None, settings: Decoding) -> list[list[int]]:
    """For each contest, the events that stay, in date order. The LM reads one level of all contests at a time."""
    if lm is None:
        return [pool.by_date(pool.best(pool.prior, pool.count)) for _, pool in contests]
    left = [
        pool.by_date(pool.best(pool.prior, max(settings.max_candidates, pool.count * 3 // 2))) for _, pool in contests
    ]
    sizes = [
        _levels(len(rows), pool.count, settings.hierarchical) for rows, (_, pool) in zip(left, contests, strict=True)
    ]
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
