"""The right answers to a topic's ballots, by its references and by our labels where it has them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.story import Story
from dtels.model.prompts.ballots import Ballot, Option
from dtels.train.prior.labels import Happening, Labels, key, labels_of
from dtels.train.targets import align, blend, targets_by_count

SAME_NODE = 0.5
"""The InfoScore from which an event is a reference's node."""


@dataclass
class Answers:
    topic: Topic
    story: Story

    def __call__(self, ballot: Ballot) -> Floats:
        """A target from 0 to 1 for each option. Where nothing is known, it is the prior's own chance."""
        if not ballot.options:
            return np.zeros(0)
        if ballot.kind in ("merge", "line"):
            events = [option.event for option in ballot.options]
            return blend(targets_by_count(events, self.topic.references), ballot.count)
        answer = {"event": self._is_event, "same": self._is_same, "day": self._is_day}[ballot.kind]
        known = np.array(list(map(answer, ballot.options)), float)
        return np.where(np.isnan(known), expit(ballot.prior), known)

    def _is_event(self, option: Option) -> bool | None:
        statement, line = option.event.reports[0][0], key(option.event.text)
        if statement in self._happenings:
            return bool(self._happenings[statement]) and self._labels.lines.get(line, True)
        return self._node(option.event) is not None or None

    def _is_same(self, option: Option) -> bool | None:
        assert option.about
        pair: Sequence[Event] = option.event, option.about
        for one, other in (
            [self._labels.repeats.get(key(event.text)) for event in pair],
            [self._happenings.get(event.reports[0][0]) for event in pair],
            list(map(self._node, pair)),
        ):
            if one is not None and other is not None:
                return one == other
        return None

    def _is_day(self, option: Option) -> bool | None:
        if happening := self._happenings.get(option.event.reports[0][0]):
            return abs((option.event.date - happening.date).days) <= 1
        return self._node(option.event) is not None or None

    def _node(self, event: Event) -> int | None:
        scores = align([event], max(self.topic.references.values(), key=len))[0]
        return int(scores.argmax()) if scores.max() >= SAME_NODE else None

    @cached_property
    def _labels(self) -> Labels:
        return labels_of(self.topic)

    @cached_property
    def _happenings(self) -> dict[str, Happening | None]:
        """By a report's statement."""
        known = self._labels.reports
        return {report.text: known[k] for report in self.story.found.reports if (k := key(report.written)) in known}
