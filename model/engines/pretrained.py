"""Loading pretrained models: safetensors only, and never code from the model's repository."""

__lazy_modules__ = ["accelerate"]

from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from accelerate import PartialState

from dtels.data_modules.errors import InputError, require_extra
from dtels.model.prompts.chat_template import ChatTemplate
from dtels.model.prompts.format import PromptFormat
from dtels.model.prompts.prompter import Prompter


def load(auto_class: Any, name: str, **options: Any) -> Any:
    """`from_pretrained`, with one line for a model that cannot be had."""
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name}: {' '.join(str(error).split())[:300]}") from error


def load_lm(name: str, dtype: torch.dtype, device: torch.device | str = "cpu", four_bit: bool = False) -> Any:
    options: dict[str, Any] = {"dtype": dtype, "device_map": {"": device}, "use_safetensors": True}
    if four_bit:
        require_extra("bitsandbytes", "4bit", "a base model of 4 bits")
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    return load(transformers.AutoModelForCausalLM, name, **options)


def load_tokenizer(name: str) -> Any:
    return load(transformers.AutoTokenizer, name)


def load_prompter(name: str, format: PromptFormat) -> Prompter:
    """Prompts in this model's tokens and within its context. Its weights are not read."""
    return Prompter(ChatTemplate(load_tokenizer(name)), format, context_length(load(transformers.AutoConfig, name)))


def context_length(config: Any) -> int:
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 2048


def portable_name(name: str) -> str:
    """A Hub id as it is, and a folder as an absolute path, so that a checkpoint opens from anywhere."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def inference_device() -> torch.device:
    """This process's device: under `accelerate launch`, each process has its own."""
    return PartialState().device


def has_fast_bf16(device_type: str) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is many times slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return device_type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def fast_precision(device_type: str) -> Literal["bf16-mixed", "32-true"]:
    """Lightning's name for the precision to train in."""
    return "bf16-mixed" if has_fast_bf16(device_type) else "32-true"


def fast_dtype(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if has_fast_bf16(device.type) else torch.float32
