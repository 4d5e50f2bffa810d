"""Clustering (Gholipour Ghalandari and Ifrim, 2020): events are clusters of a temporal graph of articles."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dtels.data_modules.schema import Article, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import term_matrix, tf_idf, vocabulary_of
from dtels.model.baselines.extractive import Corpus, cut
from dtels.model.method import Draft

LINK_DAYS, NEIGHBOURS, READ_CHARS = 1, 20, 500
ROUNDS, PRUNE_BELOW = 30, 1e-3


def clustering(topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
    """Date each cluster by the day that it names most, and rank it by how often the whole topic names that day."""
    corpus = Corpus(topic)
    cluster_of = (
        dict(zip(topic.articles, _markov_clusters(_graph(topic.articles)), strict=True)) if topic.articles else {}
    )
    openings: dict[int, list[int]] = defaultdict(list)
    named: dict[int, Counter[dt.date]] = defaultdict(Counter)
    for row, sentence in enumerate(corpus.sentences):
        named[cluster_of[sentence.article]].update(sorted(filter(topic.covers, sentence.dates)))
        if sentence.is_opening:
            openings[cluster_of[sentence.article]].append(row)
    for article, cluster in cluster_of.items():
        named[cluster].update(filter(topic.covers, [article.date]))
    overall = Counter(date for dates in named.values() for date in dates.elements())
    dated = [(dates.most_common(1)[0][0], openings[cluster]) for cluster, dates in named.items() if dates]
    dated.sort(key=lambda group: (-overall[group[0]], -len(group[1])))
    return cut(corpus.central_nodes(dated), topic, granularities)


def _graph(articles: Sequence[Article]) -> sparse.csr_array:
    """TF-IDF cosines between each article and its nearest among those of adjacent days. Articles are in date order."""
    texts = [f"{article.title} {article.text[:READ_CHARS]}" for article in articles]
    vectors = tf_idf(term_matrix(texts, vocabulary_of(texts)))
    days = np.array([article.date.toordinal() for article in articles])
    graph = sparse.lil_array((len(days), len(days)))
    for day in np.unique(days):
        near = np.flatnonzero(np.abs(days - day) <= LINK_DAYS)
        rows = np.flatnonzero(days == day)
        for row, cosines in zip(rows, (vectors[rows] @ vectors[near].T).toarray(), strict=True):
            best = np.argsort(-cosines, kind="stable")[:NEIGHBOURS]
            graph[row, near[best]] = cosines[best]
    graph.setdiag(1)
    return graph.tocsr().maximum(graph.T)


def _markov_clusters(graph: sparse.csr_array) -> list[int]:
    """Let a random walk spread and sharpen in turn, until it has drained into separate parts."""
    flow = graph.multiply(1 / graph.sum(axis=1)[:, None]).tocsr()
    for _ in range(ROUNDS):
        flow = (flow @ flow).power(2)
        flow = flow.multiply(1 / flow.sum(axis=1)[:, None]).tocsr()
        flow.data[flow.data < PRUNE_BELOW] = 0
        flow.eliminate_zeros()
    return connected_components(flow, directed=False)[1].tolist()
