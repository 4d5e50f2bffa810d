"""What the judges read of a line and of a report: its words, their parts of speech, and how others echo it."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from dtels.data_modules.text.chinese import tagged
from dtels.data_modules.text.vectors import Floats
from dtels.data_modules.text.words import bigrams, is_latin
from dtels.model.prior.network import Features, Inputs
from dtels.model.reports.reports import Reports

START, END = "\u3400", "\u3401"
"""Two Chinese characters that no news uses. Around a line, they make its first and last characters terms."""

_SHARED = (
    *("width", "clauses", "original_clauses", "kept", "opens", "dated_sentence", "reposts", "rarity"),
    *(f"{of}{mark}" for of in ("", "original_") for mark in ("exclaims", "asks", "colon", "quotes", "spaced", "bait")),
    *("on_topic", "only_topic", "own_lead", "own_body", "central_to_story", "own_lead_to_report", "central_to_report"),
    *("echo_near", "echo_near_to_report", "lead_day_to_report", "held_past", "held_future", "size_0"),
)
_GRAMMAR = ("verbs", "names", "verb_at", "last_verbs", "first_verbs", "pronouns", "latin")
_CUT = ("ends", "news", "news_kept", "lead_news_kept", "verbs_kept")


def line_inputs(found: Reports, features: Features) -> Inputs:
    """For the judge of whether a line stands alone: a row for each candidate."""
    texts, grammar = zip(*(_parsed(candidate.text) for candidate in found.candidates), strict=True)
    cuts = np.array([_cut(c.text, c.original, c.passage, found.title) for c in found.candidates], np.float32)
    own = dict(zip(_GRAMMAR, np.array(grammar, np.float32).T, strict=True)) | dict(zip(_CUT, cuts.T, strict=True))
    return Inputs({name: features[name] for name in _SHARED} | own, texts)


def report_inputs(found: Reports, features: Features, stands: Floats) -> Inputs:
    """For the judge of whether a report tells an event of the topic: a row for each report."""
    best = np.array([max(report.candidates, key=stands.__getitem__) for report in found.reports])
    own = {"stands": stands[best], "whole_stands": stands[[report.candidates[0] for report in found.reports]]}
    texts = [f"{START}{report.written[:80]}{END}" for report in found.reports]
    return Inputs(rows_of(features, best) | own, texts)


def rows_of(features: Features, rows: np.ndarray) -> Features:
    return {name: values[rows] if np.ndim(values) else values for name, values in features.items()}


def _cut(line: str, original: str, passage: str, title: str) -> tuple[float, ...]:
    """How much of the original's news a line keeps: of what goes beyond the title, and of what the lead confirms."""
    news, kept = bigrams(original) - bigrams(title), bigrams(line)
    confirmed = {pair for pair in news if pair in passage}
    verbs = [word for word, tag in tagged(original[:80]) if tag == "v" and word not in title]
    return (
        original.rstrip("。！!”. ").endswith(line[-2:]),
        len(news & kept) ** 0.5,
        (len(news & kept) + 1) / (len(news) + 1),
        (len(confirmed & kept) + 0.5) / (len(confirmed) + 0.5),
        (sum(verb in line for verb in verbs) + 0.5) / (len(verbs) + 0.5),
    )


@lru_cache(maxsize=4096)
def _parsed(line: str) -> tuple[str, tuple[float, ...]]:
    """The line, followed by a made-up word for each pair of adjacent tags; and counts of its parts of speech."""
    if is_latin(line):
        return line, (1, 1, 0.5, 1, 1, 0, 1)
    tags = [tag[:2] if word.isalnum() else "stop" for word, tag in tagged(line)]
    verbs, stops = ([place for place, tag in enumerate(tags) if tag == kind] for kind in ("v", "stop"))
    counts = (
        len(verbs),
        sum(tag in ("nr", "ns", "nt", "nz", "en") for tag in tags),
        min(verbs, default=len(tags)) / len(tags),
        sum(verb > max(stops, default=-1) for verb in verbs),
        sum(verb < min(stops, default=len(tags)) for verb in verbs),
        tags.count("r"),
        0,
    )
    return f"{START}{line}{END} {' '.join(map('0'.join, pairwise(['start', *tags, 'end'])))}", counts
