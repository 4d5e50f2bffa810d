"""What Datewise and Clustering share: a topic's sentences, and the central one among some of them."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dtels.data_modules.schema import BODY_CHARS, Article, Node, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.mentions import mentions
from dtels.data_modules.text.vectors import term_matrix, tf_idf, vocabulary_of
from dtels.data_modules.text.words import sentences, width
from dtels.model.method import Draft
from dtels.model.prior.prior import shipped_prior

OPENING_SENTENCES = 5
SHORTEST, LONGEST = 6, 100


class Sentence(NamedTuple):
    text: str
    article: Article
    is_opening: bool
    """The headline, or one of the first sentences."""
    dates: frozenset[dt.date]
    """The dates that it names."""


class Corpus:
    def __init__(self, topic: Topic) -> None:
        self.sentences = [
            Sentence(text, article, place <= OPENING_SENTENCES, frozenset(m.date for m in mentions(text, article.date)))
            for article in topic.articles
            for place, text in enumerate([article.title, *sentences(article.text[:BODY_CHARS])])
            if SHORTEST <= width(text) <= LONGEST
        ]
        texts = [sentence.text for sentence in self.sentences]
        self.vectors = tf_idf(term_matrix(texts, vocabulary_of(texts)))
        self._names_topic = term_matrix(texts, vocabulary_of([topic.title])).sum(axis=1) > 0

    def central_nodes(self, groups: Iterable[tuple[dt.date, list[int]]]) -> Iterator[Node]:
        """For each dated group, the unused sentence nearest its centroid, if possible one that names the topic."""
        used: set[str] = set()
        for date, rows in groups:
            if rows:
                closeness = dict(zip(rows, self.vectors[rows] @ self.vectors[rows].mean(axis=0), strict=True))
                fresh = [row for row in rows if self.sentences[row].text not in used]
                if fresh:
                    sentence = self.sentences[max(fresh, key=lambda row: (self._names_topic[row], closeness[row]))]
                    used.add(sentence.text)
                    yield Node(date, sentence.text, (sentence.article.id,))


def node_count(granularity: Granularity, topic: Topic) -> int:
    return granularity.count or granularity.count_by_rule(shipped_prior().fine_count(topic.articles))


def cut(ranked: Iterator[Node], topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
    """The top of one ranking, for each granularity."""
    counts = [node_count(granularity, topic) for granularity in granularities]
    nodes = list(islice(ranked, max(counts, default=0)))
    return [Draft(tuple(sorted(nodes[:count], key=lambda node: node.date))) for count in counts]
