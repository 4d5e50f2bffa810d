"""The CCKS 2025 shared task: its topics, whose articles often have the wrong year, and its submission format."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtels.data_modules.corpora.benchmark import parse_reference
from dtels.data_modules.schema import FINE, LEAD_CHARS, Article, Timeline, Topic
from dtels.data_modules.storage.files import expect, located, read_jsonl
from dtels.data_modules.storage.predictions import node_rows
from dtels.data_modules.tables.article_table import Corpus, read_article_table, topics_of
from dtels.data_modules.tables.columns import Table, TableOptions
from dtels.data_modules.text.dates import in_year, parse_date
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.mentions import mentions
from dtels.data_modules.text.words import clauses, one_line

LAYOUT, TOPICS, ANSWERS = "CCKS 2025", "test_data", "answer.jsonl"
REPORTED_WITHIN = dt.timedelta(7)
"""An event may be reported this long after it, so an article just past the range still belongs to it."""


def is_ccks(table: Table) -> bool:
    return {"query", "time_range"} <= table.sheet.about.keys()


def read_ccks(folder: Path) -> Corpus:
    """A folder of topic files, with the answers if they lie beside it."""
    corpus = Corpus(LAYOUT, [])
    for path in sorted(folder.glob("*.json*")):
        corpus.topics.append(ccks_topic(table := read_article_table(path, TableOptions())))
        corpus.problems += table.problems
    corpus.topics = with_answers(corpus.topics, folder)
    return corpus


def with_answers(topics: list[Topic], folder: Path) -> list[Topic]:
    path = folder.resolve().parent / ANSWERS
    answers = {answer.id: answer.references for answer in read_jsonl(path, parse_reference)} if path.exists() else {}
    return [replace(topic, references=answers.get(topic.id, {})) for topic in topics]


def ccks_topic(table: Table) -> Topic:
    about = table.sheet.about
    with located(table.sheet.name):
        since, until = map(parse_date, expect(about["time_range"], list, "time_range"))
        id, title = str(about["id"]), one_line(plain(about["query"]))
        count = Granularity.parse(about["granularity"]).count if about.get("granularity") else None
    articles = tuple(placed(article, since, until) for topic in topics_of(table) for article in topic.articles)
    return Topic(id, title, articles, count=count, since=since, until=until)


def placed(article: Article, since: dt.date, until: dt.date) -> Article:
    """An article whose year cannot be trusted, in the year that puts its month and day in the story's range."""
    years = filter(None, (in_year(article.date, year) for year in range(since.year, until.year + 2)))
    if date := next((date for date in years if since <= date and date - REPORTED_WITHIN <= until), None):
        return replace(article, date=date)
    # Otherwise its opening may name a day of the range, by which it is then dated.
    named = (m.date for m in mentions(f"{article.title} {article.text[:LEAD_CHARS]}", until) if m.has_month)
    return replace(article, date=next((date for date in named if since <= date <= until), article.date))


def submission_rows(timelines: Sequence[Timeline]) -> list[dict[str, Any]]:
    """A row for each topic: its fine timeline, with the other granularities under `meta_timeline`."""
    topics: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for timeline in timelines:
        topics[timeline.topic_id, timeline.title][timeline.granularity] = {
            "timeline": [
                {"id": row["id"], "time": f"{row['time']}T00:00:00+00:00", "summary": row["summary"]}
                | {"atoms": list(clauses(row["summary"]))}
                for row in node_rows(timeline.nodes)
            ]
        }
    return [
        {"title": title, "id": id, **levels.pop(FINE, {"timeline": []}), "meta_timeline": levels or None}
        for (id, title), levels in topics.items()
    ]
