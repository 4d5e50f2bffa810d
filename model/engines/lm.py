"""What the decoder asks of the LM: margins for events, a count for words, and lines for nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Event, Node
from dtels.data_modules.text.counts import MAX_COUNT
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.story import Story
from dtels.model.events.support import allowed_characters, is_supported
from dtels.model.method import Draft
from dtels.model.prompts.prompter import ANSWER_TOKENS, Prompter, Question, Window

COUNT_TOKENS = 6
LONGER_BY = 12
"""Tokens by which a written line may exceed the source's own words."""
UNFINISHED_CHARACTER = "\ufffd"


class Engine(Protocol):
    def score(self, windows: Sequence[Window], yes: int, no: int) -> list[Floats]: ...
    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]: ...


@dataclass
class LanguageModel:
    engine: Engine
    prompter: Prompter

    def margins(self, windows: list[Window]) -> Floats:
        """For each event of the windows, the logit of yes less the logit of no."""
        margins = np.zeros(sum(len(window.members) for window in windows))
        for window, read in zip(windows, self.engine.score(windows, self.prompter.yes, self.prompter.no), strict=True):
            margins[window.members] = read
        if not np.isfinite(margins).all():
            raise InputError(
                "the model's scores are not numbers: its weights have diverged, or overflow this precision"
            )
        return margins

    def count(self, story: Story, granularity: Granularity, enforce: bool) -> int:
        """The count that was asked for, or the model's reading of words, unless that contradicts their plain sense."""
        if granularity.count is not None and enforce:
            return granularity.count
        [answer] = self._answers([Question(self.prompter.count(story, granularity))], COUNT_TOKENS)
        count = min(int(answer), MAX_COUNT) if answer.isdecimal() else 0
        if not enforce:
            return count or story.fine_count
        if count and granularity.grain in (None, Granularity(answer, count).grain):
            return count
        return granularity.count_by_rule(story.fine_count)

    def write(self, title: str, chosen: Sequence[tuple[Granularity, list[Event]]]) -> list[Draft]:
        """Word the nodes of all granularities in one batch."""
        questions = [self._wording(title, granularity, event) for granularity, events in chosen for event in events]
        lines = iter(self._answers(questions, ANSWER_TOKENS))
        return [_checked(events, list(islice(lines, len(events)))) for _, events in chosen]

    def _wording(self, title: str, granularity: Granularity, event: Event) -> Question:
        """Most lines begin as their headline does, and one with a foreign character cannot be supported."""
        template, allowed = self.prompter.template, allowed_characters(event) | {UNFINISHED_CHARACTER}
        guess = self.prompter.answer(event.text)[:-1]
        return Question(
            self.prompter.write(title, granularity, event),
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
