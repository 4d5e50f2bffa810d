"""Topics from a table of articles, such as an export from a news database."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Article, Topic
from dtels.data_modules.tables.articles import as_topic_articles, make_article
from dtels.data_modules.tables.columns import Table, TableOptions, dated_rows, read_table
from dtels.data_modules.tables.sheets import Source
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line, squeeze

FIELDS = ("date", "title", "text", "url", "id", "topic", "outlet")


@dataclass
class Corpus:
    """Topics, with all that went wrong in reading them."""

    layout: str
    topics: list[Topic]
    problems: list[str] = field(default_factory=list)


def read_article_table(source: Source, options: TableOptions) -> Table:
    return read_table(source, FIELDS, needs=[["date"], ["title", "text"]], options=options)


def topics_of(table: Table, title: str = "") -> list[Topic]:
    """One topic for each value of the topic column, or a single one with this title or the file's name."""
    if _has_hashtags(table):
        for _, row in table.rows:
            row["topic"] = ""
    named = {topic_name(row) for _, row in table.rows} - {""}
    default = min(named) if len(named) == 1 else title or Path(table.sheet.name).stem
    groups: dict[str, list[Article]] = defaultdict(list)
    for place, row in dated_rows(table):
        article = make_article(row["date"], row["title"], row["text"], row["id"], row["url"], row["outlet"])
        if not squeeze(article.title + article.text[:1000]):
            table.skip(place, "no title and no text")
        elif len(named) > 1 and not topic_name(row):
            table.skip(place, "no topic, in a file of several topics")
        else:
            groups[topic_name(row) or default].append(article)
    if not groups:
        raise InputError("; ".join(table.problems) or f"{table.sheet.name}: no articles")
    is_single = len(named) <= 1
    return [
        Topic(
            name if named else Path(table.sheet.name).stem,
            (title or name) if is_single else name,
            as_topic_articles(groups[name], table.sheet.name),
            title_from="data" if named or title else "file",
        )
        for name in sorted(groups)
    ]


def _has_hashtags(table: Table) -> bool:
    """Whether the topic column holds a post's hashtags. A topic column gives each row one name; 话题 can be either."""
    cells = [(row["topic"], f"{row['title']} {row['text']}") for _, row in table.rows]
    if any(tag.startswith("#") or (tag and f"#{tag}#" in post) for tag, post in cells):
        return True
    is_uneven = any(not tag or re.search(r"[,，;；、\n]", tag) for tag, _ in cells)
    is_posts = not table.columns["title"]
    return any(simplified(column).strip() == "话题" for column in table.columns["topic"]) and (is_uneven or is_posts)


def topic_name(row: dict[str, str]) -> str:
    return one_line(plain(row["topic"]))
