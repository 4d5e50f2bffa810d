"""Running a causal LM in this process: scoring marked places of prompts, and writing answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from dtels.data_modules.text.vectors import Floats
from dtels.model.engines.attention import blocks_of, can_pack
from dtels.model.engines.packing import Pack, fill_packs, pack
from dtels.model.prompts.prompter import Question, Window

CPU_PACK_TOKENS, GPU_PACK_TOKENS = 1536, 4096
"""Longer packs share more, until their activations outgrow a CPU's cache."""
WRITE_BATCH_TOKENS = 12_288
"""Bounds the key-value cache of one batch of answers."""


def logits_at(model: Any, packed: Pack, places: torch.Tensor) -> torch.Tensor:
    """Logits at these places only: over a whole pack they would outweigh the model."""
    device = model.device
    inputs: dict[str, Any] = {"input_ids": packed.ids[None].to(device), "logits_to_keep": places.to(device)}
    if can_pack(model):
        inputs |= {
            "position_ids": packed.positions[None].to(device),
            "blocks": blocks_of(packed, device),
            "attention_mask": torch.ones(1, 1, 1, 1, device=device),  # Unread: it keeps the model from building one.
        }
    return model(**inputs, use_cache=False).logits[0].float()


@dataclass
class LocalEngine:
    model: Any
    end_token: int

    def score(self, windows: Sequence[Window], no: int) -> list[Floats]:
        words = sorted({word for window in windows for word in window.words})
        readings = self._read([(w.ids, w.marks) for w in windows], lambda logits: logits[:, words] - logits[:, [no]])
        return [
            margins[range(len(margins)), list(map(words.index, window.words))].numpy()
            for window, margins in zip(windows, readings, strict=True)
        ]

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        answers = dict(enumerate(self._follow_guesses(questions, max_tokens)))
        unfinished = [
            index
            for index, answer in answers.items()
            if self.end_token not in answer and len(answer) < max_tokens and not questions[index].is_hopeless(answer)
        ]
        unfinished.sort(key=lambda index: -len(questions[index].ids) - len(answers[index]))
        while unfinished:
            size = max(1, WRITE_BATCH_TOKENS // (len(questions[unfinished[0]].ids) + max_tokens))
            batch, unfinished = unfinished[:size], unfinished[size:]
            rests = self._generate([(questions[index], answers[index]) for index in batch], max_tokens)
            answers.update(zip(batch, rests, strict=True))
        return list(answers.values())

    def _follow_guesses(self, questions: Sequence[Question], max_tokens: int) -> Iterator[list[int]]:
        """One pass gives the greedy answer as far as it agrees with the guess, and one token more."""
        guessed = [
            replace(question, guess=question.guess[: max_tokens - 1]) for question in questions if question.guess
        ]
        prompts = [(q.ids + q.guess, list(range(len(q.ids) - 1, len(q.ids) + len(q.guess)))) for q in guessed]
        greedy = iter(self._read(prompts, lambda logits: logits.argmax(dim=1)))
        for question in questions:
            tokens = self._with_one_end(next(greedy).tolist()) if question.guess else []
            agreed = next(
                (i for i, pair in enumerate(zip(tokens, question.guess, strict=False)) if len(set(pair)) > 1), None
            )
            yield tokens if agreed is None else tokens[: agreed + 1]

    @torch.no_grad()
    def _read(
        self, prompts: list[tuple[list[int], list[int]]], reduce: Callable[[torch.Tensor], torch.Tensor]
    ) -> list[torch.Tensor]:
        """For each prompt's ids and marks, something of the logits at the marks."""
        limit = CPU_PACK_TOKENS if self.model.device.type == "cpu" else GPU_PACK_TOKENS
        readings: dict[int, torch.Tensor] = {}
        for group in fill_packs([ids for ids, _ in prompts], limit if can_pack(self.model) else 0):
            packed = pack([prompts[index][0] for index in group])
            marks = [place[prompts[index][1]] for index, place in zip(group, packed.places, strict=True)]
            places, each = torch.cat(marks).unique(return_inverse=True)
            values = reduce(logits_at(self.model, packed, places)).cpu()[each]
            readings.update(zip(group, values.split(list(map(len, marks))), strict=True))
        return [readings[index] for index in range(len(prompts))]

    @torch.no_grad()
    def _generate(self, begun: list[tuple[Question, list[int]]], max_tokens: int) -> list[list[int]]:
        """Finish answers that have been begun, in one batch that is padded on the left."""
        prompts = [question.ids + answer for question, answer in begun]
        longest, device = max(map(len, prompts)), self.model.device
        ids = torch.tensor([[self.end_token] * (longest - len(prompt)) + prompt for prompt in prompts])
        mask = torch.arange(longest) >= torch.tensor([[longest - len(prompt)] for prompt in prompts])
        stopped: dict[int, list[int]] = {}

        def stop(so_far: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            for row, ((question, start), rest) in enumerate(zip(begun, so_far[:, longest:].tolist(), strict=True)):
                if row not in stopped:
                    answer = self._with_one_end(start + rest)
                    if answer[-1] == self.end_token or len(answer) >= max_tokens or question.is_hopeless(answer):
                        stopped[row] = answer
            return torch.tensor([row in stopped for row in range(len(begun))], device=device)

        self.model.generate(
            input_ids=ids.to(device),
            attention_mask=mask.long().to(device),
            max_new_tokens=max_tokens - min(len(answer) for _, answer in begun),
            stopping_criteria=[stop],
            do_sample=False,
            repetition_penalty=1.0,
            use_cache=True,
            pad_token_id=self.end_token,
        )
        return [stopped[row] for row in range(len(begun))]

    def _with_one_end(self, tokens: list[int]) -> list[int]:
        """The tokens up to the first that ends an answer. A model may have several such, and ours stands for them."""
        own = self.model.generation_config.eos_token_id
        ends = {self.end_token, *(own if isinstance(own, list) else [own])}
        end = next((place for place, token in enumerate(tokens) if token in ends), None)
        return tokens if end is None else [*tokens[:end], self.end_token]
