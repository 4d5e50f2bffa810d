"""Training and validation topics from the folder that the user names."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .benchmark import read_benchmark
from .errors import InputError
from .sample import sample_split
from .schema import Topic

SAMPLE = "sample"
"""Stands for the bundled topics of invented news, unless a folder has that name."""
SHARED_ARTICLES = 3
"""Topics with this many articles in common tell one story. A single stray search hit does not tie them."""
VAL_SHARE = 0.1


def read_splits(path: Path, seed: int) -> tuple[list[Topic], list[Topic]]:
    """Read a folder with `train/` and `val/`, or split a single benchmark folder."""
    if str(path) == SAMPLE and not path.exists():
        return sample_split("train"), sample_split("val")
    if (path / "train").is_dir():
        return read_benchmark(path / "train"), read_benchmark(path / "val")
    train, val = split(read_benchmark(path), seed)
    if not train:
        raise InputError(f"{path}: training needs two topics that share no articles, one of them for validation")
    return train, val


def split(topics: Sequence[Topic], seed: int) -> tuple[list[Topic], list[Topic]]:
    """Set a tenth aside for validation, keeping topics that share articles together."""
    groups = related_groups(topics)
    random.Random(seed).shuffle(groups)
    wanted = max(1, round(VAL_SHARE * len(topics)))
    val: list[Topic] = []
    for group in groups:
        if len(val) + len(group) <= wanted:
            val += group
    held_out = {topic.id for topic in val or min(groups, key=len)}
    return [topic for topic in topics if topic.id not in held_out], [topic for topic in topics if topic.id in held_out]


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
