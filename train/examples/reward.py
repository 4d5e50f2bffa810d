"""Best-of-n targets: timelines are sampled from a merge's last level, and the best by the DTELS metrics are learned."""

import numpy as np

from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.text.vectors import Floats
from dtels.eval.scorer import Scorer
from dtels.model.events.pool import Pool

TEMPERATURE = 0.5
BEST_SHARE = 0.125
REWARD = {"info": 0.75, "granu": 0.25}


def reward_targets(
    topic: Topic, level: str, pool: Pool, scores: Floats, samples: int, random: np.random.Generator
) -> Floats:
    """For each event of the pool, the share of the best sampled timelines that have it."""
    noises = TEMPERATURE * random.gumbel(size=(samples, len(pool)))
    picks = [pool.by_date(pool.best(scores + noise, pool.count)) for noise in noises]
    timelines = (
        Timeline(topic.id, topic.title, level, tuple(pool.events[row].node() for row in rows)) for rows in picks
    )
    results = Scorer()([(topic, timeline) for timeline in timelines])
    rewards = np.array([sum(share * r.scores.get(name, 0) for name, share in REWARD.items()) for r in results])
    best = np.flatnonzero(rewards >= np.quantile(rewards, 1 - BEST_SHARE))
    return np.mean([np.isin(np.arange(len(pool)), picks[sample]) for sample in best], axis=0)
