"""Scores that need no entailment: ROUGE that is right for Chinese, and date F1."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from dtels.data_modules.schema import Node
from dtels.data_modules.text.words import tokens

type Grams = Counter[tuple[str, ...]]


def ngrams(lines: Iterable[str], n: int) -> Grams:
    """A token is a Chinese character, or a word or number in any other script. No n-gram spans two lines."""
    return Counter(tuple(line[i : i + n]) for line in map(tokens, lines) for i in range(len(line) - n + 1))


def rouge(predicted: Iterable[str], reference: Iterable[str], n: int) -> float:
    """ROUGE-n F1 over all lines together."""
    ours, theirs = ngrams(predicted, n), ngrams(reference, n)
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def aligned_rouge(predicted: Sequence[Node], reference: Sequence[Node], n: int) -> float:
    """ROUGE-n F1 with days matched one to one, their overlap divided by one more than the days between them."""
    ours, theirs = _by_day(predicted, n), _by_day(reference, n)
    overlap = np.array(
        [
            [(grams & others).total() / (abs(day - other) + 1) for other, others in theirs.items()]
            for day, grams in ours.items()
        ]
    ).reshape(len(ours), len(theirs))
    total = sum(grams.total() for grams in [*ours.values(), *theirs.values()])
    return float(2 * overlap[linear_sum_assignment(overlap, maximize=True)].sum() / max(total, 1))


def date_f1(predicted: Sequence[Node], reference: Sequence[Node]) -> float:
    ours, theirs = {node.date for node in predicted}, {node.date for node in reference}
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def _by_day(nodes: Sequence[Node], n: int) -> dict[int, Grams]:
    days: dict[int, Grams] = defaultdict(Counter)
    for node in nodes:
        days[node.date.toordinal()].update(ngrams([node.summary], n))
    return days
