"""Candidate events: headlines, and dated sentences from bodies.

One report can be read in several ways: whole or trimmed, on the day of publication or on the day that its text
names. Every reading is listed here, and the prior later keeps the best one of each report.
"""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain, compress
from typing import NamedTuple

from dtels.data_modules.schema import BODY_CHARS, LEAD_CHARS, Article, Event, Topic, plausible_span
from dtels.data_modules.text.dates import in_year
from dtels.data_modules.text.mentions import Mention, mentions
from dtels.data_modules.text.words import clauses, one_line, sentences, squeeze, terms
from dtels.model.reports.lines import lines_of, strip_furniture, whole_line

SENTENCES_PER_ARTICLE = 4
SHORT_CHARS = 80

_BEFORE_DATE = re.compile(r"(?:当地时间|北京时间|美东时间|今年|在|于|[Oo]n|[\s，,\"“])*")
_AFTER_DATE = re.compile(
    r"(?:凌晨|清晨|早上|早间|上午|中午|下午|傍晚|晚间|晚上|深夜|当天|[晚早电讯]|消息|报道|左右|许|[\d零]+[时点分:：]\d*分?|[（(][^）)]{1,6}[）)]|[\s，,：:])*"
)
_ATTRIBUTION = re.compile(
    r"^[\"\s]*(?:(?:根?据[^，,]{1,20}|[^，,]{0,20}记者[^，,]{0,20}(?:获悉|了解到|注意到)|近日|日前|最近|近期)[，,])*"
)


class Dating(IntEnum):
    """Where a reading's date comes from."""

    PUBLISHED = 0
    LEAD = 1
    SENTENCE = 2
    OTHER_YEAR = 3


class Report(NamedTuple):
    """An article, prepared once."""

    article: Article
    headline: str
    lead: str
    mentions: list[Mention]


@dataclass
class Reading:
    """One wording and dating of an event. Reposts collapse into one reading, which keeps them all as sources."""

    date: dt.date
    text: str
    dating: Dating
    original: str
    """The headline or sentence that the text was cut from."""
    passage: str
    reports: list[int] = field(default_factory=list)
    """A report is listed twice if its headline and a dated sentence of its body both say this."""


@dataclass
class Candidates:
    """Everything that could become a node of one topic."""

    title: str
    reports: list[Report]
    readings: list[Reading]
    choices: list[list[int]]
    """For each headline and dated sentence, its readings, the most literal first."""
    span: tuple[dt.date, dt.date]
    """The days that a node may have. Readings outside them are listed too, as one may be the true one."""
    coverage: Counter[dt.date]
    """Articles by their day of publication."""

    def event(self, index: int) -> Event:
        reading = self.readings[index]
        sources = tuple(self.reports[report].article for report in dict.fromkeys(reading.reports))
        return Event(reading.date, reading.text, sources, reading.passage, self.coverage[reading.date])


def find_candidates(topic: Topic) -> Candidates:
    spellings = _best_spellings(topic.articles)
    reports = [_report(article, spellings) for article in topic.articles]
    plausible = plausible_span(topic)
    coverage = Counter(report.article.date for report in reports)
    subject = terms(topic.title)
    found = Candidates(topic.title, reports, [], [], (topic.since, topic.until), coverage)
    known: dict[tuple[dt.date, str], int] = {}

    def add(number: int, readings: Iterator[Reading]) -> None:
        choice = []
        for reading in readings:
            if plausible[0] <= reading.date <= plausible[1] and (not topic.gold_dates or topic.covers(reading.date)):
                index = known.setdefault((reading.date, squeeze(reading.text).lower()), len(known))
                if index == len(found.readings):
                    found.readings.append(reading)
                if found.readings[index].reports[-1:] != [number]:
                    found.readings[index].reports.append(number)
                choice.append(index)
        if choice:
            found.choices.append(choice)

    on_topic = _on_topic(reports, subject)
    for number, report in on_topic:
        add(number, _headline_readings(report, subject, coverage))
    for number, report in on_topic:
        for date, sentence, statement in _dated_sentences(report):
            lines = lines_of(statement, frozenset(), limit=3)
            add(number, (Reading(date, line, Dating.SENTENCE, statement, sentence) for line in lines))
    return found


def _best_spellings(articles: Sequence[Article]) -> dict[str, str]:
    """Sites drop the spaces between a headline's clauses. A repost, or the top of a body, often still has them."""
    lines = (line for article in articles for line in (article.title, *article.text[:LEAD_CHARS].split("\n")[:2]))
    spellings = sorted((strip_furniture(line[:LEAD_CHARS]) for line in lines), key=lambda line: len(clauses(line)))
    return {squeeze(line): line for line in spellings}


