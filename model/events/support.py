"""Whether a written line says only what its sources say."""

import re
from difflib import SequenceMatcher

from dtels.data_modules.schema import Event
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.words import bigrams, sentences, squeeze, tokens
from dtels.model.reports.lines import lines_of
from dtels.model.reports.stance import REJOINDER, STANCE

_PART_END = re.compile(r"[，。；;！!？?|｜丨]|[,：:](?!\d)|(?<![A-Za-z])\s+(?![A-Za-z])")
_IDLE = re.compile(
    r"(?:[了的]|已经?|正式|成功|顺利|依法|日前|近日|目前|今[日天]|宣布|进行|予以|[相有]关|the|an?|ha[sd]|officially|formally)+"
)
"""The only words that a clause may lose. Any other, such as 拒绝 or the driver of "X's driver", may matter."""


def is_supported(line: str, event: Event) -> bool:
    """A line may stand if it tells this event, and is made of the clauses of sources, less their idle words.

    It must open as the event does, or it could lose or swap who acts or speaks. New punctuation alone is no gain.
    """
    if tokens(line)[:2] != tokens(event.text)[:2] or (line != event.text and squeeze(line) == squeeze(event.text)):
        return False
    written, told = bigrams(line), bigrams(event.text)
    if lines_of(line, frozenset())[:1] != [line] or 2 * len(written & told) < len(written):
        return False
    parts, sources = _parts(line), list(map(_parts, _source_texts(event)))
    if not set(line) <= allowed_characters(event) or len(set(parts)) < len(parts):
        return False
    taken = _taken_from(sources[0], parts)
    while 0 < taken < len(parts) and (more := max(_taken_from(source, parts[taken:]) for source in sources[1:])):
        taken += more
    return taken == len(parts)


def allowed_characters(event: Event) -> set[str]:
    return set("，, ：:").union(*_source_texts(event))


def _source_texts(event: Event) -> list[str]:
    return [event.text, "", *sentences(event.passage), *(source.title for source in event.sources)]


def _parts(text: str) -> list[str]:
    return [part for part in _PART_END.split(simplified(text)) if tokens(part)]


def _taken_from(source: list[str], parts: list[str]) -> int:
    """How many of the parts are the source's first clauses. None are, if a later clause doubts or denies them."""
    count = next((n for n, pair in enumerate(zip(parts, source, strict=False)) if not _shortens(*pair)), None)
    count = min(len(parts), len(source)) if count is None else count
    return 0 if any(STANCE.search(clause) or REJOINDER.match(clause) for clause in source[count:]) else count


def _shortens(part: str, clause: str) -> bool:
    ours, theirs = tokens(part), tokens(clause)
    edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return all(
        kind == "equal" or (kind == "insert" and _IDLE.fullmatch("".join(theirs[start:end])) and end < len(theirs))
        for kind, _, _, start, end in edits
    )
