"""The prompts of the date, merge, write and count steps. None outgrows `max_tokens`, whatever the topic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from string import Template
from typing import Literal, NamedTuple

import numpy as np

from dtels.data_modules.errors import InputError
from dtels.data_modules.sample import example_timeline
from dtels.data_modules.schema import Event
from dtels.data_modules.text.granularity import PHRASINGS, Granularity
from dtels.model.events.story import Story
from dtels.model.prompts.chat_template import ChatTemplate

Instruction = Literal["node", "prompt", "one-shot"]
"""The paper's three ways to state a granularity."""
Conditioning = Literal["auto", "none", Instruction]

ANSWER_TOKENS = 96
"""Room for a written line."""


@dataclass(frozen=True)
class PromptFormat:
    """What the model reads. A checkpoint carries its own copy.

    Args:
        conditioning: How the granularity is stated: `auto` as it was asked for, `node` as a count, `prompt` in words,
            `one-shot` by an example timeline, or `none`.
        readout: Where an event's score is read: at the end of its `line`, or after the whole `list`.
        evidence: Follow each event with its sources and its day's articles, as in `3/12`: for use without a prior.
        window: Events in one prompt, at most.
        passage_chars: Characters of each event's lead passage shown when scoring.
        source_chars: Characters of the lead passage shown when writing.
        max_tokens: The longest prompt with its answer. The model's context lowers it.
        yes: A single token that keeps an event.
        no: A single token that drops it.
        date: The date step's instruction.
        merge: The merge step's instruction.
        write: The write step's instruction.
        count: The instruction that turns words into a node count.
    """

    conditioning: Conditioning = "auto"
    readout: Literal["line", "list"] = "line"
    evidence: bool = False
    window: int = 16
    passage_chars: int = 80
    source_chars: int = 200
    max_tokens: int = 2048
    yes: str = "yes"
    no: str = "no"
    date: str = "哪些是当天的不同事件？逐条答$yes或$no。\n主题：$topic\n"
    merge: str = "哪些事件应留在时间线中？逐条答$yes或$no。\n主题：$topic\n$granularity"
    write: str = "只依据来源，用一句话写出事件。\n主题：$topic\n$granularity"
    count: str = "时间线应有几个节点？只答数字。\n主题：$topic\n$granularity"


class Window(NamedTuple):
    """A prompt that scores some events: the logits at `marks[i]` judge the event numbered `members[i]`."""

    ids: list[int]
    marks: list[int]
    members: list[int]


@dataclass(frozen=True)
class Question:
    """A prompt that is answered in words. Its other fields only save time."""

    ids: list[int]
    guess: list[int] = field(default_factory=list)
    """A likely answer, which an engine can check in one pass instead of a pass for each token."""
    is_hopeless: Callable[[list[int]], bool] = lambda _: False
    """Whether an answer that begins so will be of no use, however it goes on."""


