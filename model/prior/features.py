"""What counting can tell about a candidate: how widely it was reported, how central and new it is, and where it sits.

A stored prior names these features, so a change to what one means needs a new name.
"""

import re
from itertools import chain

import numpy as np

from dtels.data_modules.schema import LEAD_CHARS
from dtels.data_modules.text.dates import date_penalty
from dtels.data_modules.text.vectors import Floats, incidence, inverse_frequency, unit_rows
from dtels.data_modules.text.words import clauses, terms, width
from dtels.model.reports.candidates import Candidates, Dating
from dtels.model.reports.lines import is_bait

type Features = dict[str, Floats]

BODY_READ = 800
"""How much of a body is compared with readings."""
BLOCK, PEERS = 1024, 600
"""Readings are compared in blocks, each with at most this many articles near it in time, so that time stays linear."""

_MARKS = {"exclaims": "[！!]", "asks": "[？?]", "colon": "[：:]", "quotes": '[“"]', "digits": r"\d", "spaced": r"\S \S"}


def line_features(candidates: Candidates) -> Features:
    """An array for each feature, with a value for each reading."""
    days = np.array([reading.date.toordinal() for reading in candidates.readings])
    published = np.array([report.article.date.toordinal() for report in candidates.reports])
    agreement, relevance = _agreement(candidates, days, published)
    features = _wording(candidates) | _calendar(candidates, days, published, relevance) | agreement
    _, day = np.unique(days, return_inverse=True)
    members = np.concatenate(candidates.choices)
    choice = np.repeat(np.arange(len(candidates.choices)), [len(readings) for readings in candidates.choices])
    for name in ("echo_near", "lead_day", "cosine_day", "central", "own_lead"):
        best = _group_max(_group_max(features[name][members], choice)[choice], members)
        features[f"{name}_to_report"] = features[name] / (best + 1e-3)
    for name in ("echo_near", "lead_day", "cosine_day", "central", "on_topic"):
        best = _group_max(features[name], day)
        features[f"{name}_of_day"] = best[day]
        features[f"{name}_to_day"] = features[name] / (best[day] + 1e-3)
        features[f"{name}_to_story"] = features[name] / (best.max() + 1e-3)
    return features


def story_size(candidates: Candidates) -> Floats:
    """Logarithms of the numbers of articles, of their days, and of days with at least two and four of them."""
    volumes = np.array(list(candidates.coverage.values()))
    return np.log1p([volumes.sum(), len(volumes), (volumes >= 2).sum(), (volumes >= 4).sum()])


def _group_max(values: Floats, groups: np.ndarray) -> Floats:
    best = np.zeros(groups.max() + 1)
    np.maximum.at(best, groups, values)
    return best


def _wording(candidates: Candidates) -> Features:
    rows = []
    for reading in candidates.readings:
        report = candidates.reports[reading.reports[0]]
        lag = (report.article.date - reading.date).days
        named = [mention.date for mention in report.mentions]
        opening = [mention.date for mention in report.mentions if mention.start < LEAD_CHARS]
        rows.append(
            {
                "width": np.log(width(reading.text)),
                "clauses": len(clauses(reading.text)),
                "original_clauses": len(clauses(reading.original)),
                "kept": len(reading.text) / len(reading.original),
                "opens": reading.original.startswith(reading.text[:3]),
                "bait": is_bait(reading.text),
                "original_bait": is_bait(reading.original),
                "reposts": np.log(len(reading.reports)),
                "lag": np.log1p(abs(lag)),
                "body": np.log1p(len(report.article.text)),
                "names_date": reading.date in named,
                "names_dates": np.log1p(len(set(named))),
                "lead_undated": not opening,
                "lead_distance": np.log1p(min((abs((date - reading.date).days) for date in opening), default=0)),
            }
            | {f"dated_{dating.name.lower()}": reading.dating == dating for dating in Dating}
            | {name: bool(re.search(marks, reading.text)) for name, marks in _MARKS.items()}
            | {f"original_{name}": bool(re.search(marks, reading.original)) for name, marks in _MARKS.items()}
        )
    return dict(zip(rows[0], np.array([list(row.values()) for row in rows], np.float32).T, strict=True))


