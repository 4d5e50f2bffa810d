"""Run several methods on a benchmark, and make a table of their results with intervals.

Each method's timelines are kept in the output folder, so a second call does only what is missing.
"""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from dtels.app import tables
from dtels.app.api import Summarizer
from dtels.app.batch import Batch, raise_for
from dtels.app.commands.options import add_llm_options, add_nli_options, llm_settings
from dtels.app.commands.parser import Parser, positive
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.files import jsonl, write_json, write_text
from dtels.data_modules.storage.predictions import timeline_row
from dtels.eval.entailment import EntailmentKind
from dtels.eval.judges import load_entailment
from dtels.eval.report import build_report, score_system
from dtels.eval.scorer import Scorer
from dtels.model.catalog import PROMPTED, MethodName
from dtels.model.prompts.format import Instruction

log = logging.getLogger(__name__)


def main(arguments: list[str]) -> str:
    options = _parser().parse_args(arguments)
    topics = read_topics(options.data)
    small = sorted(topics, key=lambda topic: (len(topic.articles), topic.title))[: options.prompted_topics]
    available = ["random", "datewise", "clustering", "evidence", *["lora"] * bool(options.checkpoint)]
    methods = options.method or [*available, *PROMPTED * bool(options.model)]
    timelines = {name: _timelines(name, small if name in PROMPTED else topics, options) for name in methods}
    groups = [(topics, [name for name in methods if name not in PROMPTED or len(small) == len(topics)])]
    if len(small) < len(topics) and set(methods) & set(PROMPTED):
        groups.append((small, methods))
    parts = []
    for kind in options.entailment or reversed(get_args(EntailmentKind)):
        scorer = Scorer(load_entailment(kind, options.nli_model), horizon=options.horizon if kind == "nli" else None)
        for subset, names in groups:
            reports = {}
            for name in names:
                log.info("Scoring %s on %d topics (%s)", name, len(subset), kind)
                reports[name] = build_report(score_system(timelines[name], subset, scorer), scorer)
                write_json(options.output / f"{name}.{kind}.{len(subset)}-topics.json", reports[name])
            which = "All" if subset is topics else "The smallest"
            horizon = f", horizon {scorer.horizon} days" if scorer.horizon else ""
            if reports:
                parts += [
                    f"## {which} {len(subset)} topics, {scorer.entails.name}{horizon}",
                    tables.systems_table(reports),
                ]
    write_text(options.output / "results.md", (text := "\n\n".join(parts)) + "\n")
    return text


def _parser() -> Parser:
    parser = Parser("dtels compare", __doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the topics, with their references")
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="gets timelines, reports and results.md"
    )
    parser.add_argument("--method", action="append", choices=get_args(MethodName), help="repeatable (all that can run)")
    parser.add_argument("--entailment", action="append", choices=get_args(EntailmentKind), help="repeatable (both)")
    parser.add_argument("--checkpoint", type=Path, metavar="DIR", help="adds lora")
    parser.add_argument("--model", metavar="NAME", help="an LLM; adds chat, lp, hm and topic-only")
    parser.add_argument(
        "--instruction", choices=get_args(Instruction), default="node", help="for those four (%(default)s)"
    )
    parser.add_argument(
        "--prompted-topics", type=positive, metavar="N", help="run those four on the N smallest topics only"
    )
    parser.add_argument("--gold-dates", action="store_true", help="give every method the references' dates")
    add_nli_options(parser)
    add_llm_options(parser)
    return parser


def _timelines(name: str, topics: Sequence[Topic], options: argparse.Namespace) -> Sequence[Timeline]:
    checkpoint = options.checkpoint if name == "lora" else None
    llm = llm_settings(options, options.model) if name in PROMPTED else None
    summarizer = Summarizer(checkpoint, name, llm, options.instruction)
    batch = Batch(summarizer, lambda topic: list(topic.references), options.output / ".finished", options.gold_dates)
    timelines, failures = batch.run(topics)
    raise_for(failures, len(topics) - len(failures))
    write_text(options.output / f"{name}.jsonl", jsonl(map(timeline_row, timelines)))
    return timelines