class Prompter:
    """Builds token ids in one model's vocabulary."""

    def __init__(self, template: ChatTemplate, format: PromptFormat, context: int) -> None:
        self.template, self.format = template, format
        self.limit = min(format.max_tokens, context)
        if self.limit < 3 * ANSWER_TOKENS + len(template.head) + len(template.tail) or format.window < 1:
            raise InputError(f"prompt.max_tokens ({self.limit}) or prompt.window ({format.window}) is too small")
        self.yes, self.no = (self._single_token(word) for word in (format.yes, format.no))

    def date_windows(self, title: str, events: Sequence[Event]) -> list[Window]:
        """One prompt a day, or several for a crowded day. The events come in date order."""
        opening, windows = self._opening(self.format.date, title), []
        for date, members in groupby(range(len(events)), key=lambda index: events[index].date):
            lines = {index: self._describe(events[index]) for index in members}
            windows += self._windows(opening + self.template.encode(f"{date}\n"), lines)
        return windows

    def merge_windows(self, title: str, granularity: Granularity, events: Sequence[Event]) -> list[Window]:
        """Prompts over adjacent dates. The events come in date order."""
        lines = {index: f"{event.date} {self._describe(event)}" for index, event in enumerate(events)}
        return self._windows(self._opening(self.format.merge, title, granularity), lines)

    def write(self, title: str, granularity: Granularity, event: Event) -> list[int]:
        sources = f"来源：{event.passage[: self.format.source_chars]}\n" if self.format.source_chars else ""
        return self._question(self._opening(self.format.write, title, granularity), f"事件：{event.text}\n{sources}")

    def count(self, story: Story, granularity: Granularity) -> list[int]:
        days = sorted(story.found.coverage)
        facts = f"跨度：{(days[-1] - days[0]).days + 1}天\n日期数：{len(days)}\n事件数：{story.fine_count}\n"
        return self._question(self._opening(self.format.count, story.title, granularity), facts)

    def answer(self, text: str) -> list[int]:
        return [*self.template.encode(text)[: ANSWER_TOKENS - 1], self.template.end]

    def _single_token(self, word: str) -> int:
        ids = self.template.encode(word)
        if len(ids) != 1:
            raise InputError(
                f"{word!r} is {len(ids)} tokens for this model; set prompt.yes and prompt.no to single ones"
            )
        return ids[0]

    def _opening(self, instruction: str, title: str, granularity: Granularity | None = None) -> list[int]:
        """What many prompts share comes first, so that an engine can compute it once."""
        stated = f"粒度：{state(granularity, self.format.conditioning, title)}\n" if granularity else ""
        fields = {"topic": title[:60], "granularity": stated, "yes": self.format.yes, "no": self.format.no}
        room = (self.limit - ANSWER_TOKENS - len(self.template.head) - len(self.template.tail)) * 2 // 3
        return self.template.head + self.template.encode(Template(instruction).safe_substitute(fields))[:room]

    def _describe(self, event: Event) -> str:
        passage = event.passage[: self.format.passage_chars]
        line = f"{event.text}（{passage}）" if passage else event.text
        return f"{line} {len(event.sources)}/{event.coverage}" if self.format.evidence else line

    def _question(self, opening: list[int], text: str) -> list[int]:
        room = self.limit - ANSWER_TOKENS - len(opening) - len(self.template.tail)
        return opening + self.template.encode(text)[:room] + self.template.tail

    def _windows(self, opening: list[int], lines: dict[int, str]) -> list[Window]:
        """Cut lines into windows of even size that fit."""
        if not lines:
            return []
        encode, tail = self.template.encode, self.template.tail
        frame = 2 * len(encode(f"{self.format.window}. ") + encode("?\n"))
        room = self.limit - len(opening) - len(tail)
        tokens = {index: encode(line)[: room - frame] for index, line in lines.items()}
        size = min(self.format.window, room // (max(map(len, tokens.values())) + frame))
        groups = [group.tolist() for group in np.array_split(list(lines), -(-len(lines) // size))]
        return [self._window(opening, [tokens[index] for index in group], group) for group in groups]

    def _window(self, opening: list[int], lines: list[list[int]], members: list[int]) -> Window:
        encode, ids, marks = self.template.encode, list(opening), []
        newline, ask = encode("\n"), encode("?")
        if self.format.readout == "list":
            for number, line in enumerate(lines, 1):
                ids += encode(f"{number}. ") + line + newline
            ids += self.template.tail
            lines = [encode(str(number)) for number in range(1, len(lines) + 1)]
        for line in lines:
            ids += line + ask
            marks.append(len(ids) - 1)
            ids += newline
        return Window(ids[: marks[-1] + 1], marks, members)


def state(granularity: Granularity, conditioning: Conditioning, title: str) -> str:
    """The granularity, as one of the paper's three kinds of instruction."""
    grain = granularity.grain
    if conditioning == "none":
        return "不限"
    if conditioning == "one-shot" and grain:
        return "与此例相当\n" + "\n".join(f"{node.date} {node.summary}" for node in example_timeline(grain, title))
    if granularity.count is None:
        return granularity.words[:100]
    return PHRASINGS[grain][0] if conditioning == "prompt" and grain else f"{granularity.count}个节点"
