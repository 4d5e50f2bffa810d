"""Cutting a headline or a sentence into lines. No cut changes the claim; a judge later says which lines stand alone."""

import re

from dtels.data_modules.text.chinese import NUMERAL, tagged
from dtels.data_modules.text.words import HAN, is_latin, squeeze, terms, width
from dtels.model.reports.stance import DENIAL, NEGATION, REJOINDER, STANCE, is_doubting

MIN_WIDTH, MAX_WIDTH, MAX_CLAUSES = 7, 42, 6
SHORT_CLAUSE = 10

_BOUNDARY = re.compile(
    rf"(?:[，。；;！!？?]|,(?!\d{{3}})|…+|\.{{3,}})+\s*(?![^“《]*[”》])|(?<=[{HAN}”》])\s+(?=[{HAN}“《\d])(?![\d.]+(?:[\s，]|$))"
    r"|(?:…+|\.{3,})$"
)
"""A space parts clauses, unless it is one of a pair around a number. Nothing parts a quotation."""
_LATIN_BOUNDARY = re.compile(r"[;!?]+\s*|\.$|,\s(?=(?:after|as|while|which|amid|following)\b)")
"""A comma in English sets off an aside as often as a clause, so a line is cut only where a lesser clause opens."""
_ELAPSED = re.compile(rf"(?:第(?:\d+|{NUMERAL})个?[天日周月年]|(?:\d+|{NUMERAL})个?(?:小时|周年)|之际|当[天晚]|满月)$")
_QUOTES = dict(zip("“《（(「【", "”》）)」】", strict=True))


def lines_of(text: str, subject: frozenset[str], limit: int = 6) -> list[str]:
    """Runs of a text's clauses, those from its start and the longest first.

    A run starts at the beginning, after an exclamation, a question or a very short clause, or where a clause opens with
    one of the `subject` terms. If the text names the subject, so must the run, or it would lose whom it is about.
    """
    parts = _split(text)
    if len(parts) > 1 and parts[-1][1].startswith(("…", "...")):
        parts.pop()  # The site has cut it off.
    named, lines = len(parts) > 1 and subject & terms(text), []
    ends = [last for last in reversed(range(len(parts))) if _may_end(parts, last)]
    for first, (clause, _) in enumerate(parts[:MAX_CLAUSES]):
        before, gap = parts[first - 1]
        if first and STANCE.search(before) and gap[:1] not in "？?":
            break
        after_hook = gap[:1] in "！!？?。" or (first == 1 and width(before) <= 4)
        if first and (
            clause[0].islower() or REJOINDER.match(clause) or not (after_hook or subject & terms(clause[:4]))
        ):
            continue
        for last in (last for last in ends if first <= last < MAX_CLAUSES):
            line = _tidy("".join(map("".join, parts[first : last + 1])))
            if MIN_WIDTH <= width(line) <= MAX_WIDTH and _is_balanced(line) and (not named or named & terms(line)):
                lines.append(line)
    return lines[:limit]


def whole_line(text: str) -> list[str]:
    """A text that is too short or too long for `lines_of`, as it is, unless it breaks off inside a quotation."""
    line = _tidy(text)
    return [line] if len(squeeze(line)) >= 4 and width(line) <= 2 * MAX_WIDTH and _is_balanced(line) else []


def is_whole(line: str) -> bool:
    """Whether a written line has a line's length, closes its quotations, and says no clause twice."""
    parts = [clause for clause, _ in _split(line)]
    return MIN_WIDTH <= width(line) <= MAX_WIDTH and _is_balanced(line) and len(set(parts)) == len(parts)


def _may_end(parts: list[tuple[str, str]], last: int) -> bool:
    """Whether the later clauses can go: none denies or doubts the line, and this one does not just set the scene."""
    rest = [clause for clause, _ in parts[last + 1 :]]
    if not rest:
        return True
    is_answered = parts[last][1][:1] in ("？", "?") or REJOINDER.match(rest[0])
    is_denied = any((NEGATION if width(clause) <= SHORT_CLAUSE else DENIAL).search(clause) for clause in rest)
    is_doubted = any(is_doubting(clause + gap) for clause, gap in parts[last + 1 :])
    return not (is_answered or is_denied or is_doubted or _sets_the_scene(parts[last][0]))


def _sets_the_scene(clause: str) -> bool:
    """Whether a clause only says when or where, as in 救援第七天 or 事故发生后."""
    if is_latin(clause):
        return False
    return bool(_ELAPSED.search(clause)) or tagged(clause)[-1][1] in ("t", "f", "p", "c")


def _split(text: str) -> list[tuple[str, str]]:
    """Clauses, each with the punctuation after it."""
    parts: list[tuple[str, str]] = []
    start = 0
    for boundary in (_LATIN_BOUNDARY if is_latin(text) else _BOUNDARY).finditer(text):
        parts.append((text[start : boundary.start()], boundary.group()))
        start = boundary.end()
    return [(clause, gap) for clause, gap in [*parts, (text[start:], "")] if clause.strip()]


def _tidy(run: str) -> str:
    line = re.sub(r"^[-–—·•*>]+(?!\d)\s*", "", run.strip()).rstrip("，,。；;！!…. ")
    return line if is_latin(line) else re.sub(r"\s*(?:[！!。…，]+|,(?!\d{3}))(?![”》])\s*", "，", line)


def _is_balanced(line: str) -> bool:
    return all(line.count(left) == line.count(right) for left, right in _QUOTES.items()) and line.count('"') % 2 == 0
