"""Entailment by any Hugging Face NLI model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
import transformers
from tqdm import tqdm

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.cache import DiskCache, model_identity
from dtels.eval.entailment import Pair
from dtels.model.engines.devices import fast_dtype, inference_device
from dtels.model.engines.pretrained import load, load_tokenizer

MAX_TOKENS = 256
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 512, 16_384


class Nli:
    """A pair is entailed when `entailment` is the model's likeliest label. Judgements are cached on disk."""

    is_costly = True

    def __init__(self, model: str, dtype: torch.dtype | None = None) -> None:
        self.model_name, self.device = model, inference_device()
        # DeBERTa's attention overflows in float16.
        self.dtype = dtype or (torch.bfloat16 if fast_dtype(self.device) == torch.bfloat16 else torch.float32)
        self.name = f"nli ({model}, {str(self.dtype).removeprefix('torch.')})"
        labels = load(transformers.AutoConfig, model).id2label
        entailing = [index for index, label in labels.items() if label.lower().startswith(("entail", "蕴含", "蕴涵"))]
        if len(entailing) != 1:
            raise InputError(
                f"{model}: not an NLI model, as none of its labels {list(labels.values())} is 'entailment'"
            )
        self.label = entailing[0]
        self._cache = DiskCache(self.name, model_identity(model))

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]:
        known = self._cache.find(set(pairs))
        missing = sorted(set(pairs) - known.keys())
        if missing:
            tokenizer, _ = self._parts
            encoded = tokenizer(*map(list, zip(*missing, strict=True)), truncation=True, max_length=MAX_TOKENS)
            order = sorted(range(len(missing)), key=lambda index: -len(encoded["input_ids"][index]))
            budget = CPU_BATCH_TOKENS if self.device.type == "cpu" else GPU_BATCH_TOKENS
            with tqdm(total=len(order), desc="NLI", unit="pair", leave=False, disable=None, delay=2) as progress:
                while order:
                    size = budget // len(encoded["input_ids"][order[0]])
                    batch, order = order[:size], order[size:]
                    verdicts = self._judge({name: [rows[index] for index in batch] for name, rows in encoded.items()})
                    self._cache.store(judged := dict(zip((missing[index] for index in batch), verdicts, strict=True)))
                    known |= judged
                    progress.update(len(batch))
        return [known[pair] for pair in pairs]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        model = load(transformers.AutoModelForSequenceClassification, self.model_name, dtype=self.dtype)
        return load_tokenizer(self.model_name), model.to(self.device).eval()

    @torch.no_grad()
    def _judge(self, rows: dict[str, list[list[int]]]) -> list[bool]:
        tokenizer, model = self._parts
        inputs = tokenizer.pad(rows, return_tensors="pt", verbose=False).to(self.device)
        with torch.autocast(self.device.type, enabled=False):
            return (model(**inputs).logits.argmax(dim=1) == self.label).tolist()
