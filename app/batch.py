"""Long batches of topics: they show progress, outlive a bad topic, resume, and spread over launched processes."""

__lazy_modules__ = ["torch", "accelerate", "accelerate.utils"]

import datetime as dt
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm import tqdm

from dtels.app.api import Summarizer, cite
from dtels.app.output.cited import CitedTimeline
from dtels.data_modules.errors import InputError, PartialResultError, ServerError
from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.cache import key_of
from dtels.data_modules.storage.files import jsonl, read_jsonl, write_text
from dtels.data_modules.storage.predictions import parse_timeline, timeline_row
from dtels.data_modules.text.words import one_line

type Outcome = list[Timeline] | str
"""A topic's timelines, or why it has none."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Share:
    """This process's part of a batch."""

    rank: int = 0
    ranks: int = 1

    @classmethod
    def of_launch(cls) -> "Share":
        """Join the other processes of `accelerate launch` or `torchrun`. A lone one does not import torch."""
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls()
        # The first to finish waits for the last.
        state = PartialState(cpu=not torch.cuda.is_available(), timeout=dt.timedelta(days=1))
        return cls(state.process_index, state.num_processes)

    def gather(self, outcomes: dict[int, Outcome]) -> dict[int, Outcome]:
        if self.ranks == 1:
            return outcomes
        return dict(gather_object(list(outcomes.items())))


@dataclass(frozen=True)
class Batch:
    summarizer: Summarizer
    granularities: Callable[[Topic], Sequence[str | int]]
    journal: Path | None = None
    """A folder that keeps finished topics, each under a hash of all that made it."""
    gold_dates: bool = False
    share: Share = Share()

    def run(self, topics: Sequence[Topic]) -> tuple[list[CitedTimeline], list[str]]:
        """The timelines in the topics' order, and a line for each topic that failed."""
        by_size = sorted(range(len(topics)), key=lambda index: len(topics[index].articles))
        ours = sorted(by_size[self.share.rank :: self.share.ranks])
        progress = tqdm(ours, self.summarizer.name, unit="topic", disable=None, delay=2, position=self.share.rank)
        outcomes = self.share.gather({index: self._outcome(topics[index], len(topics) > 1) for index in progress})
        ordered = [(topic, outcomes[index]) for index, topic in enumerate(topics)]
        timelines = [cite(timeline, topic) for topic, made in ordered if isinstance(made, list) for timeline in made]
        return timelines, [failure for _, failure in ordered if isinstance(failure, str)]

    def _outcome(self, topic: Topic, may_fail: bool) -> Outcome:
        asked = self.granularities(topic)
        key = self.journal and key_of(self.summarizer.identity, topic, asked, self.gold_dates)
        entry = self.journal and self.journal / f"{key}.jsonl"
        if entry and entry.exists():
            return read_jsonl(entry, parse_timeline)
        try:
            made = [cited.without_articles() for cited in self.summarizer.timelines(topic, asked, self.gold_dates)]
        except (ServerError, OSError):
            raise
        except Exception as error:  # Such as a topic that outgrows the GPU.
            if not may_fail:
                raise
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            log.warning("%s", failure := one_line(f"topic {topic.id} ({topic.title}) failed: {cause}")[:400])
            return failure
        if entry:
            write_text(entry, jsonl(map(timeline_row, made)))
        return made


def raise_for(failures: Sequence[str], done: int, result: str = "") -> None:
    if failures:
        message = f"{len(failures)} of {len(failures) + done} topics have no timeline; the first: {failures[0]}"
        raise PartialResultError(message, result)
