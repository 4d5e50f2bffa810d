"""The model-written labels that the judges learn from. docs/method.md says how they were made.

Those of DTELS-Bench's training topics are kept under hashes of their texts. The invented stories are kept whole.
"""

import datetime as dt
import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from dtels.data_modules.schema import Article, Topic
from dtels.data_modules.storage.files import read_jsonl
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.words import sentences, squeeze

FOLDER = Path(__file__).with_name("labels")


class Happening(NamedTuple):
    """A labelled event."""

    number: int
    date: dt.date
    is_beginning: bool
    is_outcome: bool


@dataclass
class Labels:
    """One topic's labels, by the keys of its texts."""

    reports: dict[str, Happening | None] = field(default_factory=dict)
    """None for a report that tells no event of the topic."""
    strays: set[str] = field(default_factory=set)
    """Reports of another story."""
    lines: dict[str, bool] = field(default_factory=dict)
    """Whether a line stands alone."""
    repeats: dict[str, int] = field(default_factory=dict)
    """For lines that were read side by side, a number that those which repeat each other share."""


def key(text: str) -> str:
    return hashlib.sha256(squeeze(simplified(text)).lower().encode()).hexdigest()[:8]


def labels_of(topic: Topic) -> Labels:
    return _all()[1].get(key(topic.title), Labels())


def invented_topics() -> list[Topic]:
    """Small stories, as users bring them: short bodies, one article for most events, and events that look alike."""
    return _all()[0]


def label_agreement() -> dict[str, dict[str, float]]:
    """How often a second, independent reading of a sample agreed. For pairs, it is the F1 of "the same event"."""
    known, found = _all()[1], defaultdict[str, list[bool]](list)
    for topic, again in read_jsonl(FOLDER / "reports-again.jsonl", _parse_reports):
        both = [(known[topic].reports[k], second) for k, second in again.reports.items() if k in known[topic].reports]
        found["tells an event"] += [bool(first) == bool(second) for first, second in both]
        found["its day, within one"] += [abs((one.date - two.date).days) <= 1 for one, two in both if one and two]
        for left, right in combinations(both, 2):
            verdicts = [bool(one) and one == other for one, other in zip(left, right, strict=True)]
            found["the same event"] += [all(verdicts)] * sum(verdicts)
    first_reading = {row["topic"]: _verdicts(row) for row in read_jsonl(FOLDER / "lines.jsonl", dict)}
    for row in read_jsonl(FOLDER / "lines-again.jsonl", dict):
        found["stands alone"] += [first_reading[row["topic"]][k] == again for k, again in _verdicts(row).items()]
    return {name: {"labels": len(agreed), "agreement": 100 * fmean(agreed)} for name, agreed in found.items()}


@cache
def _all() -> tuple[list[Topic], dict[str, Labels]]:
    labels = dict(read_jsonl(FOLDER / "reports.jsonl", _parse_reports))
    invented = read_jsonl(FOLDER / "invented.jsonl", _parse_invented)
    labels |= {key(topic.title): known for topic, known in invented}
    for row in read_jsonl(FOLDER / "lines.jsonl", dict):
        labels.setdefault(row["topic"], Labels()).lines = _verdicts(row)
    for row in read_jsonl(FOLDER / "repeats.jsonl", dict):
        known = labels[row["topic"]]
        known.repeats = {line: number for number, group in enumerate(row["groups"], 1) for line in group.split()}
        known.lines = dict.fromkeys(known.repeats, True) | known.lines | dict.fromkeys(row["fails"].split(), False)
    return [topic for topic, _ in invented], labels


def _verdicts(row: Any) -> dict[str, bool]:
    return dict.fromkeys(row["stands"].split(), True) | dict.fromkeys(row["fails"].split(), False)


def _parse_reports(row: Any) -> tuple[str, Labels]:
    known = Labels(dict.fromkeys(f"{row['none']} {row['off']}".split()), set(row["off"].split()))
    for number, (head, reports) in enumerate(row["events"]):
        known.reports |= dict.fromkeys(reports.split(), _happening(number, head))
    return row["topic"], known


def _happening(number: int, head: str) -> Happening:
    date, marks = head.split()
    return Happening(number, dt.date.fromisoformat(date), "B" in marks, "O" in marks)


def _parse_invented(row: Any) -> tuple[Topic, Labels]:
    """A sentence of a body tells its article's event, unless it opens with another's name in braces."""
    events = {name: _happening(number, head) for number, (name, head) in enumerate(row["events"].items())}
    known, articles = Labels(), []
    for number, (date, event, headline, body) in enumerate(row["articles"]):
        for text in [headline, *sentences(body.replace("{", "\n{"))]:
            other = re.match(r"\{(\w+)\}", text)
            known.reports[key(text[other.end() :] if other else text)] = events.get(other[1] if other else event)
        known.strays |= {key(headline)} if event == "off" else set()
        articles.append(Article(dt.date.fromisoformat(date), headline, re.sub(r"\{\w+\}", "", body), str(number)))
    return Topic(f"invented-{key(row['title'])}", row["title"], tuple(articles)), known
