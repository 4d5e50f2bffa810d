"""What counting can tell about a candidate: how widely it was reported, how central and new it is, and where it sits.

A stored prior names these features, so a change to what one means needs a new name.
"""

import datetime as dt
import re
from collections import Counter
from functools import lru_cache

import numpy as np

from dtels.data_modules.schema import LEAD_CHARS
from dtels.data_modules.text.dates import date_penalty
from dtels.data_modules.text.granularity import SHORTEST_FINE
from dtels.data_modules.text.vectors import Floats, Ints, shares, tf_idf
from dtels.data_modules.text.words import clauses, width
from dtels.model.prior.network import Features
from dtels.model.prior.terms import Terms
from dtels.model.reports.reports import Dating, Reports

BLOCK, PEERS = 1024, 400
"""Candidates are compared in blocks, each with at most this many articles near it in time, so time stays linear."""

_MARKS = {
    "exclaims": "[！!]",
    "asks": "[？?]",
    "colon": "[：:]",
    "quotes": '[“"]',
    "digits": r"\d",
    "spaced": r"\S \S",
    "bait": r"^(?:Why|How|What|Opinion|Analysis)\b|[？?你咋啥]|网友|看完|真相|原来|竟|震惊|[吗呢吧啊呀啦]\W*$|如何"
    r"|是否|能否|为何|怎么|什么|哪些|意味着|一文|盘点|来了\W*$|解读|细节曝光|这[些样个几次一两三]|背后|揭秘|内幕|热搜|热议|直击",
}
_PATTERNS = [re.compile(marks) for marks in _MARKS.values()]
_SHAPE = ("width", "clauses", *_MARKS)


def candidate_features(found: Reports, terms: Terms) -> Features:
    days = np.array([candidate.date.toordinal() for candidate in found.candidates])
    published = np.array([prepared.article.date.toordinal() for prepared in found.articles])
    agreement, relevance = _agreement(found, terms, days, published)
    features = _wording(found) | _calendar(found, days, published, relevance) | agreement
    _, day = np.unique(days, return_inverse=True)
    members = np.concatenate([report.candidates for report in found.reports])
    report = np.repeat(np.arange(len(found.reports)), [len(report.candidates) for report in found.reports])
    for name in ("echo_near", "lead_day", "cosine_day", "central", "own_lead"):
        best = group_max(group_max(features[name][members], report)[report], members)
        features[f"{name}_to_report"] = features[name] / (best + 1e-3)
    for name in ("echo_near", "lead_day", "cosine_day", "central", "on_topic"):
        best = group_max(features[name], day)
        features[f"{name}_of_day"] = best[day]
        features[f"{name}_to_day"] = features[name] / (best[day] + 1e-3)
        features[f"{name}_to_story"] = features[name] / (best.max() + 1e-3)
    return {name: np.asarray(values, np.float32) for name, values in features.items()}


def with_count(features: Features, count: int) -> Features:
    """The features, and the node count beside the size of the story."""
    return features | {
        "count": (budget := np.log(count)),
        "coarseness": min(budget, np.log(SHORTEST_FINE + 1)),
        "count_to_articles": budget - features["size_0"],
        "count_to_days": budget - features["size_1"],
    }


def story_size(coverage: Counter[dt.date]) -> Floats:
    """Logarithms of the numbers of articles, of their days, and of days with at least two and four of them."""
    volumes = np.array(list(coverage.values()))
    return np.log1p(np.array([volumes.sum(), len(volumes), (volumes >= 2).sum(), (volumes >= 4).sum()]))


def group_max(values: Floats | Ints, groups: Ints) -> Floats:
    best = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best, groups, values)
    return best


@lru_cache(maxsize=4096)
def _shape(text: str) -> tuple[float, ...]:
    return width(text), len(clauses(text)), *(bool(pattern.search(text)) for pattern in _PATTERNS)


def _wording(found: Reports) -> Features:
    named = [{mention.date for mention in prepared.mentions} for prepared in found.articles]
    opening = [[m.date for m in prepared.mentions if m.start < LEAD_CHARS] for prepared in found.articles]
    rows = []
    for candidate in found.candidates:
        text, original, date, first = candidate.text, candidate.original, candidate.date, candidate.articles[0]
        article = found.articles[first].article
        distance = min((abs((day - date).days) for day in opening[first]), default=0)
        counts = len(candidate.articles) - 1, abs((article.date - date).days), len(article.text), len(named[first])
        flags = original.startswith(text[:3]), date in named[first], not opening[first], candidate.dating
        rows.append((*counts, distance, *flags, len(text) / len(original), *_shape(text), *_shape(original)))
    logged = ("reposts", "lag", "body", "names_dates", "lead_distance")
    names = (
        *logged,
        "opens",
        "names_date",
        "lead_undated",
        "dating",
        "kept",
        *_SHAPE,
        *(f"original_{n}" for n in _SHAPE),
    )
    features = dict(zip(names, np.array(rows, np.float32).T, strict=True))
    features |= {name: np.log1p(features[name]) for name in logged} | {"width": np.log(features["width"])}
    dating = features.pop("dating")
    return features | {f"dated_{kind.name.lower()}": dating == kind for kind in Dating}


