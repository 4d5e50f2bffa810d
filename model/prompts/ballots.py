"""Ballots: the questions that an LM answers by picking among rivals. The prior has its own answer to each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats

Kind = Literal["event", "same", "day", "merge", "line", "check"]
"""Which are events of the topic, which repeat this one, and which is its day; which events stay; which of the sources'
lines tells this one best, and whether a written line is true to them.
"""
KINDS: tuple[Kind, ...] = get_args(Kind)


class Option(NamedTuple):
    """One thing that can be picked: an event, or an event on another day or in other words."""

    event: Event
    prior: float
    """The prior's log-odds that it is to be picked."""
    about: Event | None = None
    """The event that it is compared with. Options about one event follow each other, and are rivals."""


@dataclass(frozen=True)
class Ballot:
    kind: Kind
    topic: Topic
    options: Sequence[Option]
    outline: Sequence[Event] = ()
    """The whole story in a few events, for a reader who sees only a window of the options."""
    granularity: Granularity | None = None
    """As the prompt states it."""
    count: int = 0
    """The nodes of the timeline that this is for."""
    stay: int = 0
    """How many of the options of a merge go on to the next level."""

    @property
    def prior(self) -> Floats:
        return np.array([option.prior for option in self.options])
