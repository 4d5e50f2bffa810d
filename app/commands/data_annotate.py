"""`dtels data annotate`."""

import argparse
import logging
from collections import Counter

from dtels.app.commands.options import add_llm_options, add_table_options, llm_settings, table_options
from dtels.app.commands.parser import positive
from dtels.app.output.records import records
from dtels.app.output.spreadsheets import spreadsheet
from dtels.data_modules.corpora import own_corpus
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import write_text
from dtels.model.chat.chat import Chat
from dtels.train.annotate import annotate, groups_of

log = logging.getLogger(__name__)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="NAME", help="the LLM that votes")
    parser.add_argument(
        "--size", type=positive, action="append", metavar="K", help="nodes of a level; repeatable (10 and 5)"
    )
    add_table_options(parser)
    add_llm_options(parser)


def run(options: argparse.Namespace) -> str:
    """Derive coarse references from fine ones by the votes of three LLM roles."""
    if not options.path.is_dir() or not own_corpus.table_in(options.path, own_corpus.TIMELINES):
        raise InputError(f"{options.path}: expected a folder with tables called articles and timelines")
    if existing := own_corpus.table_in(options.path, own_corpus.COARSE):
        raise InputError(f"{existing}: may hold corrections, so it is not replaced; move it away first")
    topics, chat = read_topics(options.path, options=table_options(options)), Chat(llm_settings(options, options.model))
    rows, agreement = [], {}
    for size in dict.fromkeys(options.size or (10, 5)):
        tally = Counter(dict.fromkeys(("topics", "full", "partial", "none", "unusable"), 0))
        for topic in (topic for topic in topics if str(size) not in topic.references):
            if len(groups_of(topic)) <= size:
                log.warning("%s: no level %d, as its fine timeline has no more days than that", topic.title, size)
                continue
            annotation = annotate(chat, topic, size)
            if len(annotation.nodes) < size:
                log.warning(
                    "%s: the votes fill %d of %d places; add the rest", topic.title, len(annotation.nodes), size
                )
            tally.update(annotation.agreement, topics=1)
            label = f"model-labelled ({chat.name})"
            rows += [[topic.id, size, node.date, node.summary, votes, label] for node, votes in annotation.nodes]
        agreement[str(size)] = dict(tally)
    if not rows:
        raise InputError(f"{options.path}: no coarse reference came of it; try a stronger --model or a smaller --size")
    output = options.path / f"{own_corpus.COARSE}.csv"
    write_text(output, spreadsheet(["topic", "level", "date", "summary", "votes", "origin"], rows))
    return (
        f"{records('Level', agreement)}\n\n"
        "Full, partial and none count the days that got three votes, two and one."
        f"\n{output} is model-labelled. Correct it before you train on it."
    )
