"""Timelines as one HTML file that needs no network and no script."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product

from dtels.app.output.cited import CitedTimeline
from dtels.app.output.templates import render
from dtels.data_modules.schema import Node

MOST_BARS = 72
STRAY_GAP, STRAY_DAYS, STRAY_SHARE = 4, 180, 0.2
"""A few nodes are strays if the gap before them is this many times the span of the rest, and this long."""


@dataclass(frozen=True)
class Axis:
    """The span of a timeline's nodes, cut into bars of equal length."""

    nodes: Sequence[Node]
    first: dt.date
    last: dt.date
    days_per_bar: int
    volumes: list[int]
    outside: int

    @classmethod
    def of(cls, timeline: CitedTimeline) -> "Axis | None":
        if not timeline.nodes:
            return None
        (first, last), articles = _span([node.date for node in timeline.nodes]), timeline.topic.articles
        size = (last - first).days // MOST_BARS + 1
        bars = Counter((article.date - first).days // size for article in articles if first <= article.date <= last)
        volumes = [bars[bar] for bar in range((last - first).days // size + 1)]
        return cls(timeline.nodes, first, last, size, volumes, len(articles) - bars.total())

    @property
    def strays(self) -> int:
        return sum(not self.first <= node.date <= self.last for node in self.nodes)

    def dots(self, slots: int) -> dict[int, list[int]]:
        """The nodes' numbers in each of some equal slots. Those of one slot share a dot, which a finger can hit."""
        dots, days = defaultdict[int, list[int]](list), self.days_per_bar * len(self.volumes)
        for number, node in enumerate(self.nodes, 1):
            dots[min(max(int(slots * ((node.date - self.first).days + 0.5) / days), 0), slots - 1)].append(number)
        return dots


def _span(dates: list[dt.date]) -> tuple[dt.date, dt.date]:
    """From the first date to the last, without strays."""
    dates, spare = sorted(dates), min(int(STRAY_SHARE * len(dates)), 5)
    for left, right in sorted(product(range(spare + 1), repeat=2), key=sum, reverse=True):
        inner = dates[left : len(dates) - right]
        gaps = [inner[0] - dates[left - 1]] * bool(left) + [dates[-right] - inner[-1]] * bool(right)
        least = max(STRAY_GAP * (inner[-1] - inner[0]).days, STRAY_DAYS)
        if left + right <= spare and all(gap.days > least for gap in gaps):
            break
    return inner[0], inner[-1]


def as_page(timelines: Sequence[CitedTimeline]) -> str:
    topics = [list(group) for _, group in groupby(timelines, lambda timeline: timeline.topic_id)]
    return render("page.html", timelines, topics=topics, axis_of=Axis.of)
