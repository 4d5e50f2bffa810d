"""Fitting the whole prior, judges and all, as the shipped one was."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Topic
from dtels.model.prior.network import Network
from dtels.model.prior.prior import Prior
from dtels.train.prior import judges
from dtels.train.prior.fit import DAMAGED_WEIGHT, candidate_lessons, fit_candidates, folds, stories_of, without
from dtels.train.prior.labels import invented_topics, labels_of
from dtels.train.prior.network import Lesson, Recipe, fit_network
from dtels.train.prior.written import fit_seam_judge, written_lines

INVENTED_WEIGHT = 3.0
"""An invented story has a twentieth of a real one's rows."""

log = logging.getLogger(__name__)


def fit_whole(topics: Sequence[Topic]) -> tuple[Prior, dict[str, Prior]]:
    """A prior from all the topics; and for each topic's id, one from the folds that it is not in.

    Each network learns from the answers of those before it. These are the answers out of fold, as for a new topic.
    """
    if not any(labels_of(topic).reports for topic in topics):
        raise InputError("the judges need the training topics of DTELS-Bench, which our labels are of")
    invented, groups = invented_topics(), folds(topics)
    groups = [[*fold, *invented[number :: len(groups)]] for number, fold in enumerate(groups)]
    held_out = [*groups, []]
    priors = [Prior(Network((), (), {}), {}) for _ in held_out]

    def fit(name: str, lessons: list[Lesson], recipe: Recipe) -> None:
        log.info("Fitting %s", name)
        for prior, fold in zip(priors, held_out, strict=True):
            ids = {topic.id for topic in fold}
            prior.judges[name] = fit_network([lesson for lesson in lessons if lesson.topic not in ids], recipe)

    def ask(questions: dict[str, judges.Question]) -> None:
        for name, (rows, recipe) in questions.items():
            fit(name, [Lesson(s.topic.id, *row, weight) for s, weight in weighted for row in rows(s)], recipe)

    everything = [*topics, *invented]
    relevance = [
        lesson for fold in groups for t in fold for lesson in judges.relevance_lessons(t, without(everything, fold))
    ]
    fit("on_topic", relevance, judges.ON_TOPIC)
    stories = [stories_of(topic, prior) for prior, fold in zip(priors, groups, strict=False) for topic in fold]
    weighted = [
        (story, DAMAGED_WEIGHT if copy else 1 if story.topic.references else INVENTED_WEIGHT)
        for copies in stories
        for copy, story in enumerate(copies)
    ]
    ask(judges.ON_REPORTS)
    log.info("Fitting the candidates' scores")
    lessons = [lesson for copies in stories for lesson in candidate_lessons(copies)]
    priors = [
        replace(prior, candidates=fit_candidates(without(topics, fold), lessons))
        for prior, fold in zip(priors, held_out, strict=True)
    ]
    prior_of = {topic.id: prior for prior, fold in zip(priors, groups, strict=False) for topic in fold}
    for story, _ in weighted:
        story.prior = prior_of[story.topic.id]
    ask(judges.ON_EVENTS)
    seam = fit_seam_judge(written_lines())
    for prior in priors:
        prior.judges["seam"] = seam
    return priors[-1], prior_of
