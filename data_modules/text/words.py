"""Comparing short texts without a model."""

import re
from collections.abc import Sequence
from functools import lru_cache

HAN = "\u3400-\u9fff"

_NOT_WORD = re.compile(r"[\W_]+")
_CLAUSE_END = re.compile(rf"[，,。；;！!？?|｜丨]|(?<=[{HAN}])\s+")
_SENTENCE = re.compile(r"(?:[^。！？!?\n.]|\.(?!\s+[A-Z\"“])|(?<=\b[A-Z])\.|(?<=\b[A-Z][a-z])\.)+[。！？!?.]*[”」]?")
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W_{HAN}]+)")
_TOKEN = re.compile(rf"[{HAN}]|\d+(?:[.,]\d+)*|[^\W\d_{HAN}]+")
STOP_WORDS = frozenset(
    {"a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "has", "have", "in", "is", "it", "its", "of"}
    | {"on", "s", "that", "the", "to", "was", "were", "with"}
)


def one_line(text: str) -> str:
    return " ".join(text.split())


def squeeze(text: str) -> str:
    """The text without punctuation or spaces."""
    return _NOT_WORD.sub("", text)


@lru_cache(maxsize=1 << 14)
def bigrams(text: str) -> frozenset[str]:
    """Pairs of adjacent characters, punctuation removed. A lone character stands for itself."""
    text = squeeze(text)
    return frozenset(map(str.__add__, text, text[1:])) if len(text) != 1 else frozenset(text)


def terms(text: str) -> frozenset[str]:
    """What a text is about: character pairs of Chinese, and whole words of other scripts."""
    return frozenset(pair or word for pair, word in _TERM.findall(text.lower())) - STOP_WORDS


def tokens(text: str) -> list[str]:
    """Chinese characters, and words or numbers of other scripts, in lower case."""
    return _TOKEN.findall(text.lower())


def width(text: str) -> float:
    """Length in Chinese characters, each of which says about as much as three Latin letters."""
    return len(text) - len(text.encode("ascii", "ignore")) * 2 / 3


def is_latin(text: str) -> bool:
    """Whether a text is in a language such as English, and not Chinese with some digits and foreign names."""
    return len(text.encode("ascii", "ignore")) > 0.8 * len(text)


def sentences(text: str) -> list[str]:
    return [sentence for match in _SENTENCE.findall(text) if (sentence := one_line(match))]


def clauses(line: str) -> tuple[str, ...]:
    """A line's distinct clauses of four or more characters, or the whole line if it has none."""
    long_enough = [clause for part in _CLAUSE_END.split(line) if len(clause := part.strip()) >= 4]
    return tuple(dict.fromkeys(long_enough)) or (line,)


def holds(evidence: str, atom: str) -> bool:
    """Lexical entailment: the evidence has at least half of the atom's character bigrams."""
    wanted = bigrams(atom)
    return bool(wanted) and 2 * len(wanted & bigrams(evidence)) >= len(wanted)


def share_held(evidence: str, atoms: Sequence[str]) -> float:
    return sum(holds(evidence, atom) for atom in atoms) / len(atoms)


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0
