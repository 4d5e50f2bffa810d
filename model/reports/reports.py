"""Reports: the headlines and dated sentences of a topic's articles, each with the lines and the days that it offers."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from dtels.data_modules.schema import BODY_CHARS, LEAD_CHARS, Article, Topic, plausible_span
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.dates import in_year
from dtels.data_modules.text.mentions import Mention, mentions
from dtels.data_modules.text.words import bigrams, clauses, one_line, squeeze, terms
from dtels.model.reports.furniture import strip_furniture
from dtels.model.reports.lines import lines_of, whole_line
from dtels.model.reports.statements import SENTENCE_CHARS, dated_statement, first_sentence, without_attribution

SENTENCES_PER_ARTICLE, LINES_PER_SENTENCE = 4, 3


class Dating(IntEnum):
    """Where a candidate's date comes from."""

    PUBLISHED = 0
    LEAD = 1
    SENTENCE = 2
    OTHER_YEAR = 3


class Prepared(NamedTuple):
    """An article's parts, in simplified script."""

    article: Article
    headline: str
    lead: str
    body: str
    mentions: list[Mention]


@dataclass(slots=True)
class Candidate:
    """One line that a report offers, on one of the days that it offers. Reports that offer the same share it."""

    date: dt.date
    text: str
    dating: Dating
    original: str
    """The headline or sentence that the line was cut from."""
    passage: str
    """What stands around it: the lead under a headline, or the whole sentence."""
    agreement: float = 0
    """For a day that the lead names, how much of the line is in what the lead says of that day."""
    has_year: bool = False
    """Whether the lead names that day with its year."""
    articles: list[int] = field(default_factory=list)
    """An article is listed twice if its headline and a dated sentence of its body both say this."""


@dataclass(slots=True)
class Report:
    """A headline or a dated sentence. Reposts of one day are one report."""

    text: str
    written: str
    """The whole title or sentence, with its furniture."""
    passage: str
    is_headline: bool
    candidates: list[int]
    """The most literal comes first."""
    articles: list[int] = field(default_factory=list)


@dataclass
class Reports:
    """All that could become an event of one topic. Its parts refer to each other by their places in these lists."""

    title: str
    articles: list[Prepared]
    reports: list[Report]
    candidates: list[Candidate]
    coverage: Counter[dt.date]
    """Articles by their day of publication."""

    def as_written(self, candidate: Candidate) -> str:
        """A line in the script of its first article."""
        article = self.articles[candidate.articles[0]].article
        written = article.text[:BODY_CHARS] + article.title
        if (plain := simplified(written)) == written:
            return candidate.text
        if (start := plain.rfind(candidate.text)) >= 0:
            return written[start : start + len(candidate.text)]
        return candidate.text.translate(str.maketrans(plain, written))


def find_reports(topic: Topic) -> Reports:
    title, spellings = simplified(topic.title), _best_spellings(topic.articles)
    articles = [_prepared(article, spellings) for article in topic.articles]
    found = Reports(title, articles, [], [], Counter(article.date for article in topic.articles))
    (first, last), subject = plausible_span(topic), terms(title)
    candidates: dict[tuple[dt.date, str], int] = {}
    reports: dict[tuple[int, ...], Report] = {}

    def add(number: int, report: Report, offers: Iterator[Candidate]) -> None:
        for offer in offers:
            if first <= offer.date <= last and (not topic.gold_dates or topic.covers(offer.date)):
                index = candidates.setdefault((offer.date, squeeze(offer.text).lower()), len(candidates))
                if index == len(found.candidates):
                    found.candidates.append(offer)
                if found.candidates[index].articles[-1:] != [number]:
                    found.candidates[index].articles.append(number)
                report.candidates.append(index)
        if report.candidates:
            reports.setdefault((report.is_headline, *report.candidates), report).articles.append(number)

    for number, prepared in enumerate(articles):
        report = Report(prepared.headline, prepared.article.title or prepared.headline, prepared.lead, True, [])
        add(number, report, _headline_offers(prepared, subject, found.coverage))
    for number, prepared in enumerate(articles):
        for date, sentence, statement in _dated_sentences(prepared):
            lines = lines_of(statement, frozenset(), LINES_PER_SENTENCE)
            offers = (Candidate(date, line, Dating.SENTENCE, statement, sentence) for line in lines)
            add(number, Report(statement, sentence, sentence, False, []), offers)
    found.reports = list(reports.values())
    return found


