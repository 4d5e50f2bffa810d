"""What a reader minds and the paper's metrics miss: repeats, and whether the story's two ends are told.

The judge is the scorer's entailment, which no method is fitted to.
"""

from collections.abc import Sequence
from itertools import combinations

from dtels.data_modules.schema import Node
from dtels.eval.entailment import Entailment
from dtels.eval.mounting import entailed_shares

NEAR_DAYS = 3
"""Nodes further apart are not compared. Few repeats are, and the judge would cost more."""


def repeat_rate(nodes: Sequence[Node], entails: Entailment) -> float:
    """The share of nodes of which an earlier one entails more than half of the atoms. They come in date order."""
    pairs = [(one, other) for one, other in combinations(range(len(nodes)), 2) if _are_near(nodes[one], nodes[other])]
    shares = entailed_shares([(nodes[one], nodes[other]) for one, other in pairs], entails)
    return len({other for (_, other), share in zip(pairs, shares, strict=True) if share > 0.5}) / max(len(nodes), 1)


def is_told(wanted: Node, nodes: Sequence[Node], entails: Entailment) -> bool:
    """Whether a node entails an atom of this reference node."""
    return any(entailed_shares([(node, wanted) for node in nodes if _are_near(node, wanted)], entails))


def _are_near(one: Node, other: Node) -> bool:
    return abs((one.date - other.date).days) <= NEAR_DAYS
