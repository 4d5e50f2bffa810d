"""Timelines as one HTML file that needs no network and no script, and as a fragment for notebooks."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import TYPE_CHECKING

from ..data_modules.text import is_latin
from .cited import CitedTimeline

if TYPE_CHECKING:
    import jinja2

MOST_BARS, MOST_SOURCES = 72, 20

WORDS = {
    "en": {
        "granularity": "Granularity",
        "nodes": "{} events",
        "sources": "Sources: {}",
        "more": "and {} more",
        "articles": "{} articles",
        "axis": "Bars: articles for each {} day(s), at most {}. Dots: the events below.",
        "outside": "{} articles lie outside this span.",
    },
    "zh": {
        "granularity": "粒度",
        "nodes": "{} 个事件",
        "sources": "来源 {} 篇",
        "more": "另有 {} 篇",
        "articles": "{} 篇报道",
        "axis": "柱：每 {} 天的报道量，最多 {} 篇。点：下列事件。",
        "outside": "另有 {} 篇报道在此范围之外。",
    },
}


@dataclass(frozen=True)
class Axis:
    """The span of a topic's nodes, cut into bars of equal length."""

    first: dt.date
    days_per_bar: int
    volumes: list[int]
    last: dt.date
    outside: int

    @classmethod
    def of(cls, timelines: Sequence[CitedTimeline]) -> "Axis | None":
        if not (dates := [node.date for timeline in timelines for node in timeline.nodes]):
            return None
        first, last, articles = min(dates), max(dates), timelines[0].topic.articles
        size = (last - first).days // MOST_BARS + 1
        bars = Counter((article.date - first).days // size for article in articles if first <= article.date <= last)
        return cls(
            first,
            size,
            [bars[bar] for bar in range((last - first).days // size + 1)],
            last,
            len(articles) - bars.total(),
        )

    def percent(self, date: dt.date) -> float:
        return round(100 * ((date - self.first).days + 0.5) / (self.days_per_bar * len(self.volumes)), 2)


def as_page(timelines: Sequence[CitedTimeline]) -> str:
    topics = [list(group) for _, group in groupby(timelines, lambda timeline: timeline.topic_id)]
    language = _language(timelines)
    stories = [(group, Axis.of(group)) for group in topics]
    return _template("page.html").render(stories=stories, language=language, words=WORDS[language], most=MOST_SOURCES)


def as_fragment(timeline: CitedTimeline) -> str:
    return _template("fragment.html").render(timeline=timeline, words=WORDS[_language([timeline])], most=MOST_SOURCES)


def _language(timelines: Sequence[CitedTimeline]) -> str:
    return "en" if is_latin("".join(node.summary for timeline in timelines for node in timeline.nodes)) else "zh"


@cache
def _template(name: str) -> "jinja2.Template":
    import jinja2

    loader = jinja2.FileSystemLoader(str(files(__package__)))
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True).get_template(name)
