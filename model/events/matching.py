"""Finding a story's events in the rows of an earlier timeline, whatever their wording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtels.data_modules.schema import Article, Event, Node
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.vectors import Floats
from dtels.data_modules.text.words import bigrams, squeeze
from dtels.model.events.distinct import Distinct
from dtels.model.events.sameness import Telling, pair_inputs
from dtels.model.reports.reports import Prepared

NEAR_DAYS = 3
"""Shared articles tie a row to an event only this near in time. One article often recalls many events."""


def match(found: Distinct, rows: Sequence[Node]) -> Floats:
    """For each row and each event, the chance that the row tells it. A row's own event gets 2, to rank first."""
    chances = _by_judge(found, rows)
    for number, row in enumerate(rows):
        ties = np.array([_tie(row, event) for event in found.events])
        if ties.max() > 0.5:
            own = int(ties.argmax())
            chances[number] = np.maximum(chances[number], found.same_events[own])
            chances[number, own] = 2
        chances[number] = np.maximum(chances[number], ties.clip(max=1))
    return chances


def _tie(row: Node, event: Event) -> float:
    """Above a half if a row has an event's words or articles. Rewording keeps the one, and new reports both."""
    line, is_near = squeeze(simplified(row.summary)), abs((row.date - event.date).days) <= NEAR_DAYS
    if line == squeeze(simplified(event.text)):
        return 9.0
    ids, pairs = {source.id for source in event.sources}, bigrams(line)
    held = max(len(pairs & bigrams(text)) for text, _ in [(event.text, ""), *event.reports]) / max(len(pairs), 1)
    shared = len(ids & set(row.sources)) / max(len(ids | set(row.sources)), 1)
    return (
        shared * (0.7 if is_near else 0.55) + 0.45 * held * is_near + 0.1 * (row.sources[:1] == (event.sources[0].id,))
    )


def _by_judge(found: Distinct, rows: Sequence[Node]) -> Floats:
    """The judge of "the same event" reads each row as a bare headline."""
    story, tellings = found.story, found.story.tellings(found.lines)
    bare = [Prepared(Article(row.date, row.summary, "", ""), simplified(row.summary), "", "", []) for row in rows]
    for number, prepared in enumerate(bare, len(story.found.articles)):
        day = prepared.article.date.toordinal()
        tellings.append(Telling(prepared.headline, "", number, True, day, day, float(story.tells.max())))
    inputs = pair_inputs(replace(story.found, articles=story.found.articles + bare), tellings)
    return story.chances("same", inputs)[len(found.events) :, : len(found.events)].astype(float)
