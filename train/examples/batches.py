"""Examples as batches, in an order that a resumed run can pick up exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from dtels.model.engines.packing import Pack, pack
from dtels.model.prompts.ballots import KINDS
from dtels.train.examples.maker import Example

MARKS_PER_EXAMPLE = 4
"""Every scored event weighs the same, and this many weigh as much as one written answer."""


@dataclass
class Batch:
    """A pack, and the places in it whose logits the loss reads. Weights make the loss a mean over examples."""

    pack: Pack
    marks: torch.Tensor
    words: torch.Tensor
    kinds: torch.Tensor
    """For each mark, the place of its ballot's kind in `KINDS`."""
    prior: torch.Tensor
    targets: torch.Tensor
    mark_weight: float
    answer_places: torch.Tensor
    answer_ids: torch.Tensor
    answer_weights: torch.Tensor
    seed: int = 0
    """For dropout."""


def collate(examples: Sequence[Example], seed: int = 0) -> Batch:
    packed = pack([example.ids for example in examples])
    marks, places, ids, weights = [], [], [], []
    for example, place in zip(examples, packed.places, strict=True):
        marks += place[example.marks].tolist()
        for position in range(len(example.ids) - example.answer_tokens, len(example.ids)):
            places.append(int(place[position - 1]))
            ids.append(example.ids[position])
            weights.append(1 / example.answer_tokens / len(examples))
    return Batch(
        packed,
        marks=torch.tensor(marks, dtype=torch.long),
        words=torch.tensor([word for example in examples for word in example.words], dtype=torch.long),
        kinds=torch.tensor([KINDS.index(e.step) for e in examples for _ in e.marks], dtype=torch.long),
        prior=torch.tensor([value for example in examples for value in example.prior]),
        targets=torch.tensor([value for example in examples for value in example.targets]),
        mark_weight=1 / MARKS_PER_EXAMPLE / len(examples),
        answer_places=torch.tensor(places, dtype=torch.long),
        answer_ids=torch.tensor(ids, dtype=torch.long),
        answer_weights=torch.tensor(weights),
        seed=seed,
    )


@dataclass
class BatchStream:
    """One rank's share of an endless series of shuffles. Its whole state is the number of batches served.

    An epoch that is shorter than the data goes on where the last one stopped, so no example repeats before all
    have been seen.
    """

    examples: Any
    batch_size: int
    epoch_examples: int
    seed: int
    rank: int = 0
    ranks: int = 1
    served: int = 0

    def __len__(self) -> int:
        return max(1, self.epoch_examples // (self.batch_size * self.ranks))

    def __iter__(self) -> Iterator[Batch]:
        lap, order = -1, np.empty(0, int)
        while True:
            number, rows = self.served * self.ranks + self.rank, []
            for position in range(number * self.batch_size, (number + 1) * self.batch_size):
                if position // len(self.examples) != lap:
                    lap = position // len(self.examples)
                    order = np.random.default_rng([self.seed, lap]).permutation(len(self.examples))
                rows.append(Example(**self.examples[int(order[position % len(order)])]))
            self.served += 1
            yield collate(rows, seed=self.seed * 1_000_003 + number)
            if self.served % len(self) == 0:
                return
