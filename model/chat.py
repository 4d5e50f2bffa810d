"""The one way to ask an LLM, for judge, atoms and baselines alike: a local model, or an OpenAI-compatible server."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ..data_modules.cache import DiskCache, model_identity


class Reply(NamedTuple):
    text: str
    is_whole: bool = True
    """False if the answer ran into its token limit."""


@dataclass(frozen=True)
class ChatSettings:
    """An LLM to ask.

    Args:
        model: A Hugging Face model or folder; with `url`, the server's name for it.
        url: An OpenAI-compatible server, such as http://localhost:8000/v1. Its key is read from OPENAI_API_KEY.
        context: Tokens for a prompt and its answer. A local model's own context lowers it.
        concurrency: Calls to a server at one time.
        timeout: Seconds to wait for a server's answer.
        retries: Further tries after a timeout, a 429 or a 5xx.
    """

    model: str | None = None
    url: str | None = None
    context: int = 8192
    concurrency: int = 8
    timeout: float = 300
    retries: int = 4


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
            from .chat_server import ServerBackend

            self.backend = ServerBackend(settings)
        else:
            from .chat_local import LocalBackend

            self.backend = LocalBackend(settings.model, settings.context)
        self._cache = DiskCache("chat", settings.url, model_identity(settings.model))

    def ask(self, prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        known = {key[0]: Reply(*row) for key, row in self._cache.find((p, max_tokens) for p in prompts).items()}
        missing = [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]
        for prompt, reply in self.backend.complete(missing, max_tokens):
            known[prompt] = reply = reply._replace(text=reply.text.rpartition("</think>")[2].strip())
            if reply.text:
                self._cache.store({(prompt, max_tokens): reply})
        return [known[prompt] for prompt in prompts]

    def fits(self, prompt: str, max_tokens: int) -> bool:
        return self.backend.count_tokens(prompt) + max_tokens <= self.backend.context


def json_in(text: str, kind: type) -> Any:
    """The first JSON value of this kind in a reply, whatever prose or code fence surrounds it, or None."""
    for opening in re.finditer(r"\{" if kind is dict else r"\[", text):
        try:
            return json.JSONDecoder(strict=False).raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
    return None
