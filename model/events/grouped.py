"""From a topic's articles to groups of reports, each of one happening on one day."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit

from dtels.data_modules.schema import Topic
from dtels.data_modules.text.granularity import GRAIN_COUNTS
from dtels.data_modules.text.vectors import Floats, Ints
from dtels.model.events.grouping import group
from dtels.model.events.offers import Offers, day_inputs
from dtels.model.events.sameness import Telling, pair_inputs
from dtels.model.prior.features import candidate_features, with_count
from dtels.model.prior.network import Features, Inputs
from dtels.model.prior.prior import Prior, PriorMode
from dtels.model.prior.relevance import on_topic
from dtels.model.prior.terms import Terms
from dtels.model.prior.wording import line_inputs, report_inputs
from dtels.model.reports.reports import Reports, find_reports

MEDIUM = GRAIN_COUNTS["medium"]


@dataclass
class Grouped:
    """A topic's reports, grouped by event and dated. Each property is one step, and each `ask` one judge's answer."""

    topic: Topic
    prior: Prior
    mode: PriorMode = "full"
    _sameness: dict[bytes, Floats] = field(default_factory=dict, init=False)

    @cached_property
    def fine_count(self) -> int:
        """About how many nodes a fine timeline of it has."""
        return self.prior.fine_count([prepared.article for prepared in self.found.articles])

    @cached_property
    def found(self) -> Reports:
        return find_reports(on_topic(self.topic, self.prior.judges["on_topic"]))

    @cached_property
    def features(self) -> Features:
        return candidate_features(self.found, Terms(self.found))

    def candidate_inputs(self, count: int) -> Inputs:
        return Inputs(with_count(self.features, count), [candidate.text for candidate in self.found.candidates])

    def scores(self, count: int) -> Floats:
        """Each candidate's expected InfoScore in a timeline of this length, taken by itself."""
        return self.prior.candidates.by_features(self.candidate_inputs(count)) + self._wording

    @cached_property
    def _wording(self) -> Floats:
        return self.prior.candidates.by_terms(self.candidate_inputs(MEDIUM))

    @cached_property
    def medium_scores(self) -> Floats:
        return self.scores(MEDIUM)

    def ask(self, judge: str, inputs: Inputs) -> Floats:
        return self.prior.judges[judge](inputs)

    @cached_property
    def stands(self) -> Floats:
        """For each candidate, the log-odds that its line stands alone."""
        return self.ask("stands", line_inputs(self.found, self.features))

    @cached_property
    def tells(self) -> Floats:
        """For each report, the log-odds that it tells an event of the topic."""
        return self.ask("tells", report_inputs(self.found, self.features, self.stands))

    def sameness(self, reports: Ints) -> Floats:
        """For each pair of these reports, the chance that they tell the same event."""
        if (key := reports.tobytes()) not in self._sameness:
            self._sameness = {key: self.chances("same", self.same_inputs(reports))}
        return self._sameness[key]

    def same_inputs(self, reports: Ints) -> Inputs:
        return pair_inputs(self.found, list(map(self._telling, reports)))

    def _telling(self, report: int) -> Telling:
        return Telling.of(self.found, self.found.reports[report], self.tells[report])

    def chances(self, judge: str, pairs: Inputs) -> Floats:
        chances = np.zeros([len(pairs.texts)] * 2, np.float32)
        chances[pairs.pairs] = expit(self.ask(judge, pairs))
        return chances + chances.T

    @cached_property
    def in_time(self) -> Ints:
        return np.argsort(
            [self.found.candidates[r.candidates[0]].date.toordinal() for r in self.found.reports], kind="stable"
        )

    @cached_property
    def groups(self) -> list[list[int]]:
        """The reports of each event."""
        return group(self.in_time, self.sameness)

    @cached_property
    def offers(self) -> Offers:
        return Offers.of(self.found, self.groups)

    def day_inputs(self) -> tuple[Ints, Inputs]:
        return day_inputs(self.found, self.offers, self.features, self.medium_scores, self.tells)

    @cached_property
    def day_scores(self) -> tuple[Ints, Floats]:
        """An offer for each day of each event, and the log-odds that the event lies on that day."""
        rows, inputs = self.day_inputs()
        return rows, np.zeros(len(rows)) if self.mode == "off" else self.ask("day", inputs)

    @cached_property
    def days(self) -> Ints:
        """Each event's day, on which all its reports have voted."""
        if self.mode == "off":
            return self.offers.day[np.unique(self.offers.event, return_index=True)[1]]
        rows, scores = self.day_scores
        return self.offers.day[rows[best_of(self.offers.event[rows], scores)]]


def best_of(groups: Ints, scores: Floats | Ints) -> Ints:
    """The row with the highest score in each group, in the order of the groups."""
    order = np.lexsort((-scores, groups))
    return order[np.unique(groups[order], return_index=True)[1]]
