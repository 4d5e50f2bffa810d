"""Fitting one of the prior's networks."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

from dtels.data_modules.text.vectors import Floats
from dtels.data_modules.text.words import terms
from dtels.model.prior.network import Inputs, Network

LEARNING_RATE, FEWEST_STEPS = 4e-3, 20


class Lesson(NamedTuple):
    """One topic's rows, each with a target from 0 to 1, or NaN where nothing is known."""

    topic: str
    inputs: Inputs
    targets: Floats
    weight: float = 1.0


@dataclass(frozen=True)
class Recipe:
    hidden: int = 32
    epochs: int = 12
    batch: int = 512
    weight_decay: float = 0.5
    dropout: float = 0.2
    term_topics: int = 0
    """A term gets a weight if this many topics use it, which keeps names out. With 0, terms are not read."""
    term_scale: float = 0.3
    """How fast the terms' weights learn, against the others."""


def fit_network(lessons: Sequence[Lesson], recipe: Recipe, seed: int = 0) -> Network:
    """Binary cross-entropy on every row that has a target."""
    unfitted = Network(tuple(lessons[0].inputs.features), _vocabulary(lessons, recipe.term_topics), {})
    known = [np.flatnonzero(np.isfinite(lesson.targets)) for lesson in lessons]
    pairs = [(lesson, rows) for lesson, rows in zip(lessons, known, strict=True) if len(rows)]
    table = np.ascontiguousarray(np.vstack([lesson.inputs.table(unfitted.features, rows) for lesson, rows in pairs]))
    wording = sparse.vstack([_wording(unfitted, lesson.inputs, rows) for lesson, rows in pairs], format="csr")
    targets = np.concatenate([lesson.targets[rows] for lesson, rows in pairs]).astype(np.float32)
    weights = np.concatenate([np.full(len(rows), lesson.weight, np.float32) for lesson, rows in pairs])
    ranges = {
        "low": table.min(0),
        "high": table.max(0),
        "mean": table.mean(0, float),
        "scale": table.std(0, float) + 1e-3,
    }
    ranges = {name: values.astype(np.float32) for name, values in ranges.items()}
    table -= ranges["mean"]
    table /= ranges["scale"]
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        learned = _train(table, wording, targets, weights / weights.mean(), recipe)
    return Network(unfitted.features, unfitted.vocabulary, ranges | learned)


def _vocabulary(lessons: Sequence[Lesson], fewest_topics: int) -> tuple[str, ...]:
    if not fewest_topics:
        return ()
    texts: dict[str, set[str]] = {}
    for lesson in lessons:
        texts.setdefault(lesson.topic, set()).update(lesson.inputs.texts)
    joined = ("\n".join(lines).lower() for lines in texts.values())
    usage = Counter(term for text in joined for term in terms(text).union(c for c in set(text) if not c.isascii()))
    return tuple(sorted(term for term, count in usage.items() if count >= fewest_topics))


def _wording(network: Network, inputs: Inputs, rows: np.ndarray) -> sparse.csr_array:
    if not network.vocabulary:
        return sparse.csr_array((len(rows), 0), dtype=np.float32)
    matrix = network.terms_of(inputs.texts)
    return matrix[rows] if inputs.pairs is None else abs(matrix[inputs.pairs[0][rows]] - matrix[inputs.pairs[1][rows]])


def _train(
    table: Floats, wording: sparse.csr_array, targets: Floats, weights: Floats, recipe: Recipe
) -> dict[str, Floats]:
    layers = OrderedDict[str, torch.nn.Module](
        first=torch.nn.Linear(table.shape[1], recipe.hidden),
        first_relu=torch.nn.ReLU(),
        dropout=torch.nn.Dropout(recipe.dropout),
        second=torch.nn.Linear(recipe.hidden, recipe.hidden // 2),
        second_relu=torch.nn.ReLU(),
        last=torch.nn.Linear(recipe.hidden // 2, 1),
    )
    network, term_weights = torch.nn.Sequential(layers), torch.zeros(wording.shape[1], requires_grad=True)
    optimizer = torch.optim.AdamW([*network.parameters(), term_weights], weight_decay=recipe.weight_decay, fused=True)
    epochs = max(recipe.epochs, FEWEST_STEPS * recipe.batch // len(targets))
    batches = [
        rows.numpy() for _ in range(min(epochs, 50)) for rows in torch.randperm(len(targets)).split(recipe.batch)
    ]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=len(batches))
    for rows in batches:
        logits = network(torch.from_numpy(table[rows]))[:, 0]
        if wording.shape[1]:
            owners, used = (torch.from_numpy(axis).long() for axis in wording[rows].nonzero())
            logits = logits.index_add(0, owners, recipe.term_scale * term_weights.index_select(0, used))
        optimizer.zero_grad()
        wanted, weight = torch.from_numpy(targets[rows]), torch.from_numpy(weights[rows])
        torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted, weight).backward()
        optimizer.step()
        schedule.step()
    learned = network.state_dict() | {"terms": recipe.term_scale * term_weights.detach()}
    return {name: tensor.numpy() for name, tensor in learned.items()}
