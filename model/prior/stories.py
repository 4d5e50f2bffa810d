"""The stories in a mixed file: clusters of its articles, each named in its headlines' own words."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Article, Topic
from dtels.data_modules.text.chinese import simplified, tagged
from dtels.data_modules.text.vectors import Floats, Ints, term_matrix, tf_idf, vocabulary_of
from dtels.data_modules.text.words import clauses, is_latin, terms, width
from dtels.model.reports.furniture import strip_furniture

TEXT_READ, SAMPLE = 400, 3000
"""Characters of an article that are read, and articles that are clustered. The others join the nearest cluster."""
ALIKE = 0.02
"""The mean cosine from which two groups of articles are of one story."""
KEY_TERMS, SHARED = 3, 0.4
"""Two clusters are one story after all if this share of the articles of one has the other's commonest terms."""
FEWEST_ARTICLES, TITLE_WIDTH, HEADLINES = 3, 12, 60
MAIN_SHARE, RIVAL_ARTICLES = 0.8, 8
"""A file is mixed if its largest story has a smaller share than this, and its second has this many articles."""


class Found(NamedTuple):
    title: str
    articles: tuple[Article, ...]


def find_stories(articles: Sequence[Article]) -> list[Found]:
    """The largest first. An article that is like no other is in none."""
    groups = [tuple(articles[row] for row in rows) for rows in _clusters(articles)]
    uses = Counter(term for article in articles for term in terms(simplified(article.title or article.text[:40])))
    return [Found(_title(group, uses), group) for group in groups]


def refuse_mixed(topic: Topic) -> None:
    """A timeline of several stories would blend them."""
    step = -(-len(topic.articles) // (SAMPLE // 3)) or 1
    sizes = list(map(len, _clusters(topic.articles[::step])))
    if len(sizes) > 1 and sizes[0] < MAIN_SHARE * sum(sizes) and sizes[1] * step >= RIVAL_ARTICLES:
        raise InputError(
            "the articles are of several stories; `dtels data topics FILE` lists them, and --topic picks one"
        )


def _clusters(articles: Sequence[Article]) -> list[Ints]:
    if len(articles) < FEWEST_ARTICLES:
        return []
    texts = [simplified(f"{article.title[:TEXT_READ]} {article.text[:TEXT_READ]}") for article in articles]
    sample = np.unique(np.linspace(0, len(texts) - 1, min(len(texts), SAMPLE)).astype(int))
    held = term_matrix(texts, vocabulary_of([texts[row] for row in sample]))
    vectors = tf_idf(held)
    alike = (vectors[sample] @ vectors[sample].T).toarray()
    tree = hierarchy.linkage((1 - alike[np.triu_indices(len(sample), 1)].astype(float)).clip(min=0), "average")
    labels = hierarchy.fcluster(tree, 1 - ALIKE, "distance")
    groups = [sample[labels == label] for label in np.flatnonzero(np.bincount(labels) >= FEWEST_ARTICLES)]
    headlines = term_matrix([text[:30] for text in texts], vocabulary_of([texts[row] for row in sample]))
    groups = _joined(sorted(groups, key=len, reverse=True), headlines, held)
    if len(sample) < len(texts) and groups:
        likeness = np.array([vectors @ _mean(vectors, rows) for rows in groups])
        nearest = np.where(likeness.max(axis=0) > ALIKE / 2, likeness.argmax(axis=0), -1)
        groups = [np.flatnonzero(nearest == number) for number in range(len(groups))]
    return sorted((np.sort(rows) for rows in groups if len(rows)), key=len, reverse=True)


def _joined(groups: list[Ints], headlines: sparse.csr_array, held: sparse.csr_array) -> list[Ints]:
    """The stages of one story differ in most words, but share its name. Each cluster may join a larger one."""
    stories: list[tuple[Ints, list[Ints]]] = []
    for rows in groups:
        shares = _mean(held, rows)
        overlaps = [shares[keys].mean() for keys, _ in stories]
        if max(overlaps, default=0) > SHARED:
            stories[int(np.argmax(overlaps))][1].append(rows)
        else:
            stories.append((np.argsort(-_mean(headlines, rows), kind="stable")[:KEY_TERMS], [rows]))
    return [np.concatenate(parts) for _, parts in stories]


def _mean(matrix: sparse.csr_array, rows: Ints) -> Floats:
    return np.asarray(matrix[rows].mean(axis=0))


def _title(articles: Sequence[Article], uses: Counter[str]) -> str:
    """The run of a headline's words whose terms most of this story's headlines have, and few others."""
    headlines = [strip_furniture(simplified(article.title or article.text[:40])) for article in articles]
    own = Counter(term for headline in headlines for term in terms(headline))
    weights = {term: count / len(articles) * min(count / max(uses[term], 1), 1) for term, count in own.items()}
    least = max(weights.values(), default=0) / 6

    def worth(text: str) -> float:
        return sum(weights.get(term, 0) - least for term in terms(text))

    runs = []
    for headline in sorted(set(headlines), key=lambda headline: (-worth(headline), headline))[:HEADLINES]:
        for clause in clauses(headline):
            words = (
                [f"{word} " for word in clause.split()] if is_latin(clause) else [word for word, _ in tagged(clause)]
            )
            runs += ["".join(words[start:end]).strip() for start, end in combinations(range(len(words[:30]) + 1), 2)]
    fitting = (run for run in runs if 4 <= width(run) <= TITLE_WIDTH and run.replace(" ", "").isalnum())
    return max(fitting, key=lambda run: (round(worth(run), 6), -len(run), run), default=headlines[0][:TITLE_WIDTH])
