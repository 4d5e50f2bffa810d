"""The `random` method: the floor that any other must beat."""

from collections.abc import Sequence

from ...data_modules.granularity import Granularity
from ...data_modules.schema import Topic
from ..method import Draft
from ..prior import shipped_prior


def random_headlines(topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
    """Headlines in the order of a checksum of their text, repeats skipped. Dated sentences fill a shortfall."""
    story = shipped_prior().story(topic, "off")
    pool = story.pool(story.fine_count)
    counts = [granularity.count_by_rule(story.fine_count) for granularity in granularities]
    return [Draft(pool.take(pool.best(pool.prior, count)).nodes()) for count in counts]
