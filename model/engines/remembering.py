"""An engine that answers each prompt once, for decoding the same topics under several settings."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from dtels.data_modules.text.vectors import Floats
from dtels.model.engines.tuned import Engine
from dtels.model.prompts.prompter import Question, Window


@dataclass
class Remembering:
    engine: Engine
    memory: dict[Hashable, Any] = field(default_factory=dict)

    def score(self, windows: Sequence[Window], no: int) -> list[Floats]:
        return self._recall(windows, 0, lambda new: self.engine.score(new, no))

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        return self._recall(questions, max_tokens, lambda new: self.engine.write(new, max_tokens))

    def _recall[T: Window | Question](
        self, prompts: Sequence[T], max_tokens: int, compute: Callable[[list[T]], list[Any]]
    ) -> list[Any]:
        keys: list[Hashable] = [(max_tokens, *each.ids) for each in prompts]
        new = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in self.memory}
        self.memory.update(zip(new, compute(list(new.values())), strict=True))
        return [self.memory[key] for key in keys]
