"""The prior: a network that scores candidates, which a checkpoint carries, and the judges, which ship with dtels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Article
from dtels.data_modules.text.granularity import SHORTEST_FINE
from dtels.model.prior.features import story_size
from dtels.model.prior.network import Network, load_networks, save_networks

PriorMode = Literal["full", "blind", "off"]
"""`blind` ignores the granularity, so that an ablation arm cannot learn it from the prior."""

type Judges = dict[str, Network]
"""A network for each question that `Story` asks, `on_topic`, and `seam` for written lines."""

LONGEST_FINE = 200
PRIOR_FILE, JUDGES_FILE = "prior.safetensors", "judges.safetensors"


@cache
def shipped_judges() -> Judges:
    return load_judges(Path(__file__).with_name(JUDGES_FILE))


@dataclass(frozen=True)
class Prior:
    candidates: Network
    """From a candidate's features and a node count to its expected InfoScore, as log-odds."""
    judges: Judges = field(default_factory=shipped_judges)

    def fine_count(self, articles: Sequence[Article]) -> int:
        """A fitted rule for the length of a fine timeline."""
        size = story_size(Counter(article.date for article in articles))
        estimate = np.exp(np.append(size, 1) @ self.candidates.weights["fine_count"])
        return int(np.clip(round(estimate), SHORTEST_FINE, LONGEST_FINE))

    def save(self, path: Path) -> None:
        save_networks({"": self.candidates}, path)

    @classmethod
    def load(cls, path: Path) -> "Prior":
        if "" not in (networks := load_networks(path)):
            raise InputError(f"{path}: not a readable prior")
        return cls(networks[""])


@cache
def shipped_prior() -> Prior:
    """The weights fitted on DTELS-Bench's training topics."""
    return Prior.load(Path(__file__).with_name(PRIOR_FILE))


def save_judges(judges: Judges, path: Path) -> None:
    save_networks({f"{name}/": network for name, network in judges.items()}, path)


def load_judges(path: Path) -> Judges:
    return {name.removesuffix("/"): network for name, network in load_networks(path).items()}
