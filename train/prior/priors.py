"""The priors of a run: one for its checkpoint, and for each training topic one that has not seen that topic."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from dtels.data_modules.schema import Topic
from dtels.data_modules.storage.cache import cache_folder, cached, code_identity, key_of
from dtels.model.events.story import Story
from dtels.model.prior.prior import Prior, PriorMode, shipped_prior
from dtels.train.prior.fit import candidate_lessons, fit_candidates, folds, stories_of, without
from dtels.train.prior.network import Lesson

FEWEST_TO_FIT = 50
"""On fewer topics than this, a fitted prior would be worse than the shipped one."""

log = logging.getLogger(__name__)


class Priors:
    """Fitted priors are cached, so that runs on the same topics share them."""

    def __init__(self, topics: Sequence[Topic], source: str) -> None:
        self.topics = topics
        self.is_fitted = source == "fit" or (source == "auto" and len(topics) >= FEWEST_TO_FIT)
        self.key = key_of(code_identity(), self.is_fitted and topics)

    @cached_property
    def final(self) -> Prior:
        return self._fitted("all", self.topics) if self.is_fitted else shipped_prior()

    def training_stories(self, mode: PriorMode) -> Iterator[Story]:
        priors: dict[str, Prior] = {}
        if self.is_fitted and mode != "off":
            for number, fold in enumerate(folds(self.topics)):
                prior = self._fitted(f"fold-{number}", without(self.topics, fold))
                priors |= {topic.id: prior for topic in fold}
        return (Story(topic, priors.get(topic.id, self.final), mode) for topic in self.topics)

    @cached_property
    def _lessons(self) -> list[Lesson]:
        return [lesson for topic in self.topics for lesson in candidate_lessons(stories_of(topic, shipped_prior()))]

    def _fitted(self, name: str, topics: Sequence[Topic]) -> Prior:
        def fit(path: Path) -> None:
            log.info("Fitting the prior (%s) on %d topics", name, len(topics))
            Prior(fit_candidates(topics, self._lessons)).save(path)

        return Prior.load(cached(cache_folder() / "priors" / f"{self.key}-{name}.safetensors", fit))
