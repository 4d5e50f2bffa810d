"""Grouping reports into events. A report is tested against a whole group, so one wrong "same" cannot chain two."""

from collections.abc import Callable

import numpy as np
from scipy.cluster import hierarchy

from dtels.data_modules.text.vectors import Floats, Ints

type Sameness = Callable[[Ints], Floats]
"""For some reports, the chance of each pair that they tell the same event."""

SAME = 0.5
"""Two groups are one event if their pairs of reports have this mean chance."""
BLOCK, ROUNDS = 800, 3
"""Reports are compared in blocks of neighbours in time, so time and memory stay linear."""


def group(in_time: Ints, sameness: Sameness) -> list[list[int]]:
    """Groups of the reports, each with its most typical one first. Those meet again after a round in blocks."""
    groups = [[report] for report in in_time.tolist()]
    for _ in range(ROUNDS):
        blocks = np.array_split(np.arange(len(groups)), -(-len(groups) // BLOCK))
        merged = []
        for block in blocks:
            parts = _clusters(sameness(np.array([groups[index][0] for index in block])))
            merged += [[report for index in block[part] for report in groups[index]] for part in parts]
        groups, has_changed = merged, len(merged) < len(groups)
        if len(blocks) == 1 or not has_changed:
            break
    return groups


def _clusters(same: Floats) -> list[Ints]:
    """Average-link clusters in the order of their first members, each with its most typical member first."""
    if len(same) == 1:
        return [np.zeros(1, int)]
    tree = hierarchy.linkage(1 - same[np.triu_indices(len(same), 1)].astype(float), "average")
    labels = hierarchy.fcluster(tree, 1 - SAME, "distance")
    typical = (same * (labels[:, None] == labels)).sum(axis=1)
    order = np.lexsort((-typical, labels))
    return sorted(np.split(order, np.flatnonzero(np.diff(labels[order])) + 1), key=np.min)
