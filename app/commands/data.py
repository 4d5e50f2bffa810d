"""Check, prepare and probe data sets."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from dtels.app.api import list_topics
from dtels.app.commands import data_annotate, data_decoder, data_entities, data_prior
from dtels.app.commands.options import add_nli_options, add_table_options, new_folder, table_options
from dtels.app.commands.parser import Parser
from dtels.app.output.records import records, table
from dtels.data_modules.corpora import checks, entities
from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.corpora.layouts import read_corpus, read_topics, split_folders
from dtels.data_modules.corpora.splits import published_split, split
from dtels.data_modules.errors import InputError
from dtels.data_modules.sample import sample_split
from dtels.data_modules.schema import Topic, plausible_span
from dtels.data_modules.storage.files import replacing
from dtels.eval.entailment import EntailmentKind
from dtels.eval.judges import load_entailment
from dtels.eval.probes import damage_table, entailment_table
from dtels.eval.scorer import Scorer


def main(arguments: list[str]) -> str:
    parser = Parser("dtels data", __doc__)
    jobs = parser.add_subparsers(required=True, metavar="JOB")

    def job(name: str, run: Callable[[argparse.Namespace], str], path: str = "") -> argparse.ArgumentParser:
        sub = jobs.add_parser(name, help=run.__doc__, description=run.__doc__)
        if path:
            sub.add_argument("path", type=Path, metavar="PATH", help=path)
        sub.set_defaults(run=run)
        return sub

    add_table_options(job("check", _check, "a table, or a folder in any layout"))
    add_table_options(job("topics", _topics, "a table of articles, or a folder"))
    job("sample", _sample, "a new folder")
    sub = job("split", _split, "a folder of topics with references")
    sub.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    sub.add_argument("--seed", type=int, default=0)
    sub.add_argument("--published-only", action="store_true", help="only the topics behind our figures")
    add_table_options(sub)
    data_annotate.add_options(
        job("annotate", data_annotate.run, "a folder with the tables articles and timelines; it gets coarse.csv")
    )
    data_entities.add_options(job("entities", data_entities.run, "a folder with crowd.csv and google.csv"))
    sub = job("fit", data_prior.fit, "a folder of topics with references")
    sub.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    sub.add_argument("--judges", action="store_true", help="fit the judges too; their labels are of DTELS-Bench")
    job("cross-validate", data_prior.cross_validate, "a folder with train/ and val/")
    job("mix", data_prior.mix, "a folder of at least two topics with references")
    job("room", data_decoder.room, "a folder of topics with references")
    data_decoder.add_check_options(job("check-lines", data_decoder.check_lines))
    sub = job("probe", _probe, "a benchmark folder")
    sub.add_argument("--entailment", choices=get_args(EntailmentKind), default="nli", help="(%(default)s)")
    add_nli_options(sub)
    options = parser.parse_args(arguments)
    return options.run(options)


def _check(options: argparse.Namespace) -> str:
    """Name the layout, and print its counts and its problems."""
    blocks = []
    for path in [options.path / name for name in split_folders(options.path)] or [options.path]:
        corpus = read_corpus(path, options=table_options(options))
        is_links = corpus.layout == entities.LAYOUT
        counts = entities.read_entities(path).statistics() if is_links else checks.counts(corpus.topics)
        has_content = any(topic.articles for topic in corpus.topics) or not is_links
        problems = corpus.problems + checks.problems(corpus.topics) * has_content
        lines = [f"{name}: {count:,}" for name, count in counts.items()] + [f"problem: {text}" for text in problems]
        blocks.append("\n  ".join([f"{path}: {corpus.layout}", *lines]))
    return "\n".join(blocks)


def _topics(options: argparse.Namespace) -> str:
    """List the stories of a mixed file, each with a title that works as --topic."""
    if not (stories := list_topics(options.path, table_options(options))):
        raise InputError(f"{options.path}: no story has several articles; name one with `dtels summarize --topic`")
    rows = []
    for title, articles in (story for story in stories if story.articles):
        first, last = plausible_span(Topic("", title, tuple(articles)))
        days = [article.date for article in articles if first <= article.date <= last]
        rows.append([title, len(articles), min(days), max(days)])
    return table(["Topic", "Articles", "From", "To"], rows)


def _sample(options: argparse.Namespace) -> str:
    """Write the bundled topics of invented news, as train/, val/ and test/."""
    with replacing(new_folder(options.path)) as draft:
        for name in ("train", "val", "test"):
            write_benchmark(draft / name, sample_split(name))
    return str(options.path)


def _split(options: argparse.Namespace) -> str:
    """Write topics as train/, val/ and, for DTELS-Bench, test/."""
    output, topics = new_folder(options.output), read_topics(options.path, options=table_options(options))
    topics = [topic for topic in topics if not options.published_only or published_split(topic)]
    if not topics:
        raise InputError(f"{options.path}: has none of the topics of the published split")
    splits = {name: members for name, members in split(topics, options.seed).items() if members}
    with replacing(output) as draft:
        for name, members in splits.items():
            write_benchmark(draft / name, members)
    return "\n".join(f"{output / name}: {len(members)} topics" for name, members in splits.items())


def _probe(options: argparse.Namespace) -> str:
    """Show how entailment does on cases with known answers, and how the metrics respond to damaged references."""
    topics, entails = read_topics(options.path), load_entailment(options.entailment, options.nli_model)
    damage = damage_table(topics, Scorer(entails, horizon=options.horizon))
    shown = ("info", "granu", "fact", "recall", "date_f1", "rouge2", "rouge2_aligned")
    hypotheses = records("Hypothesis", entailment_table(topics, entails))
    return f"{hypotheses}\n\n{records('Timeline', damage, shown)}"
