"""What an event's reports offer, pooled: the days on which it may lie, and the lines in which it may be told."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from dtels.data_modules.text.vectors import Floats, Ints
from dtels.model.prior.features import group_max
from dtels.model.prior.network import Features, Inputs
from dtels.model.prior.wording import rows_of
from dtels.model.reports.reports import Dating, Reports

CALENDAR = (
    *("volume_day", "volume_eve", "volume_morrow", "volume_before", "volume_after", "volume_month", "from_middle"),
    *("mentions", "mentions_eve", "mentions_later", "earlier", "later", "volume_to_peak", "size_0", "size_1"),
    *(f"{days}_{where}" for days in ("active", "busy") for where in ("gap_before", "gap_after", "earlier", "later")),
)
LATER_DAYS = 3
"""A report that comes this long after its event recalls it."""


@dataclass(frozen=True)
class Offers:
    """A row for each candidate of each report of each event, in the order of the events."""

    event: Ints
    report: Ints
    candidate: Ints
    day: Ints
    published: Ints
    """The day on which the report came out."""
    articles: Floats
    """How many articles carry the report."""
    dating: Ints

    @classmethod
    def of(cls, found: Reports, groups: list[list[int]]) -> "Offers":
        rows = [
            (event, number, index, candidate.date.toordinal(), published, len(report.articles), candidate.dating)
            for event, members in enumerate(groups)
            for number in members
            for report in [found.reports[number]]
            for published in [found.articles[report.articles[0]].article.date.toordinal()]
            for index in report.candidates
            for candidate in [found.candidates[index]]
        ]
        return cls(*np.array(rows).T)


def distinct(*keys: Ints) -> tuple[Ints, Ints]:
    """The first row of each combination of two keys, in their order; and for every row, its combination."""
    first, second = keys
    return np.unique(first * (int(second.max()) + 1) + second, return_index=True, return_inverse=True)[1:]


def day_inputs(
    found: Reports, offers: Offers, features: Features, scores: Floats, tells: Floats
) -> tuple[Ints, Inputs]:
    """For the judge of when an event happened: one offer for each day of each event, and the votes for that day."""
    firsts, day_of = distinct(offers.event, offers.day)
    event, day = offers.event[firsts], offers.day[firsts]
    voters = distinct(offers.report, offers.day)[0]
    weight = offers.articles * expit(tells[offers.report])
    agreement = np.array([candidate.agreement for candidate in found.candidates])[offers.candidate]
    agreement = np.where(offers.dating == Dating.SENTENCE, 1, agreement)
    ballots = {kind.name.lower(): weight * (offers.dating == kind) for kind in Dating}
    ballots |= {"agreeing": weight * agreement, "recalling": weight * (offers.published - offers.day >= LATER_DAYS)}
    ballots["with_year"] = weight * np.array([candidate.has_year for candidate in found.candidates])[offers.candidate]
    own: Features = {}
    for name, ballot in ballots.items():
        votes = np.bincount(day_of[voters], ballot[voters], len(firsts))
        total = np.bincount(event, votes)[event]
        own |= {name: np.log1p(votes), f"{name}_share": votes / (total + 0.1), f"{name}_total": np.log1p(total)}
        if name in ("published", "agreeing"):
            own |= _around(name, votes / (total + 0.1), event, day)
    for name, values in {"score": scores[offers.candidate], "agreement": agreement}.items():
        best = group_max(values, day_of)
        own |= {name: best, f"{name}_behind": group_max(best, event)[event] - best}
    earliest = -group_max(-offers.published, offers.event)[event]
    own |= {"lead_time": np.arcsinh(earliest - day), "days": np.log(np.bincount(event)[event])}
    shared = (*CALENDAR, "lead_near", "lead_eve", "lead_morrow", "body_future", "names_date", "lead_undated")
    return firsts, Inputs(rows_of({name: features[name] for name in shared}, offers.candidate[firsts]) | own)


def _around(name: str, shares: Floats, event: Ints, day: Ints) -> Features:
    """The share of an event's votes that lies on the days just before and after, and on all earlier ones."""
    keys, total = event * 10**7 + day, np.concatenate([[0], np.cumsum(shares)])
    spans: dict[str, tuple[int | Ints, int]] = {"eve": (-1, -1), "morrow": (1, 1), "week": (2, 7), "past": (-day, -2)}
    return {
        f"{name}_{span}": total[np.searchsorted(keys, keys + last, "right")]
        - total[np.searchsorted(keys, keys + first)]
        for span, (first, last) in spans.items()
    }


def event_features(offers: Offers, days: Ints, chances: Features) -> Features:
    """How strongly each event is reported, and where it stands among the others. `chances` are log-odds by offer."""
    once = np.unique(offers.report, return_index=True)[1]
    event, later = offers.event[once], (offers.published - days[offers.event])[once]
    articles, is_sentence = offers.articles[once], offers.dating[once] == Dating.SENTENCE
    counts = {
        "headlines": articles * ~is_sentence,
        "sentences": articles * is_sentence,
        "recalled": articles * (later >= LATER_DAYS),
        "long_recalled": articles * (later >= 30),
        "wordings": np.ones(len(once)),
        "strength": articles * expit(chances["tells"][once]),
    }
    features: Features = {}
    for name, values in counts.items():
        total = np.bincount(event, values)
        features |= {f"event_{name}": np.log1p(total), f"event_{name}_to_story": total / (total.max() + 0.5)}
    for name, values in chances.items():
        best = group_max(values, offers.event)
        features |= {f"event_{name}": best, f"event_{name}_behind": best.max() - best}
    strength = np.expm1(features["event_strength"]) * expit(features["event_stands"])
    order = np.argsort(days, kind="stable")
    for name, weights in {
        "strength": strength,
        "peak": strength**2,
        "score": expit(features["event_score"]) ** 2,
    }.items():
        total = np.concatenate([[0], np.cumsum(weights[order])])
        spans = {"before": (-(10**7), -1), "day": (0, 0), "week": (-3, 3), "after": (1, 10**7)}
        for span, (first, last) in spans.items():
            mass = (
                total[np.searchsorted(days[order], days + last, "right")]
                - total[np.searchsorted(days[order], days + first)]
            )
            features[f"{name}_{span}"] = np.sqrt(mass.clip(min=0) / (total[-1] + 1e-6))
            features[f"{name}_against_{span}"] = np.log((weights + 0.05) / (mass.clip(min=0) + 0.05))
    return features | {"events": np.log(len(days))}
