"""The decoder: date, then merge, then write."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtels.data_modules.schema import Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.decoding import Decoding
from dtels.model.engines.lm import LanguageModel
from dtels.model.events.story import Pool, Story
from dtels.model.method import Draft
from dtels.model.prior.prior import Prior

DATE_THRESHOLD = -1.0
"""The log-odds from which the date step keeps an event: an expected InfoScore of about a quarter."""


@dataclass
class Decoder:
    """The `lora` method. A candidate's score is `prior + alpha * (logit of yes - logit of no)`."""

    lm: LanguageModel
    prior: Prior
    alpha: float
    settings: Decoding

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        story = self.prior.story(topic, self.settings.prior)
        opinion, kept = self.date(story)
        chosen = []
        for asked in granularities:
            count = self.lm.count(story, asked, self.settings.enforce_count) if len(opinion) else 1
            pool = story.pool(count)
            # The date step's rejects fill a shortfall, and leave the merge step a choice.
            pool = pool.take(pool.best(pool.prior + opinion, max(kept, count * 3 // 2)))
            stated = self.settings.as_stated(asked, story.fine_count)
            chosen.append((stated, self.merge(story, stated, pool, count).events))
        if self.settings.write:
            return self.lm.write(story.title, chosen)
        return [Draft(tuple(event.node() for event in events)) for _, events in chosen]

    def date(self, story: Story) -> tuple[Floats, int]:
        """Judge each day's candidates, once for all granularities: what to add to each prior, and how many to keep."""
        pool = story.pool(story.fine_count)
        shortlist = pool.by_date(pool.best(pool.prior, self.settings.max_candidates))
        read = pool.take(shortlist)
        said = self.alpha * self.lm.margins(self.lm.prompter.date_windows(story.title, read.events))
        # An unread candidate stands by its prior. With the prior off it has nothing to stand by, and comes last.
        opinion = np.full(len(pool), said.mean() if shortlist and story.is_weighed else said.min(initial=0) - 1)
        opinion[shortlist] = said
        return opinion, int((read.prior + said > DATE_THRESHOLD).sum())

    def merge(self, story: Story, granularity: Granularity, pool: Pool, count: int) -> Pool:
        """Score windows of adjacent dates and keep the better half of them all, until `count` are left."""
        while True:
            pool = pool.in_date_order()
            windows = self.lm.prompter.merge_windows(story.title, granularity, pool.events)
            scores = pool.prior + self.alpha * self.lm.margins(windows)
            pool = pool.take(pool.best(scores, max(count, len(pool) // 2) if self.settings.hierarchical else count))
            if len(pool) <= count:
                return pool.in_date_order()
