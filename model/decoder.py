"""The decoder: date, then merge, then write. The prior can answer each step alone, and an LM adds its opinion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dtels.data_modules.schema import Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.decoding import Decoding
from dtels.model.engines.lm import LanguageModel
from dtels.model.events.pool import Pool
from dtels.model.events.story import Story
from dtels.model.method import Draft
from dtels.model.prior.prior import Prior

DATE_THRESHOLD = -1.5
"""The log-odds from which the date step passes an event on to the merge step's LM."""


@dataclass
class Decoder:
    """With an LM this is the `lora` method, and without one `evidence`.

    An event's score is `prior + alpha * (the LM's logit of yes - its logit of no)`.
    """

    prior: Prior
    settings: Decoding = Decoding()  # noqa: RUF009 (frozen)
    lm: LanguageModel | None = None
    alpha: float = 0.0

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        story = Story(topic, self.prior, self.settings.prior)
        opinion, likely = self.date(story)
        chosen = []
        for asked in granularities:
            count, stated = self.count(story, asked), self.settings.as_stated(asked, story.fine_count)
            pool = story.pool(count)
            # The less likely events fill a shortfall, and leave the merge step a choice.
            pool = pool.fold(pool.prior + opinion, max(likely, count * 3 // 2, count + 1))
            chosen.append((stated, self.merge(story, stated, pool).events))
        if self.lm and self.settings.write:
            drafts = self.lm.write(story.title, chosen)
        else:
            drafts = [Draft(tuple(event.node() for event in events)) for _, events in chosen]
        return [replace(draft, set_aside=story.set_aside) for draft in drafts]

    def date(self, story: Story) -> tuple[Floats, int]:
        """Judge each day's events, once for all granularities: what to add to each prior, and how many are likely.

        Events beyond `max_candidates` get the mean LM score, or the lowest when the prior is off.
        """
        if not self.lm:
            return np.zeros(len(story.kept)), 0
        pool = story.pool(story.fine_count)
        shortlist = pool.by_date(pool.best(pool.prior, self.settings.max_candidates))
        read = pool.take(shortlist)
        said = self.alpha * self.lm.margins(self.lm.prompter.date_windows(story.title, read.events))
        opinion = np.full(len(pool), said.mean() if shortlist and story.mode != "off" else said.min(initial=0) - 1)
        opinion[shortlist] = said
        return opinion, int((read.prior + said > DATE_THRESHOLD).sum())

    def merge(self, story: Story, granularity: Granularity, pool: Pool) -> Pool:
        """Level by level, keep the better half of the events and fold the others into them, until the count is left."""
        while len(pool) > pool.count:
            scores = pool.prior
            if self.lm:
                windows = self.lm.prompter.merge_windows(story.title, granularity, pool.events)
                scores = scores + self.alpha * self.lm.margins(windows)
            pool = pool.fold(scores, max(pool.count, len(pool) // 2 * self.settings.hierarchical))
        return pool

    def count(self, story: Story, asked: Granularity) -> int:
        if self.lm and len(story.kept):
            return self.lm.count(story, asked, self.settings.enforce_count)
        return asked.count_by_rule(story.fine_count)
