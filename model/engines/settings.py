"""Which LLM to ask, and how to reach it."""

import json
from dataclasses import dataclass

from dtels.data_modules.storage.files import expect, located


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
        request: A JSON object of further fields for each chat request. One that is null removes ours of that name.
    """

    model: str | None = None
    url: str | None = None
    context: int = 8192
    concurrency: int = 8
    timeout: float = 300
    retries: int = 4
    request: str = "{}"

    def __post_init__(self) -> None:
        with located("--request"):
            expect(json.loads(self.request), dict, "it")
