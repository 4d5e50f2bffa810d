"""Training and validation topics from the folder that the user names."""

import json
import logging
import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dtels.data_modules.corpora import ccks
from dtels.data_modules.corpora.layouts import read_corpus
from dtels.data_modules.errors import InputError
from dtels.data_modules.sample import sample_split
from dtels.data_modules.schema import Topic

SAMPLE = "sample"
"""Stands for the bundled topics of invented news, unless a folder has that name."""
SHARED_ARTICLES = 3
"""Topics with this many articles in common tell one story. A single stray search hit does not tie them."""
VAL_SHARE = 0.1

log = logging.getLogger(__name__)


def read_splits(path: Path, seed: int) -> tuple[list[Topic], list[Topic]]:
    """Read a folder with `train/` and `val/`, or split a single folder. Topics without references are left out."""
    if str(path) == SAMPLE and not path.exists():
        return sample_split("train"), sample_split("val")
    if (path / "train").is_dir():
        return _trainable(path / "train"), _trainable(path / "val")
    splits = split(_trainable(path), seed)
    if not splits["train"] or not splits["val"]:
        raise InputError(f"{path}: training needs two topics that share no articles, one of them for validation")
    return splits["train"], splits["val"]


def _trainable(path: Path) -> list[Topic]:
    corpus = read_corpus(path)
    if corpus.layout == ccks.LAYOUT:
        raise InputError(f"{path}: the {ccks.LAYOUT} topics are a test set, and not for training")
    topics = [topic for topic in corpus.topics if topic.references and topic.articles]
    if left_out := len(corpus.topics) - len(topics):
        corpus.problems.append(f"{path}: left out {left_out} topics that lack articles or a reference timeline")
    if not topics:
        raise InputError(corpus.problems[-1] if corpus.problems else f"{path}: no topics")
    for problem in corpus.problems:
        log.warning("%s", problem)
    return topics


def published_split(topic: Topic) -> str | None:
    """Where our own figures had this topic of DTELS-Bench. It is known by its id and a checksum of its title."""
    checksum = zlib.crc32(topic.title.encode())
    return next((name for name, ids in _published().items() if ids.get(topic.id) == checksum), None)


@cache
def _published() -> dict[str, dict[str, int]]:
    return json.loads(files(__package__).joinpath("published_split.json").read_text("utf-8"))


def split(topics: Sequence[Topic], seed: int) -> dict[str, list[Topic]]:
    """Topics of our published split keep their place. Of the others, a seeded tenth goes to validation.

    Topics that share articles stay together, so none of a held-out topic's story is trained on.
    """
    places: dict[str, str] = {}
    free = []
    for group in related_groups(topics):
        known = {topic.id: name for topic in group if (name := published_split(topic))}
        if home := next((name for name in ("test", "val", "train") if name in known.values()), None):
            places |= {topic.id: known.get(topic.id, home) for topic in group}
        else:
            free.append(group)
    random.Random(seed).shuffle(free)
    room = round(VAL_SHARE * sum(map(len, free)))
    for group in free:
        name = "val" if len(group) <= room else "train"
        room -= len(group) * (name == "val")
        places |= {topic.id: name for topic in group}
    if free and "val" not in places.values():
        places |= {topic.id: "val" for topic in min(free, key=len)}
    return {name: [topic for topic in topics if places[topic.id] == name] for name in ("train", "val", "test")}


def related_groups(topics: Sequence[Topic]) -> list[list[Topic]]:
    columns: dict[object, int] = {}
    cells = [
        (row, columns.setdefault(key, len(columns)))
        for row, topic in enumerate(topics)
        for key in {(article.date, article.title or article.text) for article in topic.articles}
    ]
    rows, articles = [row for row, _ in cells], [column for _, column in cells]
    holdings = sparse.csr_array(([1] * len(cells), (rows, articles)), shape=(len(topics), len(columns)))
    groups = defaultdict(list)
    for topic, label in zip(topics, connected_components(holdings @ holdings.T >= SHARED_ARTICLES)[1], strict=True):
        groups[label].append(topic)
    return list(groups.values())
