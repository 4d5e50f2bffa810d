"""The date step: which reports tell an event, which tell the same one, and on what day. It serves all granularities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from dtels.data_modules.schema import Event
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.distinct import Distinct
from dtels.model.events.grouped import MEDIUM
from dtels.model.language_model import Voter
from dtels.model.prompts.ballots import Ballot, Option
from dtels.model.reports.reports import Dating

MOST_RIVALS = 3
"""An event is compared with this many weightier ones, and offered this many days."""
UNLIKELY = 0.1
"""Two events with a smaller chance of being one are not compared."""
OUTLINE = 12
"""The most events that an outline can have."""
CERTAINTY = 1e-3
"""No chance of the prior's counts as nearer than this to 0 or 1, so that an LM can overrule it."""


def date(found: Distinct, lm: Voter, most: int) -> Distinct:
    """The prior's three answers, revised by the LM for the weightiest `most` events."""
    if not len(found.days):
        return found
    asked = _Questions(found, min(most, len(found.days)))
    ballots = [asked.is_event, asked.is_same, asked.which_day]
    on_event, on_same, on_day = lm.opinions(ballots)
    soundness, same, days = found.soundness.copy(), found.same.copy(), found.days.copy()
    soundness[asked.in_time] = _revised(soundness[asked.in_time], on_event)
    for (one, other), opinion in zip(asked.pairs, on_same, strict=True):
        same[one, other] = same[other, one] = _revised(same[one, other], opinion)
    for place in np.argsort(-asked.which_day.prior - on_day, kind="stable")[::-1]:  # An event's best day comes last.
        rival, option = asked.days[place]
        days[rival] = option.event.date.toordinal()
    return replace(found, soundness=soundness, same=same, days=days)


def outline_of(found: Distinct) -> list[Event]:
    """The story's weightiest events, the best first. They are the same at every granularity."""
    pool = found.pool(MEDIUM)
    return [pool.events[row] for row in pool.best(pool.prior, OUTLINE)]


def _log_odds(chances: Floats) -> Floats:
    return logit(np.clip(chances, CERTAINTY, 1 - CERTAINTY, dtype=float))


def _revised(chances: Floats, opinions: Floats) -> Floats:
    return np.where(opinions == 0, chances, expit(_log_odds(chances) + opinions).clip(min=1e-9))


@dataclass
class _Questions:
    """The ballots about a story's first `most` rivals, and which rivals their options stand for."""

    found: Distinct
    most: int

    @cached_property
    def in_time(self) -> list[int]:
        return np.argsort(self.found.days[: self.most], kind="stable").tolist()

    @cached_property
    def events(self) -> list[Event]:
        story, lines = self.found.story, self.found.story.rivals[: self.most]
        rows = zip(lines, story.event_of(lines), self.found.days, strict=False)
        return [story.event(line, [group], day) for line, group, day in rows]

    @cached_property
    def is_event(self) -> Ballot:
        prior = _log_odds(self.found.soundness)
        options = [Option(self.events[rival], prior[rival]) for rival in self.in_time]
        return Ballot("event", self.found.story.topic, options, outline_of(self.found))

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Each event with the weightier ones that it is likeliest to repeat, in date order."""
        same, pairs = self.found.same, []
        for rival in self.in_time:
            likeliest = set(np.argsort(-same[rival, :rival], kind="stable")[:MOST_RIVALS].tolist())
            pairs += [(rival, other) for other in self.in_time if other in likeliest and same[rival, other] > UNLIKELY]
        return pairs

    @cached_property
    def is_same(self) -> Ballot:
        prior, events = _log_odds(self.found.same[: self.most, : self.most]), self.events
        options = [Option(events[other], prior[rival, other], events[rival]) for rival, other in self.pairs]
        return Ballot("same", self.found.story.topic, options)

    @cached_property
    def days(self) -> list[tuple[int, Option]]:
        return [(rival, option) for rival in self.in_time for option in self._days_of(rival)]

    @cached_property
    def which_day(self) -> Ballot:
        return Ballot("day", self.found.story.topic, [option for _, option in self.days])

    def _days_of(self, rival: int) -> list[Option]:
        """Its own day and the likeliest others. Between a day and the next the prior knows editors' habits best."""
        story, event = self.found.story, self.events[rival]
        (rows, scores), offers = story.day_scores, story.offers
        group, own = story.event_of(story.rivals[rival]), self.found.days[rival]
        places = np.flatnonzero(offers.event[rows] == group)
        options: dict[int, Option] = {}
        for place in sorted(places, key=lambda place: (offers.day[rows[place]] != own, -scores[place])):
            day = offers.day[rows[place]]
            witnesses = offers.candidate[(offers.event == group) & (offers.day == day)]
            witness = max((story.found.candidates[n] for n in witnesses), key=lambda c: c.dating != Dating.PUBLISHED)
            if story.topic.covers(witness.date) and all(abs(day - other) > 1 for other in options):
                told = replace(event, date=witness.date, passage=witness.passage)
                options[day] = Option(told, scores[place] - 1e-6 * (day != own), event)
        best = list(options.values())[:MOST_RIVALS]
        return sorted(best, key=lambda option: option.event.date) if len(best) > 1 else []