def _report(article: Article, spellings: Mapping[str, str]) -> Report:
    body = article.text[:BODY_CHARS]
    headline = strip_furniture(article.title[:LEAD_CHARS] or _opening_statement(body[:LEAD_CHARS], article.date))
    if len(clauses(headline)) == 1:
        headline = spellings.get(squeeze(headline), headline)
    top, _, rest = body.partition("\n")
    repeats_title = rest and squeeze(top) == squeeze(article.title)
    lead = one_line((rest if repeats_title else body.removeprefix(article.title) or body)[:LEAD_CHARS])
    return Report(article, headline, lead, mentions(body, article.date))


def _on_topic(reports: list[Report], subject: frozenset[str]) -> list[tuple[int, Report]]:
    """Numbered reports, without strays: those that do not name the topic, and that the story does not echo.

    A few words can tell of a topic without naming it. For them one Chinese character of its title is enough, and so
    is an echo in any other report.
    """
    texts = [f"{report.headline} {report.article.text[:BODY_CHARS]}".lower() for report in reports]
    loosely = subject.union(character for term in subject if not term.isascii() for character in term)
    names_topic = [any(term in text for term in (subject if len(text) > SHORT_CHARS else loosely)) for text in texts]
    if 3 * sum(names_topic) < len(reports):  # The title is no guide: it may be a file name, or in another language.
        return list(enumerate(reports))
    openings = [terms(f"{report.headline} {report.lead}") for report in reports]
    in_story = set().union(*compress(openings, names_topic))
    repeated = {term for term, count in Counter(chain.from_iterable(openings)).items() if count > 1}

    def is_echoed(number: int) -> bool:
        words = {term for term in terms(reports[number].headline) if not term.isdigit()}
        return 2 * len(words & (in_story if len(texts[number]) > SHORT_CHARS else repeated)) >= len(words)

    return [(number, report) for number, report in enumerate(reports) if names_topic[number] or is_echoed(number)]


def _headline_readings(report: Report, subject: frozenset[str], coverage: Counter[dt.date]) -> Iterator[Reading]:
    published = report.article.date
    dates = {published: Dating.PUBLISHED}
    for mention in [mention for mention in report.mentions if mention.start < LEAD_CHARS][:2]:
        if mention.date <= published:
            dates.setdefault(mention.date, Dating.LEAD)
        if mention.has_month and not mention.has_year and abs((mention.date - published).days) > 7:
            # A page dated by its crawl misleads about the year. The story's other articles know better.
            years = filter(None, (in_year(mention.date, published.year + step) for step in range(-5, 3)))
            if covered := max((date for date in years if coverage[date]), key=coverage.__getitem__, default=None):
                dates.setdefault(covered, Dating.OTHER_YEAR)
    original = report.article.title or report.headline
    lines = lines_of(report.headline, subject) or whole_line(report.headline)
    if not lines:  # The headline only teases or asks. The first sentence may say what happened.
        original = _opening_statement(report.lead, report.article.date)
        lines = [
            line for line in lines_of(original, subject, limit=3) if len(subject & terms(line)) >= min(2, len(subject))
        ]
    for line in lines:
        for date, dating in dates.items():
            yield Reading(date, line, dating, original, report.lead)


def _dated_sentences(report: Report) -> list[tuple[dt.date, str, str]]:
    """Sentences that open with a past date: the date, the sentence, and what it says happened then."""
    body, found = report.article.text[:BODY_CHARS], []
    for mention in report.mentions:
        opening = max(body.rfind(mark, 0, mention.start) for mark in ("。", "！", "？", "\n", "；", ". ")) + 1
        if mention.date <= report.article.date and _BEFORE_DATE.fullmatch(body, opening, mention.start):
            rest = next(iter(sentences(body[mention.end : mention.end + LEAD_CHARS].split("\n")[0])), "")
            sentence = one_line(body[opening : mention.end] + " " * rest.isascii() + rest)
            found.append((mention.date, sentence, _statement(sentence, report.article.date)))
    return found[:SENTENCES_PER_ARTICLE]


def _opening_statement(text: str, published: dt.date) -> str:
    return _statement(next(iter(sentences(text)), ""), published)


def _statement(sentence: str, published: dt.date) -> str:
    """A sentence without the date and the attribution that open it."""
    sentence = _ATTRIBUTION.sub("", sentence)
    for mention in mentions(sentence, published)[:1]:
        if _BEFORE_DATE.fullmatch(sentence, 0, mention.start):
            sentence = _ATTRIBUTION.sub("", _AFTER_DATE.sub("", sentence[mention.end :], count=1))
    return sentence[:1].upper() + sentence[1:]
