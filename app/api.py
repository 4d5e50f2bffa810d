"""The Python API."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from ..data_modules.cache import model_identity
from ..data_modules.schema import Timeline, Topic
from ..model.chat import ChatSettings
from ..model.method import run_method
from ..model.methods import Instruction, load_method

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
            checkpoint: A checkpoint's folder.
            method: By default `lora` with a checkpoint, and `evidence` without one.
            llm: The model of `lp`, `hm` and `topic-only`. For `lora`, another place of the checkpoint's base model.
            instruction: How those three methods state the granularity.
        """
        self.name = method or ("lora" if checkpoint else "evidence")
        self._method = load_method(
            self.name, Path(checkpoint) if checkpoint else None, llm or ChatSettings(), instruction
        )
        self.identity = version("dtels"), self.name, checkpoint and model_identity(str(checkpoint)), llm, instruction
        """All that its timelines depend on, besides the topic."""

    def timelines(self, topic: Topic, granularities: Sequence[str | int], gold_dates: bool = False) -> list[Timeline]:
        timelines = run_method(self._method, self.name, topic, granularities, gold_dates)
        for timeline in timelines:
            for note in timeline.notes:
                log.warning("%s, at %s: %s", topic.title, timeline.granularity, note)
        return timelines
