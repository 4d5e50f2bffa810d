"""The decoder: date, then merge, then write."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dtels.data_modules.schema import Topic
from dtels.data_modules.text.counts import MAX_COUNT
from dtels.data_modules.text.granularity import Granularity
from dtels.model.decoding import Decoding
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.language_model import LanguageModel
from dtels.model.method import Draft
from dtels.model.prior.prior import Prior
from dtels.model.steps.date import date
from dtels.model.steps.merge import Contest, merge
from dtels.model.steps.write import choose_lines, write


@dataclass
class Decoder:
    """With a checkpoint's LM this is the `lora` method, with an untrained one `chat`, and without one `evidence`."""

    prior: Prior
    settings: Decoding = Decoding()  # noqa: RUF009 (frozen)
    lm: LanguageModel | None = None

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        story, lm, settings = Story(topic, self.prior, self.settings.prior), self.lm, self.settings
        before = lm.tally.copy() if lm else Counter()
        found = Distinct.by_prior(story)
        if lm and settings.date:
            found = date(found, lm, settings.max_candidates)

        contests = [
            Contest(settings.as_stated(asked, story.fine_count), found.pool(self._count(found, asked)))
            for asked in granularities
        ]
        kept = merge(found, contests, lm if settings.merge else None, settings)

        chosen = [[found.events[row] for row in rows] for rows in kept]
        if lm and settings.choose_lines:
            chosen = choose_lines(found, contests, kept, lm)
        worded = [([event.text for event in events], Counter[str]()) for events in chosen]
        if lm and settings.write:
            worded = write(story, [(c.granularity, events) for c, events in zip(contests, chosen, strict=True)], lm)

        drafts = []
        for (_, pool), rows, events, (lines, tally) in zip(contests, kept, chosen, worded, strict=True):
            nodes = (
                replace(event, covers=covers).node(line)
                for event, covers, line in zip(events, pool.fold(rows), lines, strict=True)
            )
            drafts.append(Draft(tuple(nodes), dict(tally) | (lm.tally - before if lm else {}), story.set_aside))
        return drafts

    def _count(self, found: Distinct, asked: Granularity) -> int:
        """The count that was asked for, or the LM's reading of words, unless that contradicts their plain sense."""
        story, enforce = found.story, self.settings.enforce_count
        if not self.lm or not found.events or (asked.count is not None and enforce):
            return asked.count_by_rule(story.fine_count)
        answer = self.lm.count(story, asked)
        count = min(int(answer), MAX_COUNT) if answer.isdecimal() else 0
        if not enforce:
            return count or story.fine_count
        if count and asked.grain in (None, Granularity(answer, count).grain):
            return count
        return asked.count_by_rule(story.fine_count)
