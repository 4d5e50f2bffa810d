"""Timelines as one HTML file that needs no network and no script."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from dtels.app.output.cited import CitedTimeline
from dtels.app.output.templates import render

MOST_BARS = 72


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
    return render("page.html", timelines, stories=[(group, Axis.of(group)) for group in topics])
