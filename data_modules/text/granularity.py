"""How fine a timeline should be: a node count, or an instruction in words."""

import re
import unicodedata
from dataclasses import dataclass

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.text.cues import Grain, grain_of
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line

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
        return grain_of(self.words)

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
