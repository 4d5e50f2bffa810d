"""One's own corpus: a folder with a table of articles, a table of fine timelines, and perhaps one of coarse ones."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Node
from dtels.data_modules.tables.article_table import Corpus, read_article_table, topic_name, topics_of
from dtels.data_modules.tables.columns import TableOptions, dated_rows
from dtels.data_modules.tables.timeline_table import node_of, read_timeline_table
from dtels.data_modules.text.granularity import GRAIN_COUNTS, Granularity
from dtels.data_modules.text.markup import plain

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
        table = read_timeline_table(path, options, ["topic"] * (len(topics) > 1))
        for place, row in dated_rows(table):
            name, level, node = topic_name(row) if len(topics) > 1 else min(topics), _level(row["level"]), node_of(row)
            if name not in topics:
                table.skip(f"{place}, {name!r}", "no article has this topic")
            elif not node.summary or not level:
                table.skip(place, "no summary" if not node.summary else "the level is neither N nor a count")
            elif not node.drop:
                references[name][level].append(Node(node.date, plain(node.summary)))
        problems += table.problems

    def levels(name: str) -> dict[str, tuple[Node, ...]]:
        return {level: tuple(sorted(nodes, key=lambda node: node.date)) for level, nodes in references[name].items()}

    return Corpus(LAYOUT, [replace(topic, references=levels(name)) for name, topic in topics.items()], problems)


def _level(written: str) -> str:
    """The reference level of a cell such as `G_N`, `10` or `coarse`. It is empty if the cell names none."""
    level = written.upper().lstrip("G_") or FINE
    if level == FINE or level.isdecimal():
        return level.lstrip("0")
    try:
        granularity = Granularity.parse(written)
    except InputError:
        return ""
    return str(granularity.count or GRAIN_COUNTS.get(granularity.grain) or FINE) if granularity.grain else ""
