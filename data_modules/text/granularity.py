"""How fine a timeline should be: a node count, or an instruction in words."""

import re
import unicodedata
from dataclasses import dataclass

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.text.chinese import NUMERAL, simplified
from dtels.data_modules.text.counts import count_in
from dtels.data_modules.text.cues import Grain, grain_of
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line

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


@dataclass(frozen=True)
class Granularity:
    label: str
    """As the user gave it. Output carries this."""
    count: int | None = None
    words: str = ""
    is_earlier: bool = False
    """It was not asked for, but is that of a timeline to go on from."""

    @classmethod
    def parse(cls, given: str | int, topic: Topic | None = None) -> "Granularity":
        """Read a count, words, or `N`: the length of the topic's fine reference, or "fine" if it has none."""
        label = one_line(plain(str(given)))
        text = simplified(unicodedata.normalize("NFKC", label)).lower()
        if text == FINE.lower():
            count = topic and (topic.count or len(topic.references.get(FINE, ())))
            return cls(FINE, count) if count else cls(FINE, words=PHRASINGS["fine"][0])
        try:
            count = count_in(text)
        except ValueError as error:
            raise InputError(f"granularity {label[:60]!r}: {error}") from error
        if count is None:
            return cls(label, words=label)
        return cls(str(count) if re.fullmatch(rf"\d+|{NUMERAL}", text) else label, count)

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
