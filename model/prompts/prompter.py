"""The prompts as token ids in one model's vocabulary. None outgrows `max_tokens`, whatever the topic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.model.events.story import Story
from dtels.model.prompts.ballots import Ballot
from dtels.model.prompts.chat_template import ChatTemplate
from dtels.model.prompts.format import PromptFormat
from dtels.model.prompts.texts import LETTERS, Entry, Texts, lettered

ANSWER_TOKENS = 96
"""Room for a written line."""


class Window(NamedTuple):
    """A prompt that scores some options. The logit of `words[i]` at `marks[i]` judges option `members[i]`."""

    ids: list[int]
    marks: list[int]
    members: list[int]
    words: Sequence[int]


@dataclass(frozen=True)
class Question:
    """A prompt that is answered in words. Its other fields only save time."""

    ids: list[int]
    guess: list[int] = field(default_factory=list)
    """A likely answer, which an engine can check in one pass instead of a pass for each token."""
    is_hopeless: Callable[[list[int]], bool] = lambda _: False
    """Whether an answer that begins so will be of no use, however it goes on."""


class Prompter:
    def __init__(self, template: ChatTemplate, format: PromptFormat, context: int) -> None:
        self.template, self.format, self.texts = template, format, Texts(format)
        self.limit = min(format.max_tokens, context)
        if self.limit < 3 * ANSWER_TOKENS + len(template.head) + len(template.tail) or format.window < 1:
            raise InputError(f"prompt.max_tokens ({self.limit}) or prompt.window ({format.window}) is too small")
        self._encode = lru_cache(1 << 13)(template.encode)
        self.yes, self.no = (self._single_token(word) for word in (format.yes, format.no))
        self._letters = {letter: self._single_token(letter) for letter in LETTERS if self.texts.has_letters}

    def windows(self, ballot: Ballot) -> list[Window]:
        opening, frame = self._opening(self.texts.opening(ballot)), 2 * len(self._encode(f"{self.format.window}. ?\n"))
        closing = len(self._encode(self.texts.closing(ballot, len(ballot.options)))) if ballot.options else 0
        room = self.limit - len(opening) - closing - len(self.template.tail)

        def encode(text: str) -> list[int]:
            return self._encode(text)[: room // 2 - frame]

        windows = self.texts.windows(ballot, lambda text: len(encode(text)) + frame * bool(text), room)
        return [self._window(ballot, list(opening), window, encode) for window in windows]

    def write(self, topic: Topic, granularity: Granularity, event: Event) -> list[int]:
        return self._question(self.texts.writing(topic, granularity), self.texts.sources(event))

    def count(self, story: Story, granularity: Granularity) -> list[int]:
        return self._question(*self.texts.counting(story, granularity))

    def answer(self, text: str) -> list[int]:
        return [*self._encode(text)[: ANSWER_TOKENS - 1], self.template.end]

    def _single_token(self, word: str) -> int:
        if len(ids := self._encode(word)) != 1:
            advice = "set prompt.yes and prompt.no to single ones"
            raise InputError(f"{word!r} is {len(ids)} tokens for this model; {advice}")
        return ids[0]

    def _opening(self, text: str) -> list[int]:
        room = (self.limit - ANSWER_TOKENS - len(self.template.head) - len(self.template.tail)) * 2 // 3
        return self.template.head + self._encode(text)[:room]

    def _question(self, instruction: str, text: str) -> list[int]:
        opening = self._opening(instruction)
        room = self.limit - ANSWER_TOKENS - len(opening) - len(self.template.tail)
        return opening + self._encode(text)[:room] + self.template.tail

    def _window(
        self, ballot: Ballot, ids: list[int], window: list[Entry], encode: Callable[[str], list[int]]
    ) -> Window:
        readout, members, marks = self.format.readout, [entry.number for entry in window], []
        for number, (heading, text, letter) in enumerate(lettered(window), 1):
            ids += encode(heading) + encode(f"{number}. " * (readout == "list")) + encode(text)
            if readout == "answer":
                ids += [*encode(" ["), self._letters[letter], *encode("]")]
            elif readout == "line":
                marks.append(len(ids := ids + encode("?")) - 1)
            ids += encode("\n")
        if readout == "answer":
            ids += self._encode(self.texts.closing(ballot, len(window))) + self.template.tail
            return Window(ids, [len(ids) - 1] * len(window), members, list(self._letters.values())[: len(window)])
        if readout == "list":
            ids += self.template.tail
            for number in range(1, len(window) + 1):
                marks.append(len(ids := ids + encode(str(number)) + encode("?")) - 1)
                ids += encode("\n")
        return Window(ids[: marks[-1] + 1], marks, members, [self.yes] * len(window))
