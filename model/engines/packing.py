"""Many prompts as one sequence, without padding, in which a prefix that they share is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import torch


@dataclass
class Pack:
    ids: torch.Tensor
    """The tokens to read. Any that stand before them have been read, and are in a cache."""
    positions: torch.Tensor
    """Of all the tokens, each in its own prompt."""
    visible: torch.Tensor
    """Which tokens each token may attend to: those before it in its own prompt."""
    places: list[torch.Tensor]
    """For each prompt, where its tokens stand in the pack."""

    @property
    def cached(self) -> int:
        return len(self.positions) - len(self.ids)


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
    return _laid_out(ids, positions, [torch.tensor(places[index]) for index in range(len(prompts))])


def extend(packed: Pack, branches: Sequence[tuple[torch.Tensor, list[int]]]) -> Pack:
    """A pack that goes on from one that has been read. A branch is the places of a prompt, and its further tokens."""
    ids, positions, paths = list[int](), packed.positions.tolist(), []
    for path, rest in branches:
        paths.append(torch.cat([path, len(positions) + torch.arange(len(rest))]))
        ids += rest
        positions += range(len(path), len(path) + len(rest))
    return _laid_out(ids, positions, paths)


def _laid_out(ids: list[int], positions: list[int], paths: list[torch.Tensor]) -> Pack:
    visible, cached = torch.zeros(len(ids), len(positions), dtype=torch.bool), len(positions) - len(ids)
    for path in paths:
        visible[path[path >= cached, None] - cached, path] = True
    return Pack(torch.tensor(ids), torch.tensor(positions), visible.tril_(cached), paths)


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


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    """How many tokens the two have in common at their start."""
    return sum(takewhile(bool, map(int.__eq__, one, other)))


def _in_prefix_order(prompts: Sequence[Sequence[int]]) -> Iterator[tuple[int, int]]:
    """Each prompt's index, with the number of tokens that it shares with the one before."""
    previous: Sequence[int] = []
    for index in sorted(range(len(prompts)), key=lambda index: list(prompts[index])):
        yield index, shared_length(previous, prompts[index])
        previous = prompts[index]
