"""Many prompts as one sequence, without padding, in which a prefix that they share is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import torch


@dataclass
class Pack:
    ids: torch.Tensor
    positions: torch.Tensor
    visible: torch.Tensor
    """Which tokens each token may attend to: those before it in its own prompt."""
    places: list[torch.Tensor]
    """For each prompt, where its tokens stand in the pack."""


def pack(prompts: Sequence[Sequence[int]]) -> Pack:
    """Lay the prompts out as a tree of prefixes."""
    ids: list[int] = []
    positions: list[int] = []
    places: dict[int, list[int]] = {}
    place: list[int] = []
    for index, shared in _in_prefix_order(prompts):
        rest = prompts[index][shared:]
        places[index] = place = place[:shared] + list(range(len(ids), len(ids) + len(rest)))
        ids += rest
        positions += range(shared, shared + len(rest))
    paths = [torch.tensor(places[index]) for index in range(len(prompts))]
    visible = torch.zeros(len(ids), len(ids), dtype=torch.bool)
    for path in paths:
        visible[path[:, None], path] = True
    return Pack(torch.tensor(ids), torch.tensor(positions), visible.tril_(), paths)


def fill_packs(prompts: Sequence[Sequence[int]], max_tokens: int) -> list[list[int]]:
    """Group the prompts' indices so that each group packs into `max_tokens`, or is a single prompt."""
    groups: list[list[int]] = []
    used = 0
    for index, shared in _in_prefix_order(prompts):
        used += len(prompts[index]) - shared
        if not groups or used > max_tokens or not max_tokens:
            groups.append([])
            used = len(prompts[index])
        groups[-1].append(index)
    return groups


def _in_prefix_order(prompts: Sequence[Sequence[int]]) -> Iterator[tuple[int, int]]:
    """Each prompt's index, with the number of tokens that it shares with the one before."""
    previous: Sequence[int] = []
    for index in sorted(range(len(prompts)), key=lambda index: list(prompts[index])):
        yield index, sum(takewhile(bool, map(int.__eq__, previous, prompts[index])))
        previous = prompts[index]
