"""Running a causal LM in this process: scoring marked places of prompts, and writing answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import torch
import transformers

from dtels.data_modules.text.vectors import Floats
from dtels.model.engines.attention import blocks_of, can_pack
from dtels.model.engines.packing import Pack, extend, fill_packs, pack, shared_length
from dtels.model.prompts.prompter import Question, Window

CPU_PACK_TOKENS, GPU_PACK_TOKENS = 1536, 4096
"""Longer packs share more, until their activations outgrow a CPU's cache."""
WRITE_BATCH_TOKENS = 12_288
"""Bounds the key-value cache of one batch of answers."""
GUESS_TOKENS = 6
CACHE_ARGUMENT = "cache" if "cache" in signature(transformers.LlamaModel.forward).parameters else "past_key_values"
"""transformers 5.17, which `make check-gpu` supports, has only the older name."""


def logits_at(model: Any, packed: Pack, places: torch.Tensor, cache: Any = None) -> torch.Tensor:
    """Logits at these places only: over a whole pack they would outweigh the model."""
    device = model.device
    inputs: dict[str, Any] = {
        "input_ids": packed.ids[None].to(device),
        "logits_to_keep": (places - packed.cached).to(device),
    }
    if can_pack(model):
        inputs |= {
            "position_ids": packed.positions[None, packed.cached :].to(device),
            CACHE_ARGUMENT: cache,
            "blocks": blocks_of(packed, device),
            "attention_mask": torch.ones(1, 1, 1, 1, device=device),  # Unread: it keeps the model from building one.
        }
    return model(**inputs, use_cache=cache is not None).logits[0].float()


@dataclass
class LocalEngine:
    model: Any
    end_token: int

    @torch.no_grad()
    def score(self, windows: Sequence[Window], no: int) -> list[Floats]:
        margins: dict[int, Floats] = {}
        for group in self._groups([window.ids for window in windows]):
            packed = pack([windows[index].ids for index in group])
            marks = [place[windows[index].marks] for index, place in zip(group, packed.places, strict=True)]
            places, each = torch.cat(marks).unique(return_inverse=True)
            logits, words = logits_at(self.model, packed, places), [w for index in group for w in windows[index].words]
            parts = (logits[each, words] - logits[each, no]).cpu().split(list(map(len, marks)))
            margins.update((index, part.numpy()) for index, part in zip(group, parts, strict=True))
        return [margins[index] for index in range(len(windows))]

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        answers: dict[int, list[int]] = {}
        if can_pack(self.model) and all(question.guess for question in questions):
            groups, write = (
                self._groups([question.ids + question.guess for question in questions]),
                self._follow_guesses,
            )
        else:
            groups, write = _batches(questions, max_tokens), self._generate
        for group in groups:
            answers.update(zip(group, write([questions[index] for index in group], max_tokens), strict=True))
        return [answers[index] for index in range(len(questions))]

    def _groups(self, prompts: list[list[int]]) -> list[list[int]]:
        limit = CPU_PACK_TOKENS if self.model.device.type == "cpu" else GPU_PACK_TOKENS
        return fill_packs(prompts, limit if can_pack(self.model) else 0)

    @torch.no_grad()
    def _follow_guesses(self, questions: list[Question], max_tokens: int) -> list[list[int]]:
        """Each pass gives the greedy answers as far as they agree with their guesses, and one token more."""
        guesses = {number: question.guess[: max_tokens - 1] for number, question in enumerate(questions)}
        packed = pack([questions[number].ids + guess for number, guess in guesses.items()])
        answers, cache = [list[int]() for _ in questions], transformers.DynamicCache()
        while True:
            marks = [path[-len(guess) - 1 :] for path, guess in zip(packed.places, guesses.values(), strict=True)]
            greedy = logits_at(self.model, packed, torch.cat(marks), cache).argmax(1).cpu().split(list(map(len, marks)))
            branches, asked, guesses = [], guesses, {}
            for (number, guess), path, tokens in zip(asked.items(), packed.places, greedy, strict=True):
                agreed, question = shared_length(guess, tokens.tolist()), questions[number]
                answers[number] = answer = self._with_one_end(answers[number] + tokens[: agreed + 1].tolist())
                if not self._is_over(question, answer, max_tokens):
                    guesses[number] = _copied(question.ids, answer)[: max_tokens - len(answer) - 1]
                    branches.append((path[: len(path) - len(guess) + agreed], [answer[-1], *guesses[number]]))
            if not branches:
                return answers
            packed = extend(packed, branches)

    @torch.no_grad()
    def _generate(self, questions: list[Question], max_tokens: int) -> list[list[int]]:
        """A token at a time, in one batch that is padded on the left."""
        prompts = [question.ids for question in questions]
        longest, device = max(map(len, prompts)), self.model.device
        ids = torch.tensor([[self.end_token] * (longest - len(prompt)) + prompt for prompt in prompts])
        mask = torch.arange(longest) >= torch.tensor([[longest - len(prompt)] for prompt in prompts])
        stopped: dict[int, list[int]] = {}

        def stop(so_far: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            for row, (question, tokens) in enumerate(zip(questions, so_far[:, longest:].tolist(), strict=True)):
                if row not in stopped and self._is_over(question, answer := self._with_one_end(tokens), max_tokens):
                    stopped[row] = answer
            return torch.tensor([row in stopped for row in range(len(questions))], device=device)

        self.model.generate(
            input_ids=ids.to(device),
            attention_mask=mask.long().to(device),
            max_new_tokens=max_tokens,
            stopping_criteria=[stop],
            do_sample=False,
            repetition_penalty=1.0,
            use_cache=True,
            pad_token_id=self.end_token,
        )
        return [stopped[row] for row in range(len(questions))]

    def _is_over(self, question: Question, answer: list[int], max_tokens: int) -> bool:
        return answer[-1] == self.end_token or len(answer) >= max_tokens or question.is_hopeless(answer)

    def _with_one_end(self, tokens: list[int]) -> list[int]:
        """The tokens up to the first that ends an answer. A model may have several such, and ours stands for them."""
        own = self.model.generation_config.eos_token_id
        ends = {self.end_token, *(own if isinstance(own, list) else [own])}
        end = next((place for place, token in enumerate(tokens) if token in ends), None)
        return tokens if end is None else [*tokens[:end], self.end_token]


def _batches(questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
    """The questions' indices in batches of like length."""
    batches, left = list[list[int]](), sorted(range(len(questions)), key=lambda index: -len(questions[index].ids))
    while left:
        size = max(1, WRITE_BATCH_TOKENS // (len(questions[left[0]].ids) + max_tokens))
        batches, left = [*batches, left[:size]], left[size:]
    return batches


def _copied(prompt: list[int], answer: list[int]) -> list[int]:
    """A guess at how an answer goes on: as the prompt does, after the longest match with the answer's end."""
    ends = [end for end, token in enumerate(prompt, 1) if token == answer[-1]]
    end = max(ends, key=lambda end: shared_length(prompt[end - 1 :: -1], answer[::-1]), default=len(prompt))
    return prompt[end : end + GUESS_TOKENS]
