"""Training examples from one topic: the ballots that the decoder asks about it, with their right answers."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Event, Topic
from dtels.data_modules.text.granularity import GRAIN_COUNTS, PHRASINGS, Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.decoding import Decoding
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.language_model import Voter
from dtels.model.prompts.ballots import Ballot, Option
from dtels.model.prompts.prompter import Prompter
from dtels.model.steps.date import date
from dtels.model.steps.merge import Contest, merge
from dtels.model.steps.write import MOST_LINES, line_ballot
from dtels.model.support.check import is_admissible, support, tells
from dtels.train.examples.answers import SAME_NODE, Answers
from dtels.train.examples.reward import reward_targets
from dtels.train.prior.written import written_lines
from dtels.train.targets import align

NOISE = 0.5
"""The survivors of a merge are the decoder's own, shaken by this much in log-odds so that no two merges are alike."""
LEAST_SUPPORT = -1.0
"""A reference's line is learned if the prior gives it these log-odds of following from the reports that are shown."""


@dataclass(frozen=True)
class Mix:
    """How many examples of each kind a topic gives, at most.

    Args:
        counts: Node counts to train on besides the reference levels.
        date: Prompts for each of the date step's three ballots.
        merge: Prompts of the merge step, for each granularity.
        line: Prompts that choose among the sources' lines, for each reference level.
        write: Lines to write, for each reference level.
        check: Written lines to check. They are of the invented reports that ship with dtels.
        count: Prompts that turn words into a count, for each reference level.
        samples: Sample this many timelines from each merge, and learn the best ones' choices, not the references'.
    """

    counts: tuple[int, ...] = (3, 7, 20)
    date: int = 4
    merge: int = 3
    line: int = 3
    write: int = 6
    check: int = 6
    count: int = 1
    samples: int = 0

    def __post_init__(self) -> None:
        if min(self.counts, default=1) < 1 or min(value for name, value in vars(self).items() if name != "counts") < 0:
            raise InputError("data.mix has counts from 1 up, and numbers of examples from 0 up")


@dataclass
class Example:
    step: str
    """A ballot's kind, `write` or `count`."""
    ids: list[int]
    answer_tokens: int = 0
    """The last so many ids are an answer to learn."""
    marks: list[int] = field(default_factory=list)
    prior: list[float] = field(default_factory=list)
    targets: list[float] = field(default_factory=list)
    words: list[int] = field(default_factory=list)


@dataclass
class _Recorder:
    """Stands in the decoder for the LM, and keeps the ballots with the opinions that they got."""

    voter: Voter | None
    random: np.random.Generator
    asked: list[tuple[Ballot, Floats]] = field(default_factory=list)

    def opinions(self, ballots: Sequence[Ballot]) -> list[Floats]:
        noise: list[Floats] = [NOISE * self.random.gumbel(size=len(b.options)) * (b.kind == "merge") for b in ballots]
        opinions = self.voter.opinions(ballots) if self.voter else [np.zeros(len(b.options)) for b in ballots]
        self.asked += zip(ballots, opinions, strict=True)
        return list(map(np.add, opinions, noise))


