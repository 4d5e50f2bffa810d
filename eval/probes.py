"""Checks of the metrics themselves: damaged references, and entailment on cases with known answers."""

import datetime as dt
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from dtels.data_modules.schema import FINE, Node, Timeline, Topic
from dtels.eval.entailment import Entailment, Pair
from dtels.eval.scorer import Scorer
from dtels.eval.statistics import means

PROBE_PAIRS = 200

_NUMBER = re.compile(r"\d+")
_VERB = re.compile(r"(?<![不未没])(?:宣布|回应|发布|表示|举行|召开|承认|通过|会见|公布|发生|开庭|获得|进入|完成|抵达)")


def damage_table(topics: Sequence[Topic], scorer: Scorer) -> dict[str, dict[str, float]]:
    """Mean scores of each reference level as it is, and of the 10-node reference after each kind of damage."""
    topics = [topic for topic in topics if {FINE, "10", "5"} <= topic.references.keys()]
    others = dict(zip((topic.id for topic in topics), topics[1:] + topics[:1], strict=True))

    def shifted(days: int) -> Callable[[Topic], Sequence[Node]]:
        return lambda topic: [replace(node, date=node.date + dt.timedelta(days)) for node in topic.references["10"]]

    def invented(topic: Topic) -> list[Node]:
        foreign = others[topic.id].references["10"]
        return [
            replace(node, summary=foreign[index % len(foreign)].summary) if index % 2 else node
            for index, node in enumerate(topic.references["10"])
        ]

    damages: dict[str, tuple[str, Callable[[Topic], Sequence[Node]]]] = {
        "G_N as it is": (FINE, lambda topic: topic.references[FINE]),
        "G5 as it is": ("5", lambda topic: topic.references["5"]),
        "G10 as it is": ("10", lambda topic: topic.references["10"]),
        "G10, dates one day late": ("10", shifted(1)),
        "G10, dates three days late": ("10", shifted(3)),
        "G10, every second node dropped": ("10", lambda topic: topic.references["10"][::2]),
        "G_N given for G10": ("10", lambda topic: topic.references[FINE]),
        "G5 given for G10": ("10", lambda topic: topic.references["5"]),
        "G10, every second line from another topic": ("10", invented),
    }
    return {
        name: means([r.scores for r in scorer([(t, Timeline(t.id, t.title, level, tuple(make(t)))) for t in topics])])
        for name, (level, make) in damages.items()
    }


def entailment_table(topics: Sequence[Topic], entails: Entailment) -> dict[str, dict[str, float]]:
    """The percentage judged entailed, for atoms that should be (the first row) and that should not."""
    chance = random.Random(0)
    timelines = [nodes for topic in topics if len(nodes := topic.references.get(FINE, ())) > 1]
    own = [(node.summary, atom) for nodes in timelines for node in nodes for atom in node.atoms]
    cases: dict[str, list[Pair]] = {
        "a node's own atom": own,
        "an atom of another day's node": [
            (node.summary, atom)
            for nodes in timelines
            for node in nodes
            if (other := chance.choice(nodes)).date != node.date
            for atom in other.atoms
        ],
        "its own atom with a number changed": [
            (line, _NUMBER.sub(lambda number: str(int(number[0]) + 3), atom, 1))
            for line, atom in own
            if _NUMBER.search(atom)
        ],
        "its own atom negated": [(line, _VERB.sub(r"没有\g<0>", atom, 1)) for line, atom in own if _VERB.search(atom)],
    }
    samples = {name: chance.sample(pairs, min(len(pairs), PROBE_PAIRS)) for name, pairs in cases.items() if pairs}
    return {name: {"pairs": len(pairs), "entailed": 100 * fmean(entails(pairs))} for name, pairs in samples.items()}
