"""Factuality: the share of each node's atoms that the articles near its date entail."""

from collections.abc import Sequence

import numpy as np

from dtels.data_modules.schema import Article, Node
from dtels.data_modules.text.vectors import incidence
from dtels.data_modules.text.words import bigrams, sentences
from dtels.eval.entailment import Entailment, Pair

WINDOW_DAYS, PASSAGES, PASSAGE_CHARS = 7, 3, 160


def retrieve(articles: Sequence[Article], nodes: Sequence[Node]) -> list[list[list[Pair]]]:
    """For each atom of each node, the passages that hold most of it, the best first, each paired with the atom."""
    passages = sorted(
        {
            (sentence[start : start + PASSAGE_CHARS], article.date.toordinal())
            for article in articles
            for sentence in [article.title, *sentences(article.text)]
            for start in range(0, max(len(sentence) - PASSAGE_CHARS // 2, bool(sentence)), PASSAGE_CHARS // 2)
        },
        key=lambda passage: (len(passage[0]), passage),
    )
    days = np.array([day for _, day in passages])
    vocabulary = set().union(*(bigrams(atom) for node in nodes for atom in node.atoms))
    index = incidence([bigrams.__wrapped__(text) & vocabulary for text, _ in passages], vocabulary)
    found = []
    for node in nodes:
        distance = np.abs(days - node.date.toordinal())
        near = np.flatnonzero(distance <= max(WINDOW_DAYS, int(distance.min(initial=10**7))))
        overlaps = (incidence([bigrams(atom) for atom in node.atoms], vocabulary) @ index[near].T).toarray()
        best = near[np.argsort(-overlaps, axis=1, kind="stable")[:, :PASSAGES]]
        found.append([[(passages[row][0], atom) for row in rows] for atom, rows in zip(node.atoms, best, strict=True)])
    return found


def supported_shares(retrieved: Sequence[list[list[Pair]]], entails: Entailment) -> list[float]:
    """For each node, the share of its atoms that a passage entails. Later passages are read only where needed."""
    atoms = [pairs for node in retrieved for pairs in node]
    entailed: set[Pair] = set()
    for rank in range(PASSAGES):
        pairs = [atom[rank] for atom in atoms if rank < len(atom) and entailed.isdisjoint(atom)]
        entailed.update(pair for pair, verdict in zip(pairs, entails(pairs), strict=True) if verdict)
    return [sum(not entailed.isdisjoint(atom) for atom in node) / max(len(node), 1) for node in retrieved]
