"""Calling an OpenAI-compatible server: many calls at a time, and failures in one line that never holds the key."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property

import openai

from dtels.data_modules.errors import ServerError
from dtels.data_modules.text.words import one_line
from dtels.model.engines.settings import ChatSettings


class Server:
    def __init__(self, settings: ChatSettings) -> None:
        self.settings, self._key = settings, os.environ.get("OPENAI_API_KEY")
        self.client = openai.OpenAI(
            base_url=settings.url, api_key=self._key or "none", timeout=settings.timeout, max_retries=settings.retries
        )
        self.client_without_retries = self.client.with_options(max_retries=0)

    @cached_property
    def model(self) -> str:
        """The name that was given, or else that of the first model that the server lists."""
        return self.settings.model or next((model.id for model in self.client.models.list()), "")

    def each[T, R](self, call: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[int, R]]:
        """Numbered results as they arrive. After a failure no call starts, but those under way are handed over."""
        pool, failure = ThreadPoolExecutor(self.settings.concurrency), None
        calls = {pool.submit(call, item): number for number, item in enumerate(items)}
        try:
            for done in as_completed(calls):
                if done.cancelled():
                    continue
                if done.exception() is None:
                    yield calls[done], done.result()
                else:
                    failure = failure or done.exception()
                    for waiting in calls:
                        waiting.cancel()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if isinstance(failure, openai.OpenAIError):
            raise ServerError(f"the server at {self.settings.url} failed: {self.cause_of(failure)}")
        if failure:
            raise failure

    def cause_of(self, error: openai.OpenAIError) -> str:
        """Servers quote a rejected key, so neither a message nor a chained traceback may carry theirs as it is."""
        cause = str(error)
        if isinstance(error, openai.APIStatusError):
            cause = f"status {error.status_code}, {error.response.text}"
        return one_line(cause.replace(self._key, "***") if self._key else cause)[:300]
