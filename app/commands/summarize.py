"""Make a dated timeline with sources from a topic's articles."""

from pathlib import Path
from typing import get_args

from tqdm import tqdm

from ...data_modules.articles import read_articles
from ...data_modules.benchmark import read_benchmark
from ...data_modules.errors import InputError
from ...data_modules.files import jsonl, write_text
from ...data_modules.granularity import Granularity
from ...data_modules.schema import Topic
from ...data_modules.timelines import timeline_row
from ...model.methods import Instruction, MethodName
from ..api import Summarizer
from .options import Parser, add_llm_options, check_output, llm_settings


def main(arguments: list[str]) -> str:
    parser = Parser("dtels summarize", __doc__)
    parser.add_argument("input", type=Path, help="a .jsonl of one topic's articles, or a benchmark folder")
    parser.add_argument("--topic", metavar="TEXT", help="what the story is about (the file's name)")
    parser.add_argument("--granularity", action="append", metavar="G", help="a count, N or words; repeatable (10)")
    parser.add_argument("--checkpoint", metavar="DIR", help="a trained checkpoint")
    parser.add_argument("--method", choices=get_args(MethodName), help="lora with a checkpoint, else evidence")
    parser.add_argument("--model", metavar="NAME", help="the LLM of lp, hm and topic-only")
    parser.add_argument("--instruction", choices=get_args(Instruction), default="node")
    parser.add_argument("--gold-dates", action="store_true", help="give the method the reference's dates")
    parser.add_argument("--output", type=Path, metavar="FILE", help="a .jsonl")
    add_llm_options(parser)
    options = parser.parse_args(arguments)
    check_output(options.output, (".jsonl",), options.input)
    granularities = options.granularity or ["10"]
    for given in granularities:
        Granularity.parse(given)
    path = options.input
    topics = (
        read_benchmark(path) if path.is_dir() else [Topic(path.stem, options.topic or path.stem, read_articles(path))]
    )
    if not any(topic.articles for topic in topics):
        raise InputError(f"{path}: no articles")
    summarizer = Summarizer(
        options.checkpoint, options.method, llm_settings(options, options.model), options.instruction
    )
    progress = tqdm(topics, unit="topic", disable=None, delay=2)
    timelines = [t for topic in progress for t in summarizer.timelines(topic, granularities, options.gold_dates)]
    if options.output:
        write_text(options.output, jsonl(map(timeline_row, timelines)))
        return ""
    return "\n\n".join(
        "\n".join([f"{t.title} ({t.granularity})", *(f"{n.date}  {n.summary}" for n in t.nodes)]) for t in timelines
    )
