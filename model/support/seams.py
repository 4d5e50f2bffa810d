"""What the judge of a written line reads: a row for each seam, where it leaves a source's words or takes them up."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtels.data_modules.text.chinese import tagged
from dtels.data_modules.text.words import bigrams
from dtels.model.prior.network import Inputs
from dtels.model.reports.stance import DENIAL, NEGATION, REJOINDER, STANCE
from dtels.model.support.tracing import Run, Tokenized, trace

WORD_CLASSES = {
    "name": ("nr", "ns", "nt", "nz"),
    "noun": ("n", "vn", "j", "en"),
    "verb": ("v",),
    "figure": ("m", "q", "mq"),
    "adverb": ("d", "ad", "a", "f"),
    "link": ("p", "c"),
}
"""By jieba's tags."""
NEAR = 6
"""Tokens on each side of a seam whose own weights count."""

type Row = dict[str, float]


def seam_inputs(line: str, texts: Iterable[str]) -> Inputs:
    """A row's text is the words that were lost or added at its seam."""
    traced = _Traced(Tokenized.of([line]), Tokenized.of(texts))
    runs = traced.runs
    rows = [traced.seam(left, right) for left, right in zip([None, *runs], [*runs, None], strict=True)]
    table = {name: np.array([row[name] for row, _ in rows], np.float32) for name in rows[0][0]}
    return Inputs(table, [text for _, text in rows])


@dataclass
class _Traced:
    line: Tokenized
    sources: Tokenized

    @cached_property
    def runs(self) -> list[Run]:
        return trace(self.line, self.sources)

    @cached_property
    def text(self) -> str:
        return self.line.text(range(len(self.line.tokens)))

    @cached_property
    def used(self) -> set[int]:
        return {place for run in self.runs for place in run.source}

    def seam(self, left: Run | None, right: Run | None) -> tuple[Row, str]:
        line, sources = self.line, self.sources
        added = range(left.line.stop if left else 0, right.line.start if right else len(line.tokens))
        tail = self._rest(left.source[-1], 1, "clause") if left else []
        head = self._rest(right.source[0], -1, "clause") if right else []
        later = self._rest(left.source[-1], 1, "sentence")[len(tail) :] if left else []
        earlier = self._rest(right.source[0], -1, "sentence")[: -len(head) or None] if right else []
        row = self._shape(left, right)
        if row["in_clause"]:
            head, tail, later, earlier = [place for place in head if place in tail], [], [], []
        lost_head, lost_tail = ([p for p in side if p not in self.used] for side in (head, tail))
        parts = {
            "added": line.text(added),
            "head": sources.text(lost_head),
            "tail": sources.text(lost_tail),
            "just_before": sources.text(lost_head[-2:]),
            "just_after": sources.text(lost_tail[:2]),
            "earlier": sources.text(p for p in earlier if p not in self.used),
            "later": sources.text(p for p in later if p not in self.used),
        }
        for name, text in parts.items():
            row |= {f"{name}_{feature}": value for feature, value in self._describe(text).items()}
        row |= {"head_moved": len(head) - len(lost_head), "tail_moved": len(tail) - len(lost_tail)}
        before, after = line.text(range(added.start)), line.text(range(added.stop, len(line.tokens)))
        row |= {f"left_{name}": value for name, value in _classes(tagged(before)[-1:]).items()}
        row |= {f"right_{name}": value for name, value in _classes(tagged(after)[:1]).items()}
        row |= {"verbs_before": _classes(tagged(before))["verb"], "place": np.log1p(added.start)}
        row |= {"rejoined": bool(REJOINDER.match(parts["later"]))} | self._agreement(left, right, before)
        changed = [parts["added"], sources.text(lost_head[-3 * NEAR :]), sources.text(lost_tail[:NEAR])]
        return row, " ".join([*changed, parts["earlier"][-2 * NEAR :] * bool(row["after_colon"])])

    def _rest(self, place: int, step: int, unit: str) -> list[int]:
        """The other tokens of a place's clause or sentence on one side."""
        tokens, rest = self.sources.tokens, []
        own = getattr(tokens[place], unit)
        while 0 <= (place := place + step) < len(tokens) and getattr(tokens[place], unit) == own:
            rest.append(place)
        return sorted(rest)

    def _shape(self, left: Run | None, right: Run | None) -> Row:
        """Where the line goes on, against where it left off."""
        line, tokens = self.line.tokens, self.sources.tokens
        one, other = left and tokens[left.source[-1]], right and tokens[right.source[0]]
        is_inner = bool(one and other)
        is_near = bool(one and other and one.sentence == other.sentence)
        is_onward = bool(is_near and one and other and other.start >= one.end)
        return {
            "starts": not left,
            "ends": not right,
            "at_comma": bool(left and right and line[left.line[-1]].clause != line[right.line[0]].clause),
            "in_clause": bool(is_onward and one and other and one.clause == other.clause),
            "onward": is_onward,
            "clauses_on": other.clause - one.clause if is_onward and one and other else 0,
            "backward": is_near and not is_onward,
            "elsewhere": is_inner and not is_near,
            "left_length": np.log1p(len(left.line)) if left else 0,
            "right_length": np.log1p(len(right.line)) if right else 0,
            "was_asked": bool(one and re.match("[^，,。]*[?？]", self.sources.sentences[one.sentence][one.end :])),
            "after_colon": bool(other and re.search("[:：“]", self.sources.sentences[other.sentence][: other.start])),
            "in_first": bool(other and not other.sentence),
            "runs": np.log(len(self.runs) or 1),
            "is_latin": self.text.isascii(),
        }

    def _describe(self, text: str) -> Row:
        pairs = bigrams(text)
        return _classes(tagged(text)) | {
            "length": np.log1p(len(text)),
            "denial": bool(DENIAL.search(text)),
            "negation": bool(NEGATION.search(text)),
            "stance": bool(STANCE.search(text)),
            "digits": any(map(str.isdigit, text)),
            "in_line": len(pairs & bigrams(self.text)) / max(len(pairs), 1),
        }

    def _agreement(self, left: Run | None, right: Run | None, before: str) -> Row:
        """Whether the sources say elsewhere too that the two sides belong together, and whether they deny anything."""
        sources, opening = self.sources, bigrams(before[:5])
        one, other = (bigrams(sources.text(run.source)) if run else frozenset[str]() for run in (left, right))
        place = sources.tokens[right.source[0]] if right else None
        sentence = sources.sentences[place.sentence] if place else ""
        lead_in = bigrams(sentence[: place.start]) if place else frozenset[str]()
        each = list(map(bigrams, sources.sentences))
        return {
            "subject_before": _held(opening, lead_in),
            "subject_in_sentence": _held(opening, bigrams(sentence)),
            "left_before": _held(one, lead_in),
            "line_in_sentence": _held(bigrams(self.text), bigrams(sentence)),
            "line_in_any": max(_held(bigrams(self.text), some) for some in each),
            "together": max(min(_held(one, some), _held(other, some)) for some in each),
            "right_repeated": np.log1p(sum(_held(other, some) > 0.5 for some in each)),
            "sources_deny": any(map(DENIAL.search, sources.sentences)),
            "line_denies": bool(NEGATION.search(self.text)),
            "line_hedges": bool(STANCE.search(self.text)),
        }


def _held(wanted: frozenset[str], holder: frozenset[str]) -> float:
    return len(wanted & holder) / max(len(wanted), 1)


def _classes(words: Sequence[tuple[str, str]]) -> Row:
    return {name: min(sum(tag[:2] in tags for _, tag in words), 3) for name, tags in WORD_CLASSES.items()}
