"""An offline check of a device: real training steps and real decoding, on a Qwen3 of real shape with random weights."""

import time
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import tokenizers
import torch
import transformers
from lightning_fabric.utilities import move_data_to_device
from lightning_fabric.utilities.throughput import get_available_flops

from dtels.data_modules.sample import sample_split
from dtels.model.decoding import Decoding
from dtels.model.engines.devices import fast_dtype
from dtels.model.events.story import Story
from dtels.model.method import run_method
from dtels.model.prior.prior import shipped_prior
from dtels.model.prompts.format import PromptFormat
from dtels.train.examples.batches import Batch, BatchStream, collate
from dtels.train.examples.maker import Example, ExampleMaker, Mix
from dtels.train.module import TimelineModule
from dtels.train.settings import Optimization


@dataclass(frozen=True)
class Shape:
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int = 8
    head_dim: int = 128
    vocab_size: int = 151_936
    tie_word_embeddings: bool = True


SHAPES = {
    "qwen3-0.6b": Shape(1024, 3072, 28, 16),
    "qwen3-4b": Shape(2560, 9728, 36, 32),
    "qwen3-8b": Shape(4096, 12288, 36, 32, tie_word_embeddings=False),
}


def check_device(shape: Shape, device: torch.device, steps: int) -> dict[str, Any]:
    """Train on the sample's examples as the default config does, then decode a topic at three granularities.

    The first step has two examples of the greatest length, for the peak memory. No two later ones have one shape.
    """
    torch.manual_seed(0)
    on_gpu, dtype = device.type == "cuda", fast_dtype(device)
    if on_gpu:
        torch.cuda.reset_peak_memory_stats(device)
    with device:
        config = transformers.Qwen3Config(**vars(shape))
        base = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)
    weights = base.model.num_parameters(exclude_embeddings=True)
    module = TimelineModule(initial_alpha=0.1)
    module.adapt(_character_tokenizer(), base, PromptFormat(yes="是", no="否"), Decoding(), Optimization())
    module.to(device)
    optimizer = torch.optim.AdamW(module.parameters(), module.optim.learning_rate)
    scaler = torch.amp.GradScaler(device.type, enabled=dtype == torch.float16)

    def step(batch: Batch) -> float:
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            loss = torch.stack(list(module.losses(move_data_to_device(batch, device)).values())).sum()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        return loss.item()  # This also waits for the device.

    topics, prior = sample_split("train"), shipped_prior()
    made = [e for t in topics for e in ExampleMaker(t, Story(t, prior), module.prompter, Mix(), Decoding(), seed=0)]
    first, *batches = islice(BatchStream(list(map(asdict, made)), 2, 2 * (steps + 1), seed=0), steps + 1)
    longest = torch.randint(shape.vocab_size, (2, module.prompter.limit)).tolist()
    step(collate([Example("write", ids, answer_tokens=32) for ids in longest]))
    first_loss, start = step(first), time.perf_counter()
    for batch in batches:
        step(batch)
    speed = sum(len(batch.pack.ids) for batch in batches) / (time.perf_counter() - start)
    last_loss, start = step(first), time.perf_counter()
    run_method(module.eval().decoder(prior), "lora", sample_split("test")[0], ["N", 10, 5])
    peak = get_available_flops(device, dtype)
    return {
        "first loss": first_loss,
        "last loss": last_loss,
        "tokens a second": speed,
        # A token costs each frozen weight two operations forward and two backward. Recomputing is not counted.
        "percent of peak": peak and 100 * 4 * weights * speed / peak,
        "peak GB": torch.cuda.max_memory_allocated(device) / 2**30 if on_gpu else None,
        "decoding seconds": time.perf_counter() - start,
    }


def _character_tokenizer() -> Any:
    """A token for each character, which is near Qwen's rate for Chinese."""
    characters = ["<end>", *map(chr, [*range(128), *range(0x4E00, 0x9FA6)])]
    model = tokenizers.models.BPE({character: id for id, character in enumerate(characters)}, [], unk_token=" ")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer(model), eos_token="<end>")
