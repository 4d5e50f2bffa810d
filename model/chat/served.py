"""Chat with an OpenAI-compatible server."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from threading import Lock
from typing import Any

import openai

from dtels.data_modules.errors import ServerError
from dtels.data_modules.text.words import width
from dtels.model.chat.replies import Reply
from dtels.model.engines.server import Server
from dtels.model.engines.settings import ChatSettings

TOKENS_PER_CHARACTER, TEMPLATE_TOKENS = 2, 64
"""A server's tokenizer is unknown, so lengths are estimated for a vocabulary that knows little Chinese."""
THOUGHT_TOKENS = 4096
"""Further room for a model that thinks before it answers."""
PROBE, PROBE_TOKENS = "1+1=? Answer with one digit.", 512
"""A harmless prompt. Its answer tells one prompt's fault from the server's, and shows whether the model thinks."""
REFUSALS = (400, 403, 422, 451)


class ServerBackend:
    def __init__(self, settings: ChatSettings) -> None:
        self.server, self.context = Server(settings), settings.context
        self._thinks, self._probing = False, Lock()

    def count_tokens(self, text: str) -> int:
        return int(width(text) * TOKENS_PER_CHARACTER) + sum(map(str.isdigit, text)) // 2 + TEMPLATE_TOKENS

    def complete(self, prompts: Sequence[str], max_tokens: int) -> Iterator[tuple[str, Reply]]:
        for number, reply in self.server.each(lambda prompt: self._reply(prompt, max_tokens), prompts):
            yield prompts[number], reply

    def _reply(self, prompt: str, max_tokens: int) -> Reply:
        has_room = self._thinks
        try:
            choice = self._call(prompt, max_tokens + THOUGHT_TOKENS * has_room)
        except openai.APIStatusError as error:
            if error.status_code not in REFUSALS or (has_room and "token" in error.message) or not self._probed():
                raise
            return Reply("", refusal=self.server.cause_of(error))
        if choice is None:
            return Reply("")
        if choice.finish_reason == "content_filter":
            return Reply("", refusal="content_filter")
        text, is_whole = choice.message.content or "", choice.finish_reason != "length"
        has_answered = "</think>" in text or (_has_reasoning(choice) and text)
        # Some templates open the thought in the prompt, so a thought that is cut off looks like any other text.
        if is_whole or not (has_room or _shows_thought(choice) or _shows_thought(self._probed())):
            return Reply(text, is_whole)
        if not has_room:
            self._thinks = True
            return self._reply(prompt, max_tokens)
        if not has_answered:
            raise ServerError(
                f"the model at {self.server.settings.url} was still thinking after {THOUGHT_TOKENS:,} tokens; "
                "turn its thinking off on the server, or use a model that answers directly"
            )
        return Reply(text, is_whole)

    def _probed(self) -> Any:
        with self._probing:
            return self._probe

    @cached_property
    def _probe(self) -> Any:
        try:
            return self._call(PROBE, PROBE_TOKENS)
        except openai.APIStatusError:
            return None

    def _call(self, prompt: str, max_tokens: int) -> Any:
        fields = {"max_tokens": max_tokens, "temperature": 0} | json.loads(self.server.settings.request)
        response = self.server.client.chat.completions.create(
            model=self.server.model,
            messages=[{"role": "user", "content": prompt}],
            extra_body={name: value for name, value in fields.items() if value is not None},
        )
        return next(iter(getattr(response, "choices", None) or []), None)


def _has_reasoning(choice: Any) -> bool:
    return any(getattr(choice.message, field, None) for field in ("reasoning", "reasoning_content"))


def _shows_thought(choice: Any) -> bool:
    return bool(choice) and (_has_reasoning(choice) or "think>" in (choice.message.content or ""))
