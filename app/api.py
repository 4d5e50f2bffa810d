"""The Python API.

from dtels.app.api import Summarizer

timeline = Summarizer("runs/latest/best").summarize("articles.xlsx", "青屿跨海大桥", granularity=10)
"""

__lazy_modules__ = ["huggingface_hub"]

import datetime as dt
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from huggingface_hub import snapshot_download

from dtels.app.output.cited import CitedTimeline
from dtels.app.output.formats import save
from dtels.data_modules.corpora.benchmark import OnUnread
from dtels.data_modules.corpora.earlier import read_earlier, with_earlier
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Timeline, Topic
from dtels.data_modules.storage.cache import code_identity, model_identity
from dtels.data_modules.tables.columns import TableOptions
from dtels.data_modules.tables.date_columns import parse_column
from dtels.data_modules.tables.sheets import Source
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line
from dtels.model.catalog import load_method
from dtels.model.engines.settings import ChatSettings
from dtels.model.method import run_method
from dtels.model.prior.prior import PRIOR_FILE
from dtels.model.prior.stories import Found, find_stories, refuse_mixed
from dtels.model.prompts.format import Instruction

__all__ = [
    "ChatSettings",
    "CitedTimeline",
    "InputError",
    "Summarizer",
    "TableOptions",
    "list_topics",
    "load_topics",
    "save",
]

type Earlier = str | Path | CitedTimeline | None
type Day = dt.date | str | None

log = logging.getLogger(__name__)


class Summarizer:
    """A method that is loaded once and then run on any number of topics."""

    def __init__(
        self,
        checkpoint: str | Path | None = None,
        method: str | None = None,
        llm: ChatSettings | None = None,
        instruction: Instruction = "node",
    ) -> None:
        """
        Args:
            checkpoint: A checkpoint's folder, or its id on the Hugging Face Hub.
            method: By default `lora` with a checkpoint, `chat` with only an `llm`, and otherwise `evidence`.
            llm: The model of `chat`, `lp`, `hm` and `topic-only`. For `lora`, another place of the checkpoint's
                base model, or a server that runs its export.
            instruction: How those four methods state the granularity.
        """
        folder = _checkpoint_folder(checkpoint) if checkpoint else None
        self.name = method or ("lora" if folder else "chat" if llm and llm.model else "evidence")
        self._method = load_method(self.name, folder, llm or ChatSettings(), instruction)
        self.identity = code_identity(), self.name, folder and model_identity(str(folder)), llm, instruction
        """All that its timelines depend on, besides the topic."""

    def summarize(
        self,
        articles: Source,
        topic: str = "",
        granularity: str | int | None = None,
        since: Day = None,
        until: Day = None,
        table: TableOptions | None = None,
        keep: Earlier = None,
        focus: str = "",
    ) -> CitedTimeline:
        """One topic's timeline, from a path, a list of dicts, a DataFrame or a Dataset.

        The granularity is 10 by default, or that of the timeline to `keep`. `load_topics` has the other arguments.
        """
        topics = load_topics(articles, topic, since, until, table, keep=keep, focus=focus)
        if len(topics) > 1:
            raise InputError(f"the articles are of {len(topics)} topics; pick one, or loop over load_topics()")
        asked = [granularity] if granularity is not None else [] if keep else [10]
        return self.timelines(topics[0], asked)[0]

    def timelines(
        self, topic: Topic, granularities: Sequence[str | int] = (), gold_dates: bool = False
    ) -> list[CitedTimeline]:
        """A topic at several granularities, which share most of the work. By default, those that it keeps."""
        if topic.title_from == "file":
            refuse_mixed(topic)
        timelines = run_method(self._method, self.name, topic, granularities, gold_dates)
        if len(timelines) < len(topic.earlier):
            log.warning(
                "%s: only the nearest of the kept timelines go on; ask for no granularity to keep all", topic.title
            )
        for note in dict.fromkeys(note for timeline in timelines for note in timeline.notes):
            log.warning("%s: %s", topic.title, note)
        for timeline in timelines:
            if not timeline.granularity.isdecimal() and timeline.granularity != FINE:
                log.info("%s: %s", topic.title, _understood(timeline))
            if topic.earlier:
                log.info("%s: %s", topic.title, _kept(timeline))
        return [cite(timeline, topic) for timeline in timelines]


def _kept(timeline: Timeline) -> str:
    added = sum(node.new for node in timeline.nodes)
    return f"{len(timeline.nodes) - added} rows kept, {len(timeline.dropped)} dropped, {added} added"


def _understood(timeline: Timeline) -> str:
    asked = Granularity.parse(timeline.granularity)
    meaning = f"a count of {asked.count}" if asked.count else asked.grain or "the model reads it"
    return f"{asked.label!r} is understood as {meaning}, and gave {len(timeline.nodes)} nodes"


def cite(timeline: Timeline, topic: Topic) -> CitedTimeline:
    return CitedTimeline(**vars(timeline), topic=topic)


def load_topics(
    articles: Source,
    topic: str = "",
    since: Day = None,
    until: Day = None,
    table: TableOptions | None = None,
    on_unread: OnUnread = None,
    keep: Earlier = None,
    focus: str = "",
) -> list[Topic]:
    """The topics of a table or a benchmark folder. Their nodes will lie from `since` to `until`, both included.

    A benchmark topic whose articles cannot be read is an error, or is left out if `on_unread` takes the message.
    `keep` is an earlier timeline to go on from, or its file. `focus` is a reader's angle, by default that timeline's.
    """
    first, last = _day(since, "since") or dt.date.min, _day(until, "until") or dt.date.max
    if first > last:
        raise InputError(f"--since {first} is after --until {last}")
    topics = read_topics(articles, one_line(plain(topic)), table, on_unread)
    if isinstance(keep, str | Path):
        topics = with_earlier(topics, read_earlier(Path(keep), table or TableOptions()))
    elif keep:
        topics = with_earlier(topics, [keep.without_articles()])
    angle = one_line(plain(focus))
    return [replace(t, since=max(t.since, first), until=min(t.until, last), focus=angle or t.focus) for t in topics]


def list_topics(articles: Source, table: TableOptions | None = None) -> list[Found]:
    """The stories of a mixed file, the largest first. Each has a `title` that works as a topic, and its `articles`."""
    topics = load_topics(articles, table=table)
    if len(topics) > 1:
        return sorted((Found(topic.title, topic.articles) for topic in topics), key=lambda found: -len(found.articles))
    return find_stories(topics[0].articles)


def _day(value: Day, name: str) -> dt.date | None:
    try:
        [day] = parse_column([value])
    except ValueError:
        day = None
    if value and not day:
        raise InputError(f"--{name} {value}: write a whole date, such as 2024-03-05")
    return day


def _checkpoint_folder(checkpoint: str | Path) -> Path:
    """A folder as it is. A name such as `owner/model` that is none here is fetched from the Hub, without any code."""
    path = Path(checkpoint)
    if path.is_dir():
        return path
    if isinstance(checkpoint, Path) or path.parent.exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", checkpoint):
        raise InputError(f"{checkpoint}: no such folder")
    try:
        return Path(
            snapshot_download(
                checkpoint,
                allow_patterns=["dtels.json", "adapter_*.json", "adapter_*.safetensors", PRIOR_FILE],
            )
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"{checkpoint}: no such folder, and not found on the Hub ({one_line(str(error))[:150]})"
        ) from error
