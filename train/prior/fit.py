"""Fitting the network that scores candidates, which is the part of the prior that a checkpoint carries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtels.data_modules.corpora.splits import related_groups
from dtels.data_modules.schema import Topic
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.story import Story
from dtels.model.prior.features import story_size
from dtels.model.prior.network import Network
from dtels.model.prior.prior import Prior
from dtels.train.prior.damage import damaged
from dtels.train.prior.network import Lesson, Recipe, fit_network
from dtels.train.targets import targets_by_count

FOLDS = 4
RECIPE = Recipe(hidden=128, epochs=6, batch=1024, dropout=0.3, term_topics=12)
DAMAGED_WEIGHT = 0.3


def stories_of(topic: Topic, prior: Prior) -> list[Story]:
    """The topic as it is, and a damaged copy."""
    return [story for story in (Story(topic, prior), Story(damaged(topic), prior)) if story.found.candidates]


def candidate_lessons(stories: Sequence[Story]) -> list[Lesson]:
    """For the stories of one topic: each candidate's InfoScore at each reference level."""
    return [
        Lesson(story.topic.id, story.candidate_inputs(count), targets, DAMAGED_WEIGHT if copy else 1)
        for copy, story in enumerate(stories)
        for count, targets in targets_by_count(story.found.candidates, story.topic.references).items()
    ]


def fit_candidates(topics: Sequence[Topic], lessons: Sequence[Lesson]) -> Network:
    """Fit on those of the lessons that are of these topics."""
    ids = {topic.id for topic in topics}
    network = fit_network([lesson for lesson in lessons if lesson.topic in ids], RECIPE)
    return replace(network, weights=network.weights | {"fine_count": _fit_fine_count(topics)})


def folds(topics: Sequence[Topic]) -> list[list[Topic]]:
    """The topics in groups of about one size. Topics that share articles are in the same group."""
    groups: list[list[Topic]] = [[] for _ in range(FOLDS)]
    for related in sorted(related_groups(topics), key=len, reverse=True):
        min(groups, key=len).extend(related)
    return [group for group in groups if group]


def without(topics: Sequence[Topic], fold: Sequence[Topic]) -> list[Topic]:
    """The topics outside a fold, or all of them if there is only one fold."""
    ids = {topic.id for topic in fold}
    return [topic for topic in topics if topic.id not in ids] or list(topics)


def _fit_fine_count(topics: Sequence[Topic]) -> Floats:
    """Ridge regression of the fine timeline's log length on the size of the story."""
    topics = [topic for topic in topics if topic.references]
    sizes = np.array([np.append(story_size(Counter(a.date for a in topic.articles)), 1) for topic in topics])
    lengths = np.log([max(map(len, topic.references.values())) for topic in topics])
    ridge = np.diag([1.0] * (sizes.shape[1] - 1) + [0.0])
    return np.linalg.solve(sizes.T @ sizes + ridge, sizes.T @ lengths)
