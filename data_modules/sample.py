"""The bundled sample: model-written news about invented events, in `sample.yaml`."""

import datetime as dt
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from dtels.data_modules.schema import FINE, Article, Node, Topic
from dtels.data_modules.text.cues import Grain
from dtels.data_modules.text.granularity import GRAIN_COUNTS
from dtels.data_modules.text.words import clauses


def sample_split(name: str) -> list[Topic]:
    """The `train`, `val` or `test` topics."""
    return _splits()[name]


def example_timeline(grain: Grain, title: str) -> tuple[Node, ...]:
    """A timeline to show in a one-shot prompt. It is never that of the topic at hand."""
    topic = next(topic for topic in sample_split("train") if topic.title != title)
    return topic.references[str(GRAIN_COUNTS.get(grain, FINE))]


@cache
def _splits() -> dict[str, list[Topic]]:
    stories = yaml.safe_load(files(__package__).joinpath("sample.yaml").read_text("utf-8"))
    return {name: [_topic(story) for story in split] for name, split in stories.items()}


def _topic(story: dict[str, Any]) -> Topic:
    """The more important an event, the more outlets carry it, each with its own decoration."""
    written: list[tuple[dt.date, str, str]] = []
    nodes: list[tuple[int, Node]] = []
    for date, level, headline, other_headline, detail in story["events"]:
        body = f"{date.month}月{date.day}日，{headline}。{detail}。"
        titles = [headline, other_headline, f"快讯：{headline}_青屿新闻网", f"{headline}，网友：持续关注"]
        written += [(date, title, body) for title in titles[: {5: 4, 10: 3, 12: 2}[level]]]
        nodes.append((level, Node(date, headline, atoms=clauses(headline))))
    written += [tuple(article) for article in story["noise"]]
    articles = tuple(Article(*article, id=f"{story['id']}-{index}") for index, article in enumerate(sorted(written)))
    levels = {FINE: 12, "10": 10, "5": 5}
    references = {name: tuple(node for level, node in nodes if level <= size) for name, size in levels.items()}
    return Topic(story["id"], story["title"], articles, references, story["type"])
