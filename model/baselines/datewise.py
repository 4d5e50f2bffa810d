"""Datewise (Gholipour Ghalandari and Ifrim, 2020): rank dates by regression, and take a central sentence for each."""

import datetime as dt
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.baselines.extractive import Corpus, cut
from dtels.model.method import Draft

DAYS_AFTER = 2
"""A date's sentences are those that name it, and the openings of articles up to this many days later."""


def datewise(topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
    corpus = Corpus(topic)
    dates, counts = _date_counts(topic, corpus)
    weights = json.loads(files(__package__).joinpath("datewise.json").read_text("utf-8"))
    rows = defaultdict(list)
    for row, sentence in enumerate(corpus.sentences):
        recent = range(DAYS_AFTER + 1) if sentence.is_opening else ()
        for day in {date.toordinal() for date in sentence.dates} | {
            sentence.article.date.toordinal() - n for n in recent
        }:
            rows[day].append(row)
    ranked = (dates[index] for index in np.argsort(-(counts @ weights), kind="stable"))
    return cut(corpus.central_nodes((date, rows[date.toordinal()]) for date in ranked), topic, granularities)


def fit_datewise(topics: Sequence[Topic]) -> list[float]:
    """Least squares of "is a date of the fine reference" on the counts. The shipped weights come from this."""
    tables, labels = [], []
    for topic in topics:
        dates, counts = _date_counts(topic, Corpus(topic))
        gold = {node.date for node in topic.references.get(FINE, ())}
        tables.append(counts)
        labels += [float(date in gold) for date in dates]
    return np.linalg.lstsq(np.vstack(tables), labels)[0].round(5).tolist()


def _date_counts(topic: Topic, corpus: Corpus) -> tuple[list[dt.date], Floats]:
    """For each date, logarithms of its articles and of the sentences that name it from before, that day and after."""
    published = Counter(article.date for article in topic.articles)
    named = Counter(
        (date, int(np.sign((sentence.article.date - date).days)))
        for sentence in corpus.sentences
        for date in sentence.dates
    )
    dates = sorted(filter(topic.covers, {*published, *(date for date, _ in named)}))
    counts = np.log1p([[published[date], *(named[date, side] for side in (-1, 0, 1))] for date in dates]).reshape(-1, 4)
    return dates, np.column_stack([counts, np.ones(len(dates))])
