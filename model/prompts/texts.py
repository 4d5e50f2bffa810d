"""The prompts as text. A checkpoint and a chat model read the same ones."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from string import Template, ascii_uppercase
from typing import NamedTuple

from dtels.data_modules.sample import example_timeline
from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import PHRASINGS, Granularity
from dtels.model.events.story import Story
from dtels.model.prompts.ballots import Ballot, Option
from dtels.model.prompts.format import Conditioning, PromptFormat

LETTERS = ascii_uppercase
"""The names of a window's options."""


class Entry(NamedTuple):
    """An option as it is shown."""

    number: int
    """Its place in the ballot."""
    heading: str
    """What stands above it and its rivals."""
    text: str


@dataclass(frozen=True)
class Texts:
    format: PromptFormat

    @property
    def has_letters(self) -> bool:
        return self.format.readout == "answer"

    def opening(self, ballot: Ballot) -> str:
        """What the windows of a ballot share. It comes first, so that an engine can compute it once."""
        instruction = getattr(self.format, "date" if ballot.kind == "event" else ballot.kind)
        opening = self._filled(instruction, ballot.topic, ballot.granularity)
        if outline := sorted(ballot.outline[: self.format.outline], key=lambda event: event.date):
            opening += "".join(["梗概：\n", *(f"{event.date} {event.text}\n" for event in outline), "条目：\n"])
        return opening

    def closing(self, ballot: Ballot, shown: int) -> str:
        """A merge says how many of this window's options stay, unless that would give the granularity away."""
        if ballot.kind != "merge" or self.format.conditioning != "auto":
            return ""
        return f"分几轮筛选，本轮从以上条目中约留{math.ceil(ballot.stay * shown / len(ballot.options))}条。"

    def windows(self, ballot: Ballot, size: Callable[[str], int], room: int) -> Iterator[list[Entry]]:
        """Cut a ballot into windows of even length whose `size` fits the room. Rivals stay together where they can."""
        most = min(self.format.window, len(LETTERS)) if self.has_letters else self.format.window
        even = math.ceil(len(ballot.options) / max(math.ceil(len(ballot.options) / most), 1))
        is_by_day = ballot.kind == "event" and not self.has_letters
        window, used = list[Entry](), 0
        for heading, group in groupby(self._entries(ballot), lambda entry: entry.heading):
            for rivals in _fitting(list(group), most if heading else 1, size, room - size(heading)):
                needed = size(heading) + sum(size(entry.text) for entry in rivals)
                if window and (is_by_day or len(window) >= even or len(window + rivals) > most or used + needed > room):
                    yield window
                    window, used = [], 0
                window, used = window + rivals, used + needed
        if window:
            yield window

    def writing(self, topic: Topic, granularity: Granularity) -> str:
        return self._filled(self.format.write, topic, granularity)

    def sources(self, event: Event) -> str:
        """All that the write step sees of a node."""
        chars = self.format.source_chars
        others = (text if text in passage else f"{text}（{passage[:chars]}）" for text, passage in event.reports[1:])
        sources = [*[event.passage[:chars]] * bool(chars), *list(others)[: self.format.reports]]
        return "".join([f"事件：{event.text}\n", *(f"来源：{source.removesuffix('（）')}\n" for source in sources)])

    def counting(self, story: Story, granularity: Granularity) -> tuple[str, str]:
        """The instruction, and the facts of the story."""
        days = sorted(story.found.coverage)
        facts = f"跨度：{(days[-1] - days[0]).days + 1}天\n日期数：{len(days)}\n事件数：{story.fine_count}\n"
        return self._filled(self.format.count, story.topic, granularity), facts

    def _filled(self, instruction: str, topic: Topic, granularity: Granularity | None) -> str:
        yes, no = self.format.yes, self.format.no
        return Template(instruction).safe_substitute(
            topic=topic.title[:60] + f"\n读者关心的角度（与此有关的事件优先）：{topic.focus[:60]}" * bool(topic.focus),
            granularity=f"粒度：{state(granularity, self.format.conditioning, topic.title)}\n" if granularity else "",
            how=f"只答条目后的字母，没有则答{no}。" if self.has_letters else f"逐条答{yes}或{no}。",
            yes=yes,
            no=no,
        )

    def _entries(self, ballot: Ballot) -> Iterator[Entry]:
        group = 0
        for number, option in enumerate(ballot.options):
            group += not number or option.about is not ballot.options[number - 1].about
            yield Entry(number, *self._shown(ballot, option, group))

    def _shown(self, ballot: Ballot, option: Option, group: int) -> tuple[str, str]:
        event, about = option.event, option.about or option.event
        match ballot.kind:
            case "same":
                return f"第{group}组：{about.date} {about.text}\n", f"{event.date} {event.text}"
            case "day":
                return f"第{group}组：{about.text}\n", f"{event.date} {event.passage[: self.format.source_chars]}"
            case "check":
                return f"第{group}组：\n{self.sources(about)}", f"句子：{event.text}"
            case "line":
                return f"第{group}组：\n", event.text
        passage = "" if ballot.kind == "merge" and self.has_letters else event.passage[: self.format.passage_chars]
        line = f"{event.text}（{passage}）" if passage else event.text
        if self.format.evidence:
            line += f" {len(event.sources)}/{event.coverage}"
        elif self.has_letters:
            line += f" {len(event.sources)}篇报道"
        return (
            (f"{event.date}\n", line)
            if ballot.kind == "event" and not self.has_letters
            else ("", f"{event.date} {line}")
        )


def _fitting(rivals: list[Entry], most: int, size: Callable[[str], int], room: int) -> list[list[Entry]]:
    """Rivals as one part, or halved until each part fits a window."""
    if len(rivals) == 1 or (len(rivals) <= most and sum(size(entry.text) for entry in rivals) <= room):
        return [rivals]
    half = len(rivals) // 2
    return _fitting(rivals[:half], most, size, room) + _fitting(rivals[half:], most, size, room)


def lettered(window: list[Entry]) -> Iterator[tuple[str, str, str]]:
    """Each option's heading where it is new, its text and its letter.

    The letter follows the text: a causal model can then know, at the letter, what it stands for.
    """
    for place, entry in enumerate(window):
        is_first = not place or entry.heading != window[place - 1].heading
        yield entry.heading * is_first, entry.text, LETTERS[place % len(LETTERS)]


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
