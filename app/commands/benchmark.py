"""Time dtels against its peers, on your topics and this machine. Each figure has a new process and empty caches."""

__lazy_modules__ = ["dtels.app.speed.tokens", "dtels.app.speed.training"]

import logging
from collections.abc import Callable
from pathlib import Path

from dtels.app.commands.parser import Parser, positive
from dtels.app.output.records import records
from dtels.app.speed import scoring, summarizing
from dtels.app.speed.timing import Rows
from dtels.app.speed.tokens import tokens
from dtels.app.speed.training import training
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.errors import InputError
from dtels.eval.entailment import DEFAULT_NLI

PARTS = ("start-up", "evidence", "scaling", "nli", "training", "lora", "served", "tokens")
NEEDS = {
    "training": ["checkpoint"],
    "lora": ["checkpoint"],
    "served": ["checkpoint", "export", "url"],
    "tokens": ["vocabulary"],
}

log = logging.getLogger(__name__)


def main(arguments: list[str]) -> str:
    options = _parser().parse_args(arguments)
    lacking = {part: [name for name in NEEDS.get(part, ()) if not getattr(options, name)] for part in PARTS}
    parts = options.only or [part for part in PARTS if not lacking[part]]
    for part in (part for part in parts if lacking[part]):
        raise InputError(f"the part {part} needs --{lacking[part][0]}")
    topics = [topic for topic in read_topics(options.data) if topic.articles and topic.references]
    if not topics:
        raise InputError(f"{options.data}: no topic has both articles and a reference")

    measures: dict[str, Callable[[], Rows]] = {
        "start-up": lambda: summarizing.start_up(topics),
        "evidence": lambda: summarizing.evidence(topics, options.recorded),
        "scaling": lambda: summarizing.scaling(topics),
        "nli": lambda: scoring.nli(topics, options.nli_model),
        "training": lambda: training(topics, options.checkpoint, options.steps),
        "lora": lambda: summarizing.lora(topics, options.checkpoint, options.context),
        "served": lambda: summarizing.served(topics, options.checkpoint, options.export, options.url),
        "tokens": lambda: tokens(topics, options.vocabulary),
    }
    results = []
    for part in parts:
        log.info("Timing %s", part)
        results.append(records(part, measures[part]()))
    return "\n\n".join(results)


def _parser() -> Parser:
    parser = Parser("dtels benchmark", __doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="topics with references")
    add("--only", action="append", choices=PARTS, help="repeatable (all that can run)")
    add("--checkpoint", type=Path, metavar="DIR", help="adds lora against hm, and training against TRL")
    add("--export", type=Path, metavar="DIR", help="that checkpoint's export; with --url, adds its server against it")
    add("--url", help="the server that runs the export")
    add("--vocabulary", metavar="NAME", help="a model; adds the tokens that the default config costs in its vocabulary")
    add("--recorded", type=Path, metavar="FILE", help="a peer's predictions, each with its `seconds`, for evidence")
    add("--context", type=positive, default=1536, metavar="N", help="tokens for each prompt of hm (%(default)s)")
    add("--steps", type=positive, default=4, metavar="N", help="training steps of eight examples (%(default)s)")
    add("--nli-model", default=DEFAULT_NLI, metavar="NAME", help="(%(default)s)")
    return parser
