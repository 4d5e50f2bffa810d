"""Make a dated timeline with sources from a topic's articles.

The articles are a table (Excel, CSV, TSV, JSON, JSONL or Parquet) with a date and a title or a text.
Usual column names are recognised: date, title, text, url, 发布时间, 标题, 正文, 链接 and others.

  dtels summarize news.xlsx --topic 青屿跨海大桥
  dtels summarize news.xlsx --topic 青屿跨海大桥 --granularity 5 --granularity fine --output timeline.html
"""

import argparse
import logging
import shutil
from pathlib import Path
from typing import get_args

from dtels.app.api import Summarizer, load_topics
from dtels.app.batch import Batch, Share, raise_for
from dtels.app.commands.options import add_llm_options, add_table_options, check_output, llm_settings, table_options
from dtels.app.commands.parser import Parser, readable
from dtels.app.output.formats import FORMATS, TEXTS, format_of, save
from dtels.app.output.spreadsheets import set_aside_table
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Topic
from dtels.data_modules.storage.files import noting_inputs, write_text
from dtels.data_modules.text.granularity import Granularity
from dtels.model.catalog import PROMPTED, MethodName
from dtels.model.prompts.format import Instruction

log = logging.getLogger(__name__)


def main(arguments: list[str]) -> str:
    options = _parser().parse_args(arguments)
    outputs = {path: format_of(path, options.format) for path in options.output}
    if options.set_aside and options.set_aside.resolve() in map(Path.resolve, outputs):
        raise InputError(f"{options.set_aside}: is both an --output and the --set-aside list")
    if options.format and options.format not in TEXTS and not outputs:
        raise InputError(f"--format {options.format} needs --output")
    for given in options.granularity or ():
        Granularity.parse(given)
    if (options.url or options.model) and options.method not in (None, "lora", *PROMPTED):
        raise InputError(f"--model and --url are for the methods lora, {', '.join(PROMPTED)}")
    if options.url and not (options.model or options.checkpoint):
        raise InputError("--url needs --model, the server's name for its model, or --checkpoint")
    share, unread = Share.of_launch(), list[str]()
    limits = options.topic, options.since, options.until
    with noting_inputs() as inputs:
        on_unread = None if options.topic else unread.append
        topics = load_topics(options.input, *limits, table_options(options), on_unread, options.keep, options.focus)
    if options.checkpoint:
        inputs.update(Path(options.checkpoint).glob("*"))
    for path in [*outputs, options.set_aside]:
        check_output(path, inputs)
    if not any(topic.articles for topic in topics):
        raise InputError(next(iter(unread), f"{options.input}: no articles"))

    def granularities(topic: Topic) -> list[str]:
        usual = FINE if topic.count or options.format == "ccks" else "10"
        return options.granularity or ([] if topic.earlier else [usual])

    summarizer = Summarizer(
        options.checkpoint, options.method, llm_settings(options, options.model), options.instruction
    )
    journal = next((path.with_name(f".{path.name}.finished") for path in outputs if len(topics) > 1), None)
    timelines, failures = Batch(summarizer, granularities, journal, options.gold_dates, share).run(topics)
    if share.rank:
        return ""
    if not timelines:
        raise_for(unread + failures, 0)
    for path, format in outputs.items():
        save(timelines, path, format)
        log.info("Wrote %s", path)
    if options.set_aside:
        write_text(options.set_aside, set_aside_table(timelines))
    elif any(timeline.set_aside for timeline in timelines):
        log.info("--set-aside FILE.csv lists the articles that were set aside")
    if topics[0].title_from == "file":
        log.info("The topic is taken from the file's name. --topic names the story, and keeps other news out")
    text = "" if outputs else TEXTS[options.format or "txt"](timelines).removesuffix("\n")
    raise_for(unread + failures, len(topics) - len(failures), text)
    if journal:
        shutil.rmtree(journal, ignore_errors=True)
    return text


def _parser() -> argparse.ArgumentParser:
    parser = Parser("dtels summarize", __doc__)
    add = parser.add_argument
    add(
        "input",
        metavar="INPUT",
        help="a table of articles, - for standard input, or a folder",
    )
    add(
        "--topic",
        default="",
        type=readable,
        metavar="TEXT",
        help="what the story is about (the file's name); among several, picks one",
    )
    add("--granularity", action="append", type=readable, metavar="G", help="a count (10); words such as coarse, "
        "fine, 详细一点; or N, the reference's length. Repeat it for several")  # fmt: skip
    add("--focus", default="", type=readable, metavar="TEXT", help="favour events of this angle, such as 赔偿")
    add("--keep", type=Path, metavar="EARLIER", help="go on from this timeline (.xlsx, .csv, .jsonl), edits and all")
    add("--since", metavar="DATE", help="the first day that a node may have")
    add("--until", metavar="DATE", help="the last day that a node may have")
    add(
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=".html, .xlsx, .docx, .md, .csv, .json, .jsonl, .txt; repeatable",
    )
    add("--format", choices=FORMATS, help="if not the output's extension, or txt for the terminal")
    add("--set-aside", type=Path, metavar="FILE.csv", help="list the articles of other stories or without an event")
    add_table_options(parser)
    add = parser.add_argument_group("method").add_argument
    add("--checkpoint", metavar="DIR", help="a trained checkpoint: a folder or a Hub id; with --url, its export")
    add("--method", choices=get_args(MethodName), metavar="NAME", help="%(choices)s. By default lora with a "
        "checkpoint, chat with a --model, and otherwise evidence, which needs no model")  # fmt: skip
    add("--model", metavar="NAME", help="any chat model, for chat, lp, hm and topic-only; for lora, another place "
        "of its base model, or the server's name for it")  # fmt: skip
    add("--instruction", choices=get_args(Instruction), default="node", help="how those four state the granularity")
    add("--gold-dates", action="store_true", help="give the method the reference's dates, and label the output so")
    add_llm_options(parser)
    return parser
