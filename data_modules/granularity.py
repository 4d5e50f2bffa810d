"""How fine a timeline should be: a node count, or an instruction in words."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from .errors import InputError
from .schema import FINE, Topic
from .text import one_line, plain

Grain = Literal["coarse", "medium", "fine"]

MAX_COUNT = 1000
GRAIN_COUNTS: dict[Grain, int] = {"coarse": 5, "medium": 10}
"""The counts that words stand for. "Fine" has none: it follows the size of the story."""
SHORTEST_FINE = GRAIN_COUNTS["medium"] + 1

PHRASINGS: dict[Grain, tuple[str, ...]] = {
    "coarse": (
        "粗粒度",
        "coarse",
        "简略一些",
        "只要最重要的几件事",
        "概括大意",
        "a brief overview",
        "only the key events",
    ),
    "medium": (
        "中等粒度",
        "medium",
        "详略适中",
        "不要太长也不要太短",
        "一般篇幅",
        "moderate detail",
        "a normal length",
    ),
    "fine": ("细粒度", "fine", "详细一点", "每个进展都要", "尽量完整", "in full detail", "every development"),
}
"""What training says for each grain. The first is the plain name."""

_CUES: dict[Grain, str] = {
    "medium": r"中等|适中|适度|适当|折中|一般|普通|不[长多粗]不[短少细]|太.{1,2}也(?:别|不要?)太"
    r"|medium|moderate|mid\b|middl"
    r"|normal|average|balanced|neither",
    "coarse": r"粗|简|概|大致|大体|梗概|要点|重点|关键|主[要线干]|最重要|核心"
    r"|精[炼练要华]|短|少|扼要|提纲|几[件条个句]|大事|里程碑"
    r"|coarse|brief|short|concise|overview|outline|high.level|big.picture|\bkey\b|\bmain\b|major|highlight|gist|rough"
    r"|milestone|essential|\bfew|minimal|quick|nutshell|summary|\bless\b|top.level|terse",
    "fine": r"细|详|完整|全面|全部|所有|每[个一天件条]|逐[日天条一]"
    r"|不漏|遗漏|充分|长|多|深入|来龙去脉|全过程"
    r"|fine|detail|\bfull|complete|comprehensive|exhaustive|thorough|every|\ball\b|granular|in.depth|long|day.by.day"
    r"|blow.by.blow|step.by.step|\bmore\b",
}
_NEGATION = re.compile(r"(?:不[要用必需]?|别|无需|省略|略去|\bnot?\b|n't|without|skip|\bless\b)[^，,;；]{0,12}$")
_NUMERAL = "[两二三四五六七八九十]{1,3}"
_COUNT_IN_WORDS = re.compile(
    rf"(\d+|{_NUMERAL})\s*(?:个|条|件|项|nodes?|events?|lines?|items?|points?|entries)|top\s*(\d+)"
)
_NUMERALS = {numeral: value for value, numeral in enumerate("一二三四五六七八九", 1)} | {"两": 2}


@dataclass(frozen=True)
class Granularity:
    label: str
    """As the user gave it. Output carries this."""
    count: int | None = None
    words: str = ""

    @classmethod
    def parse(cls, given: str | int, topic: Topic | None = None) -> "Granularity":
        """Read a count, words, or `N`: the length of the topic's fine reference, or "fine" if it has none."""
        label = one_line(plain(str(given)))
        text = unicodedata.normalize("NFKC", label).lower()
        if text == FINE.lower():
            count = topic and (topic.count or len(topic.references.get(FINE, ())))
            return cls(FINE, count) if count else cls(FINE, words=PHRASINGS["fine"][0])
        if re.fullmatch(_NUMERAL, text):
            text = _in_digits(text)
        if not re.search(r"[^\W\d_]", text):
            return cls(str(count := _checked(text, label)), count)
        if match := _COUNT_IN_WORDS.search(text):
            return cls(label, _checked(_in_digits(match[1] or match[2]), label))
        return cls(label, words=label)

    @property
    def grain(self) -> Grain | None:
        """The nearest of the three grains, or None for words that name none of them."""
        if self.count is not None:
            return "coarse" if self.count <= 7 else "medium" if self.count < SHORTEST_FINE else "fine"
        words = self.words.lower()
        if re.search(_CUES["medium"], words):
            return "medium"
        leaning = sum(
            -sign if _NEGATION.search(words[: cue.start()]) else sign
            for pattern, sign in ((_CUES["coarse"], -1), (_CUES["fine"], 1))
            for cue in re.finditer(pattern, words)
        )
        return None if leaning == 0 else "fine" if leaning > 0 else "coarse"

    def count_by_rule(self, fine_count: int) -> int:
        """The node count, for methods that have no LM to read words."""
        if self.count is not None:
            return self.count
        if self.grain is None:
            raise InputError(
                f"granularity {self.label!r}: give a count, or words such as coarse, medium, fine, 简略, 详细"
            )
        return GRAIN_COUNTS.get(self.grain, fine_count)


def _checked(digits: str, label: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", digits) or not 1 <= int(digits) <= MAX_COUNT:
        raise InputError(f"granularity {label!r}: a count is a whole number from 1 to {MAX_COUNT}")
    return int(digits)


def _in_digits(number: str) -> str:
    tens, ten, ones = number.rpartition("十")
    return number if number.isdigit() else str(bool(ten) * 10 * _NUMERALS.get(tens, 1) + _NUMERALS.get(ones[-1:], 0))