@dataclass
class ExampleMaker:
    topic: Topic
    story: Story
    prompter: Prompter
    mix: Mix
    decoding: Decoding
    seed: int
    voter: Voter | None = None
    """The checkpoint that training goes on from. Its own survivors are then the rivals of each level."""

    def __post_init__(self) -> None:
        self.random = np.random.default_rng([self.seed, zlib.crc32(self.topic.title.encode())])
        self.answers = Answers(self.topic, self.story)

    def __iter__(self) -> Iterator[Example]:
        if not len(self.story.rivals) or not self.topic.references:
            return
        recorder = _Recorder(self.voter, self.random)
        found = date(Distinct.by_prior(self.story), recorder, self.decoding.max_candidates)
        for ballot, _ in recorder.asked:
            yield from self._some(self._scored(ballot, self.answers(ballot)), self.mix.date)
        for count in self.mix.counts:
            yield from self._merge(found, Contest(Granularity(str(count), count), found.pool(count)))
        for level, reference in self.topic.references.items():
            counted, worded = Granularity(level, len(reference)), self._in_words(level)
            contest = Contest(counted, found.pool(len(reference)))
            yield from self._merge(found, contest)
            yield from self._write(found, contest, [counted, counted, worded or counted])
            if worded:
                yield from self._merge(found, contest._replace(granularity=worded))
                yield from self._count(counted)
        yield from self._truth()

    def _in_words(self, level: str) -> Granularity | None:
        grains = {str(count): grain for grain, count in GRAIN_COUNTS.items()} | {FINE: "fine"}
        phrasings = next((words for grain, words in PHRASINGS.items() if grain == grains.get(level)), None)
        return Granularity(level, words=str(self.random.choice(phrasings))) if phrasings else None

    def _merge(self, found: Distinct, contest: Contest) -> list[Example]:
        """A small topic is merged several times, with other survivors."""
        examples: list[Example] = []
        while len(examples) < self.mix.merge and (more := self._levels(found, contest)):
            examples += more
        return self._some(examples, self.mix.merge)

    def _levels(self, found: Distinct, contest: Contest) -> list[Example]:
        recorder, examples = _Recorder(self.voter, self.random), []
        merge(found, [contest], recorder, self.decoding)
        for ballot, opinion in recorder.asked:
            targets = self.answers(ballot)
            if self.mix.samples and ballot.stay == ballot.count:
                rows = {id(event): row for row, event in enumerate(contest.pool.events)}
                pool = contest.pool.take([rows[id(option.event)] for option in ballot.options])
                level, scores = contest.granularity.label, pool.prior + opinion
                targets = reward_targets(self.topic, level, pool, scores, self.mix.samples, self.random)
            # A first level has most of the windows, and the last one decides most.
            examples += self._some(self._scored(ballot, targets), self.mix.merge)
        return examples

    def _write(self, found: Distinct, contest: Contest, granularities: list[Granularity]) -> Iterator[Example]:
        """For the events that are a reference's nodes: the best of their lines, and the reference's own wording."""
        reference, rows = self.topic.references[contest.granularity.label], range(len(found.events))
        scores = np.array([align(found.wordings(row, MOST_LINES)[0], reference).max(axis=0) for row in rows])
        matches = [
            (int(row), node.summary)
            for node, row, score in zip(reference, scores.argmax(axis=0), scores.max(axis=0), strict=True)
            if score >= SAME_NODE
        ]
        ballot = line_ballot(found, contest, sorted({row for row, _ in matches}))
        yield from self._some(self._scored(ballot, self.answers(ballot)), self.mix.line)
        learnable = (
            (found.events[row], line)
            for row, line in self._some(matches, len(matches))
            if self._follows(line, found.events[row])
        )
        for event, line in islice(learnable, self.mix.write):
            granularity = granularities[self.random.integers(len(granularities))]
            yield self._answered("write", self.prompter.write(self.topic, granularity, event), line)

    def _follows(self, line: str, event: Event) -> bool:
        shown = replace(event, reports=event.reports[: self.prompter.format.reports + 1])
        judge = self.story.prior.judges["seam"]
        return line == event.text or (tells(line, shown) and support(line, shown, judge) > LEAST_SUPPORT)

    def _truth(self) -> list[Example]:
        """The prior was fitted on these very lines, so it is left out, and the adapter learns to judge alone."""
        lines = [w for w in self._some(written_lines(), self.mix.check) if is_admissible(w.line, w.event)]
        options = [Option(replace(event, text=line), 0, event) for line, event, _ in lines]
        return self._scored(Ballot("check", self.topic, options), np.array([not w.fault for w in lines], float))

    def _count(self, counted: Granularity) -> Iterator[Example]:
        for _ in range(self.mix.count):
            worded = self._in_words(counted.label) if self.prompter.format.conditioning == "auto" else None
            yield self._answered("count", self.prompter.count(self.story, worded or counted), str(counted.count))

    def _scored(self, ballot: Ballot, targets: Floats) -> list[Example]:
        prior = ballot.prior
        return [
            Example(ballot.kind, ids, 0, marks, prior[members].tolist(), targets[members].tolist(), list(words))
            for ids, marks, members, words in self.prompter.windows(ballot)
        ]

    def _answered(self, step: str, prompt: list[int], text: str) -> Example:
        answer = self.prompter.answer(text)
        return Example(step, prompt + answer, len(answer))

    def _some[T](self, items: Sequence[T], most: int) -> list[T]:
        return [items[index] for index in self.random.permutation(len(items))[:most].tolist()]
