"""Mounting predicted nodes and edges on the references: the matching under Informativeness and Granular consistency."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from dtels.data_modules.schema import Node
from dtels.data_modules.text.dates import date_penalty
from dtels.data_modules.text.vectors import Floats
from dtels.data_modules.text.words import f1
from dtels.eval.entailment import Entailment

TIE_BREAK = 1e-9
"""The relative bonus by which an edge that fits the asked level as well as another counts for it."""


class Mount(NamedTuple):
    """A predicted node on a reference node, or the edge that starts at one on the edge that starts at the other."""

    predicted: int
    level: str
    reference: int
    score: float


class Mounting:
    """One predicted timeline against all of a topic's references. Every node comes with its atoms.

    A pair of nodes that has not been judged stands at its upper bound, the date penalty. Once the best matching
    uses judged pairs only, no other pair can beat it, so the rest need never be judged and the result is exact.
    """

    def __init__(
        self, nodes: Sequence[Node], references: Mapping[str, Sequence[Node]], level: str, with_edges: bool = True
    ) -> None:
        self.nodes, self.references, self.level, self.with_edges = nodes, references, level, with_edges
        self.columns = [
            (name, index, node)
            for name, reference in references.items()
            if with_edges or name == level
            for index, node in enumerate(reference)
        ]
        days = [node.date.toordinal() for node in nodes], [node.date.toordinal() for *_, node in self.columns]
        self.days = np.abs(np.subtract.outer(*days))
        self.scores: Floats = date_penalty(self.days.astype(float))
        self.judged = np.zeros(self.scores.shape, bool)
        self._asked = np.array([name == level for name, *_ in self.columns])
        self._edge_starts = np.flatnonzero([index > 0 for _, index, _ in self.columns]) - 1

    def node_mounts(self) -> list[Mount]:
        return [self._mount(row, column, self.scores[row, column]) for row, column in self._node_cells()]

    def edge_mounts(self) -> list[Mount]:
        return [
            self._mount(row, column, self.scores[row, column] + self.scores[row + 1, column + 1])
            for row, column in self._edge_cells()
        ]

    def open_cells(self) -> list[tuple[int, int]]:
        """The pairs that the best matchings rely on and that have not been judged."""
        edges = self._edge_cells() if self.with_edges else []
        cells = {*self._node_cells(), *edges, *((row + 1, column + 1) for row, column in edges)}
        return sorted(cell for cell in cells if not self.judged[cell])

    def _node_cells(self) -> list[tuple[int, int]]:
        return _match(self.scores[:, self._asked], np.flatnonzero(self._asked))

    def _edge_cells(self) -> list[tuple[int, int]]:
        starts = self._edge_starts
        edges = self.scores[:-1, starts] + self.scores[1:, starts + 1]
        return _match(edges * (1 + TIE_BREAK * self._asked[starts]), starts)

    def _mount(self, row: int, column: int, score: float) -> Mount:
        return Mount(row, *self.columns[column][:2], float(score))


def settle(mountings: Sequence[Mounting], entails: Entailment, horizon: int | None = None) -> None:
    """Judge pairs until every mounting is final. Pairs more than `horizon` days apart score 0 without a judgement."""
    for mounting in mountings:
        if horizon is not None:
            mounting.judged = mounting.days > horizon
            mounting.scores[mounting.judged] = 0
        if not entails.is_costly:
            _judge([(mounting, (row, column)) for row, column in np.argwhere(~mounting.judged).tolist()], entails)
    while cells := [(mounting, cell) for mounting in mountings for cell in mounting.open_cells()]:
        _judge(cells, entails)
        mountings = list(dict.fromkeys(mounting for mounting, _ in cells))


def _judge(cells: list[tuple[Mounting, tuple[int, int]]], entails: Entailment) -> None:
    pairs = [(mounting.nodes[row], mounting.columns[column][2]) for mounting, (row, column) in cells]
    precisions = entailed_shares([(reference, node) for node, reference in pairs], entails)
    recalls = iter(entailed_shares([pair for pair, share in zip(pairs, precisions, strict=True) if share], entails))
    for (mounting, cell), precision in zip(cells, precisions, strict=True):
        mounting.scores[cell] *= f1(precision, next(recalls)) if precision else 0
        mounting.judged[cell] = True


def entailed_shares(pairs: list[tuple[Node, Node]], entails: Entailment) -> list[float]:
    """For each pair, the share of the second node's atoms that the first node entails."""
    verdicts = iter(entails([(evidence.summary, atom) for evidence, node in pairs for atom in node.atoms]))
    return [sum(islice(verdicts, len(node.atoms))) / max(len(node.atoms), 1) for _, node in pairs]


def _match(scores: Floats, columns: np.ndarray) -> list[tuple[int, int]]:
    """The one-to-one matching with the largest total, without pairs that score 0."""
    matched = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
    return [(int(row), int(columns[column])) for row, column in matched if scores[row, column] > 0]
