"""A checkpoint: a PEFT adapter folder that also holds everything else that decoding needs. Nothing in it is pickled."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import peft
import safetensors
import torch
from safetensors.torch import load_file

from ..data_modules.chat_template import ChatTemplate
from ..data_modules.errors import InputError
from ..data_modules.files import located, read_text, replacing, write_json
from ..data_modules.prompts import Prompter, PromptFormat
from .adapter import with_adapter
from .decoder import Decoder, Decoding
from .engine import LocalEngine
from .pretrained import context_length, fast_dtype, inference_device, load_lm, load_tokenizer
from .prior import PRIOR_FILE, Prior

FORMAT_VERSION = 2
"""Version 1 lacks `prompt.evidence`, and opens with it off."""
MANIFEST, WEIGHTS = "dtels.json", "adapter_model.safetensors"
ADAPTER = "adapter_config.json"


@dataclass(frozen=True)
class Manifest:
    """The contents of `dtels.json`."""

    base_model: str
    alpha: float
    prompt: PromptFormat
    decoding: Decoding
    metrics: dict[str, float] = field(default_factory=dict)
    """The validation of these weights."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            hint = f"; did you mean {folder / 'best'}?" if (folder / "best" / MANIFEST).is_file() else ""
            raise InputError(f"{folder}: not a checkpoint, as it has no {MANIFEST}{hint}")
        text = read_text(folder / MANIFEST)
        with located(str(folder / MANIFEST)):
            row = json.loads(text)
            if row["format_version"] > FORMAT_VERSION:
                raise ValueError(
                    f"format version {row['format_version']} needs a newer dtels; this one reads {FORMAT_VERSION}"
                )
            prompt, decoding = PromptFormat(**row["prompt"]), Decoding(**row["decoding"])
            return cls(row["base_model"], float(row["alpha"]), prompt, decoding, row["metrics"])


def save_checkpoint(folder: Path, model: Any, prior: Prior, manifest: Manifest, texts: Mapping[str, str]) -> None:
    """Write the folder whole, or leave the old one. `texts` are further files, by name."""
    with replacing(folder) as draft:
        model.save_pretrained(draft, save_embedding_layers=False)
        prior.save(draft / PRIOR_FILE)
        write_json(draft / MANIFEST, {"format_version": FORMAT_VERSION, **asdict(manifest)})
        for name, text in texts.items():
            (draft / name).write_text(text, "utf-8")


def load_adapter(folder: Path, base: Any) -> Any:
    """The base model with the folder's adapter. PEFT only warns of a missing weight, which would decode wrongly."""
    try:
        weights = load_file(folder / WEIGHTS)
    except safetensors.SafetensorError as error:
        raise InputError(f"{folder / WEIGHTS}: damaged or cut short ({error})") from error
    text = read_text(folder / ADAPTER)
    with located(str(folder / ADAPTER)):
        # Only the adapter's shape is read: other fields of this file can name Python modules to import.
        shape = {name: json.loads(text)[name] for name in ("task_type", "r", "lora_alpha", "target_modules")}
        model = with_adapter(base, peft.LoraConfig(**shape), autocast_adapter_dtype=False)
    expected = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    for name, tensor in expected.items():
        if name not in weights or weights[name].shape != tensor.shape:
            raise InputError(f"{folder / WEIGHTS}: the weight {name} is missing, or does not fit the base model")
    peft.set_peft_model_state_dict(model, weights)
    return model.eval()


def load_decoder(folder: Path, base_model: str | None = None, dtype: torch.dtype | None = None) -> Decoder:
    """A checkpoint, ready to decode. `base_model` overrides the place of its base weights."""
    manifest, prior = Manifest.read(folder), Prior.load(folder / PRIOR_FILE)
    name, device = base_model or manifest.base_model, inference_device()
    model = load_adapter(folder, load_lm(name, dtype or fast_dtype(device))).to(device)
    template = ChatTemplate(load_tokenizer(name))
    prompter = Prompter(template, manifest.prompt, context_length(model.config))
    return Decoder(LocalEngine(model, template.end), prompter, prior, manifest.alpha, manifest.decoding)


def export_merged(folder: Path, output: Path, base_model: str | None = None) -> None:
    """Write a plain transformers model with the adapter merged in, beside the checkpoint's prompts and prior.

    The weights are float32: bfloat16 would round away part of the adapter's small changes.
    """
    name = base_model or Manifest.read(folder).base_model
    merged = load_adapter(folder, load_lm(name, torch.float32)).merge_and_unload()
    with replacing(output) as draft:
        merged.save_pretrained(draft)
        load_tokenizer(name).save_pretrained(draft)
        for file in (MANIFEST, PRIOR_FILE):
            shutil.copyfile(folder / file, draft / file)
