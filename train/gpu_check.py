"""An offline check of a device: real training steps and real decoding, on a Qwen3 of real shape with random weights."""

import time
from dataclasses import dataclass
from typing import Any

import tokenizers
import torch
import transformers
from lightning_fabric.utilities import move_data_to_device
from lightning_fabric.utilities.throughput import get_available_flops

from dtels.data_modules.sample import sample_split
from dtels.model.decoding import Decoding
from dtels.model.engines.pretrained import fast_dtype
from dtels.model.method import run_method
from dtels.model.prior.prior import shipped_prior
from dtels.model.prompts.format import PromptFormat
from dtels.train.examples.batches import collate
from dtels.train.examples.maker import Example
from dtels.train.module import TimelineModule
from dtels.train.settings import Optimization

WARM_UP_STEPS = 2


@dataclass(frozen=True)
class Shape:
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int = 8
    head_dim: int = 128
    vocab_size: int = 151_936


SHAPES = {"qwen3-0.6b": Shape(1024, 3072, 28, 16), "qwen3-4b": Shape(2560, 9728, 36, 32)}


def check_device(shape: Shape, device: torch.device, steps: int) -> dict[str, Any]:
    """Train on one batch of the default config's largest size, then decode a sample topic at three granularities."""
    torch.manual_seed(0)
    on_gpu, dtype = device.type == "cuda", fast_dtype(device)
    if on_gpu:
        torch.cuda.reset_peak_memory_stats(device)
    with device:
        config = transformers.Qwen3Config(**vars(shape), tie_word_embeddings=True)
        base = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)
    weights = base.num_parameters(exclude_embeddings=True)
    module = TimelineModule()
    module.adapt(_character_tokenizer(), base, PromptFormat(yes="是", no="否"), Decoding(), Optimization())
    module.to(device)
    batch = move_data_to_device(collate(_examples(shape.vocab_size, module.prompter.limit)), device)
    optimizer = torch.optim.AdamW(module.parameters(), module.optim.learning_rate)
    losses, clock = [], []
    for _ in range(WARM_UP_STEPS + steps):
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            loss = torch.stack(list(module.losses(batch).values())).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())  # This also waits for the device.
        clock.append(time.perf_counter())
    speed = steps * len(batch.pack.ids) / (clock[-1] - clock[WARM_UP_STEPS - 1])
    run_method(module.eval().decoder(shipped_prior()), "lora", sample_split("test")[0], ["N", 10, 5])
    peak = get_available_flops(device, dtype)
    return {
        "first loss": losses[0],
        "last loss": losses[-1],
        "tokens a second": speed,
        # A token costs each frozen weight two operations forward and two backward. Recomputing is not counted.
        "percent of peak": peak and 100 * 4 * weights * speed / peak,
        "peak GB": torch.cuda.max_memory_allocated(device) / 2**30 if on_gpu else None,
        "decoding seconds": time.perf_counter() - clock[-1],
    }


def _examples(vocabulary: int, length: int) -> list[Example]:
    scored, written = torch.randint(vocabulary, (2, length)).tolist()
    marks = list(range(length // 16 - 1, length, length // 16))
    targets = [float(index % 2) for index in range(len(marks))]
    return [
        Example("merge", scored, 0, marks, [0.0] * len(marks), targets, list(range(len(marks)))),
        Example("write", written, answer_tokens=32),
    ]


def _character_tokenizer() -> Any:
    """A token for each character, which is near Qwen's rate for Chinese."""
    characters = ["<end>", *map(chr, [*range(128), *range(0x4E00, 0x9FA6)])]
    model = tokenizers.models.BPE({character: id for id, character in enumerate(characters)}, [], unk_token=" ")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer(model), eos_token="<end>")
