"""The things that every part of dtels speaks of: articles, topics, events, nodes and timelines."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

FINE = "N"
"""The reference level that holds the editor's whole timeline. Other levels are named by their node count."""
BODY_CHARS = 3000
"""How much of a body is searched for dates."""
LEAD_CHARS = 200


@dataclass(frozen=True, slots=True, order=True)
class Article:
    """A news article. Its time of day is left out on purpose: in the benchmark it leaks the answer."""

    date: dt.date
    title: str
    text: str
    id: str
    url: str = ""
    outlet: str = field(default="", compare=False)
    """For display only. It would leak the answer too, so `run_method` hides it."""


@dataclass(frozen=True, slots=True)
class Node:
    """One line of a timeline."""

    date: dt.date
    summary: str
    sources: tuple[str, ...] = ()
    """Ids of the articles that report it."""
    atoms: tuple[str, ...] = ()
    """Its smallest statements, where somebody has split it."""
    covers: tuple["Node", ...] = ()
    """The lesser events that were folded into it at this granularity."""
    new: bool = False
    """Whether it was added to an earlier timeline."""
    drop: bool = False
    """Whether the user has ruled its event out. Such a node is stored among a timeline's rows, and is never shown."""


@dataclass(frozen=True)
class Topic:
    """A story and its articles, which are sorted here so that no result depends on the order of rows."""

    id: str
    title: str
    articles: tuple[Article, ...]
    references: Mapping[str, tuple[Node, ...]] = field(default_factory=dict)
    """Reference timelines by level: `N`, `10`, `5` or any other count."""
    kind: str = ""
    """The type of story (politics, sport), where the data gives one."""
    count: int | None = None
    """The length that is asked of a fine timeline, where the data states one apart from any reference."""
    since: dt.date = dt.date.min
    until: dt.date = dt.date.max
    gold_dates: frozenset[dt.date] = frozenset()
    """The reference's dates, only in runs that are labelled as using them."""
    title_from: Literal["user", "data", "file"] = "data"
    """A title that the user asked for must be found in the articles. A file's name need not say what they are about."""
    focus: str = ""
    """A reader's angle, such as 赔偿. Events of that angle are favoured."""
    earlier: tuple["Timeline", ...] = ()
    """Timelines to go on from, which the user may have edited."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "articles", tuple(sorted(self.articles)))

    def covers(self, date: dt.date) -> bool:
        """Whether a node may have this date."""
        return self.since <= date <= self.until and (not self.gold_dates or date in self.gold_dates)


@dataclass(frozen=True, slots=True)
class Event:
    """All the reports of one happening, on one date, in the words of the best of them."""

    date: dt.date
    text: str
    sources: tuple[Article, ...]
    passage: str
    """What the first source says around it: the lead under a headline, the whole sentence for a clause."""
    coverage: int = 0
    """How many of the topic's articles were published on its date."""
    reports: tuple[tuple[str, str], ...] = ()
    """Its most typical reports, each as a statement and the passage around it. That of its line comes first."""

    def node(self, summary: str | None = None) -> Node:
        ids = tuple(dict.fromkeys(source.id for source in self.sources))
        return Node(self.date, summary or self.text, ids)


@dataclass(frozen=True)
class Timeline:
    """What a summarizer returns for one topic at one granularity."""

    topic_id: str
    title: str
    granularity: str
    nodes: tuple[Node, ...]
    method: str = ""
    notes: tuple[str, ...] = ()
    """What a reader should know, such as that the topic had fewer events than were asked for."""
    tally: Mapping[str, int] = field(default_factory=dict)
    """Counts of what happened on the way, such as written lines that their sources did not support."""
    set_aside: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The ids of the articles that could be in no timeline of this topic, by the reason."""
    dropped: tuple[Node, ...] = ()
    focus: str = ""
    """The reader's angle that it was made for."""

    @property
    def rows(self) -> list[Node]:
        """Its nodes and the dropped ones, in date order."""
        return sorted([*self.nodes, *self.dropped], key=lambda node: node.date)


def plausible_span(topic: Topic) -> tuple[dt.date, dt.date]:
    """Crawlers invent years such as 1138 and 2923. Without a clock, the bulk of the articles says what is absurd."""
    years = [article.date.year for article in topic.articles] or [1900]
    early, late = years[len(years) // 4], years[(len(years) - 1) * 3 // 4]
    return dt.date(max(early - 100, dt.MINYEAR), 1, 1), dt.date(min(late + 25, dt.MAXYEAR), 12, 31)
