"""From groups of reports to events: each gets a line, a weight, and its chance of repeating another."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from zlib import crc32

import numpy as np
from scipy.special import expit, log_expit

from dtels.data_modules.schema import Event
from dtels.data_modules.text.vectors import Floats, Ints, incidence, shares
from dtels.data_modules.text.words import squeeze
from dtels.model.events.grouped import Grouped, best_of
from dtels.model.events.grouping import BLOCK
from dtels.model.events.offers import distinct, event_features
from dtels.model.events.sameness import Telling, pair_inputs
from dtels.model.prior.features import group_max, with_count
from dtels.model.prior.network import Features, Inputs
from dtels.model.prior.relevance import strays_of
from dtels.model.prior.wording import rows_of

MOST_EVENTS = 1500
"""Of a larger story only the weightiest events compete: half as many again as the longest timeline has nodes."""
MOST_REPORTS = 8
"""Reports that an event keeps for the write step."""
DOUBT = 0.04
"""A group of reports with a smaller chance of giving a sound line is no event."""
STANDS_WEIGHT, SOUND_WEIGHT = 1.0, 0.5
"""How much the reader's judges count beside the expected InfoScore."""
CANDIDATE_SHARE = 0.4
"""The expected InfoScore is that of the `node` judge, blended with this share of the line's own as a candidate."""
NAMING_COST = 3.0
"""What a line that is only the topic's name loses against the other lines of its event."""
SENTENCE_HANDICAP = -3.0
"""With the prior off, the log-odds of a dated sentence from a body, against 0 for a headline."""


