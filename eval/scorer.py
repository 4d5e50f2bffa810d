"""Scoring timelines against their topics."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from dtels.data_modules.schema import FINE, Node, Timeline, Topic
from dtels.data_modules.text.granularity import GRAIN_COUNTS, Granularity
from dtels.eval.atoms import Atoms, RuleAtoms
from dtels.eval.coherence import Review, review
from dtels.eval.entailment import Entailment, Lexical
from dtels.eval.factuality import retrieve, supported_shares
from dtels.eval.mounting import Mount, Mounting, settle
from dtels.eval.overlap import aligned_rouge, date_f1, rouge
from dtels.eval.reading import is_told, repeat_rate
from dtels.model.chat.chat import Chat


@dataclass
class Scored:
    """A timeline with its scores, from 0 to 100 but for `count_error`. A score that does not apply is absent."""

    topic: Topic
    timeline: Timeline
    level: str | None = None
    """The reference that it was scored against."""
    scores: dict[str, float] = field(default_factory=dict)
    node_mounts: list[Mount] = field(default_factory=list)
    edge_mounts: list[Mount] = field(default_factory=list)
    support: list[float] = field(default_factory=list)
    """Each node's factuality, from 0 to 1."""
    review: Review | None = None


@dataclass
class Scorer:
    entails: Entailment = field(default_factory=Lexical)
    atoms: Atoms = field(default_factory=RuleAtoms)
    judge: Chat | None = None
    horizon: int | None = None
    """Nodes more days apart than this score 0 unjudged. By the definition, there is no such limit."""

    def __call__(self, cases: Sequence[tuple[Topic, Timeline]]) -> list[Scored]:
        """Score all cases together, so that models get large batches. Atoms that a prediction brings are not used."""
        topics = {topic.id: topic for topic, _ in cases}
        atoms = self._split([timeline for _, timeline in cases], list(topics.values()))
        results = [
            Scored(
                topic,
                replace(timeline, nodes=tuple(replace(n, atoms=atoms[n.summary]) for n in _by_date(timeline.nodes))),
            )
            for topic, timeline in cases
        ]
        self._mount(results, atoms)
        self._check_facts(results)
        for result in results:
            result.scores["repeats"] = 100 * repeat_rate(result.timeline.nodes, self.entails)
        if self.judge:
            self._review(results, self.judge)
        return results

    def settings(self) -> dict[str, object]:
        return {
            "entailment": self.entails.name,
            "atoms": self.atoms.name,
            "unusable_atom_answers": self.atoms.unusable,
            "judge": self.judge.name if self.judge else None,
            "horizon_days": self.horizon,
        }

    def _split(self, timelines: list[Timeline], topics: list[Topic]) -> dict[str, tuple[str, ...]]:
        bare = [node for topic in topics for nodes in topic.references.values() for node in nodes if not node.atoms]
        lines = sorted({node.summary for node in [*bare, *(node for t in timelines for node in t.nodes)]} - {""})
        return dict(zip(lines, self.atoms(lines), strict=True)) | {"": ()}

    def _mount(self, results: list[Scored], atoms: Mapping[str, tuple[str, ...]]) -> None:
        results, mountings = [result for result in results if result.topic.references], []
        for result in results:
            references = {
                level: [replace(node, atoms=node.atoms or atoms[node.summary]) for node in _by_date(nodes)]
                for level, nodes in result.topic.references.items()
            }
            result.level, is_own = reference_level(result.timeline, references)
            mountings.append(Mounting(result.timeline.nodes, references, result.level, with_edges=is_own))
        settle(mountings, self.entails, self.horizon)
        for result, mounting in zip(results, mountings, strict=True):
            nodes, reference = result.timeline.nodes, result.topic.references[mounting.level]
            result.node_mounts = mounting.node_mounts()
            total = sum(mount.score for mount in result.node_mounts)
            shares = {"info": total / max(len(nodes), 1)}
            if mounting.with_edges:
                result.edge_mounts = mounting.edge_mounts()
                shares["granu"] = sum(mount.level == mounting.level for mount in result.edge_mounts) / max(
                    len(nodes) - 1, 1
                )
            shares |= {"recall": total / len(reference), "date_f1": date_f1(nodes, reference)}
            ends = mounting.references[mounting.level]
            shares |= {"first": is_told(ends[0], nodes, self.entails), "last": is_told(ends[-1], nodes, self.entails)}
            for n in (1, 2):
                shares[f"rouge{n}"] = rouge((node.summary for node in nodes), (node.summary for node in reference), n)
                shares[f"rouge{n}_aligned"] = aligned_rouge(nodes, reference, n)
            label = result.timeline.granularity
            result.scores = {name: 100 * share for name, share in shares.items()}
            result.scores["count_error"] = abs(len(nodes) - (int(label) if label.isdecimal() else len(reference)))

    def _check_facts(self, results: list[Scored]) -> None:
        by_topic = defaultdict(list)
        for result in results:
            by_topic[result.topic.id].append(result)
        retrieved = [
            found
            for group in by_topic.values()
            for found in retrieve(group[0].topic.articles, [node for result in group for node in result.timeline.nodes])
        ]
        shares = iter(supported_shares(retrieved, self.entails))
        for result in (result for group in by_topic.values() for result in group):
            result.support = list(islice(shares, len(result.timeline.nodes)))
            result.scores["fact"] = 100 * sum(result.support) / max(len(result.support), 1)

    def _review(self, results: list[Scored], judge: Chat) -> None:
        reviews = iter(review(judge, [result.timeline for result in results if result.timeline.nodes]))
        for result in results:
            if not result.timeline.nodes:
                result.scores["coherence"] = 0
            elif found := next(reviews):
                result.review, result.scores["coherence"] = found, 100 * found.overall / 5


def reference_level(timeline: Timeline, references: Mapping[str, Sequence[Node]]) -> tuple[str, bool]:
    """The level to score against, and whether it is the one asked for and not merely the nearest in length."""
    label = timeline.granularity
    if label in references:
        return label, True
    if not label.isdecimal() and (grain := Granularity(label, words=label).grain):
        label = str(GRAIN_COUNTS.get(grain, FINE))
        if label in references:
            return label, True
    count = int(label) if label.isdecimal() else len(timeline.nodes)
    return min(references, key=lambda level: (abs(len(references[level]) - count), len(references[level]))), False


def _by_date(nodes: Sequence[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.date)
