"""What the judge of "the same event" reads of a pair of reports."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtels.data_modules.text.chinese import tagged
from dtels.data_modules.text.vectors import Floats, Ints, inverse_frequency, shares, term_matrix, tf_idf, vocabulary_of
from dtels.model.prior.network import Features, Inputs
from dtels.model.prior.terms import BODY_READ
from dtels.model.reports.reports import Dating, Report, Reports
from dtels.model.reports.stance import NEGATION

UNALIKE, UNALIKE_NEARBY, NEARBY_DAYS = 0.3, 0.08, 3
"""Pairs whose two cosines add up to less are different events without a judgement. Near in time, less is enough."""
STATEMENT_CHARS = 80

_FIGURE = re.compile(r"\d+(?:\.\d+)?")


class Telling(NamedTuple):
    """One side of a pair: a report, or an event in its line."""

    text: str
    passage: str
    article: int
    is_headline: bool
    published: int
    stated: int
    """The day that the text states, or else that of publication again."""
    tells: float
    """The log-odds that it tells an event."""

    @classmethod
    def of(cls, found: Reports, report: Report, tells: float) -> "Telling":
        candidates = [found.candidates[index] for index in report.candidates]
        named = (c for c in candidates if c.dating in (Dating.LEAD, Dating.OTHER_YEAR))
        stated = max(named, key=lambda candidate: (candidate.agreement, candidate.dating), default=candidates[0])
        days = candidates[0].date.toordinal(), stated.date.toordinal()
        return cls(report.text[:STATEMENT_CHARS], report.passage, report.articles[0], report.is_headline, *days, tells)


def pair_inputs(found: Reports, reports: Sequence[Telling]) -> Inputs:
    """A row for each pair of these reports that may be one event."""
    statements = [report.text for report in reports]
    contexts = [f"{line} {report.passage}" for line, report in zip(statements, reports, strict=True)]
    vocabulary = vocabulary_of(contexts)
    lines, leads = term_matrix(statements, vocabulary), term_matrix(contexts, vocabulary)
    rarity = inverse_frequency(leads)
    line_cosine, lead_cosine = (_products(tf_idf(matrix, rarity)) for matrix in (lines, leads))
    published, stated = np.array([(report.published, report.stated) for report in reports]).T
    gaps = np.minimum(*(np.abs(days[:, None] - days) for days in (stated, published)))
    is_possible = line_cosine + lead_cosine > np.where(gaps <= NEARBY_DAYS, UNALIKE_NEARBY, UNALIKE)
    # An article that gives two sentences two days tells two events.
    account = np.array([-1 - n if report.is_headline else report.article for n, report in enumerate(reports)])
    is_possible &= (account[:, None] != account) | (gaps == 0)
    pairs = left, right = np.nonzero(np.triu(is_possible, 1))
    features: Features = {"line": line_cosine[pairs], "lead": lead_cosine[pairs]}

    def either_way(name: str, one: Floats, other: Floats) -> None:
        features.update({f"{name}_least": np.minimum(one, other), f"{name}_most": np.maximum(one, other)})

    def of_each(name: str, values: np.ndarray) -> None:
        either_way(name, values[left], values[right])

    def held(name: str, wanted: sparse.csr_array, holders: sparse.csr_array, holder_of: Ints) -> None:
        """The share of each one's terms that the other lacks."""
        weighted = shares(wanted, rarity)
        lacking = weighted.sum(axis=1)[:, None] - (weighted @ holders.T).toarray()
        either_way(name, lacking[left, holder_of[right]], lacking[right, holder_of[left]])

    articles, article_of = np.unique([report.article for report in reports], return_inverse=True)
    texts = [f"{found.articles[n].headline} {found.articles[n].body[:BODY_READ]}" for n in articles]
    bodies, each = term_matrix(texts, vocabulary), np.arange(len(reports))
    held("line_in_line", lines, lines, each)
    held("line_in_lead", lines, leads, each)
    held("line_in_body", lines, bodies, article_of)
    held("lead_in_body", leads, bodies, article_of)
    # A word that an article repeats under its headline is not just one way of putting it.
    held("repeated", lines.multiply(term_matrix([r.passage for r in reports], vocabulary)).tocsr(), leads, each)
    for name, words in zip(("verbs", "names", "figures"), zip(*map(_words, statements), strict=True), strict=True):
        held(name, term_matrix(words, vocabulary), leads, each)
    letters = term_matrix(statements, ids := vocabulary_of(statements, characters=True), characters=True)
    is_single, in_title = (ids > 0) & (ids < 1 << 21), np.isin(ids, vocabulary_of([found.title], characters=True))
    features["characters"] = _products(tf_idf(letters, np.ones(len(ids)) * is_single))[pairs]
    features["beyond_title"] = _products(tf_idf(letters, inverse_frequency(letters) * ~in_title))[pairs]
    for name, weights in {"characters": is_single, "beyond_title": is_single & ~in_title}.items():
        holding = (shares(letters, weights.astype(np.float32)) @ letters.T).toarray()
        either_way(f"{name}_held", holding[pairs], holding[right, left])
    of_each("names_topic", letters @ (in_title / max(int(in_title.sum()), 1)))
    features["body"] = _products(tf_idf(bodies, rarity))[article_of[left], article_of[right]]
    likeness = (line_cosine + lead_cosine) * (1 - np.eye(len(reports), dtype=np.float32))
    of_each("nearest", likeness.max(axis=1))
    of_each("usual", likeness.mean(axis=1))
    profiles = likeness**2 / (np.linalg.norm(likeness**2, axis=1, keepdims=True) + 1e-6)
    features["neighbours"] = (profiles @ profiles.T)[pairs]
    of_each("tells", np.array([report.tells for report in reports]))
    of_each("is_headline", np.array([report.is_headline for report in reports]))
    of_each("denies", np.array([bool(NEGATION.search(line)) for line in statements]))
    of_each("terms", np.log1p(np.diff(lines.indptr)))
    of_each("lead_terms", np.log1p(np.diff(leads.indptr)))
    of_each("lag", np.log1p(np.abs(published - stated)))
    of_each("crowd", np.log((gaps <= 1).sum(axis=1)))
    features |= _gaps(published, stated, left, right) | {"one_article": article_of[left] == article_of[right]}
    sizes = {"articles": np.log(len(found.articles)), "days": np.log(len(found.coverage))}
    return Inputs(features | sizes, statements, (left, right))


def _products(vectors: sparse.csr_array) -> Floats:
    return (vectors @ vectors.T).toarray()


def _gaps(published: Ints, stated: Ints, left: Ints, right: Ints) -> Features:
    across = np.minimum(np.abs(published[left] - stated[right]), np.abs(stated[left] - published[right]))
    gaps = {"published": np.abs(published[left] - published[right]), "stated": np.abs(stated[left] - stated[right])}
    gaps["least"] = np.minimum(across, np.minimum(*gaps.values()))
    return {f"{name}_gap": np.log1p(gap) for name, gap in gaps.items()} | {f"{n}_same": g == 0 for n, g in gaps.items()}


def _words(statement: str) -> tuple[str, str, str]:
    """Its verbs, its names and its figures."""
    words = tagged(statement)
    verbs, names = (
        " ".join(w for w, tag in words if tag[:2] in tags) for tags in (("v", "vn"), ("nr", "ns", "nt", "nz"))
    )
    return verbs, names, " ".join(_FIGURE.findall(statement))
