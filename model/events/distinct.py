"""The date step's result: a story's distinct events, once those that repeat a weightier one have joined it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from dtels.data_modules.schema import Event
from dtels.data_modules.text.vectors import Floats, Ints
from dtels.model.events.angle import angle_shares
from dtels.model.events.grouped import MEDIUM
from dtels.model.events.pool import Pool
from dtels.model.events.story import Story

REPEAT = 0.7
"""An event that is likelier than this to repeat a weightier one is the same event."""
END_BONUS = 2.0
"""What the beginning and the outcome gain, in log-odds."""
ANGLE_BONUS = 24.0
"""What a sound event gains that has most of the words of the reader's angle."""
SOUND = 0.4
"""An event with a smaller chance of being sound is not worth showing under the node that covers it."""


@dataclass(frozen=True)
class Distinct:
    """The date step's three answers for each of the story's rivals, which are its events before any are joined."""

    story: Story
    soundness: Floats
    """The chance that it is an event of the topic, in a line that stands alone."""
    same: Floats
    """For each pair, the chance that it is one event."""
    days: Ints

    @classmethod
    def by_prior(cls, story: Story) -> "Distinct":
        if not len(rivals := story.rivals):
            return cls(story, np.zeros(0), np.zeros((0, 0)), rivals)
        return cls(story, _soundness(story), story.repeats, story.days[story.event_of(rivals)])

    @cached_property
    def members(self) -> list[list[int]]:
        """For each distinct event in date order, its places among the rivals, the weightiest first."""
        kept: dict[int, list[int]] = {}
        for rival in np.argsort(-self._trust, kind="stable").tolist():
            chances = self.same[rival, hosts := list(kept)]
            kept.setdefault(hosts[chances.argmax()] if chances.max(initial=0) > REPEAT else rival, []).append(rival)
        return sorted(kept.values(), key=lambda rivals: (self.days[rivals[0]], self._groups(rivals)[0]))

    @cached_property
    def events(self) -> list[Event]:
        return [self._event(rivals, self.story.rivals[rivals[0]]) for rivals in self.members]

    @cached_property
    def hosts(self) -> list[int]:
        """For each event, the rival that gives it its line and its day."""
        return [rivals[0] for rivals in self.members]

    @property
    def lines(self) -> Ints:
        return self.story.rivals[self.hosts]

    @cached_property
    def same_events(self) -> Floats:
        return self.same[np.ix_(self.hosts, self.hosts)]

    @cached_property
    def on_angle(self) -> Floats:
        """From 0 to 1, how far each event is of the topic's focus."""
        return angle_shares(self.story.topic, self.events)

    def pool(self, count: int) -> Pool:
        """The events as they compete for this many places. An index means the same event at every count."""
        story, hosts = self.story, self.hosts
        if not hosts:
            return Pool([], np.zeros(0), np.zeros((0, 0)), np.zeros(0, bool), count)
        lines, soundness = self.lines, self.soundness[hosts]
        scores = story.log_odds(MEDIUM if story.mode == "blind" else count)[lines] + self._revision[hosts]
        for end in ("beginning", "outcome") if story.mode != "off" else ():
            scores[(expit(story.verdicts[end][lines]) * soundness).argmax()] += END_BONUS
        return Pool(
            self.events,
            scores + ANGLE_BONUS * self.on_angle * (soundness / SOUND).clip(max=1),
            self.same_events,
            soundness > SOUND,
            count,
        )

    def wordings(self, index: int, most: int) -> tuple[list[Event], Floats]:
        """An event in its own line and in its next best ones, each with the prior's log-odds."""
        story, rivals = self.story, self.members[index]
        own = story.rivals[rivals[0]]
        lines = np.flatnonzero(np.isin(story.offers.event[story.lines], self._groups(rivals)))
        by_text: dict[str, int] = {}
        for line in [own, *lines[np.argsort(-story.line_scores[lines], kind="stable")]]:
            by_text.setdefault(story.line_inputs.texts[line], line)
        best = list(by_text.values())[:most]
        return [self._event(rivals, line) for line in best], story.line_scores[best].clip(max=story.line_scores[own])

    @cached_property
    def _revision(self) -> Floats:
        """What each rival's log-odds gain or lose, as it is found more or less sound than the prior thought."""
        return np.log(self.soundness / _soundness(self.story))

    @property
    def _trust(self) -> Floats:
        return self.story.line_scores[self.story.rivals] + self._revision if len(self.days) else self.soundness

    def _groups(self, rivals: list[int]) -> Ints:
        return self.story.event_of(self.story.rivals[rivals])

    def _event(self, rivals: list[int], line: int) -> Event:
        return self.story.event(line, self._groups(rivals), self.days[rivals[0]])


def _soundness(story: Story) -> Floats:
    return np.full(len(story.rivals), 0.5) if story.mode == "off" else story.soundness[story.rivals].clip(min=1e-4)
