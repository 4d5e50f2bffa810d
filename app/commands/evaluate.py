"""Score timelines with the DTELS metrics."""

__lazy_modules__ = ["dtels.eval.agreement"]

import argparse
from pathlib import Path
from typing import get_args

from dtels.app import tables
from dtels.app.commands.options import add_llm_options, add_nli_options, check_output, llm_settings
from dtels.app.commands.parser import Parser
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.files import noting_inputs, write_json
from dtels.data_modules.storage.predictions import read_predictions
from dtels.eval.agreement import agreement, read_ratings
from dtels.eval.atoms import LlmAtoms, RuleAtoms
from dtels.eval.entailment import EntailmentKind
from dtels.eval.judges import load_entailment
from dtels.eval.report import build_report, compare, score_system
from dtels.eval.scorer import Scorer
from dtels.model.chat.chat import Chat


def main(arguments: list[str]) -> str:
    options = _parser().parse_args(arguments)
    with noting_inputs() as inputs:
        topics = read_topics(options.data)
    check_output(options.output, [*inputs, *filter(None, [options.predictions, options.against, options.ratings])])
    if options.explain and options.explain not in {topic.id for topic in topics}:
        raise InputError(f"--explain: {options.data} has no topic with the id {options.explain!r}")
    systems = [(path, _read(path, topics)) for path in (options.predictions, options.against) if path]
    scorer = _scorer(options)
    if options.explain:
        chosen = [topic for topic in topics if topic.id == options.explain]
        return "\n\n".join(map(tables.explanation, score_system(systems[0][1], chosen, scorer)))
    reports = [build_report(score_system(timelines, topics, scorer), scorer) for _, timelines in systems]
    report, parts = dict(reports[0]), [tables.report_text(reports[0])]
    report["settings"] |= {"predictions": str(options.predictions), "data": str(options.data)}
    if options.against:
        report["comparison"] = compare(*reports)
        report["settings"]["against"] = str(options.against)
        parts.append(tables.comparison_text(report["comparison"], f"Less {options.against.name}"))
    if options.ratings:
        named = {path.stem: report for (path, _), report in zip(systems, reports, strict=True)}
        report["agreement"] = agreement(read_ratings(options.ratings, named), named)
        parts.append(tables.agreement_text(report["agreement"]))
    if options.output:
        write_json(options.output, report)
    return "\n\n".join(parts)


def _parser() -> Parser:
    parser = Parser("dtels evaluate", __doc__)
    parser.add_argument("predictions", type=Path, help="a .jsonl with a line for each topic and granularity")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the topics, with their references")
    parser.add_argument("--entailment", choices=get_args(EntailmentKind), default="nli", help="(%(default)s)")
    parser.add_argument("--output", type=Path, metavar="FILE.json", help="every score, and the settings behind them")
    parser.add_argument(
        "--against", type=Path, metavar="FILE", help="another system's predictions, for a paired comparison"
    )
    parser.add_argument("--explain", metavar="ID", help="show only how this topic's nodes were mounted")
    parser.add_argument("--ratings", type=Path, metavar="FILE", help="people's ratings, to correlate the metrics with")
    parser.add_argument("--judge", metavar="MODEL", help="an LLM that rates coherence, which is absent without one")
    parser.add_argument(
        "--atoms", metavar="MODEL", help="an LLM that splits lines into atoms, in place of the clause rule"
    )
    add_nli_options(parser)
    add_llm_options(parser)
    return parser


def _read(path: Path, topics: list[Topic]) -> list[Timeline]:
    if timelines := read_predictions(path, {topic.id for topic in topics}):
        return timelines
    raise InputError(f"{path}: no timelines")


def _scorer(options: argparse.Namespace) -> Scorer:
    chats = {model: Chat(llm_settings(options, model)) for model in {options.judge, options.atoms} if model}
    atoms = LlmAtoms(chats[options.atoms]) if options.atoms else RuleAtoms()
    return Scorer(
        load_entailment(options.entailment, options.nli_model), atoms, chats.get(options.judge), options.horizon
    )
