"""What each judge learns from: for one story, its inputs with the targets that labels and references give."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.text.vectors import Floats, Ints
from dtels.model.events.grouping import BLOCK
from dtels.model.events.offers import distinct
from dtels.model.events.story import Story
from dtels.model.prior.features import group_max
from dtels.model.prior.network import Inputs
from dtels.model.prior.relevance import relevance_inputs
from dtels.model.prior.wording import line_inputs, report_inputs
from dtels.train.prior.damage import mixtures
from dtels.train.prior.labels import Happening, key, labels_of
from dtels.train.prior.network import Lesson, Recipe
from dtels.train.targets import align, targets_by_count

type Rows = Iterator[tuple[Inputs, Floats]]
type Question = tuple[Callable[[Story], Rows], Recipe]

SAME_NODE, EDITOR_SHARE = 0.4, 0.7
"""The InfoScore from which an event is a reference node, and how much that node's day then counts."""


class Line(NamedTuple):
    date: dt.date
    text: str


def relevance_lessons(topic: Topic, others: Sequence[Topic]) -> Iterator[Lesson]:
    """An article is of the topic if it comes from its pool. Those of the pool that are labelled strays count less."""
    strays, is_real = labels_of(topic).strays, bool(topic.references)
    for rows in mixtures(topic, [other for other in others if bool(other.references) == is_real]):
        targets = np.array(
            [is_own * (0.3 * is_real if key(article.title) in strays else 1) for article, is_own in rows]
        )
        yield Lesson(
            topic.id, relevance_inputs(topic.title, [row[0] for row in rows]), targets, (50 / len(rows)) ** 0.5
        )


def _stands(story: Story) -> Rows:
    verdicts, seen = labels_of(story.topic).lines, set()
    targets = np.full(len(story.found.candidates), np.nan)
    for row, candidate in enumerate(story.found.candidates):
        if candidate.text not in seen:
            seen.add(candidate.text)
            targets[row] = verdicts.get(key(candidate.text), np.nan)
    yield line_inputs(story.found, story.features), targets


def _tells(story: Story) -> Rows:
    yield report_inputs(story.found, story.features, story.stands), labelled(story, lambda _: 1)


def _same(story: Story) -> Rows:
    numbers = labelled(story, lambda event: event.number + 1)
    yield _with_pair_targets(story.same_inputs(reports := story.in_time[:BLOCK]), numbers[reports])


def _repeats(story: Story) -> Rows:
    """A line of each event that was labelled beside the others. In an invented story, its report's label serves."""
    numbers: Floats
    lines: Ints
    if known := labels_of(story.topic).repeats:
        numbers = np.array([known.get(key(text), 0) for text in story.line_inputs.texts], float)
        lines = np.flatnonzero(numbers)
        lines = lines[np.unique(story.offers.event[story.lines[lines]], return_index=True)[1]]
    else:
        numbers, lines = labelled(story, lambda event: event.number + 1)[story.offers.report[story.lines]], story.rivals
    if len(lines):
        yield _with_pair_targets(story.repeat_inputs(lines), numbers[lines])


def _with_pair_targets(inputs: Inputs, numbers: Floats) -> tuple[Inputs, Floats]:
    """Two reports that tell no event may be one and the same comment, so their pair teaches nothing."""
    left, right = (numbers[side] for side in inputs.pairs or ())
    return inputs, np.where(left + right > 0, left == right, np.nan)


def _day(story: Story) -> Rows:
    """The labelled day of an event's reports. Editors often give the next, when it was reported, and that will do."""
    (rows, inputs), offers = story.day_inputs(), story.offers
    true, fine = labelled(story, lambda event: event.date.toordinal()), story.topic.references.get(FINE, ())
    nearness = {0: 1, 1: 0.9, -1: 0.3} if fine else {0: 1}
    targets = np.full(len(rows), np.nan)
    for place, row in enumerate(rows):
        if days := [true[report] for report in story.groups[offers.event[row]] if true[report] > 0]:
            targets[place] = np.mean([nearness.get(offers.day[row] - day, 0) for day in days])
    if fine:
        on_reference = align(story.found.candidates, fine).max(axis=1)[offers.candidate]
        on_reference = group_max(on_reference, distinct(offers.event, offers.day)[1]) * (targets >= 0.3)
        best = group_max(on_reference, offers.event[rows])[offers.event[rows]]
        by_editor = EDITOR_SHARE * on_reference / best.clip(min=SAME_NODE) + (1 - EDITOR_SHARE) * targets
        targets = np.where(best >= SAME_NODE, by_editor, targets)
    yield inputs, targets


def _node(story: Story) -> Rows:
    days = story.days[story.offers.event[story.lines]].tolist()
    lines = list(map(Line, map(dt.date.fromordinal, days), story.line_inputs.texts))
    for count, targets in targets_by_count(lines, story.topic.references).items():
        yield story.node_inputs(count), targets


def _sound(story: Story) -> Rows:
    true = labelled(story, lambda event: event.date.toordinal())[story.offers.report[story.lines]]
    apart = np.abs(true - story.days[story.offers.event[story.lines]])
    yield story.line_inputs, np.where(np.isnan(true), np.nan, apart <= 1)


def _of_event(value: Callable[[Happening], float]) -> Callable[[Story], Rows]:
    return lambda story: iter([(story.line_inputs, labelled(story, value)[story.offers.report[story.lines]])])


def labelled(story: Story, value: Callable[[Happening], float]) -> Floats:
    """For each report, something of its labelled event; 0 if it tells none, and NaN if it has no label."""
    known = labels_of(story.topic).reports
    keys = [key(report.written) for report in story.found.reports]
    return np.array([np.nan if k not in known else value(event) if (event := known[k]) else 0 for k in keys], float)


ON_TOPIC = Recipe(hidden=64, epochs=10, weight_decay=0.1, dropout=0.1)
ON_REPORTS: dict[str, Question] = {
    "stands": (_stands, Recipe(epochs=14, batch=128, term_topics=4, term_scale=0.6)),
    "tells": (_tells, Recipe(epochs=8, batch=256, term_topics=8)),
    "same": (
        _same,
        Recipe(hidden=48, epochs=4, batch=1024, weight_decay=0.1, dropout=0.1, term_topics=20, term_scale=0.05),
    ),
}
"""The judges that group reports into events, in the order in which they need each other."""
ON_EVENTS: dict[str, Question] = {
    "day": (_day, Recipe(hidden=48, epochs=10, weight_decay=0.2)),
    "node": (_node, Recipe(hidden=64, epochs=4, batch=1024, dropout=0.3)),
    "sound": (_sound, Recipe(epochs=4)),
    "beginning": (_of_event(lambda event: event.is_beginning), Recipe(epochs=3, term_topics=15)),
    "outcome": (_of_event(lambda event: event.is_outcome), Recipe(epochs=3, term_topics=15)),
    "repeats": (_repeats, Recipe(hidden=48, epochs=10, weight_decay=0.2, term_topics=12, term_scale=0.05)),
}
"""Those that date and weigh the events. They read the candidates' scores, from a fold that has not seen the topic."""
