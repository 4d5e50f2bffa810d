"""Topics as users have them. The benchmark's articles were collected for each reference node, which is too kind."""

import datetime as dt
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dtels.data_modules.schema import Article, Topic
from dtels.data_modules.text.words import is_latin, terms

FIRST_LOST, OTHER_LOST, MISDATED = 0.6, 0.2, 0.02
"""The chances that the articles of the first or of another coarse node are missing, and that one has a wrong date."""
FEWEST_LEFT = 5


def damaged(topic: Topic) -> Topic:
    """A copy without the articles of some coarse nodes' days and of the days after, and with a few wrong dates.

    A topic without references loses its bodies instead.
    """
    if not topic.references:
        return replace(topic, articles=tuple(replace(article, text="") for article in topic.articles))
    chance, coarse = random.Random(topic.title), min(topic.references.values(), key=len)
    lost = {node.date for place, node in enumerate(coarse) if chance.random() < (OTHER_LOST if place else FIRST_LOST)}
    left = [article for article in topic.articles if not any(0 <= (article.date - day).days <= 1 for day in lost)]
    if len(left) < FEWEST_LEFT:
        left = list(topic.articles)
    return replace(topic, articles=tuple(_misdated(a, chance) if chance.random() < MISDATED else a for a in left))


def _misdated(article: Article, chance: random.Random) -> Article:
    day = article.date.toordinal() + chance.choice([-1, -1, 1]) * int(30 * 250 ** chance.random())
    return replace(article, date=dt.date.fromordinal(min(max(day, 1), dt.date.max.toordinal())))


def mixtures(topic: Topic, others: Sequence[Topic]) -> Iterator[list[tuple[Article, bool]]]:
    """Files that hold the topic alone, among other stories or not at all. True marks its own articles."""
    chance = random.Random(topic.title)

    def some[T](items: Sequence[T], most: int) -> list[T]:
        return chance.sample(items, min(most, len(items)))

    def strays(stories: int, each: int) -> list[Article]:
        return [article for other in some(others, stories) for article in some(other.articles, each)]

    own = topic.articles
    files = [
        own,
        some(own, chance.randint(8, 30)),
        some(own, 100) + strays(chance.randint(1, 4), 100),
        some(own, chance.randint(1, 4)),
        [*own, *strays(chance.randint(1, 3), 1)],
        some(own, chance.randint(1, 6)) + strays(chance.randint(2, 10), 1),
        some(own, chance.randint(2, 8)) + strays(chance.randint(2, 5), chance.randint(1, 3)),
        strays(chance.randint(3, 10), 1),
        some(own, 20) + strays(10, 40),
        some(own, chance.randint(4, 15)) + strays(chance.randint(0, 3), chance.choice([1, 2, 6, 12, 25])),
        strays(chance.randint(1, 8), chance.choice([6, 30])),
    ]
    members = set(own)
    for articles in filter(None, files):
        kept = chance.choice([None, None, 100, 50, 0])  # Some files have short bodies, or headlines alone.
        rows = [(replace(article, text=article.text[:kept]), article in members) for article in articles]
        days = sorted({article.date for article, is_own in rows if is_own})
        if sum(is_own for _, is_own in rows) > max(0.85 * len(rows), 8) and chance.random() < 0.6:
            silent = set(some(days[1:], len(days) // 3))
            rows = [(_unnamed(a, topic.title) if is_own and a.date in silent else a, is_own) for a, is_own in rows]
        if len(rows) < 50 and chance.random() < 0.4:
            rows = [row for row in rows for _ in range(chance.randint(1, 4))]  # Reposts.
        yield sorted(rows)


def _unnamed(article: Article, title: str) -> Article:
    """A later article often takes the story for known, and does not name it."""
    runs = {title[start : start + size] for size in (3, 4, 5) for start in range(len(title) - size + 1)}
    pieces = terms(title) | (set() if is_latin(title) else runs)
    names = re.compile("|".join(map(re.escape, sorted(pieces, key=lambda piece: (-len(piece), piece)))), re.IGNORECASE)
    return replace(article, title=names.sub("", article.title), text=names.sub("", article.text))
