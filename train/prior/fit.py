"""Fitting the prior, on all training topics and out of fold."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from dtels.data_modules.corpora.splits import related_groups
from dtels.data_modules.schema import Topic
from dtels.data_modules.text.vectors import Floats
from dtels.model.prior.features import Features, line_features, story_size
from dtels.model.prior.prior import Prior, with_count, wording_matrix, wording_terms
from dtels.model.reports.candidates import Candidates, find_candidates
from dtels.train.examples.targets import targets_by_count

FOLDS = 4
EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY, DROPOUT, HIDDEN = 8, 1024, 4e-3, 0.5, 0.3, 128
TERM_TOPICS, TERM_SCALE = 12, 0.3
"""A term gets a weight if this many topics use it, which keeps names out. Those weights learn more slowly."""


@dataclass(frozen=True)
class Labelled:
    """A topic's candidates with their evidence, and their targets at each reference level."""

    candidates: Candidates
    evidence: Features
    targets: dict[int, Floats]

    @classmethod
    def of(cls, topic: Topic) -> "Labelled":
        candidates = find_candidates(topic)
        if not candidates.readings:
            return cls(candidates, {}, {})
        return cls(candidates, line_features(candidates), targets_by_count(candidates.readings, topic.references))


def fit_prior(topics: Sequence[Labelled], seed: int = 0) -> Prior:
    topics = [topic for topic in topics if topic.targets]
    usage = Counter(
        term for topic in topics for term in set().union(*(wording_terms(r.text) for r in topic.candidates.readings))
    )
    vocabulary = tuple(sorted(term for term, count in usage.items() if count >= TERM_TOPICS))
    features = tuple(with_count(topics[0].evidence, 1))
    inputs, wordings, targets = [], [], []
    for topic in topics:
        wording = wording_matrix(topic.candidates, vocabulary)
        for count, values in topic.targets.items():
            inputs.append(np.stack(list(with_count(topic.evidence, count).values()), axis=1).astype(np.float32))
            wordings.append(wording)
            targets.append(values.astype(np.float32))
    table = np.vstack(inputs)
    weights = {"low": table.min(0), "high": table.max(0), "mean": table.mean(0), "scale": table.std(0) + 1e-3}
    table -= weights["mean"]
    table /= weights["scale"]
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        weights |= _train(table, sparse.vstack(wordings, format="csr"), np.concatenate(targets))
    return Prior(features, vocabulary, weights | {"fine_count": _fit_fine_count(topics)})


def folds(topics: Sequence[Topic]) -> list[list[int]]:
    """Topics' indices in groups of about one size. Topics that share articles are in the same group."""
    groups: list[list[int]] = [[] for _ in range(FOLDS)]
    index = {topic.id: number for number, topic in enumerate(topics)}
    for related in sorted(related_groups(topics), key=len, reverse=True):
        min(groups, key=len).extend(index[topic.id] for topic in related)
    return [group for group in groups if group]


def _train(table: Floats, wording: sparse.csr_array, targets: Floats) -> dict[str, Floats]:
    """Binary cross-entropy on each candidate's InfoScore."""
    layers = OrderedDict[str, torch.nn.Module](
        first=torch.nn.Linear(table.shape[1], HIDDEN),
        first_relu=torch.nn.ReLU(),
        dropout=torch.nn.Dropout(DROPOUT),
        second=torch.nn.Linear(HIDDEN, HIDDEN // 2),
        second_relu=torch.nn.ReLU(),
        last=torch.nn.Linear(HIDDEN // 2, 1),
    )
    network, term_weights = torch.nn.Sequential(layers), torch.zeros(wording.shape[1], requires_grad=True)
    optimizer = torch.optim.AdamW([*network.parameters(), term_weights], weight_decay=WEIGHT_DECAY, fused=True)
    batches = [rows.numpy() for _ in range(EPOCHS) for rows in torch.randperm(len(targets)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=len(batches))
    for rows in batches:
        owners, used = (torch.from_numpy(axis).long() for axis in wording[rows].nonzero())
        logits = network(torch.from_numpy(table[rows]))[:, 0].index_add(0, owners, TERM_SCALE * term_weights[used])
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(targets[rows])).backward()
        optimizer.step()
        schedule.step()
    weights = network.state_dict() | {"terms": TERM_SCALE * term_weights.detach()}
    return {name: tensor.numpy() for name, tensor in weights.items()}


def _fit_fine_count(topics: Sequence[Labelled]) -> Floats:
    """Ridge regression of the fine timeline's log length on the size of the story."""
    sizes = np.array([np.append(story_size(topic.candidates), 1) for topic in topics])
    lengths = np.log([max(topic.targets) for topic in topics])
    ridge = np.diag([1.0] * (sizes.shape[1] - 1) + [0.0])
    return np.linalg.solve(sizes.T @ sizes + ridge, sizes.T @ lengths)
