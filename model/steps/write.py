"""The write step: the best of the sources' lines for each node, then the LM's own words where the check allows them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from dtels.data_modules.schema import Event, Node, Topic
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.words import squeeze
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.language_model import LanguageModel, Voter
from dtels.model.prior.network import Network
from dtels.model.prompts.ballots import Ballot, Option
from dtels.model.steps.merge import Contest
from dtels.model.support.check import SUPPORTED, support, tells

MOST_LINES = 5
"""An event's lines that the LM chooses from."""


def line_ballot(found: Distinct, contest: Contest, rows: Sequence[int]) -> Ballot:
    """The lines of those events that have several. They are sorted by their text, which says nothing of the prior."""
    options = []
    for row in rows:
        lines, prior = found.wordings(row, MOST_LINES)
        prior = prior - 1e-6 * np.arange(len(lines))
        rivals = [Option(line, score, found.events[row]) for line, score in zip(lines, prior, strict=True)]
        options += sorted(rivals, key=lambda option: option.event.text) * (len(rivals) > 1)
    return Ballot("line", found.story.topic, options, (), contest.granularity, contest.pool.count)


def choose_lines(
    found: Distinct, contests: Sequence[Contest], kept: Sequence[list[int]], lm: Voter
) -> list[list[Event]]:
    """The kept events, each in its best line that no other node of the timeline has."""
    ballots = [line_ballot(found, contest, rows) for contest, rows in zip(contests, kept, strict=True)]
    timelines = []
    for rows, ballot, opinion in zip(kept, ballots, lm.opinions(ballots), strict=True):
        events, best = [found.events[row] for row in rows], dict[int, Event]()
        owners = {squeeze(event.text): event for event in events}
        for place in np.argsort(-ballot.prior - opinion):
            line, _, about = ballot.options[place]
            assert about
            if id(about) not in best and owners.setdefault(squeeze(line.text), about) is about:
                best[id(about)] = line
        timelines.append([best.get(id(event), event) for event in events])
    return timelines


def write(
    story: Story, timelines: Sequence[tuple[Granularity, list[Event]]], lm: LanguageModel
) -> list[tuple[list[Node], Counter[str]]]:
    """The nodes of all timelines, written and checked in one batch, and how many of each stood."""
    nodes = [(granularity, event) for granularity, events in timelines for event in events]
    written = [(line, event) for line, (_, event) in zip(lm.write(story.topic, nodes), nodes, strict=True)]
    verdicts = check(story.topic, written, story.prior.judges["seam"], lm)
    checked = zip(written, verdicts, strict=True)
    return [_settled(list(islice(checked, len(events)))) for _, events in timelines]


def check(topic: Topic, written: Sequence[tuple[str, Event]], judge: Network, lm: Voter | None) -> list[bool]:
    """Whether each line is true to its event's reports."""
    options = {(line, event): _truth_option(line, event, judge) for line, event in dict.fromkeys(written)}
    doubtful = {pair: option for pair, option in options.items() if np.isfinite(option.prior)}
    ballot = Ballot("check", topic, list(doubtful.values()))
    opinions = dict(zip(doubtful, lm.opinions([ballot])[0], strict=True)) if lm else {}
    return [options[pair].prior + opinions.get(pair, 0) > SUPPORTED for pair in written]


def _truth_option(line: str, event: Event, judge: Network) -> Option:
    is_copy = squeeze(line) == squeeze(event.text)
    return Option(replace(event, text=line), np.inf if is_copy else support(line, event, judge), event)


def _settled(checked: list[tuple[tuple[str, Event], bool]]) -> tuple[list[Node], Counter[str]]:
    """A line gives way to its source's if it is unsupported, tells another event, repeats a line or changes script."""
    nodes, taken = list[Node](), {squeeze(event.text) for (_, event), _ in checked}
    tally = Counter(written=len(checked), reworded=0, unsupported=0)
    for (line, event), is_true in checked:
        loses_script = simplified(event.text) != event.text and simplified(line) == line
        stands = is_true and tells(line, event) and squeeze(line) not in taken and not loses_script
        nodes.append(event.node(line if stands else None))
        taken.add(squeeze(nodes[-1].summary))
        tally.update(reworded=int(stands), unsupported=int(not is_true))
    return nodes, tally
