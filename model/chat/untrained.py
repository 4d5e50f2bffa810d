"""An untrained chat model for the decoder: it writes its answers out. The prior stands in for any that is unusable."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.vectors import Floats
from dtels.data_modules.text.words import one_line, squeeze
from dtels.model.chat.chat import Chat
from dtels.model.chat.replies import Reply
from dtels.model.events.story import Story
from dtels.model.prompts.ballots import Ballot, Kind
from dtels.model.prompts.format import PromptFormat
from dtels.model.prompts.texts import LETTERS, Entry, Texts, lettered

FORMAT = PromptFormat(window=len(LETTERS), source_chars=200)
OPINIONS: dict[Kind, tuple[float, float]] = {
    "event": (1.0, -4.0),
    "same": (2.5, -2.5),
    "day": (3.0, 0.0),
    "merge": (2.0, -3.0),
    "line": (1.0, 0.0),
    "check": (5.0, -20.0),
}
"""What an option gains in log-odds when it is picked, and when it is not.

An event that a merge leaves out loses much: where the prior put such events back, a reader faulted two in five.
"""
LAST_PICK = 0.5
"""A merge names the weightiest first. Its last pick gains only this share of what the first does."""
LETTER_TOKENS, LINE_TOKENS, COUNT_TOKENS = 96, 80, 8
NODES_AT_ONCE = 10
EACH_NODE = "每个编号答一行，写成“编号. 句子”，只用该编号下的来源。"

_PICKS = re.compile(r"[^A-Za-z]{0,12}((?:[A-Z][^A-Za-z]{0,16})+)")
_ECHOED = re.compile(r"\[([A-Z])\]")
_NUMBERED = re.compile(r"^\W*(\d+)\s*[.、．:：)）]\s*(.+)", re.MULTILINE)


@dataclass
class ChatModel:
    chat: Chat
    texts: Texts = Texts(FORMAT)  # noqa: RUF009 (frozen)
    tally: Counter[str] = field(default_factory=Counter)

    def opinions(self, ballots: Sequence[Ballot]) -> list[Floats]:
        opinions: list[Floats] = [np.zeros(len(ballot.options)) for ballot in ballots]
        asked = [(b, opinion, w) for b, opinion in zip(ballots, opinions, strict=True) for w in self._windows(b)]
        replies = self._ask([self._prompt(ballot, window) for ballot, _, window in asked], LETTER_TOKENS)
        for (ballot, opinion, window), reply in zip(asked, replies, strict=True):
            picks = picks_in(reply, len(window), self.texts.format.no)
            if picks is None:
                self.tally["unusable_replies"] += 1
                continue
            members, (gain, loss) = np.array([entry.number for entry in window]), OPINIONS[ballot.kind]
            opinion[members] = loss
            opinion[members[picks]] = gain * np.linspace(1, LAST_PICK if ballot.kind == "merge" else 1, len(picks))
        return opinions

    def count(self, story: Story, granularity: Granularity) -> str:
        [reply] = self._ask(["".join(self.texts.counting(story, granularity))], COUNT_TOKENS)
        numbers = re.findall(r"\d+", reply.text)
        self.tally["unusable_replies"] += len(numbers) != 1
        return numbers[0] if len(numbers) == 1 else ""

    def write(self, topic: Topic, nodes: Sequence[tuple[Granularity, Event]]) -> list[str]:
        """Several nodes share a call. The check still holds each line to its own node's reports."""
        batches = []
        for granularity, group in groupby(nodes, key=lambda node: node[0]):
            batches += self._batches(self.texts.writing(topic, granularity), [event for _, event in group])
        replies, lines = self._ask([prompt for prompt, _ in batches], LINE_TOKENS * self._at_once), []
        for (_, size), reply in zip(batches, replies, strict=True):
            numbered = _NUMBERED.findall(plain(reply.text).replace("**", ""))[: None if reply.is_whole else -1]
            found = {int(number): one_line(line).rstrip("。") for number, line in numbered}
            lines += [found.get(number, "") for number in range(1, size + 1)]
            self.tally["unusable_replies"] += not found
        return lines

    @property
    def _at_once(self) -> int:
        """The most nodes of a call. Their lines take no more than a fifth of the context."""
        return max(1, min(NODES_AT_ONCE, self.chat.backend.context // (5 * LINE_TOKENS)))

    def _batches(self, instruction: str, events: list[Event]) -> list[tuple[str, int]]:
        """Prompts of even length that fit the context, each with its number of nodes."""
        nodes = "".join(f"{number}. {self.texts.sources(event)}" for number, event in enumerate(events, 1))
        prompt = instruction + nodes + EACH_NODE
        if len(events) == 1 or (len(events) <= self._at_once and self.chat.fits(prompt, LINE_TOKENS * self._at_once)):
            return [(prompt, len(events))]
        half = len(events) // 2
        return self._batches(instruction, events[:half]) + self._batches(instruction, events[half:])

    def _windows(self, ballot: Ballot) -> list[list[Entry]]:
        count, empty = self.chat.backend.count_tokens, self.chat.backend.count_tokens("")
        room = self.chat.backend.context - count(self.texts.opening(ballot)) - 2 * LETTER_TOKENS
        return list(self.texts.windows(ballot, lambda text: count(f"{text} [A]\n") - empty, room))

    def _prompt(self, ballot: Ballot, window: list[Entry]) -> str:
        options = "".join(f"{heading}{text} [{letter}]\n" for heading, text, letter in lettered(window))
        return self.texts.opening(ballot) + options + self.texts.closing(ballot, len(window))

    def _ask(self, prompts: list[str], max_tokens: int) -> list[Reply]:
        self.tally["replies"] += len(prompts)
        return self.chat.ask(prompts, max_tokens)


def picks_in(reply: Reply, shown: int, none: str) -> list[int] | None:
    """The places of the options that a reply names, in its order, or None if it is not an answer to these options."""
    nothing = rf"(?i:(?<![a-z])(?:{re.escape(none)}|none|n/a)(?![a-z]))|没有|无|否|不"
    text = re.sub(r"^\W*(?:(?i:answer)|答案?)|第\d+组|(?i:(?<![a-z])yes(?![a-z]))", " ", reply.text.strip())
    text, denials = re.subn(rf"(?:(?<![A-Za-z/])\[?[A-Z]\]?[ :：*]*)?(?:{nothing})", " ", text)
    if denials and not squeeze(text) and reply.is_whole:
        return []
    bare = _PICKS.fullmatch(text)
    letters = re.findall("[A-Z]", bare[1]) if bare else _ECHOED.findall(text)
    picks = [LETTERS.index(letter) for letter in dict.fromkeys(letters)]
    return picks if picks and reply.is_whole and max(picks) < shown else None
