"""Loading pretrained models: safetensors only, and never code from the model's repository."""

from pathlib import Path
from typing import Any

import torch
import transformers

from dtels.data_modules.errors import InputError, require_extra
from dtels.model.engines.devices import fast_dtype, inference_device, memory_gb
from dtels.model.prompts.chat_template import ChatTemplate
from dtels.model.prompts.format import PromptFormat
from dtels.model.prompts.prompter import Prompter

FOUR_BIT_BYTES = 0.8
"""Bytes a weight, counting the scales and the embeddings, which are not quantised."""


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


def load_for_inference(name: str, dtype: torch.dtype | None = None, four_bit: bool = False) -> Any:
    """The model on this process's device. One that cannot fit there is refused before its weights are downloaded."""
    device = inference_device()
    dtype = dtype or fast_dtype(device)
    is_quantised = four_bit or getattr(load(transformers.AutoConfig, name), "quantization_config", None)
    needed = billions_of(name) * (FOUR_BIT_BYTES if is_quantised else dtype.itemsize)
    if needed > (memory := memory_gb(device)):
        advice = "use a smaller model, or a server with --url"
        raise InputError(f"{name} needs about {needed:.0f} GB, and this {device.type} has {memory:.0f} GB; {advice}")
    return load_lm(name, dtype, device, four_bit)


def billions_of(name: str) -> float:
    """Its parameters, counted from its config alone."""
    config = load(transformers.AutoConfig, name)
    with torch.device("meta"):
        try:
            return transformers.AutoModelForCausalLM.from_config(config).num_parameters() / 1e9
        except ValueError as error:
            raise InputError(f"{name}: not a causal language model ({config.model_type})") from error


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