def _calendar(candidates: Candidates, days: np.ndarray, published: np.ndarray, relevance: Floats) -> Features:
    """The volume of coverage around each reading's date, and that date's place in the story."""

    def between(dates: np.ndarray, first: int, last: int, weights: Floats | None = None) -> Floats:
        total = np.concatenate([[0], np.cumsum(np.ones(len(dates)) if weights is None else weights)])
        return total[np.searchsorted(dates, days + last, "right")] - total[np.searchsorted(dates, days + first)]

    named = sorted(
        (date.toordinal(), report.article.date.toordinal())
        for report in candidates.reports
        for date in {mention.date for mention in report.mentions}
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
    return features | {
        "relevant_day": np.log1p(between(published, 0, 0, relevance / (relevance.mean() + 1e-6))),
        "volume_to_peak": between(published, 0, 0) / volumes.max(),
        "earlier": np.sqrt(between(published, -ever, -1, relevance) / (relevance.sum() + 1e-6)),
        "later": np.sqrt(between(published, 1, ever, relevance) / (relevance.sum() + 1e-6)),
        "from_middle": np.log1p(np.abs(days - np.median(published))),
        "mentions": np.log1p(between(mentioned, 0, 0)),
        "mentions_eve": np.log1p(between(mentioned, -1, -1)),
        "mentions_later": np.log1p(between(mentioned, 0, 0, (by > mentioned + 2).astype(float))),
        **{f"size_{index}": np.full(len(days), size) for index, size in enumerate(story_size(candidates))},
    }


def _agreement(candidates: Candidates, days: np.ndarray, published: np.ndarray) -> tuple[Features, Floats]:
    """How each reading agrees with other articles, by their distance in time; and how central each article is."""
    texts = (
        [terms(reading.text) for reading in candidates.readings],
        [terms(report.headline) for report in candidates.reports],
        [terms(f"{report.headline} {report.lead}") for report in candidates.reports],
        [terms(candidates.title)],
        [terms(report.article.text[:BODY_READ]) for report in candidates.reports],
    )
    vocabulary = sorted(set(chain.from_iterable(chain(texts[0], texts[1], texts[3]))))
    lines, headlines, leads, title, bodies = (incidence(documents, vocabulary) for documents in texts)
    weights = inverse_frequency(leads)
    unit_lines, unit_headlines, unit_leads = (unit_rows(matrix, weights) for matrix in (lines, headlines, leads))
    centre = unit_leads.mean(axis=0)
    relevance = unit_leads @ centre
    own = np.array([reading.reports[0] for reading in candidates.readings])
    sizes, headline_sizes = np.maximum(lines.sum(axis=1), 1), np.maximum(headlines.sum(axis=1), 1)
    masses, in_title = np.maximum(lines @ weights, 1), title.toarray()[0]
    features = {
        "central": unit_lines @ centre,
        "article_central": relevance[own] / (relevance.max() + 1e-6),
        "on_topic": lines @ in_title / max(in_title.sum(), 1),
        "only_topic": lines @ in_title / sizes,
        "article_on_topic": (leads @ in_title)[own] / max(in_title.sum(), 1),
        "rarity": masses / sizes / weights.max(initial=1),
    }
    order = np.argsort(days, kind="stable")
    for rows in np.array_split(order, -(-len(order) // BLOCK)):
        distance = np.maximum(days[rows[0]] - published, published - days[rows[-1]]).clip(min=0)
        peers = np.sort(np.argsort(distance, kind="stable")[: max(PEERS, int((distance == 0).sum()))])
        peers = peers[:: -(-len(peers) // PEERS)]
        shared = (lines[rows] @ headlines[peers].T).toarray()
        precision, recall = shared / sizes[rows, None], shared / headline_sizes[peers]
        weighted = lines[rows].multiply(weights).multiply(1 / masses[rows, None]).tocsr()
        similarities = {
            "echo": np.clip(precision * 2.5 - 0.5, 0, 1) * np.clip(recall * 2.5 - 0.5, 0, 1),
            "held": (precision >= 0.75).astype(np.float32),
            "cosine": (unit_lines[rows] @ unit_headlines[peers].T).toarray(),
            "lead": (weighted @ leads[peers].T).toarray() ** 2,
            "body": (weighted @ bodies[peers].T).toarray() ** 2,
            "kin": (unit_leads[own[rows]] @ unit_leads[peers].T).toarray(),
        }
        block = _pool(similarities, (published[peers] - days[rows, None]).astype(np.float32), peers != own[rows, None])
        for name, values in block.items():
            features.setdefault(name, np.zeros(len(days)))[rows] = values
    return features, relevance


def _pool(similarities: Features, offset: Floats, other: np.ndarray) -> Features:
    """Pool each similarity, of readings by articles, over the other articles of each period."""
    periods = {
        "day": other & (offset == 0),
        "near": other * date_penalty(offset),
        "eve": other & (offset < 0) & (offset >= -2),
        "past": other & (offset < -2),
        "morrow": other & (offset > 0) & (offset <= 2),
        "future": other & (offset > 2),
    }
    features = {f"own_{name}": (similarities[name] * ~other).max(axis=1) for name in ("lead", "body")}
    for name, similarity in similarities.items():
        for period, weight in periods.items():
            weighted = similarity * weight
            features[f"{name}_{period}"] = np.log1p(weighted.sum(axis=1))
            features[f"{name}_{period}_best"] = weighted.max(axis=1)
        features[f"{name}_day_mean"] = (similarity * periods["day"]).sum(axis=1) / (periods["day"].sum(axis=1) + 0.5)
    return features
