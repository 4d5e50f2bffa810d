"""Chat with a transformers model in this process."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import batched

import transformers

from dtels.model.chat.replies import Reply
from dtels.model.engines.local import LocalEngine
from dtels.model.engines.pretrained import context_length, load, load_for_inference, load_tokenizer
from dtels.model.prompts.chat_template import ChatTemplate
from dtels.model.prompts.prompter import Question

PROMPTS_AT_ONCE = 64


class LocalBackend:
    def __init__(self, name: str, context: int) -> None:
        self.name = name
        self.context = min(context, context_length(load(transformers.AutoConfig, name)))
        self.template = ChatTemplate(tokenizer := load_tokenizer(name))
        if tokenizer.decode(self.template.tail).rstrip().endswith("<think>"):  # A model that always thinks.
            self.template.tail += tokenizer.encode("\n</think>\n\n", add_special_tokens=False)

    @cached_property
    def _engine(self) -> LocalEngine:
        return LocalEngine(load_for_inference(self.name), self.template.end)

    def count_tokens(self, text: str) -> int:
        return len(self.template.turn(text))

    def complete(self, prompts: Sequence[str], max_tokens: int) -> Iterator[tuple[str, Reply]]:
        turns = {prompt: self.template.turn(prompt) for prompt in prompts}
        fitting = sorted((p for p in prompts if len(turns[p]) + max_tokens <= self.context), key=len)
        yield from ((prompt, Reply("", is_whole=False)) for prompt in turns.keys() - fitting)
        for batch in batched(fitting, PROMPTS_AT_ONCE):
            for prompt, ids in zip(
                batch, self._engine.write([Question(turns[p]) for p in batch], max_tokens), strict=True
            ):
                yield prompt, Reply(self.template.decode(ids), ids[-1] == self.template.end)
