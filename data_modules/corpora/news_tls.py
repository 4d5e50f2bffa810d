"""The news-tls layout of T17, Crisis and Entities: a folder for each topic, with its articles and its references."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Node
from dtels.data_modules.storage.files import expect, located, read_jsonl, read_text
from dtels.data_modules.tables.article_table import Corpus, read_article_table, topics_of
from dtels.data_modules.tables.columns import TableOptions
from dtels.data_modules.text.dates import parse_date
from dtels.data_modules.text.words import HAN, one_line

REFERENCES = "timelines.jsonl"
ARTICLES = ("articles.jsonl", "articles.jsonl.gz", "articles.preprocessed.jsonl.gz")

_WORD_GAP = re.compile(rf"(?<=[{HAN}，。、：；“”（）《》]) | (?=[{HAN}，。、：；“”（）《》])")


def topic_folders(path: Path) -> list[Path]:
    """The folder itself, or its subfolders, if they are topics in this layout."""
    folders = (file.parent for file in [*path.glob(REFERENCES), *sorted(path.glob(f"*/{REFERENCES}"))])
    return [folder for folder in folders if read_text(folder / REFERENCES).lstrip().startswith("[")]


def read_news_tls(folders: list[Path]) -> Corpus:
    """Each reference has its own length, so a topic with several becomes several topics: `name`, `name#2` and so on."""
    corpus = Corpus("news-tls", [])
    for folder in folders:
        path = next((folder / name for name in ARTICLES if (folder / name).exists()), None)
        if path is None:
            raise InputError(f"{folder}: has {REFERENCES}, but none of {', '.join(ARTICLES)}")
        topic = topics_of(table := read_article_table(path, TableOptions()), _title(folder))[0]
        corpus.problems += table.problems
        for number, nodes in enumerate(filter(None, read_jsonl(folder / REFERENCES, _parse_reference)), 1):
            id = folder.resolve().name + f"#{number}" * (number > 1)
            corpus.topics.append(replace(topic, id=id, references={FINE: nodes}))
    return corpus


def _title(folder: Path) -> str:
    if not (path := folder / "keywords.json").exists():
        return re.sub("[_-]", " ", folder.resolve().name)
    text = read_text(path)
    with located(str(path)):
        return " ".join(expect(json.loads(text), list, "keywords"))


def _parse_reference(days: Any) -> tuple[Node, ...]:
    """A node for each sentence. Chinese references come cut into words, which are joined again."""
    nodes = [
        Node(parse_date(date), _WORD_GAP.sub("", one_line(sentence)))
        for date, sentences in expect(days, list, "a timeline")
        for sentence in expect(sentences, list, "a date's sentences")
        if sentence.strip()
    ]
    return tuple(sorted(nodes, key=lambda node: node.date))
