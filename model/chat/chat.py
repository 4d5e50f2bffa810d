"""The one way to ask an LLM, for judge, atoms and baselines alike: a local model, or an OpenAI-compatible server."""

__lazy_modules__ = ["dtels.model.chat.local"]

import logging
from collections.abc import Iterator, Sequence
from typing import Protocol

from dtels.data_modules.storage.cache import DiskCache, model_identity
from dtels.model.chat.local import LocalBackend
from dtels.model.chat.replies import Reply
from dtels.model.engines.settings import ChatSettings

log = logging.getLogger(__name__)


class Backend(Protocol):
    context: int

    def count_tokens(self, text: str) -> int: ...
    def complete(self, prompts: Sequence[str], max_tokens: int) -> Iterator[tuple[str, Reply]]:
        """Each prompt with its greedy reply, as they become ready."""


class Chat:
    """Asks each distinct prompt once. Replies are cached as they arrive, so a broken run loses none."""

    def __init__(self, settings: ChatSettings) -> None:
        assert settings.model
        self.name = settings.model
        self.backend: Backend
        if settings.url:
            from dtels.model.chat.served import ServerBackend  # `check-gpu` runs without openai or lazy imports.

            self.backend = ServerBackend(settings)
        else:
            self.backend = LocalBackend(settings.model, settings.context)
        self._cache = DiskCache("answers", settings.url, model_identity(settings.model), settings.request)

    def ask(self, prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        known = {key[0]: Reply(*row) for key, row in self._cache.find((p, max_tokens) for p in prompts).items()}
        missing = [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]
        for prompt, reply in self.backend.complete(missing, max_tokens):
            known[prompt] = reply = reply._replace(text=_without_thought(reply.text))
            if reply.refusal:
                log.warning("%s refused a prompt, which counts as unanswered: %s", self.name, reply.refusal)
            if reply.text:
                self._cache.store({(prompt, max_tokens): reply})
        return [known[prompt] for prompt in prompts]

    def fits(self, prompt: str, max_tokens: int) -> bool:
        return self.backend.count_tokens(prompt) + max_tokens <= self.backend.context


def _without_thought(text: str) -> str:
    """What follows a model's thought. If the thought was cut off, nothing does."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()
