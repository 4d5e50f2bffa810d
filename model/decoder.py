"""The decoder: date, then merge, then write."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol, get_args

import numpy as np

from ..data_modules.errors import InputError
from ..data_modules.granularity import MAX_COUNT, Granularity
from ..data_modules.prompts import ANSWER_TOKENS, Prompter, Question, Window
from ..data_modules.schema import Event, Node, Topic
from ..data_modules.story import Pool, Story
from ..data_modules.support import allowed_characters, is_supported
from ..data_modules.vectors import Floats
from .method import Draft
from .prior import Prior, PriorMode

DATE_THRESHOLD = -1.0
"""The log-odds from which the date step keeps an event: an expected InfoScore of about a quarter."""
LONGER_BY = 12
"""Tokens by which a written line may exceed the source's own words."""
UNFINISHED_CHARACTER = "\ufffd"


class Engine(Protocol):
    def score(self, windows: Sequence[Window], yes: int, no: int) -> list[Floats]: ...
    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]: ...


@dataclass(frozen=True)
class Decoding:
    """How timelines are decoded. A checkpoint carries its own copy.

    Args:
        prior: `full`, `blind` to the granularity, or `off`.
        max_candidates: Events that the date step reads, the prior's best.
        hierarchical: Merge level by level. Otherwise one level chooses the nodes.
        write: Let the model word the lines. Otherwise they are the sources' own words.
        enforce_count: Give exactly the count that was asked for. Otherwise the model decides it.
        stated: Put this granularity in the prompts, whatever is asked for. It is for the mismatch ablation.
    """

    prior: PriorMode = "full"
    max_candidates: int = 400
    hierarchical: bool = True
    write: bool = True
    enforce_count: bool = True
    stated: str | None = None

    def __post_init__(self) -> None:
        if self.prior not in get_args(PriorMode):
            raise InputError(f'decoding.prior is "full", "blind" or "off", in YAML with its quotes, not {self.prior!r}')
        if self.max_candidates < 1:
            raise InputError(f"decoding.max_candidates must be at least 1, not {self.max_candidates}")


@dataclass
class Decoder:
    """The `lora` method. A candidate's score is `prior + alpha * (logit of yes - logit of no)`."""

    engine: Engine
    prompter: Prompter
    prior: Prior
    alpha: float
    settings: Decoding = field(default_factory=Decoding)

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        story = self.prior.story(topic, self.settings.prior)
        ranked, kept = self.date(story)
        prompted = [self._as_stated(story, granularity) for granularity in granularities]
        chosen = []
        for granularity, stated in zip(granularities, prompted, strict=True):
            count = self.count(story, granularity) if ranked else 1
            pool = story.pool(count).take(ranked)
            # The date step's rejects fill a shortfall, and leave the merge step a choice.
            pool = pool.first_distinct(max(kept, count * 3 // 2))
            chosen.append(self.merge(story, stated, pool, count))
        return self.write(story, prompted, chosen) if self.settings.write else [Draft(p.nodes()) for p in chosen]

    def date(self, story: Story) -> tuple[list[int], int]:
        """Judge each day's candidates, once for all granularities. Returns them best first, and how many to keep."""
        pool = story.pool(story.fine_count)
        shortlist = pool.by_date(pool.best(pool.prior, self.settings.max_candidates))
        read = pool.take(shortlist)
        scores = self._score(read, self.prompter.date_windows(story.title, read.events))
        ranked = [shortlist[index] for index in read.best(scores, len(read))]
        unread = np.argsort(-pool.prior, kind="stable").tolist()
        return list(dict.fromkeys(ranked + unread)), int((scores > DATE_THRESHOLD).sum())

    def merge(self, story: Story, granularity: Granularity, pool: Pool, count: int) -> Pool:
        """Score windows of adjacent dates and keep the better half of them all, until `count` are left."""
        while True:
            pool = pool.in_date_order()
            scores = self._score(pool, self.prompter.merge_windows(story.title, granularity, pool.events))
            keep = max(count, len(pool) // 2) if self.settings.hierarchical else count
            pool = pool.take(pool.best(scores, keep))
            if len(pool) <= count:
                return pool.in_date_order()

    def write(self, story: Story, granularities: Sequence[Granularity], chosen: list[Pool]) -> list[Draft]:
        """Word the nodes of all granularities in one batch."""
        questions = [
            self._wording(story, granularity, event)
            for granularity, pool in zip(granularities, chosen, strict=True)
            for event in pool.events
        ]
        lines = iter(self._answers(questions, ANSWER_TOKENS))
        return [_checked(pool.events, list(islice(lines, len(pool)))) for pool in chosen]

    def count(self, story: Story, granularity: Granularity) -> int:
        """The count that was asked for, or the model's reading of words, unless that contradicts their plain sense."""
        if granularity.count is not None and self.settings.enforce_count:
            return granularity.count
        [answer] = self._answers([Question(self.prompter.count(story, granularity))], 6)
        count = min(int(answer), MAX_COUNT) if answer.isdecimal() else 0
        if not self.settings.enforce_count:
            return count or story.fine_count
        if count and granularity.grain in (None, Granularity(answer, count).grain):
            return count
        return granularity.count_by_rule(story.fine_count)

    def _as_stated(self, story: Story, granularity: Granularity) -> Granularity:
        if not self.settings.stated:
            return granularity
        return Granularity(
            self.settings.stated, Granularity.parse(self.settings.stated).count_by_rule(story.fine_count)
        )

    def _score(self, pool: Pool, windows: list[Window]) -> Floats:
        scores = pool.prior.astype(float)
        for window, margins in zip(
            windows, self.engine.score(windows, self.prompter.yes, self.prompter.no), strict=True
        ):
            scores[window.members] += self.alpha * margins
        return scores

    def _wording(self, story: Story, granularity: Granularity, event: Event) -> Question:
        """Most lines begin as their headline does, and one with a foreign character cannot be supported."""
        template, allowed = self.prompter.template, allowed_characters(event) | {UNFINISHED_CHARACTER}
        guess = self.prompter.answer(event.text)[:-1]
        return Question(
            self.prompter.write(story.title, granularity, event),
            guess,
            lambda ids: len(ids) > len(guess) + LONGER_BY or not allowed.issuperset(template.decode(ids)),
        )

    def _answers(self, questions: list[Question], max_tokens: int) -> list[str]:
        """The model's answers. One that was cut off counts as empty."""
        template, answers = self.prompter.template, self.engine.write(questions, max_tokens)
        return [template.decode(ids) if ids[-1:] == [template.end] else "" for ids in answers]


def _checked(events: list[Event], lines: list[str]) -> Draft:
    """A line that its sources do not support, or that repeats another, gives way to the sources' own words."""
    nodes: list[Node] = []
    taken, unsupported = {event.text for event in events}, 0
    for event, line in zip(events, lines, strict=True):
        stands = line == event.text or (line not in taken and is_supported(line, event))
        nodes.append(event.node(line if stands else None))
        taken.add(nodes[-1].summary)
        unsupported += not stands
    return Draft(tuple(nodes), {"written": len(nodes), "unsupported": unsupported})
