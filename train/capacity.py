"""Whether this machine can train a model, decided before anything large is downloaded."""

import torch

from dtels.data_modules.errors import InputError
from dtels.model.engines.devices import memory_gb
from dtels.model.engines.pretrained import billions_of

SHIPPED = {
    "Qwen/Qwen3-8B": ("qwen3-8b", 8.2),
    "Qwen/Qwen3-4B-Instruct-2507": ("qwen3-4b", 4.0),
    "Qwen/Qwen3-0.6B": ("qwen3-0.6b", 0.6),
    "HuggingFaceTB/SmolLM2-135M-Instruct": ("cpu", 0.135),
}
"""The shipped configs' models, the largest first: the config's name, and billions of parameters."""
CPU_BILLIONS = 0.5
"""A larger model takes days on a CPU, so it trains there only if the CPU is asked for by name."""


def needed_gb(billions: float, weight_bytes: float) -> float:
    """An estimate: the weights, and half as much again for the adapter, activations and decoding."""
    return 1.5 * billions * weight_bytes + 1


def check_capacity(name: str, weight_bytes: float, device: torch.device, cpu_is_chosen: bool) -> None:
    on_gpu, memory = device.type != "cpu", memory_gb(device)

    def obstacle(billions: float) -> str:
        if (needed := needed_gb(billions, weight_bytes)) > memory:
            return f"needs about {needed:.0f} GB, and this {'GPU' if on_gpu else 'machine'} has {memory:.0f} GB"
        if device.type == "cpu" and billions > CPU_BILLIONS and not cpu_is_chosen:
            return "needs a GPU, and this machine has none (--trainer.accelerator cpu tries anyway)"
        return ""

    if problem := obstacle(SHIPPED[name][1] if name in SHIPPED else billions_of(name)):
        fitting = next((config for config, billions in SHIPPED.values() if not obstacle(billions)), "cpu")
        raise InputError(f"{name} {problem}; use --config {fitting}")
