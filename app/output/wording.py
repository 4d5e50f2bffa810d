"""The fixed words of the outputs, in the language of the timelines."""

from collections.abc import Sequence

from dtels.data_modules.schema import FINE, Timeline
from dtels.data_modules.text.words import is_latin

WORDS = {
    "en": {
        "language": "en",
        "timelines": "{} timelines",
        "granularity": "Granularity",
        "nodes": "{} events",
        "new": "new",
        "focus": "Focus: {}",
        "sources": "Sources: {}",
        "covers": "Also covers: {}",
        "more": "and {} more",
        "articles": "{} articles",
        "axis": "Bars: articles for each {} day(s), at most {}. Dots: the events below.",
        "outside": "{} articles lie outside this span.",
        "strays": "{} event(s) lie far outside it, and are shown at its ends.",
        FINE: "fine",
    },
    "zh": {
        "language": "zh",
        "timelines": "{} 条时间线",
        "granularity": "粒度",
        "nodes": "{} 个事件",
        "new": "新增",
        "focus": "角度：{}",
        "sources": "来源 {} 篇",
        "covers": "另含 {} 个事件",
        "more": "另有 {} 篇",
        "articles": "{} 篇报道",
        "axis": "柱：每 {} 天的报道量，最多 {} 篇。点：下列事件。",
        "outside": "另有 {} 篇报道在此范围之外。",
        "strays": "{} 个事件远在范围之外，标在两端。",
        FINE: "详细",
        "fine": "详细",
        "medium": "适中",
        "coarse": "简略",
    },
}


def words_for(timelines: Sequence[Timeline]) -> dict[str, str]:
    return WORDS["en" if is_latin("".join(node.summary for timeline in timelines for node in timeline.nodes)) else "zh"]


def heading(timeline: Timeline) -> str:
    return f"{timeline.title} ({timeline.granularity})"


def grain_label(timeline: Timeline, words: dict[str, str]) -> str:
    """Such as 简略 · 5 个事件. A granularity that is just a count is not said twice."""
    label, length = timeline.granularity, words["nodes"].format(len(timeline.nodes))
    name = words.get(label, label) if label in (FINE, "fine", "medium", "coarse") else label
    return length if label.isdecimal() else f"{name} · {length}"
