"""The decoder: date, then merge, then write."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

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
from dtels.model.steps.keep import Kept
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

        plans = [self._plan(found, asked) for asked in granularities]
        contests = [contest for contest, _ in plans]
        merged = merge(found, contests, lm if settings.merge else None, settings)
        chosen = [kept.admitted(contest.pool, rows) for (contest, kept), rows in zip(plans, merged, strict=True)]

        told = [[found.events[row] for row in rows] for rows in chosen]
        if lm and settings.choose_lines:
            told = choose_lines(found, contests, chosen, lm)
        worded = [([event.node() for event in events], Counter[str]()) for events in told]
        if lm and settings.write:
            worded = write(story, [(c.granularity, events) for c, events in zip(contests, told, strict=True)], lm)

        shared = lm.tally - before if lm else Counter()
        notes = (f"no event has a word of the focus {topic.focus!r}",) * bool(topic.focus and not found.on_angle.any())
        return [
            Draft(
                kept.nodes(contest.pool, dict(zip(rows, nodes, strict=True))),
                dict(tally) | shared,
                story.set_aside,
                notes,
                tuple(kept.dropped),
            )
            for (contest, kept), rows, (nodes, tally) in zip(plans, chosen, worded, strict=True)
        ]

    def _plan(self, found: Distinct, asked: Granularity) -> tuple[Contest, Kept]:
        count = self._count(found, asked)
        kept = Kept.of(found, asked, count)
        return kept.contest(self.settings.as_stated(asked, found.story.fine_count), found.pool(count)), kept

    def _count(self, found: Distinct, asked: Granularity) -> int:
        """The count that was asked for, or the LM's reading of words, unless that contradicts their plain sense."""
        story, enforce = found.story, self.settings.enforce_count
        if not self.lm or not found.events or (asked.count is not None and enforce):
            return asked.count_by_rule(story.fine_count)
        answer = self.lm.count(story, asked)
        count = min(int(answer), MAX_COUNT) if answer.isdecimal() else 0
        if not enforce:
            return count or story.fine_count
        if count and asked.grain is None:
            return count
        plain = asked.count_by_rule(story.fine_count)
        return count if Granularity(answer, count).grain == asked.grain and plain / 2 <= count <= 2 * plain else plain