def _best_spellings(articles: Sequence[Article]) -> dict[str, str]:
    """Sites drop the spaces between a headline's clauses. A repost, or the top of a body, often still has them."""
    titles = {squeeze(article.title)[:8] for article in articles}
    tops = (line for article in articles for line in article.text[:LEAD_CHARS].split("\n")[:2])
    lines = {*(article.title[:LEAD_CHARS] for article in articles), *(t for t in tops if squeeze(t)[:8] in titles)}
    spellings = sorted(map(strip_furniture, map(simplified, lines)), key=lambda line: (len(clauses(line)), line))
    return {squeeze(line): line for line in spellings}


def _prepared(article: Article, spellings: Mapping[str, str]) -> Prepared:
    title, body = simplified(article.title[:SENTENCE_CHARS]), simplified(article.text[:BODY_CHARS])
    headline = strip_furniture(title or without_attribution(first_sentence(body)))
    if len(clauses(headline)) == 1:
        headline = spellings.get(squeeze(headline), headline)
    top, _, rest = body.partition("\n")
    repeats_title = rest and squeeze(top[:SENTENCE_CHARS]) == squeeze(title)
    lead = one_line((rest if repeats_title else body.removeprefix(title) or body)[:LEAD_CHARS])
    return Prepared(article, headline, lead, body, mentions(body, article.date))


def _headline_offers(prepared: Prepared, subject: frozenset[str], coverage: Counter[dt.date]) -> Iterator[Candidate]:
    published, headline = prepared.article.date, prepared.headline
    days = _days_of_lead(prepared, coverage)
    for mention in mentions(headline, published)[:1]:
        dated = dated_statement(headline, mention)
        if mention.date <= published and dated and mention.start <= len("当地时间") and whole_line(dated.statement):
            headline, days = dated.statement, {mention.date: (Dating.LEAD, dated.statement, mention.has_year)}
    original = simplified(prepared.article.title) or headline
    for line in lines_of(headline, subject) or whole_line(headline) or lines_of(_opening(prepared), subject, 2):
        for date, (dating, told, has_year) in days.items():
            agreement = len(bigrams(line) & bigrams(told)) / max(len(bigrams(line)), 1)
            yield Candidate(date, line, dating, original, prepared.lead, agreement, has_year)


def _opening(prepared: Prepared) -> str:
    return without_attribution(first_sentence(prepared.lead))


def _days_of_lead(prepared: Prepared, coverage: Counter[dt.date]) -> dict[dt.date, tuple[Dating, str, bool]]:
    """The days that a headline may belong to, each with what the lead says of it."""
    published = prepared.article.date
    days = {published: (Dating.PUBLISHED, "", False)}
    for mention in [mention for mention in prepared.mentions if mention.start < LEAD_CHARS][:2]:
        told = dated.statement if (dated := dated_statement(prepared.body, mention)) else ""
        if mention.date <= published or (mention.has_year and coverage[mention.date] and not mention.is_planned):
            days.setdefault(mention.date, (Dating.LEAD, told, mention.has_year))
        is_open = mention.has_month and not mention.has_year and not mention.is_planned
        if is_open and abs((mention.date - published).days) > 7:
            # A page dated by its crawl misleads about the year. The story's other articles know better.
            years = filter(None, (in_year(mention.date, published.year + step) for step in range(-5, 3)))
            if covered := max((date for date in years if coverage[date]), key=coverage.__getitem__, default=None):
                days.setdefault(covered, (Dating.OTHER_YEAR, told, False))
    return days


def _dated_sentences(prepared: Prepared) -> Iterator[tuple[dt.date, str, str]]:
    """The first sentences that tell of a past day: the day, the sentence, and what it says happened then."""
    seen: set[str] = set()
    for mention in prepared.mentions:
        dated = dated_statement(prepared.body, mention)
        if dated and dated.sentence not in seen and mention.date <= prepared.article.date:
            seen.add(dated.sentence)
            yield mention.date, *dated
            if len(seen) == SENTENCES_PER_ARTICLE:
                return
