"""Whether a written line says only what its sources say."""

import re

from .headlines import MAX_WIDTH, MIN_WIDTH, is_bait
from .schema import Event
from .text import bigrams, clauses, sentences, squeeze, width

CLAUSE_SUPPORT = 0.8
"""The share of a clause's bigrams that one sentence of the sources must have."""

_FIGURE_OR_NAME = re.compile(r"\d+(?:[.:：比]\d+)?[%万亿]?|[A-Za-z]+")
_NEGATION = re.compile(r"[不未无没非否]|辟谣|\b(?:not?|never|den(?:y|ies|ied))\b")


def is_supported(line: str, event: Event) -> bool:
    """A line may stand if it is clean, tells this event, and each clause follows one sentence of a source."""
    written = bigrams(line)
    is_clean = MIN_WIDTH <= width(line) <= MAX_WIDTH and not is_bait(line) and "\n" not in line
    stutters = len(written) < 0.9 * (len(squeeze(line)) - 1) and not line.isascii()
    if not is_clean or stutters or 2 * len(written & bigrams(event.text)) < len(written):
        return False
    return set(line) <= allowed_characters(event) and all(
        any(_follows(clause, sentence) for sentence in _evidence(event)) for clause in clauses(line)
    )


def allowed_characters(event: Event) -> set[str]:
    return set("，, ：:").union(*_evidence(event))


def _evidence(event: Event) -> list[str]:
    return [event.text, *sentences(event.passage), *(source.title for source in event.sources)]


def _follows(clause: str, sentence: str) -> bool:
    wanted = bigrams(clause)
    if len(wanted & bigrams(sentence)) < CLAUSE_SUPPORT * len(wanted):
        return False
    told = "，".join(part for part in clauses(sentence) if len(wanted & bigrams(part)) >= 2)
    return (
        set(squeeze(clause)) <= set(sentence)
        and set(_FIGURE_OR_NAME.findall(clause)) <= set(_FIGURE_OR_NAME.findall(sentence))
        and set(_NEGATION.findall(clause)) == set(_NEGATION.findall(told))
    )