def _calendar(found: Reports, days: Ints, published: Ints, relevance: Floats) -> Features:
    """The volume of coverage around each candidate's date, and that date's place in the story."""
    days, day_of = np.unique(days, return_inverse=True)

    def between(dates: Ints, first: int, last: int, weights: Floats | None = None) -> Floats:
        total = np.concatenate([[0], np.cumsum(np.ones(len(dates)) if weights is None else weights)])
        return total[np.searchsorted(dates, days + last, "right")] - total[np.searchsorted(dates, days + first)]

    named = sorted(
        (date.toordinal(), prepared.article.date.toordinal())
        for prepared in found.articles
        for date in {mention.date for mention in prepared.mentions}
    )
    mentioned, by = np.array(named, int).reshape(-1, 2).T
    active, volumes = np.unique(published, return_counts=True)
    busy, ever = active[volumes >= min(3, int(volumes.max()))], 10**7
    spans = {"day": (0, 0), "eve": (-1, -1), "morrow": (1, 1), "before": (-4, -1), "after": (1, 4), "month": (-15, 15)}
    features = {f"volume_{name}": np.log1p(between(published, *span)) for name, span in spans.items()}
    for name, dates in {"active": active, "busy": busy}.items():
        padded = np.concatenate([[-ever], dates, [ever]])
        features[f"{name}_gap_before"] = np.log(np.minimum(days - padded[np.searchsorted(padded, days) - 1], 999))
        features[f"{name}_gap_after"] = np.log(np.minimum(padded[np.searchsorted(padded, days, "right")] - days, 999))
        features[f"{name}_earlier"] = np.log1p(between(dates, -ever, -1))
        features[f"{name}_later"] = np.log1p(between(dates, 1, ever))
    features |= {
        "relevant_day": np.log1p(between(published, 0, 0, relevance / (relevance.mean() + 1e-6))),
        "volume_to_peak": between(published, 0, 0) / volumes.max(),
        "earlier": np.sqrt(between(published, -ever, -1, relevance) / (relevance.sum() + 1e-6)),
        "later": np.sqrt(between(published, 1, ever, relevance).clip(min=0) / (relevance.sum() + 1e-6)),
        "from_middle": np.log1p(np.abs(days - np.median(published))),
        "mentions": np.log1p(between(mentioned, 0, 0)),
        "mentions_eve": np.log1p(between(mentioned, -1, -1)),
        "mentions_later": np.log1p(between(mentioned, 0, 0, (by > mentioned + 2).astype(float))),
    }
    sizes = {f"size_{index}": size for index, size in enumerate(story_size(found.coverage))}
    return {name: values[day_of] for name, values in features.items()} | sizes


def _agreement(found: Reports, terms: Terms, days: Ints, published: Ints) -> tuple[Features, Floats]:
    """How each candidate agrees with other articles, by their distance in time; and how central each article is."""
    lines, headlines, leads, weights = terms.lines, terms.headlines, terms.leads, terms.weights
    unit_lines, unit_headlines, unit_leads = (tf_idf(matrix, weights) for matrix in (lines, headlines, leads))
    centre, line_shares = unit_leads.mean(axis=0), shares(lines, weights)
    relevance = unit_leads @ centre
    own = np.array([candidate.articles[0] for candidate in found.candidates])
    sizes, headline_sizes = (np.maximum(np.diff(m.indptr), 1).astype(np.float32) for m in (lines, headlines))
    title_size = max(terms.title.sum(), 1)
    features = {
        "central": unit_lines @ centre,
        "article_central": relevance[own] / (relevance.max() + 1e-6),
        "on_topic": lines @ terms.title / title_size,
        "only_topic": lines @ terms.title / sizes,
        "article_on_topic": (leads @ terms.title)[own] / title_size,
        "rarity": np.maximum(lines @ weights, 1) / sizes / weights.max(initial=1),
    }
    order = np.argsort(days, kind="stable")
    for rows in np.array_split(order, -(-len(order) // BLOCK)):
        distance = np.maximum(days[rows[0]] - published, published - days[rows[-1]]).clip(min=0)
        peers = np.sort(np.argsort(distance, kind="stable")[: max(PEERS, int((distance == 0).sum()))])
        peers = peers[:: -(-len(peers) // PEERS)]
        shared = (headlines[peers] @ lines[rows].T).toarray()
        precision, recall = shared / sizes[rows], shared / headline_sizes[peers, None]
        weighted, (articles, article_of) = line_shares[rows].T.tocsr(), np.unique(own[rows], return_inverse=True)
        similarities = {
            "echo": np.clip(precision * 2.5 - 0.5, 0, 1) * np.clip(recall * 2.5 - 0.5, 0, 1),
            "held": (precision >= 0.75).astype(np.float32),
            "cosine": (unit_headlines[peers] @ unit_lines[rows].T).toarray(),
            "lead": (leads[peers] @ weighted).toarray() ** 2,
            "body": (terms.bodies[peers] @ weighted).toarray() ** 2,
            "kin": (unit_leads[peers] @ unit_leads[articles].T).toarray()[:, article_of],
        }
        offset = (published[peers, None] - days[rows]).astype(np.float32)
        for name, values in _pool(similarities, offset, peers[:, None] != own[rows]).items():
            features.setdefault(name, np.zeros(len(days), np.float32))[rows] = values
    return features, relevance


def _pool(similarities: Features, offset: Floats, other: np.ndarray) -> Features:
    """Pool each similarity, of articles by candidates, over the other articles of each period."""
    periods = {
        "day": offset == 0,
        "near": date_penalty(offset),
        "eve": (offset < 0) & (offset >= -2),
        "past": offset < -2,
        "morrow": (offset > 0) & (offset <= 2),
        "future": offset > 2,
    }
    features = {f"own_{name}": (similarities[name] * ~other).max(axis=0) for name in ("lead", "body")}
    for period, within in periods.items():
        weight = (within * other).astype(np.float32)
        for name, similarity in similarities.items():
            total = (weighted := similarity * weight).sum(axis=0)
            features |= {f"{name}_{period}": np.log1p(total), f"{name}_{period}_best": weighted.max(axis=0)}
            if period == "day":
                features[f"{name}_day_mean"] = total / (weight.sum(axis=0) + 0.5)
    return features
