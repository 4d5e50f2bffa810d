"""Tracing a written line back to its sources: which of its runs were copied, and from where."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.words import HAN, sentences

_TOKEN = re.compile(rf"[{HAN}]|\d+(?:[.,]\d+)*%?|[^\W\d_{HAN}]+(?:['’]t)?")
_CLAUSE_END = re.compile(r"[，,。；;！!？?：:|｜丨]")
NEW_TOKEN, SKIP, NEXT_CLAUSE, JUMP, JUMP_AT_COMMA = 1.4, 0.6, 1.1, 1.7, 0.5
"""What a tracing pays for a token of the line's own, and for going on elsewhere in the sources."""
MOST_PLACES = 24
"""A token is looked for at no more places than this, so that time stays linear in the sources."""


class Token(NamedTuple):
    text: str
    sentence: int
    clause: int
    """Counted through all the sentences."""
    start: int
    end: int


@dataclass(frozen=True)
class Tokenized:
    """Distinct sentences in simplified script and lower case, and their tokens one after another."""

    sentences: list[str]
    tokens: list[Token]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Tokenized":
        distinct = list(dict.fromkeys(simplified(s).lower() for text in texts for s in sentences(text)))
        tokens, clause = [], 0
        for number, sentence in enumerate(distinct):
            end = 0
            for token in _TOKEN.finditer(sentence):
                gap = sentence[end : token.start()]
                is_spaced = gap.isspace() and not sentence[end - 1].isascii() and not sentence.isascii()
                clause += not end or is_spaced or bool(_CLAUSE_END.search(gap))
                tokens.append(Token(token[0], number, clause, *token.span()))
                end = token.end()
        return cls(distinct, tokens)

    def text(self, places: Iterable[int]) -> str:
        return "".join(
            f" {text} " if text.isascii() else text for text in (self.tokens[p].text for p in places)
        ).strip()


class Run(NamedTuple):
    """Tokens of one clause of the line that stand in a row in a source too."""

    line: range
    source: range


def trace(line: Tokenized, sources: Tokenized) -> list[Run]:
    """The cheapest way to piece the line together. Its tokens between the runs are its own."""
    places = defaultdict[str, list[int]](list)
    for place, token in enumerate(sources.tokens):
        places[token.text].append(place)
    paths: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())]
    for number, token in enumerate(line.tokens):
        copied = []
        for place in places[token.text][:MOST_PLACES]:
            cost, path = min((cost + _step(line, sources, path, number, place), path) for cost, path in paths)
            copied.append((cost, (*path, (number, place))))
        paths = sorted([*copied, *((cost + NEW_TOKEN, path) for cost, path in paths)])[: 2 * MOST_PLACES]
    runs = []
    for _, pairs in groupby(
        enumerate(paths[0][1]), lambda row: (row[1][0] - row[0], row[1][1] - row[0], _clauses(line, sources, *row[1]))
    ):
        numbers, copied_from = zip(*(pair for _, pair in pairs), strict=True)
        runs.append(Run(range(numbers[0], numbers[-1] + 1), range(copied_from[0], copied_from[-1] + 1)))
    return runs


def _clauses(line: Tokenized, sources: Tokenized, number: int, place: int) -> tuple[int, int]:
    return line.tokens[number].clause, sources.tokens[place].clause


def _step(line: Tokenized, sources: Tokenized, path: tuple[tuple[int, int], ...], number: int, place: int) -> float:
    here = sources.tokens[place]
    enters_midway = 0.2 * (place > 0 and sources.tokens[place - 1].clause == here.clause)
    if not path:
        return enters_midway
    last_number, last_place = path[-1]
    last = sources.tokens[last_place]
    if place > last_place and last.clause == here.clause:
        return (place > last_place + 1) * SKIP + 0.02 * (place - last_place - 1)
    is_onward = place > last_place and last.sentence == here.sentence
    if line.tokens[last_number].clause != line.tokens[number].clause:
        return JUMP_AT_COMMA - 0.2 * is_onward + enters_midway
    return (NEXT_CLAUSE if is_onward else JUMP) + enters_midway
