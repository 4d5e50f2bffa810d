"""Scoring and writing through a server's `/v1/completions`. Prompts go as token ids, so they are exactly ours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched, groupby
from typing import Any

import numpy as np
import openai

from dtels.data_modules.errors import ServerError
from dtels.data_modules.text.vectors import Floats
from dtels.model.engines.server import Server
from dtels.model.prompts.chat_template import ChatTemplate
from dtels.model.prompts.prompter import Question, Window

TOP = 20
"""The most log-probabilities that vLLM gives by default."""
AFTER_BIAS = {"post_sampling_probs": True, "samplers": ["temperature"]}
"""llama.cpp then reports chances from after the bias, and so all the words in one call. Other servers ignore this."""


@dataclass
class ServerEngine:
    server: Server
    template: ChatTemplate

    def score(self, windows: Sequence[Window], no: int) -> list[Floats]:
        """One call for each mark. They come in turn, so that each prompt extends one that the server has cached."""

        def margins(window: Window) -> Floats:
            marked = groupby(zip(window.marks, window.words, strict=True), key=lambda pair: pair[0])
            calls = (
                (window.ids[: mark + 1], [word for _, word in some])
                for mark, pairs in marked
                for some in batched(pairs, TOP - 1)
            )
            return np.concatenate([self._margins(ids, words, no) for ids, words in calls])

        return self._all(margins, windows)

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        return self._all(lambda question: self._answer(question, max_tokens), questions)

    def _answer(self, question: Question, max_tokens: int) -> list[int]:
        for retry in (False, True):
            try:
                choice = self._complete(question.ids, retry, max_tokens=max_tokens, temperature=0)
                break
            except openai.APIError as error:
                if "Failed to parse input" in error.message:  # llama.cpp's 500 for an answer that is not UTF-8.
                    return []
                if retry:
                    raise
        ids = self.template.encode(choice.text or "")
        return ids + [self.template.end] * (choice.finish_reason == "stop" and not question.is_hopeless(ids))

    def _margins(self, ids: list[int], words: list[int], no: int) -> Floats:
        """The words need not be among the likeliest tokens, so all get one bias, which cancels in their differences.

        A server that reports log-probabilities from before the bias still reports that of the word that it chose.
        Then each word that is missing is forced by a further call.
        """
        texts = {token: self.template.tokenizer.decode([token]) for token in [*words, no]}
        found = self._log_probabilities(ids, list(texts))
        for token, text in texts.items():
            if text not in found:
                found |= self._log_probabilities(ids, [token])
            if text not in found:
                raise ServerError(f"the server at {self.server.settings.url} gave no score for {text}")
        return np.array([found[texts[word]] - found[texts[no]] for word in words])

    def _log_probabilities(self, ids: list[int], favoured: list[int]) -> dict[str, float]:
        bias = {str(token): 100 for token in favoured}
        choice = self._complete(ids, max_tokens=1, temperature=1, logprobs=TOP, logit_bias=bias, extra_body=AFTER_BIAS)
        given = choice.logprobs.to_dict() if choice.logprobs else {}
        for chosen in given.get("content") or []:  # llama.cpp answers in the form of a chat completion.
            return {entry["token"]: math.log(entry["prob"]) for entry in chosen.get("top_probs", ()) if entry["prob"]}
        return next(iter(given.get("top_logprobs") or []), None) or {}

    def _complete(self, ids: list[int], retry: bool = True, **options: Any) -> Any:
        client = self.server.client if retry else self.server.client_without_retries
        # OpenAI has deprecated this endpoint for its own models. On vLLM and llama.cpp no other takes token ids.
        response = client.completions.create(model=self.server.model, prompt=ids, **options)
        for choice in getattr(response, "choices", None) or []:
            return choice
        raise ServerError(f"the server at {self.server.settings.url} answers /v1/completions without a completion")

    def _all[T, R](self, call: Callable[[T], R], items: Sequence[T]) -> list[R]:
        results = dict(self.server.each(call, items))
        return [results[number] for number in range(len(items))]
