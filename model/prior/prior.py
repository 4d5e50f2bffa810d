"""The prior: a small network that turns a candidate's evidence and a node count into log-odds. It needs no torch."""

import json
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal
from zlib import crc32

import numpy as np
import safetensors
from safetensors.numpy import save_file
from scipy import sparse

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Topic
from dtels.data_modules.text.granularity import GRAIN_COUNTS, SHORTEST_FINE
from dtels.data_modules.text.vectors import Floats, incidence
from dtels.data_modules.text.words import terms
from dtels.model.events.story import Story
from dtels.model.prior.features import Features, line_features, story_size
from dtels.model.reports.candidates import Candidates, Dating, find_candidates

PriorMode = Literal["full", "blind", "off"]
"""`blind` ignores the granularity, so that an ablation arm cannot learn it from the prior."""

LONGEST_FINE = 200
SENTENCE_HANDICAP = -3.0
"""With the prior off, the log-odds of a dated sentence from a body, against 0 for a headline."""
PRIOR_FILE = "prior.safetensors"


@dataclass(frozen=True)
class Prior:
    features: tuple[str, ...]
    vocabulary: tuple[str, ...]
    """Common characters and terms, each with a weight: they tell a report from a comment."""
    weights: dict[str, Floats]

    def story(self, topic: Topic, mode: PriorMode = "full") -> Story:
        return self.weigh(find_candidates(topic), mode)

    def weigh(self, candidates: Candidates, mode: PriorMode = "full", evidence: Features | None = None) -> Story:
        fine_count = self.fine_count(candidates)
        if mode == "off" or not candidates.readings:
            return _unweighed(candidates, fine_count)
        evidence = evidence or line_features(candidates)
        wording = wording_matrix(candidates, self.vocabulary) @ self.weights["terms"]

        @cache
        def log_odds(count: int) -> Floats:
            inputs = with_count(evidence, GRAIN_COUNTS["medium"] if mode == "blind" else count)
            return self._network(np.stack([inputs[name] for name in self.features], axis=1)) + wording

        return Story(candidates, fine_count, log_odds)

    def fine_count(self, candidates: Candidates) -> int:
        """A fitted rule for the length of a fine timeline."""
        estimate = np.exp(np.append(story_size(candidates), 1) @ self.weights["fine_count"])
        return int(np.clip(round(estimate), SHORTEST_FINE, LONGEST_FINE))

    def _network(self, inputs: Floats) -> Floats:
        w = self.weights
        hidden = (inputs.astype(np.float32).clip(w["low"], w["high"]) - w["mean"]) / w["scale"]
        for layer in ("first", "second"):
            hidden = np.maximum(hidden @ w[f"{layer}.weight"].T + w[f"{layer}.bias"], 0)
        return hidden @ w["last.weight"][0] + w["last.bias"]

    def save(self, path: Path) -> None:
        names = json.dumps({"features": self.features, "vocabulary": self.vocabulary}, ensure_ascii=False)
        save_file(self.weights, path, {"names": names})

    @classmethod
    def load(cls, path: Path) -> "Prior":
        try:
            with safetensors.safe_open(path, "numpy") as file:
                names = json.loads(file.metadata()["names"])
                weights = {name: file.get_tensor(name) for name in file.offset_keys()}
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a readable prior ({error})") from error
        return cls(tuple(names["features"]), tuple(names["vocabulary"]), weights)


@cache
def shipped_prior() -> Prior:
    """The weights fitted on DTELS-Bench's training topics."""
    return Prior.load(Path(str(files(__package__) / PRIOR_FILE)))


def with_count(evidence: Features, count: int) -> Features:
    """The evidence, and the node budget beside the size of the story."""
    budget = np.full(len(evidence["size_0"]), np.log(count))
    return evidence | {
        "count": budget,
        "coarseness": np.minimum(budget, np.log(SHORTEST_FINE + 1)),
        "count_to_articles": budget - evidence["size_0"],
        "count_to_days": budget - evidence["size_1"],
    }


def wording_terms(text: str) -> frozenset[str]:
    return terms(text).union(character for character in text if not character.isascii())


def wording_matrix(candidates: Candidates, vocabulary: tuple[str, ...]) -> sparse.csr_array:
    return incidence([wording_terms(reading.text) for reading in candidates.readings], vocabulary)


def _unweighed(candidates: Candidates, fine_count: int) -> Story:
    """With the prior off, each report stands as it is, in an order that says nothing about it, and headlines lead."""
    readings = candidates.readings
    literal = sorted((rows[:1] for rows in candidates.choices), key=lambda rows: crc32(readings[rows[0]].text.encode()))
    log_odds = np.array([SENTENCE_HANDICAP * (reading.dating == Dating.SENTENCE) for reading in readings])
    return Story(replace(candidates, choices=literal), fine_count, lambda _: log_odds, is_weighed=False)