class Story(Grouped):
    """A topic as the prior sees it, ready for any granularity."""

    @cached_property
    def lines(self) -> Ints:
        """An offer for each distinct line of each event: the one whose day is nearest to the event's."""
        offers, texts = self.offers, np.unique([c.text for c in self.found.candidates], return_inverse=True)[1]
        return best_of(
            distinct(offers.event, texts[offers.candidate])[1], -np.abs(offers.day - self.days[offers.event])
        )

    @cached_property
    def line_inputs(self) -> Inputs:
        """For the judges that weigh an event's lines: what is known of each line, and of its event."""
        offers, rows = self.offers, self.lines
        chances = {
            "tells": self.tells[offers.report],
            "stands": self.stands[offers.candidate],
            "score": self.medium_scores[offers.candidate],
            "on_topic": self.features["on_topic"][offers.candidate],
        }
        event, apart = offers.event[rows], np.abs(offers.day - self.days[offers.event])[rows]
        own = rows_of(chances, rows) | {"off_day": np.log1p(apart), "typical": self._typical[offers.report[rows]]}
        own["score_behind"] = group_max(own["score"], event)[event] - own["score"]
        pooled = rows_of(event_features(offers, self.days, chances), event)
        texts = [self.found.candidates[index].text for index in offers.candidate[rows]]
        return Inputs(rows_of(self.features, offers.candidate[rows]) | pooled | own, texts)

    @cached_property
    def _typical(self) -> Floats:
        """For each report, 1 if it is the most typical of its event, down to 0 for the least."""
        typical = np.zeros(len(self.found.reports))
        for members in self.groups:
            typical[members] = 1 - np.arange(len(members)) / len(members)
        return typical

    def node_inputs(self, count: int) -> Inputs:
        scores = self.scores(count)[self.offers.candidate[self.lines]]
        event = self.offers.event[self.lines]
        own = {"count_score": scores, "event_count_score": group_max(scores, event)[event]}
        return Inputs(with_count(self.line_inputs.features, count) | own)

    @cached_property
    def verdicts(self) -> Features:
        """For each line: is it sound, does it begin the story, is it the outcome?"""
        return {name: self.ask(name, self.line_inputs) for name in ("sound", "beginning", "outcome")}

    @cached_property
    def soundness(self) -> Floats:
        """For each line, the chance that it stands alone, and tells an event of the topic on its day."""
        return expit(self.verdicts["sound"]) * expit(self.line_inputs.features["stands"])

    def log_odds(self, count: int) -> Floats:
        """For each line, the log-odds that it belongs in a timeline of this length, as editor and reader see it."""
        if self.mode == "off":  # A checksum decides, but whole headlines lead.
            reports = [self.found.reports[report] for report in self.offers.report[self.lines]]
            is_cut = self.offers.candidate[self.lines] != [report.candidates[0] for report in reports]
            handicaps = is_cut + np.array([not report.is_headline for report in reports], float)
            return SENTENCE_HANDICAP * handicaps + [crc32(report.text.encode()) / 2**42 for report in reports]
        inputs = self.node_inputs(count)
        return (
            (1 - CANDIDATE_SHARE) * self.ask("node", inputs).astype(float)
            + CANDIDATE_SHARE * inputs.features["count_score"]
            + STANDS_WEIGHT * log_expit(self.line_inputs.features["stands"])
            + SOUND_WEIGHT * log_expit(self.verdicts["sound"])
        )

    @cached_property
    def line_scores(self) -> Floats:
        """For each line, how well it tells its event."""
        title = squeeze(self.found.title)
        only_names_topic = np.array([squeeze(text) in title for text in self.line_inputs.texts])
        return self.log_odds(self.fine_count) - NAMING_COST * only_names_topic

    @cached_property
    def told(self) -> Ints:
        """The best line of each group that is an event; the weightiest events first."""
        best = best_of(self.offers.event[self.lines], self.line_scores)
        if self.mode != "off":
            best = best[self.soundness[best] >= np.minimum(DOUBT, self.soundness[best].max())]
        return best[np.argsort(-self.line_scores[best], kind="stable")]

    @cached_property
    def rivals(self) -> Ints:
        """Those of the lines that lie in the topic's span, as far as they can compete."""
        if not self.found.reports:
            return np.zeros(0, int)
        days = map(dt.date.fromordinal, self.days[self.event_of(self.told)].tolist())
        return self.told[list(map(self.topic.covers, days))][:MOST_EVENTS]

    def tellings(self, lines: Ints) -> list[Telling]:
        """Lines as sides of a pair, each on its event's day."""
        offers, events = self.lines[lines], self.event_of(lines)
        return [
            self._telling(report)._replace(text=self.found.candidates[line].text, published=day, stated=day)
            for report, line, day in zip(
                self.offers.report[offers], self.offers.candidate[offers], self.days[events], strict=True
            )
        ]

    def repeat_inputs(self, lines: Ints) -> Inputs:
        """For the judge of whether one event's line would repeat another's: the two lines, and their reports' votes."""
        events = self.event_of(lines)
        inputs, sizes = (
            pair_inputs(self.found, self.tellings(lines)),
            np.log([len(self.groups[event]) for event in events]),
        )
        assert inputs.pairs
        left, right = inputs.pairs
        votes = {"votes": np.sqrt(self._mean_sameness(events)[left, right])}
        votes |= {
            "size_least": np.minimum(sizes[left], sizes[right]),
            "size_most": np.maximum(sizes[left], sizes[right]),
        }
        return replace(inputs, features=inputs.features | votes)

    def _mean_sameness(self, events: Ints) -> Floats:
        """The mean chance of sameness between the reports of two events. A large story goes by typical reports."""
        is_small, most = len(self.in_time) <= BLOCK, max(1, BLOCK // len(events))
        members = [self.groups[event] if is_small else self.groups[event][:most] for event in events]
        reports = self.in_time if is_small else np.concatenate(members)
        means = shares(incidence(members, reports.tolist()), np.ones(len(reports)))
        return means @ (means @ self.sameness(reports)).T

    @cached_property
    def repeats(self) -> Floats:
        texts = np.unique([squeeze(self.line_inputs.texts[line]) for line in self.rivals], return_inverse=True)[1]
        return np.maximum(
            self.chances("repeats", self.repeat_inputs(self.rivals)), texts[:, None] == texts, dtype=np.float32
        )

    def event(self, line: int, groups: Iterable[int], day: int) -> Event:
        """Groups of reports as one event in this line. Its sources are the line's, then the most typical reports'."""
        offer, date = self.lines[line], dt.date.fromordinal(day)
        told = self.found.candidates[self.offers.candidate[offer]]
        numbers = dict.fromkeys([self.offers.report[offer], *(n for group in groups for n in self.groups[group])])
        reports = [self.found.reports[number] for number in numbers]
        articles = dict.fromkeys([*told.articles, *(number for report in reports for number in report.articles)])
        return Event(
            date,
            self.found.as_written(told),
            tuple(self.found.articles[number].article for number in articles),
            told.passage,
            self.found.coverage[date],
            reports=tuple((report.text, report.passage) for report in reports[:MOST_REPORTS]),
        )

    def event_of(self, lines: Ints) -> Ints:
        return self.offers.event[self.lines[lines]]

    @cached_property
    def set_aside(self) -> Mapping[str, tuple[str, ...]]:
        """The ids of the articles that can be in no timeline, by the reason."""
        articles, reports = [prepared.article for prepared in self.found.articles], self.found.reports
        events = self.event_of(self.told) if reports else ()
        told = {number for event in events for report in self.groups[event] for number in reports[report].articles}
        untold = tuple(article.id for number, article in enumerate(articles) if number not in told)
        return strays_of(self.topic, articles) | ({"without an event": untold} if untold else {})
