"""The one door to all data: a file or a folder in any known layout becomes topics."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from dtels.data_modules.corpora import benchmark, ccks, entities, news_tls, own_corpus, text_files
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Topic
from dtels.data_modules.tables.article_table import Corpus, read_article_table, topics_of
from dtels.data_modules.tables.columns import TableOptions
from dtels.data_modules.tables.sheets import Source

BENCHMARK = "DTELS-Bench"
EXPECTED = (
    f"{benchmark.REFERENCES} with articles/ ({BENCHMARK})",
    f"{ccks.TOPICS}/ ({ccks.LAYOUT})",
    f"folders with {news_tls.REFERENCES} (news-tls)",
    f"{entities.CROWD} and {entities.SEARCH} ({entities.LAYOUT})",
    f"tables called {own_corpus.ARTICLES} and {own_corpus.TIMELINES} ({own_corpus.LAYOUT})",
    "a text file for each article, with lines such as 标题:, 发布时间: and 正文:",
)

log = logging.getLogger(__name__)


def read_topics(
    source: Source, title: str = "", options: TableOptions | None = None, on_unread: benchmark.OnUnread = None
) -> list[Topic]:
    """Read, and warn of each problem. `title` names the only topic, or picks one of several by its title or id."""
    corpus = read_corpus(source, title, options, on_unread)
    for problem in corpus.problems:
        log.warning("%s", problem)
    if not title or len(corpus.topics) == 1:
        return [replace(topic, title=title, title_from="user") if title else topic for topic in corpus.topics]
    if picked := [topic for topic in corpus.topics if title in (topic.title, topic.id)]:
        return [replace(topic, title_from="data") for topic in picked]
    listed = ", ".join(topic.title for topic in corpus.topics[:5])
    raise InputError(
        f"none of the {len(corpus.topics)} topics is called {title!r} (there are {listed}…); "
        "if they are all one story, give --column topic="
    )


def read_corpus(
    source: Source, title: str = "", options: TableOptions | None = None, on_unread: benchmark.OnUnread = None
) -> Corpus:
    options = options or TableOptions()
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        return _read_folder(Path(source), options, on_unread)
    table = read_article_table(source, options)
    if ccks.is_ccks(table):
        topics = ccks.with_answers([ccks.ccks_topic(table)], Path(table.sheet.name).parent)
        return Corpus(ccks.LAYOUT, topics, table.problems)
    return Corpus("table of articles", topics_of(table, title), table.problems)


def _read_folder(folder: Path, options: TableOptions, on_unread: benchmark.OnUnread) -> Corpus:
    if (folder / benchmark.REFERENCES).exists():
        return Corpus(BENCHMARK, benchmark.read_benchmark(folder, on_unread))
    for topics in (folder / ccks.TOPICS, folder):
        if topics.resolve().name == ccks.TOPICS and any(topics.glob("*.json*")):
            return ccks.read_ccks(topics)
    if (folder / entities.CROWD).exists():
        return entities.read_entities(folder).corpus()
    if folders := news_tls.topic_folders(folder):
        return news_tls.read_news_tls(folders)
    if own_corpus.table_in(folder, own_corpus.ARTICLES):
        return own_corpus.read_own_corpus(folder, options)
    if splits := split_folders(folder):
        raise InputError(f"{folder}: holds the splits {', '.join(splits)}; name one, such as {folder / splits[-1]}")
    if folders := text_files.story_folders(folder):
        return text_files.read_text_files(folders, options)
    found = ", ".join(sorted(entry.name + "/" * entry.is_dir() for entry in folder.iterdir())[:8]) or "nothing"
    raise InputError(f"{folder}: in no known layout; expected {', or '.join(EXPECTED)}; found {found}")


def split_folders(folder: Path) -> list[str]:
    return [name for name in ("train", "val", "test") if (folder / name).is_dir()]
