"""A fine-tuned LM for the decoder: its logits are its answer to a ballot, and a head weighs them beside the prior."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.story import Story
from dtels.model.prompts.ballots import Ballot, Kind
from dtels.model.prompts.prompter import ANSWER_TOKENS, Prompter, Question, Window
from dtels.model.support.check import is_hopeless

COUNT_TOKENS = 6


class Engine(Protocol):
    def score(self, windows: Sequence[Window], no: int) -> list[Floats]:
        """For each window, the margins of its options: the logit of their word less the logit of `no`."""

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        """Greedy answers. One that is whole ends with the end token."""


class Weight(NamedTuple):
    """An opinion is `alpha * margin + bias`."""

    alpha: float = 0.0
    bias: float = 0.0


type Head = Mapping[Kind, Weight]
"""The prior alone answers a ballot of a kind that has no weight here."""


@dataclass
class TunedModel:
    engine: Engine
    prompter: Prompter
    head: Head
    tally: Counter[str] = field(default_factory=Counter)

    def opinions(self, ballots: Sequence[Ballot]) -> list[Floats]:
        weights = [self.head.get(ballot.kind, Weight()) for ballot in ballots]
        windows = [self.prompter.windows(b) if weight.alpha else [] for b, weight in zip(ballots, weights, strict=True)]
        margins = iter(self.margins([window for some in windows for window in some]))
        opinions = []
        for ballot, weight, some in zip(ballots, weights, windows, strict=True):
            opinions.append(np.full(len(ballot.options), weight.bias))
            for window in some:
                opinions[-1][window.members] += weight.alpha * next(margins)
        return opinions

    def margins(self, windows: Sequence[Window]) -> list[Floats]:
        margins = self.engine.score(windows, self.prompter.no)
        if not all(np.isfinite(some).all() for some in margins):
            raise InputError(
                "the model's scores are not numbers: its weights have diverged, or overflow this precision"
            )
        return margins

    def count(self, story: Story, granularity: Granularity) -> str:
        return self._answers([Question(self.prompter.count(story, granularity))], COUNT_TOKENS)[0]

    def write(self, topic: Topic, nodes: Sequence[tuple[Granularity, Event]]) -> list[str]:
        return self._answers([self._wording(topic, *node) for node in nodes], ANSWER_TOKENS)

    def _wording(self, topic: Topic, granularity: Granularity, event: Event) -> Question:
        """Most lines begin as their source's does, and one that cannot pass the check need not be finished."""
        decode = self.prompter.template.decode
        guess = self.prompter.answer(event.text)[:-1]
        return Question(
            self.prompter.write(topic, granularity, event), guess, lambda ids: is_hopeless(decode(ids), event)
        )

    def _answers(self, questions: list[Question], max_tokens: int) -> list[str]:
        """The model's answers. One that was cut off counts as empty."""
        template, answers = self.prompter.template, self.engine.write(questions, max_tokens)
        return [template.decode(ids) if ids[-1:] == [template.end] else "" for ids in answers]
