"""Running a causal LM in this process: scoring marked places of prompts, and writing answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..data_modules.packing import Pack, fill_packs, pack
from ..data_modules.prompts import Window
from ..data_modules.vectors import Floats

PACK_TOKENS = {"cpu": 768, "cuda": 4096}
"""Attention within a pack is quadratic, so longer packs stop paying off, and sooner on a CPU."""
WRITE_BATCH_TOKENS = 16_384
"""Bounds the key-value cache of one batch of answers."""


def can_pack(model: Any) -> bool:
    """Packing needs every layer to obey our attention mask and position ids. Recurrent or windowed layers do not."""
    config = model.config.get_text_config()
    layers = getattr(config, "layer_types", None)
    is_plain = set(layers) == {"full_attention"} if layers else not getattr(config, "sliding_window", None)
    return is_plain and config._attn_implementation == "sdpa" and bool(getattr(config, "rope_parameters", None))


def logits_at(model: Any, packed: Pack, places: torch.Tensor) -> torch.Tensor:
    """Logits at these places only: over a whole pack they would outweigh the model."""
    inputs = {"input_ids": packed.ids[None], "logits_to_keep": places}
    if len(packed.places) > 1:
        inputs |= {"position_ids": packed.positions[None], "attention_mask": packed.visible[None, None]}
    logits = model(**{name: value.to(model.device) for name, value in inputs.items()}, use_cache=False).logits[0]
    return logits.float()


@dataclass
class LocalEngine:
    model: Any
    end_token: int

    @torch.no_grad()
    def score(self, windows: Sequence[Window], yes: int, no: int) -> list[Floats]:
        """The logit of yes less the logit of no, at each window's marks."""
        limit = PACK_TOKENS.get(self.model.device.type, PACK_TOKENS["cpu"]) if can_pack(self.model) else 0
        margins = {}
        for group in fill_packs([window.ids for window in windows], limit):
            packed = pack([windows[index].ids for index in group])
            marks = [place[windows[index].marks] for index, place in zip(group, packed.places, strict=True)]
            logits = logits_at(self.model, packed, torch.cat(marks))
            margins.update(zip(group, (logits[:, yes] - logits[:, no]).cpu().split(list(map(len, marks))), strict=True))
        return [margins[index].numpy() for index in range(len(windows))]

    def write(self, prompts: Sequence[list[int]], max_tokens: int) -> list[list[int]]:
        """Greedy answers, each up to and with its end token. Prompts of like length share a batch."""
        order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
        answers: dict[int, list[int]] = {}
        while order:
            size = max(1, WRITE_BATCH_TOKENS // (len(prompts[order[0]]) + max_tokens))
            batch, order = order[:size], order[size:]
            answers.update(zip(batch, self._generate([prompts[index] for index in batch], max_tokens), strict=True))
        return [answers[index] for index in range(len(prompts))]

    @torch.no_grad()
    def _generate(self, prompts: list[list[int]], max_tokens: int) -> list[list[int]]:
        longest = max(map(len, prompts))
        ids = torch.tensor([[self.end_token] * (longest - len(prompt)) + prompt for prompt in prompts])
        mask = torch.arange(longest) >= torch.tensor([[longest - len(prompt)] for prompt in prompts])
        own_ends = self.model.generation_config.eos_token_id or []
        output = self.model.generate(
            input_ids=ids.to(self.model.device),
            attention_mask=mask.long().to(self.model.device),
            max_new_tokens=max_tokens,
            do_sample=False,
            repetition_penalty=1.0,
            use_cache=True,
            eos_token_id=(ends := [self.end_token, *([own_ends] if isinstance(own_ends, int) else own_ends)]),
            pad_token_id=self.end_token,
        )
        rows = [[self.end_token if token in ends else token for token in row] for row in output[:, longest:].tolist()]
        return [row[: row.index(self.end_token) + 1] if self.end_token in row else row for row in rows]
