"""The device that models run on: which it is, its memory, and the precision that it computes fast."""

from typing import Any

import psutil
import torch


def inference_device() -> torch.device:
    """This process's device. Under a launcher, each process has been given its own before any model is loaded."""
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def memory_gb(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory / 2**30
    return (torch.mps.recommended_max_memory() if device.type == "mps" else psutil.virtual_memory().total) / 2**30


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it: emulated, it is many times slower. A T4 or a V100 has float16."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    has_bf16 = device.type == "cpu" and (capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.bfloat16 if has_bf16 else torch.float32
