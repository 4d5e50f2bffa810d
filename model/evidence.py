"""The `evidence` method: the prior alone, with no language model."""

from collections.abc import Sequence
from dataclasses import dataclass

from dtels.data_modules.schema import Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.model.method import Draft
from dtels.model.prior.prior import Prior, PriorMode


@dataclass(frozen=True)
class Evidence:
    prior: Prior
    mode: PriorMode = "full"
    """With the prior `off` this is `random`: headlines in the order of a checksum of their text, repeats skipped."""

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        story, drafts = self.prior.story(topic, self.mode), []
        for granularity in granularities:
            count = granularity.count_by_rule(story.fine_count)
            pool = story.pool(count)
            drafts.append(Draft(pool.take(pool.best(pool.prior, count)).nodes()))
        return drafts
