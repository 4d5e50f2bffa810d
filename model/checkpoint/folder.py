"""A checkpoint: a PEFT adapter folder that also holds everything else that decoding needs. Nothing in it is pickled."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import peft
import safetensors
import torch
from safetensors.torch import load_file

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import located, read_text, replacing
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.decoder import Decoder
from dtels.model.engines.adapter import with_adapter
from dtels.model.engines.local import LocalEngine
from dtels.model.engines.pretrained import load_for_inference, load_prompter
from dtels.model.engines.tuned import TunedModel
from dtels.model.prior.prior import PRIOR_FILE, Prior

WEIGHTS, ADAPTER = "adapter_model.safetensors", "adapter_config.json"
SHAPE = {"task_type", "r", "lora_alpha", "target_modules", "target_parameters", "rank_pattern", "alpha_pattern"}


def save_checkpoint(folder: Path, model: Any, prior: Prior, manifest: Manifest, texts: Mapping[str, str]) -> None:
    """Write the folder whole, or leave the old one. `texts` are further files, by name."""
    with replacing(folder) as draft:
        model.save_pretrained(draft, save_embedding_layers=False)
        prior.save(draft / PRIOR_FILE)
        manifest.write(draft)
        for name, text in texts.items():
            (draft / name).write_text(text, "utf-8")


def load_adapter(folder: Path, base: Any) -> Any:
    """The base model with the folder's adapter."""
    if not (folder / WEIGHTS).exists() and (folder / "config.json").exists():
        raise InputError(f"{folder}: an export, which is for a server and --url; without one, give its checkpoint")
    text = read_text(folder / ADAPTER)
    with located(str(folder / ADAPTER)):
        # Only the adapter's shape is read: other fields of this file can name Python modules to import.
        shape = {name: value for name, value in json.loads(text).items() if name in SHAPE}
        model = with_adapter(base, peft.LoraConfig(**shape), autocast_adapter_dtype=False)
    load_weights(folder, model)
    return model.eval()


def load_weights(folder: Path, model: Any) -> None:
    """PEFT only warns of a missing weight, which would decode wrongly."""
    try:
        weights = load_file(folder / WEIGHTS)
    except safetensors.SafetensorError as error:
        raise InputError(f"{folder / WEIGHTS}: damaged or cut short ({error})") from error
    expected = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    for name, tensor in expected.items():
        if name not in weights or weights[name].shape != tensor.shape:
            raise InputError(f"{folder / WEIGHTS}: the weight {name} is missing, or does not fit the base model")
    for name, tensor in weights.items():
        if name not in expected or not tensor.isfinite().all():
            raise InputError(f"{folder / WEIGHTS}: the weight {name} has no place in the model, or is not a number")
    peft.set_peft_model_state_dict(model, weights)


def load_decoder(folder: Path, base_model: str | None = None, dtype: torch.dtype | None = None) -> Decoder:
    """A checkpoint, ready to decode. `base_model` overrides the place of its base weights."""
    manifest, prior = Manifest.read(folder), Prior.load(folder / PRIOR_FILE)
    name = base_model or manifest.base_model
    model = load_adapter(folder, load_for_inference(name, dtype, manifest.four_bit))
    prompter = load_prompter(name, manifest.prompt)
    lm = TunedModel(LocalEngine(model, prompter.template.end), prompter, manifest.head)
    return Decoder(prior, manifest.decoding, lm)
