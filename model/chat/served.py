"""Chat with an OpenAI-compatible server."""

from collections.abc import Iterator, Sequence

from dtels.data_modules.text.words import width
from dtels.model.chat.replies import Reply
from dtels.model.engines.server import Server
from dtels.model.engines.settings import ChatSettings

TOKENS_PER_CHARACTER, TEMPLATE_TOKENS = 2, 64
"""A server's tokenizer is unknown, so lengths are estimated for a vocabulary that knows little Chinese."""


class ServerBackend:
    def __init__(self, settings: ChatSettings) -> None:
        self.server, self.context = Server(settings), settings.context

    def count_tokens(self, text: str) -> int:
        return int(width(text) * TOKENS_PER_CHARACTER) + sum(map(str.isdigit, text)) // 2 + TEMPLATE_TOKENS

    def complete(self, prompts: Sequence[str], max_tokens: int) -> Iterator[tuple[str, Reply]]:
        for number, reply in self.server.each(lambda prompt: self._call(prompt, max_tokens), prompts):
            yield prompts[number], reply

    def _call(self, prompt: str, max_tokens: int) -> Reply:
        response = self.server.client.chat.completions.create(
            model=self.server.model,
            messages=[{"role": "user", "content": prompt}],
            max_tokens=max_tokens,
            temperature=0,
        )
        for choice in getattr(response, "choices", None) or []:
            return Reply(choice.message.content or "", choice.finish_reason != "length")
        return Reply("")
