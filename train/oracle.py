"""How much room the decoder leaves an LM: its ballots are answered from the references, which no method may do."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from scipy.optimize import linear_sum_assignment

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.eval.scorer import Scorer
from dtels.model.decoder import Decoder
from dtels.model.decoding import Decoding
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.method import run_method
from dtels.model.prior.prior import Prior
from dtels.model.prompts.ballots import Ballot
from dtels.train.targets import align

CONVICTION = 100.0
"""In log-odds, for an InfoScore of 1."""
ARMS = {
    "evidence": Decoding(date=False, merge=False, choose_lines=False, write=False),
    "an oracle merges": Decoding(date=False, choose_lines=False, write=False),
    "and dates": Decoding(choose_lines=False, write=False),
    "and chooses lines": Decoding(write=False),
}


@dataclass
class Oracle:
    topic: Topic
    tally: Counter[str] = field(default_factory=Counter)

    def opinions(self, ballots: Sequence[Ballot]) -> list[Floats]:
        return [CONVICTION * self._scores(ballot) if ballot.options else np.zeros(0) for ballot in ballots]

    def _scores(self, ballot: Ballot) -> Floats:
        references, events = self.topic.references, [option.event for option in ballot.options]
        reference = references[ballot.granularity.label] if ballot.granularity else max(references.values(), key=len)
        scores = align(events, reference)
        if ballot.kind == "merge":
            return _matched(scores)
        return scores.max(axis=1) * (ballot.kind in ("day", "line"))

    def count(self, story: Story, granularity: Granularity) -> str:
        return str(len(self.topic.references[granularity.label]))

    def write(self, topic: Topic, nodes: Sequence[tuple[Granularity, Event]]) -> list[str]:
        return [event.text for _, event in nodes]


def room_table(topics: Sequence[Topic], prior: Prior) -> dict[str, dict[str, float]]:
    """Lexical Info at each level. The last row is that of the best choice among all events, as the prior tells them."""
    infos = defaultdict[str, defaultdict[str, list[float]]](lambda: defaultdict(list))
    for topic in topics:
        for name, settings in ARMS.items():
            timelines = run_method(Decoder(prior, settings, Oracle(topic)), name, topic, list(topic.references))
            for result in Scorer()([(topic, timeline) for timeline in timelines]):
                infos[name][result.timeline.granularity].append(result.scores["info"])
        events = Distinct.by_prior(Story(topic, prior)).events
        for level, reference in topic.references.items():
            best = _matched(align(events, reference)).sum() / max(min(len(reference), len(events)), 1)
            infos["the best of all events"][level].append(100 * float(best))
    return {name: {level: fmean(values) for level, values in row.items()} for name, row in infos.items()}


def _matched(scores: Floats) -> Floats:
    """Each event's InfoScore in the best matching with the reference's nodes."""
    matched, (rows, columns) = np.zeros(len(scores)), linear_sum_assignment(scores, maximize=True)
    matched[rows] = scores[rows, columns]
    return matched
