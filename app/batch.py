"""Long batches of topics: they show progress, and resume where they stopped."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from ..data_modules.cache import key_of
from ..data_modules.files import jsonl, read_jsonl, write_text
from ..data_modules.schema import Topic
from ..data_modules.timelines import parse_timeline, timeline_row
from .api import Summarizer, cite
from .cited import CitedTimeline


def run_batch(
    summarizer: Summarizer,
    topics: Sequence[Topic],
    granularities: Callable[[Topic], Sequence[str | int]],
    journal: Path | None = None,
    gold_dates: bool = False,
) -> list[CitedTimeline]:
    """Summarize each topic. The `journal` folder keeps finished topics, each under a hash of all that made it."""
    timelines: list[CitedTimeline] = []
    for topic in tqdm(topics, desc=summarizer.name, unit="topic", disable=None, delay=2):
        asked = granularities(topic)
        entry = journal and journal / f"{key_of(summarizer.identity, topic, asked, gold_dates)}.jsonl"
        if entry and entry.exists():
            timelines += [cite(timeline, topic) for timeline in read_jsonl(entry, parse_timeline)]
            continue
        timelines += (made := summarizer.timelines(topic, asked, gold_dates))
        if entry:
            write_text(entry, jsonl(map(timeline_row, made)))
    return timelines
