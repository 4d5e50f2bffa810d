"""The priors of a run: one for its checkpoint, and for each training topic one that has not seen that topic."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from dtels.data_modules.schema import Topic
from dtels.data_modules.storage.cache import cache_folder, cached, code_identity, key_of
from dtels.model.events.story import Story
from dtels.model.prior.prior import Prior, PriorMode, shipped_prior
from dtels.train.prior import fit as fit_prior
from dtels.train.prior.fit import Labelled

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
        return self._fitted("all", range(len(self.topics))) if self.is_fitted else shipped_prior()

    def training_stories(self, mode: PriorMode) -> Iterator[Story]:
        priors = dict.fromkeys(range(len(self.topics)), self.final)
        if self.is_fitted and mode != "off":
            for number, fold in enumerate(fit_prior.folds(self.topics)):
                others = [index for index in priors if index not in fold]
                priors |= dict.fromkeys(fold, self._fitted(f"fold-{number}", others) if others else self.final)
        for index, topic in enumerate(self.topics):
            yield priors[index].story(topic, mode)

    @cached_property
    def _labelled(self) -> list[Labelled]:
        return [Labelled.of(topic) for topic in self.topics]

    def _fitted(self, name: str, indices: Sequence[int]) -> Prior:
        def fit(path: Path) -> None:
            log.info("Fitting the prior (%s) on %d topics", name, len(indices))
            fit_prior.fit_prior([self._labelled[index] for index in indices]).save(path)

        return Prior.load(cached(cache_folder() / "priors" / f"{self.key}-{name}.safetensors", fit))
