"""Chat with an OpenAI-compatible server."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import openai

from ..data_modules.errors import InputError
from ..data_modules.text import one_line, width
from .chat import ChatSettings, Reply

TOKENS_PER_CHARACTER, TEMPLATE_TOKENS = 2, 64
"""A server's tokenizer is unknown, so lengths are estimated for a vocabulary that knows little Chinese."""


class ServerBackend:
    def __init__(self, settings: ChatSettings) -> None:
        self.settings, self.context = settings, settings.context
        self._key = os.environ.get("OPENAI_API_KEY")
        self._client = openai.OpenAI(
            base_url=settings.url, api_key=self._key or "none", timeout=settings.timeout, max_retries=settings.retries
        )

    def count_tokens(self, text: str) -> int:
        return int(width(text) * TOKENS_PER_CHARACTER) + sum(map(str.isdigit, text)) // 2 + TEMPLATE_TOKENS

    def complete(self, prompts: Sequence[str], max_tokens: int) -> Iterator[tuple[str, Reply]]:
        """After a failure no new call starts, but the replies to those under way are still handed over."""
        pool, failure = ThreadPoolExecutor(self.settings.concurrency), None
        calls = {pool.submit(self._call, prompt, max_tokens): prompt for prompt in prompts}
        try:
            for call in as_completed(calls):
                if call.cancelled():
                    continue
                if call.exception() is None:
                    yield calls[call], call.result()
                else:
                    failure = failure or call.exception()
                    for waiting in calls:
                        waiting.cancel()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise failure

    def _call(self, prompt: str, max_tokens: int) -> Reply:
        try:
            response = self._client.chat.completions.create(
                model=str(self.settings.model),
                messages=[{"role": "user", "content": prompt}],
                max_tokens=max_tokens,
                temperature=0,
            )
        except openai.OpenAIError as error:
            # Servers quote a rejected key, so neither the message nor a chained traceback may carry theirs as it is.
            cause = (
                f"status {error.status_code}, {error.response.text}"
                if isinstance(error, openai.APIStatusError)
                else str(error)
            )
            cause = one_line(cause.replace(self._key, "***") if self._key else cause)[:300]
            raise InputError(f"the server at {self.settings.url} failed: {cause}") from None
        for choice in getattr(response, "choices", None) or []:
            return Reply(choice.message.content or "", choice.finish_reason != "length")
        return Reply("")
