"""The speed of the NLI metrics, against judging every pair in float32 with the same model and batching."""

__lazy_modules__ = ["torch", "dtels.eval.nli"]

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import torch

from dtels.app.api import Summarizer
from dtels.app.speed.timing import Rows, row, time_call, timed
from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.text.words import clauses
from dtels.eval.entailment import Entailment, Pair
from dtels.eval.factuality import retrieve
from dtels.eval.nli import Nli
from dtels.eval.scorer import Scorer
from dtels.eval.statistics import means

type Cases = list[tuple[Topic, Timeline]]


def nli(topics: Sequence[Topic], model: str) -> Rows:
    """`evidence`'s timelines for the topic with the shortest references, and for the middle one."""
    by_length, rows = sorted(topics, key=lambda topic: (sum(map(len, topic.references.values())), topic.title)), {}
    for topic in (by_length[0], by_length[len(topics) // 2]):
        cases: Cases = [(topic, timeline) for timeline in Summarizer().timelines(topic, list(topic.references))]
        peer, (every, expected) = time_call(_score, cases, model, True)
        ours, (pairs, scores) = time_call(_score, cases, model, False)
        gap = max(abs(scores[name] - expected[name]) for name in ("info", "granu", "fact"))
        name = f"{sum(len(timeline.nodes) for _, timeline in cases)} nodes"
        rows[name] = row(ours, peer) | {"pairs": pairs, "peer's pairs": every, "largest score gap": f"{gap:.2f}"}
    return rows


@dataclass
class _Counting:
    entails: Entailment
    is_costly: bool
    name: str = "nli"
    pairs: set[Pair] = field(default_factory=set)

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]:
        self.pairs.update(pairs)
        return self.entails(pairs)


def _score(cases: Cases, model: str, every_pair: bool) -> tuple[float, tuple[int, dict[str, float]]]:
    entails = _Counting(Nli(model, torch.float32 if every_pair else None), is_costly=not every_pair)
    entails.entails([("load", "the model")])

    def score() -> dict[str, float]:
        if every_pair:
            entails([pair for case in cases for pair in _every_pair(*case)])
        return means([result.scores for result in Scorer(entails)(cases)])

    seconds, scores = timed(score)
    return seconds, (len(entails.pairs), scores)


def _every_pair(topic: Topic, timeline: Timeline) -> list[Pair]:
    """What the definitions ask: each node with each reference node, both ways, and with each retrieved passage."""
    nodes = [replace(node, atoms=clauses(node.summary)) for node in timeline.nodes]
    references = [replace(n, atoms=n.atoms or clauses(n.summary)) for level in topic.references.values() for n in level]
    couples = [couple for node in nodes for other in references for couple in ((node, other), (other, node))]
    passages = [pair for node in retrieve(topic.articles, nodes) for atom in node for pair in atom]
    return [(evidence.summary, atom) for evidence, node in couples for atom in node.atoms] + passages
