"""Check, prepare and probe data sets."""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from ...data_modules import checks, entities, own_corpus
from ...data_modules.benchmark import write_benchmark
from ...data_modules.errors import InputError
from ...data_modules.files import replacing, write_text
from ...data_modules.layouts import read_corpus, read_topics, split_folders
from ...data_modules.sample import sample_split
from ...data_modules.splits import published_split, split
from ...eval.entailment import EntailmentKind, load_entailment
from ...eval.entity_rouge import ARTICLES, paper_baselines, score_pickers
from ...eval.probes import damage_table, entailment_table
from ...eval.scorer import Scorer
from ...model.annotate import annotate, groups_of
from ...model.chat import Chat
from ...model.prior import PRIOR_FILE
from .. import tables
from ..api import Summarizer
from ..formats import spreadsheet
from .options import (
    Parser,
    add_llm_options,
    add_nli_options,
    add_table_options,
    llm_settings,
    new_folder,
    positive,
    table_options,
)

log = logging.getLogger(__name__)


def main(arguments: list[str]) -> str:
    parser = Parser("dtels data", __doc__)
    jobs = parser.add_subparsers(required=True, metavar="JOB")

    def job(name: str, run: Callable[[argparse.Namespace], str], path: str) -> argparse.ArgumentParser:
        sub = jobs.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.add_argument("path", type=Path, metavar="PATH", help=path)
        sub.set_defaults(run=run)
        return sub

    add_table_options(job("check", _check, "a table, or a folder in any layout"))
    job("sample", _sample, "a new folder")
    sub = job("split", _split, "a folder of topics with references")
    sub.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    sub.add_argument("--seed", type=int, default=0)
    sub.add_argument("--published-only", action="store_true", help="only the topics behind our figures")
    add_table_options(sub)
    sub = job("annotate", _annotate, "a folder with the tables articles and timelines; it gets coarse.csv")
    sub.add_argument("--model", required=True, metavar="NAME", help="the LLM that votes")
    sub.add_argument(
        "--size", type=positive, action="append", metavar="K", help="nodes of a level; repeatable (10 and 5)"
    )
    add_table_options(sub)
    add_llm_options(sub)
    sub = job("entities", _entities, "a folder with crowd.csv and google.csv")
    sub.add_argument(
        "--texts", type=Path, metavar="FILE", help="a table with url, title and text (the folder's texts.*)"
    )
    sub.add_argument(
        "--confidence", type=float, default=0, metavar="C", help="the least that a gold label has, 0 to 1 (0)"
    )
    sub.add_argument("--checkpoint", metavar="DIR", help="our selection comes from this, and not from evidence")
    job("fit", _fit, "a folder of topics with references").add_argument(
        "--output", type=Path, required=True, metavar="DIR"
    )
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


def _annotate(options: argparse.Namespace) -> str:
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
        f"{tables.records('Level', agreement)}\n\n"
        "Full, partial and none count the days that got three votes, two and one."
        f"\n{output} is model-labelled. Correct it before you train on it."
    )


def _entities(options: argparse.Namespace) -> str:
    """Print the statistics of the entity timelines, and with their texts score R, RL, OL and our selection."""
    if not 0 <= options.confidence <= 1:
        raise InputError(f"--confidence {options.confidence}: must lie from 0 to 1")
    data = entities.read_entities(options.path, options.texts)
    for problem in data.problems:
        log.warning("%s", problem)
    statistics = tables.table(["", "Count"], data.statistics(options.confidence).items())
    if not data.texts:
        return statistics
    summarizer = Summarizer(options.checkpoint)

    def ours(entity: str) -> list[str]:
        """An article for each node: the first of its sources that is not taken yet."""
        [timeline], picked = summarizer.timelines(data.topic(entity, []), [ARTICLES]), list[str]()
        for node in timeline.nodes:
            picked += [c.article.url for c in timeline.citations(node) if c.article.url not in picked][:1]
        return picked

    scores = score_pickers(data, paper_baselines(data) | {summarizer.name: ours}, options.confidence)
    caveat = "The paper's ROUGE figures are not reproduced: the data has links only, and these texts are yours."
    return "\n\n".join([statistics, tables.records("System", scores), caveat])


def _fit(options: argparse.Namespace) -> str:
    """Fit the weights of the methods evidence and datewise, as the shipped ones were."""
    from ...model.baselines.datewise import fit_datewise
    from ...train.fit_prior import Labelled, fit_prior

    topics = read_topics(options.path)
    with replacing(new_folder(options.output)) as draft:
        write_text(draft / "datewise.json", json.dumps(fit_datewise(topics)) + "\n")
        fit_prior([Labelled.of(topic) for topic in topics]).save(draft / PRIOR_FILE)
    return str(options.output)


def _probe(options: argparse.Namespace) -> str:
    """Show how entailment does on cases with known answers, and how the metrics respond to damaged references."""
    topics, entails = read_topics(options.path), load_entailment(options.entailment, options.nli_model)
    damage = damage_table(topics, Scorer(entails, horizon=options.horizon))
    shown = ("info", "granu", "fact", "recall", "date_f1", "rouge2", "rouge2_aligned")
    hypotheses = tables.records("Hypothesis", entailment_table(topics, entails))
    return f"{hypotheses}\n\n{tables.records('Timeline', damage, shown)}"
