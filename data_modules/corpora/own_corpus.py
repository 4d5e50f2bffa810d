"""One's own corpus: a folder with a table of articles, a table of fine timelines, and perhaps one of coarse ones."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Node
from dtels.data_modules.tables.article_table import Corpus, read_article_table, topic_name, topics_of
from dtels.data_modules.tables.columns import TableOptions, dated_rows, read_table
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line

LAYOUT = "own corpus"
ARTICLES, TIMELINES, COARSE = "articles", "timelines", "coarse"


def table_in(folder: Path, stem: str) -> Path | None:
    """The folder's file with this name, whatever its extension."""
    found = sorted(path for path in folder.iterdir() if path.is_file() and path.name.lower().startswith(f"{stem}."))
    if len(found) > 1:
        raise InputError(f"{folder}: has both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def read_own_corpus(folder: Path, options: TableOptions) -> Corpus:
    articles = read_article_table(table_in(folder, ARTICLES), options)
    topics = {topic.id: topic for topic in topics_of(articles, folder.resolve().name)}
    problems = articles.problems
    references: dict[str, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for path in filter(None, (table_in(folder, TIMELINES), table_in(folder, COARSE))):
        needs = [["date"], ["summary"], *[["topic"]] * (len(topics) > 1)]
        table = read_table(path, ("date", "summary", "topic", "level"), needs, replace(options, columns={}))
        for place, row in dated_rows(table):
            name, level = topic_name(row) if len(topics) > 1 else min(topics), row["level"].upper().lstrip("G_") or FINE
            summary = one_line(plain(row["summary"].removeprefix("'")))
            if name not in topics and name.removeprefix("'") not in topics:
                table.skip(f"{place}, {name!r}", "no article has this topic")
            elif not summary or not (level == FINE or (level.isdecimal() and int(level))):
                table.skip(place, "no summary" if not summary else "the level is neither N nor a count")
            else:
                references[name if name in topics else name[1:]][level].append(Node(row["date"], summary))
        problems += table.problems

    def levels(name: str) -> dict[str, tuple[Node, ...]]:
        return {level: tuple(sorted(nodes, key=lambda node: node.date)) for level, nodes in references[name].items()}

    return Corpus(LAYOUT, [replace(topic, references=levels(name)) for name, topic in topics.items()], problems)
