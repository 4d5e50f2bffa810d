"""The `random` method: the floor that any other must beat."""

import zlib
from collections.abc import Sequence

import numpy as np

from ...data_modules.granularity import Granularity
from ...data_modules.schema import Topic
from ..method import Draft
from ..prior import shipped_prior


def random_headlines(topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
    """Headlines in an order seeded by the topic's title, repeats skipped. Dated sentences fill a shortfall."""
    story = shipped_prior().story(topic, "off")
    pool = story.pool(story.fine_count)
    shuffled = np.random.default_rng(zlib.crc32(topic.title.encode())).permutation(len(pool)).tolist()
    pool = pool.take(sorted(shuffled, key=lambda row: not pool.events[row].is_headline))
    return [
        Draft(pool.first_distinct(granularity.count_by_rule(story.fine_count)).nodes()) for granularity in granularities
    ]
