"""Whether a written line says only what its sources say."""

import re
from difflib import SequenceMatcher

from dtels.data_modules.schema import Event
from dtels.data_modules.text.words import bigrams, sentences, squeeze, tokens
from dtels.model.reports.lines import lines_of

_PART_END = re.compile(r"[，。；;！!？?|｜丨]|[,：:](?!\d)|(?<![A-Za-z])\s+(?![A-Za-z])")
_FIGURE = re.compile(r"\d+(?:[.:：比]\d+)?[%万亿]?")
_STANCE = re.compile(r"[不未无没非否疑传拟将或]|辟谣|涉嫌|\b(?:not?|never|den(?:y|ies|ied)|may|alleged(?:ly)?)\b")
"""Words that deny or hedge. Leaving one out changes what is claimed."""


def is_supported(line: str, event: Event) -> bool:
    """A line may stand if it is clean, tells this event, and each of its parts shortens one part of a source.

    It must open as the event does, or it could lose or swap who acts or speaks. New punctuation alone is no gain.
    """
    if tokens(line)[:2] != tokens(event.text)[:2] or (line != event.text and squeeze(line) == squeeze(event.text)):
        return False
    written, told = bigrams(line), bigrams(event.text)
    if lines_of(line, frozenset())[:1] != [line] or 2 * len(written & told) < len(written):
        return False
    parts, sources = _parts(line), [part for text in _evidence(event) for part in _parts(text)]
    return (
        set(line) <= allowed_characters(event)
        and len(set(parts)) == len(parts)
        and all(any(_shortens(part, source) for source in sources) for part in parts)
    )


def allowed_characters(event: Event) -> set[str]:
    return set("，, ：:").union(*_evidence(event))


def _evidence(event: Event) -> list[str]:
    return [event.text, *sentences(event.passage), *(source.title for source in event.sources)]


def _parts(text: str) -> list[str]:
    return [part for part in _PART_END.split(text) if tokens(part)]


def _shortens(part: str, source: str) -> bool:
    """The part is the source with words left out, but not its opening, its end, a denial, a hedge or a digit."""
    ours, theirs = tokens(part), tokens(source)
    runs = [run for run in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks() if run.size]
    return (
        sum(run.size for run in runs) == len(ours)
        and runs[0].b == 0
        and runs[-1].b + runs[-1].size == len(theirs)
        and all(run.size > 1 or len(ours) == 1 or ours[run.a].isascii() for run in runs)
        and set(_FIGURE.findall(part)) <= set(_FIGURE.findall(source))
        and _STANCE.findall(part) == _STANCE.findall(source)
    )
