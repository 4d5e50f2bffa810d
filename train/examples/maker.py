"""Training examples for the four prompts, from one topic and its references."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.text.granularity import GRAIN_COUNTS, PHRASINGS, Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.pool import Pool
from dtels.model.events.story import Story
from dtels.model.events.support import is_supported
from dtels.model.prompts.prompter import Prompter, Window
from dtels.train.examples.targets import align, blend, targets_by_count

SAME_EVENT = 0.5
"""The InfoScore from which a reference line counts as a wording of an event."""


@dataclass(frozen=True)
class Mix:
    """How many examples of each kind a topic gives, at most.

    Args:
        counts: Node counts to train on besides the reference levels.
        date: Prompts of the date step.
        merge: Prompts of the merge step, for each granularity.
        write: Lines to write, for each reference level.
        count: Prompts that turn words into a count, for each reference level.
    """

    counts: tuple[int, ...] = (3, 7, 20)
    date: int = 40
    merge: int = 4
    write: int = 6
    count: int = 1


@dataclass
class Example:
    step: str
    ids: list[int]
    answer_tokens: int = 0
    """The last so many ids are an answer to learn."""
    marks: list[int] = field(default_factory=list)
    prior: list[float] = field(default_factory=list)
    targets: list[float] = field(default_factory=list)


@dataclass
class ExampleMaker:
    """Draws one topic's examples from the events that the decoder would see."""

    topic: Topic
    story: Story
    prompter: Prompter
    mix: Mix
    max_candidates: int
    seed: int

    def __post_init__(self) -> None:
        self.random = np.random.default_rng([self.seed, zlib.crc32(self.topic.title.encode())])
        self.fine = self.story.pool(self.story.fine_count)
        self.shortlist = self.fine.best(self.fine.prior, self.max_candidates)

    def __iter__(self) -> Iterator[Example]:
        if not self.shortlist or not self.topic.references:
            return
        yield from self._date()
        for count in self.mix.counts:
            yield from self._merge(Granularity(str(count), count), count)
        for level, reference in self.topic.references.items():
            counted, worded = Granularity(level, len(reference)), self._in_words(level)
            yield from self._merge(counted, len(reference))
            yield from self._write(level, [counted, counted, worded or counted])
            if worded:
                yield from self._merge(worded, len(reference))
                yield from self._count(level, counted)

    def _in_words(self, level: str) -> Granularity | None:
        grains = {str(count): grain for grain, count in GRAIN_COUNTS.items()} | {FINE: "fine"}
        phrasings = next((words for grain, words in PHRASINGS.items() if grain == grains.get(level)), None)
        return Granularity(level, words=str(self.random.choice(phrasings))) if phrasings else None

    def _date(self) -> Iterator[Example]:
        pool = self.fine.take(self.shortlist).in_date_order()
        targets = targets_by_count(pool.events, self.topic.references)
        windows = self.prompter.date_windows(self.story.title, pool.events)
        yield from self._scored("date", windows, pool, targets[max(targets)], self.mix.date)

    def _merge(self, granularity: Granularity, count: int) -> Iterator[Example]:
        """Windows from early and late levels, whose survivors are drawn by the prior with some noise."""
        pool = self.story.pool(count).take(self.shortlist)
        left = self.mix.merge
        while left > 0:
            size = int(self.random.integers(min(count * 3 // 2, len(pool)), len(pool) + 1))
            level = pool.take(pool.best(pool.prior + self.random.gumbel(size=len(pool)) / 2, size)).in_date_order()
            windows = self.prompter.merge_windows(self.story.title, granularity, level.events)
            targets = blend(targets_by_count(level.events, self.topic.references), count)
            yield from self._scored("merge", windows, level, targets, min(left, 2))
            left -= min(len(windows), 2)

    def _write(self, level: str, granularities: list[Granularity]) -> Iterator[Example]:
        """Reference lines that their sources support, and otherwise the sources' own words.

        Supported lines are mostly shorter than their sources. Alone, they would teach the model to cut every line.
        """
        reference = self.topic.references[level]
        events = self.story.pool(len(reference)).take(self.shortlist).events
        scores = align(events, reference)
        pairs = [
            (events[row], node.summary if is_supported(node.summary, events[row]) else events[row].text)
            for node, row, score in zip(reference, scores.argmax(axis=0), scores.max(axis=0), strict=True)
            if score >= SAME_EVENT
        ]
        for index in self.random.permutation(len(pairs))[: self.mix.write]:
            event, line = pairs[index]
            granularity = granularities[self.random.integers(len(granularities))]
            yield self._answered("write", self.prompter.write(self.story.title, granularity, event), line)

    def _count(self, level: str, counted: Granularity) -> Iterator[Example]:
        for _ in range(self.mix.count):
            worded = self._in_words(level) if self.prompter.format.conditioning == "auto" else None
            yield self._answered("count", self.prompter.count(self.story, worded or counted), str(counted.count))

    def _scored(self, step: str, windows: list[Window], pool: Pool, targets: Floats, most: int) -> Iterator[Example]:
        for index in self.random.permutation(len(windows))[:most]:
            ids, marks, members = windows[index]
            yield Example(step, ids, 0, marks, pool.prior[members].tolist(), targets[members].tolist())

    def _answered(self, step: str, prompt: list[int], text: str) -> Example:
        answer = self.prompter.answer(text)
        return Example(step, prompt + answer, len(answer))
