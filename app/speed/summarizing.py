"""The speed of summarizing, through the command line and through Python."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from dtels.app.api import ChatSettings, Summarizer
from dtels.app.speed.timing import Rows, Timing, row, time_call, time_command, timed
from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.schema import Topic
from dtels.data_modules.storage.files import read_jsonl
from dtels.model.checkpoint.manifest import Manifest

LEVELS = ("N", "10", "5")
LARGE_INPUTS = (1_000, 10_000, 50_000)


def start_up(topics: Sequence[Topic]) -> Rows:
    """Whole processes. Each figure is the median of five."""
    middle, largest = sorted(topics, key=_size)[len(topics) // 2], max(topics, key=_size)
    rows = {"--help": row(sorted(time_command("--help") for _ in range(5))[2])}
    for topic in (middle, largest):
        rows[f"evidence, {_size(topic)} articles"] = row(sorted(_by_cli([topic]) for _ in range(5))[2])
    return rows


def evidence(topics: Sequence[Topic], recorded: Path | None) -> Rows:
    """Against the seconds in a predictions file of the benchmark's own Datewise."""
    ids, peer = {topic.id for topic in topics}, None
    if recorded:
        peer = Timing(sum(read_jsonl(recorded, lambda line: line["seconds"] * (str(line["id"]) in ids))), 0)
    return {
        f"{len(topics)} topics, CLI": row(_by_cli(topics), peer),
        f"{len(topics)} topics, Python": row(time_call(_by_python, topics)[0], peer),
    }


def scaling(topics: Sequence[Topic]) -> Rows:
    """The topics' articles as one story. They repeat under new ids if there are too few."""
    rows, pooled = {}, [article for topic in topics for article in topic.articles]
    for size in LARGE_INPUTS:
        articles = tuple(replace(article, id=str(id)) for id, article in enumerate(islice(cycle(pooled), size)))
        story = replace(topics[0], title="?", articles=articles)  # A real title would keep most of them out.
        rows[f"{size} articles, CLI"] = row(_by_cli([story]))
        rows[f"{size} articles, Python"] = row(time_call(_by_python, [story])[0])
    return rows


def lora(topics: Sequence[Topic], checkpoint: Path, context: int) -> Rows:
    """Against `hm` on the same base model: the smallest topic by the CLI, and the middle one by Python."""
    by_size, base = sorted(topics, key=_size), Manifest.read(checkpoint).base_model
    small, middle = by_size[0], by_size[len(topics) // 2]
    return {
        f"{_size(small)} articles, CLI": row(
            _by_cli([small], "--checkpoint", checkpoint),
            _by_cli([small], "--method=hm", "--model", base, "--context", context),
        ),
        f"{_size(middle)} articles, Python": row(
            time_call(_by_python, [middle], checkpoint)[0],
            time_call(_by_python, [middle], None, "hm", ChatSettings(base, context=context))[0],
        ),
    }


def served(topics: Sequence[Topic], checkpoint: Path, export: Path, url: str) -> Rows:
    """Through a server that is running, against the same checkpoint in this process."""
    middle = sorted(topics, key=_size)[len(topics) // 2]
    ours = time_call(_by_python, [middle], export, None, ChatSettings(url=url))[0]
    return {f"{_size(middle)} articles, Python": row(ours, time_call(_by_python, [middle], checkpoint)[0])}


def _size(topic: Topic) -> int:
    return len(topic.articles)


def _by_cli(topics: Sequence[Topic], *options: object) -> Timing:
    with TemporaryDirectory() as folder:
        write_benchmark(Path(folder), topics)
        levels = (f"--granularity={level}" for level in LEVELS)
        return time_command("summarize", folder, *levels, "--output", Path(folder) / "timelines.jsonl", *options)


def _by_python(
    topics: Sequence[Topic], checkpoint: Path | None = None, method: str | None = None, llm: ChatSettings | None = None
) -> tuple[float, int]:
    summarizer = Summarizer(checkpoint, method, llm)
    return timed(lambda: sum(len(summarizer.timelines(topic, LEVELS)) for topic in topics))
